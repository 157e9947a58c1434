import fs from 'node:fs';
import os from 'node:os';
import { expect, test } from 'vitest';
import { playbook, scratchProject, type Files } from '../../support/project.ts';

const saying = (text: string, hosts = 'localhost') => playbook(`- { name: say, debug: { msg: "${text}" } }`, { hosts });

async function origin(files: Files) {
  const project = scratchProject();
  async function commit(more: Files) {
    project.write(Object.fromEntries(Object.entries(more).map(([name, text]) => [`origin/${name}`, text])));
    const script =
      'cd origin; git init -qb main; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm next';
    (await project.run(['sh', '-ec', script])).succeeded();
  }
  await commit(files);
  const pull = (...args: string[]) => project.runner(['pull', '-U', `file://${project.path('origin')}`, ...args]);
  return Object.assign(project, { commit, pull });
}

test("it runs local.yml or the host's own playbook, and with -o only after a commit", async () => {
  const project = await origin({ 'local.yml': saying('first') });
  const said = async () => (await project.pull('-o')).succeeded().stdout.match(/"msg": .*|nothing is run/)?.[0];
  expect(await said()).toBe('"msg": "first"');
  expect(await said()).toBe('nothing is run');
  await project.commit({ [`${os.hostname().split('.')[0]}.yml`]: saying('mine') });
  expect(await said()).toBe('"msg": "mine"');
  expect(fs.readdirSync(`${project.home}/.ansible/pull`)).toHaveLength(1);
});

test("it reads the checkout's settings and the machine's password, and keeps to this machine", async () => {
  const project = await origin({
    'ansible.cfg': '[defaults]\ninventory = hosts',
    hosts: `${os.hostname()}\nanother ansible_connection=local`,
    'site.yml': saying('{{ ansible_connection }} {{ playbook_dir | basename | length }}', 'all'),
  });
  project.write({ password: 'sesame' });
  const run = await project.pull(
    '-d',
    'a {{ b',
    '-C',
    'main',
    '--purge',
    '--vault-password-file',
    'password',
    'site.yml',
  );
  expect(Object.keys(run.succeeded().recap)).toEqual([os.hostname()]);
  expect(run.task('say').result).toEqual({ msg: 'local 6' });
  expect(project.exists('a {{ b')).toBe(false);
});

test('a checkout that cannot be updated is run only with --force, and other folders never', async () => {
  const project = await origin({ 'local.yml': saying('first') });
  (await project.pull('-d', 'copy')).succeeded();
  project.write({ 'copy/local.yml': saying('edited'), 'mine/local.yml': saying('mine') });
  expect(await project.pull('-d', 'copy')).toMatchObject({ status: 1, stdout: '' });
  expect((await project.pull('-d', 'copy', '-f')).task('say').result).toEqual({ msg: 'edited' });
  expect((await project.pull('-d', 'copy', '--clean')).task('say').result).toEqual({ msg: 'first' });
  expect(await project.pull('-d', 'mine', '-f', '--purge')).toMatchObject({ status: 1, stdout: '' });
  expect(project.exists('mine/local.yml')).toBe(true);

  const run = await project.runner(['pull', '-d', 'copy', '-f', '-U', 'http://me:hunter2@127.0.0.1:9/site.git']);
  const kept = await project.run(['grep', '-r', 'hunter2', project.home]);
  expect([run.status, run.stdout + run.stderr, kept.stdout]).toEqual([0, expect.not.stringContaining('hunter2'), '']);
});
