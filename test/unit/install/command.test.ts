import { once } from 'node:events';
import http from 'node:http';
import { expect, test } from 'vitest';
import { Galaxy, stockShop } from '../../support/galaxy.ts';
import { RUNNER } from '../../support/process.ts';
import { scratchProject } from '../../support/project.ts';
import { serve } from '../../support/serve.ts';

const galaxy = await Galaxy.start();
const files = stockShop(galaxy);
const INSTALL = ['install', '--server', galaxy.url];

test('a playbook uses the role and the collection that were installed, with their dependencies', async () => {
  const project = scratchProject(files);
  const { stdout, stderr } = (await project.runner([...INSTALL, '-r', 'requirements.yml'])).succeeded();
  expect((stdout + stderr).replaceAll(project.home, '~').split('\n')).toEqual([
    'installed role acme.web 1.10.0 in ~/.ansible/roles/acme.web',
    'installed role acme.common 1.0.0 in ~/.ansible/roles/acme.common',
    'installed collection acme.shop 3.0.0 in ~/.ansible/collections/ansible_collections/acme/shop',
    'installed collection acme.base 1.4.0 in ~/.ansible/collections/ansible_collections/acme/base',
    '',
  ]);
  expect(Object.keys((await project.play()).succeeded().statuses())).toEqual([
    'acme.common : common',
    'acme.web : web 1.10.0',
    'acme.base.floor : floor 1.4.0',
    'acme.shop.till : till',
  ]);
});

test('-p is for roles, or for collections when there are no roles', async () => {
  const project = scratchProject(files);
  (
    await project.runner([...INSTALL, '--role', 'acme.common', '--collection', 'acme.shop', '-n', '-p', 'r'])
  ).succeeded();
  (await project.runner([...INSTALL, '--collection', 'acme.base', '-p', 'c'])).succeeded();
  const wanted = [
    'r/acme.common',
    '../home/.ansible/collections/ansible_collections/acme/shop',
    'c/ansible_collections/acme/base',
  ];
  expect(wanted.filter((path) => project.exists(path))).toEqual(wanted);
});

test('requests go through HTTP_PROXY, except to NO_PROXY', async () => {
  const seen: string[] = [];
  const proxy = await serve((request, response) => {
    seen.push(request.url!);
    http.get(galaxy.url + new URL(request.url!).href.slice(galaxy.url.length), (reply) =>
      reply.pipe(response.writeHead(reply.statusCode!)),
    );
  });
  const install = (env: Record<string, string>) =>
    scratchProject(files).runner([...INSTALL, '--role', 'acme.common'], { env });
  (await install({ HTTP_PROXY: proxy, NO_PROXY: '127.0.0.1' })).succeeded();
  expect(seen).toEqual([]);
  (await install({ HTTP_PROXY: proxy })).succeeded();
  expect(seen).toContain(`${galaxy.url}/archive/acme.common-1.0.0.tar.gz`);
});

test('an error shows its line, and a folder that cannot be written is no crash', async () => {
  const project = scratchProject({ ...files, 'requirements.yml': 'collections:\n  - acme.base:9.0.0\n' });
  const unfit = await project.runner([...INSTALL, '-r', 'requirements.yml']);
  expect(unfit).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/requirements.yml:2:5[^]*Its versions are 2.0.0, 1.5.0-rc.1/),
  });
  const blocked = await project.runner([...INSTALL, '--role', 'acme.common', '-p', 'site.yml/roles']);
  expect(blocked).toMatchObject({ status: 1, stderr: expect.stringMatching(/^error\[cannot-install\].*\n$/) });
});

test('Ctrl-C in a download leaves nothing behind', async () => {
  const project = scratchProject(files);
  const stalled = await serve((_, response) => response.write('start', () => child.kill('SIGINT')));
  const child = project.start([...INSTALL, '--role', 'acme.common', '--role', `${stalled}/a.tar.gz`, '-p', 'roles']);
  expect(await once(child, 'exit')).toEqual([99, null]);
  expect(project.exists('roles')).toBe(false);
});

test('an interrupt does not wait for the ssh that git started', async () => {
  // It outlives git, and ends when the project is removed.
  const project = scratchProject({ ssh: '#!/bin/sh\nkill $RUNNER_PID; while [ -e "$0" ]; do sleep 0.1; done\n' });
  const line = `RUNNER_PID=$$ GIT_SSH_VARIANT=simple GIT_SSH=$PWD/ssh exec "$@" install --role git+ssh://127.0.0.1/a.git -p r`;
  const { status, stderr } = await project.run(['sh', '-c', line, '-', ...RUNNER]);
  expect([status, stderr, project.exists('r')]).toEqual([99, 'Interrupted. Nothing was installed.\n', false]);
});

test('an interrupt that comes while files are copied is heeded', async () => {
  const project = scratchProject({
    'kit/galaxy.yml': '{namespace: acme, name: kit, version: 1.0.0}',
    'kit/README.md': '',
    // Copying is synchronous, so only runner's own process can send a signal that is sure to arrive during it.
    'signal.cjs': `
      const fs = require('node:fs');
      const { copyFileSync } = fs;
      fs.copyFileSync = (...args) => (process.kill(process.pid), copyFileSync(...args));
    `,
  });
  const env = { NODE_OPTIONS: '--require ./signal.cjs' };
  const { status } = await project.run([...RUNNER, 'install', '--collection', './kit', '-p', 'c'], { env });
  expect([status, project.exists('c')]).toEqual([99, false]);
});
