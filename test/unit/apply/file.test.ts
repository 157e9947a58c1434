import { hash } from 'node:crypto';
import fs from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { Seal } from '../../../src/cli/journal/sealing.ts';
import { playbook } from '../../support/project.ts';
import { apply, KEY, savePlan, site } from './support.ts';

const FILES = {
  'site.yml': playbook(`
    - { name: write, copy: { content: '{{ word }} {{ size }}', dest: '{{ playbook_dir }}/host/out' } }
    - { name: run, command: 'touch {{ playbook_dir }}/host/ran' }
  `),
  'extra.yml': 'size: 1\n',
};

test.concurrent('a file that is damaged, foreign, newer or sealed with another key is a clear error', async () => {
  const project = site(FILES);
  await savePlan(project, '-e', 'word=hi size=1');
  expect(project.mode('release.plan')).toBe('0600');
  const text = project.read('release.plan');
  const { checksum: _, sealed, ...header } = JSON.parse(text);
  const forged = { ...header, options: { ...header.options, become: true } };
  const cases = [
    [text.slice(0, -80), 'damaged-plan'],
    ['', 'damaged-plan'],
    [text.replace('"inventory"\n', '"other"\n'), 'damaged-plan'],
    [JSON.stringify({ ...forged, sealed, checksum: hash('sha256', JSON.stringify(forged) + sealed) }), 'damaged-plan'],
    [text.replace('"version": 1', '"version": 2'), 'newer-plan'],
    [FILES['site.yml'], 'not-a-plan'],
    ['null', 'not-a-plan'],
  ] as const;
  for (const [content, code] of cases) {
    project.write({ 'other.plan': content });
    const run = await project.runner(['apply', 'other.plan']);
    expect(run).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(`^error\\[${code}\\]: other.plan .*\nhint: `),
    });
  }
  const stranger = await project.runner(['apply', 'release.plan', '--output', 'ndjson'], {
    env: { RUNNER_JOURNAL_KEY: '' },
  });
  expect(stranger.stdout).toContain('release.plan is sealed with another key');
  expect((await apply(project, '--limit', 'a')).stderr).toContain('are given to "runner plan"');
  expect(project.exists('host/out')).toBe(false);
  project.write({ 'release.plan': `\uFEFF${text.replaceAll('\n', '\r\n')}` });
  (await apply(project)).succeeded();
});

test.concurrent('a plan applies in another checkout, with its secrets given anew', async () => {
  const [one, other] = [site({ ...FILES, password: 'sesame' }), site({ ...FILES, elsewhere: 'sesame' })];
  const paths = ['-i', one.path('inventory'), '-e', `@${one.path('extra.yml')}`, '--vault-password-file', 'password'];
  await one.runner(['plan', one.path('site.yml'), ...paths, '-e', 'word=hi', '--out', other.path('release.plan')]);
  const astray = await site({}).runner(['apply', other.path('release.plan')]);
  expect(astray.stderr).toContain(`It was made in ${one.dir}.`);
  (await apply(other, '--vault-password-file', 'elsewhere')).succeeded();
  expect([other.read('host/out'), other.exists('host/ran'), one.exists('host/out')]).toEqual(['hi 1', true, false]);
});

test.concurrent('a plan of version 1 still applies', async () => {
  const project = site({ ...FILES, 'release.plan': fs.readFileSync(new URL('version-1.plan', import.meta.url)) });
  (await apply(project)).succeeded();
  expect(project.read('host/out')).toBe('hi 1');
});

test.concurrent('a plan that fails is not saved, and none replaces a file of the project', async () => {
  const project = site(FILES);
  const plan = (...args: string[]) => project.runner(['plan', 'site.yml', '-i', 'inventory', ...args]);
  const failing = await plan('--out', 'release.plan');
  expect(failing).toMatchObject({ status: 2, stderr: expect.stringContaining('release.plan is not written') });
  expect(project.exists('release.plan')).toBe(false);
  expect((await plan('-e', 'word=hi size=1', '--out', 'site.yml')).status).toBe(5);
  expect(project.read('site.yml')).toBe(FILES['site.yml']);
});

test.concurrent('the file holds no secret or content, and without the key not even a digest', async () => {
  const project = site({
    inventory: 'a ansible_connection=local login=planted-inventory\n',
    'vault.yml': 'token: planted-vault\n',
    password: 'planted-password',
    'host/out': 'planted-old',
    'site.yml': playbook(
      `
      - copy: { content: 'planted-new {{ token }} {{ login }} {{ pin }}', dest: host/out }
      - file: { path: 'host/{{ token }}', state: touch }
      - command: echo {{ token }}
      `,
      { vars_files: ['vault.yml'] },
    ),
  });
  const vault = ['--vault-password-file', 'password'];
  (await project.runner(['vault', 'encrypt', ...vault, 'vault.yml'])).succeeded();
  await savePlan(project, ...vault, '-e', 'pin=planted-extra', '--ssh-common-args', '-o SetEnv=A=planted-ssh');
  const { sealed, checksum: _, ...header } = JSON.parse(project.read('release.plan'));
  expect(header).toEqual({
    format: 'runner plan',
    version: 1,
    created: expect.any(String),
    playbooks: ['site.yml'],
    options: { inventory: ['inventory'], vaultPasswordFile: ['password'] },
    hosts: ['a'],
    salt: expect.stringMatching(/^\w{32}$/),
    key: expect.stringMatching(/^\w{16}$/),
  });
  const body = gunzipSync(Buffer.from(new Seal(KEY, JSON.stringify(header)).open(sealed, 0)!, 'base64')).toString();
  expect(body.match(/planted-\w+/g)).toEqual(['planted-extra', 'planted-ssh']);
});
