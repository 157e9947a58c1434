import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import https from 'node:https';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Galaxy, roleArchive, stockShop } from '../../support/galaxy.ts';
import { scratchProject } from '../../support/project.ts';
import { listen } from '../../support/web-server.ts';
import { ansibleTool } from '../support/tools.ts';

const galaxy = await Galaxy.start('Token secret');
const files = {
  ...stockShop(galaxy),
  'ansible.cfg': `[galaxy]\nserver = ${galaxy.url}\nserver_list = own\n[galaxy_server.own]\nurl = ${galaxy.url}\ntoken = secret\n`,
  'requirements.yml': `
    roles: [acme.web, { src: local.tar.gz, name: local }]
    collections: [acme.shop, { name: ./kit, type: dir }]
  `,
  'local.tar.gz': roleArchive({ 'files/a': 'a' }),
  'kit/galaxy.yml':
    '{namespace: own, name: kit, version: 1.0.0, readme: README.md, authors: [a], build_ignore: ["*.log"]}',
  'kit/README.md': '',
  'kit/docs/a.log': '',
  'kit/bin/tool': '#!/bin/sh',
};
const INSTALL = ['install', '-r', 'requirements.yml'];

/** Each file's mode and, unless it holds a date or is JSON made on the spot, its text. */
function layoutOf(home: string): Record<string, string> {
  const names = fs.readdirSync(path.join(home, '.ansible'), { recursive: true, encoding: 'utf8' });
  const installed = names.filter((name) => /^(roles|collections)\//.test(name));
  return Object.fromEntries(
    installed.map((name) => {
      const file = path.join(home, '.ansible', name);
      const isCompared = fs.statSync(file).isFile() && !/install_info$|kit\/\w+\.json$/.test(name);
      return [name, `${fs.statSync(file).mode.toString(8)} ${isCompared ? fs.readFileSync(file, 'utf8') : ''}`];
    }),
  );
}

test("runner lays out what ansible-galaxy does, and each accepts the other's work", async () => {
  const [ours, theirs] = [scratchProject(files), scratchProject(files)];
  const ansibleGalaxy = ansibleTool('ansible-galaxy');
  await Promise.all(
    [ours.runner(INSTALL), theirs.run([ansibleGalaxy, ...INSTALL])].map(async (run) => (await run).succeeded()),
  );
  expect(Object.keys(layoutOf(ours.home))).toContain('collections/ansible_collections/acme.base-1.4.0.info/GALAXY.yml');
  expect(layoutOf(ours.home)).toEqual(layoutOf(theirs.home));

  const [roles, verified, again] = await Promise.all([
    ours.run([ansibleGalaxy, 'role', 'list']),
    ours.run([ansibleGalaxy, 'collection', 'verify', '--offline', 'acme.shop', 'own.kit']),
    theirs.runner(INSTALL),
  ]);
  expect(roles.stdout).toContain('acme.web, 1.10.0');
  verified.succeeded();
  expect(again.succeeded().stdout).toMatch(/^kept role acme.web 1.10.0[^]*kept collection acme.base 1.4.0/);
});

test('a certificate is verified, unless --ignore-certs is given', async () => {
  const project = scratchProject(files);
  const request =
    'req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
  execFileSync('openssl', request.split(' '), { cwd: project.dir, stdio: 'ignore' });
  const server = https.createServer({ key: project.read('key'), cert: project.read('cert') }, (_, reply) =>
    reply.end(roleArchive()),
  );
  const site = await listen(server, '127.0.0.1', 'https');
  onTestFinished(() => site.close());
  const args = ['install', '--force', '--role', `${site.url}/a.tar.gz`];
  expect((await project.runner(args)).stderr).toMatch(/self.signed certificate/);
  (await project.runner(args, { env: { NODE_EXTRA_CA_CERTS: project.path('cert') } })).succeeded();
  (await project.runner([...args, '--ignore-certs'])).succeeded();
});
