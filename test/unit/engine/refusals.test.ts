import { expect, test } from 'vitest';
import { encrypt } from '../../../src/vault/cipher.ts';
import { playbook, scratchProject } from '../../support/project.ts';

const LOCKED = encrypt(Buffer.from('key: value\n'), Buffer.from('password'));
const EXCUSED = playbook('- { debug: , ignore_errors: true, tags: deploy }');

test.concurrent.each([
  ['group_vars/all.yml', LOCKED, 'vault-locked'],
  ['host_vars/a.yml', 'key=value\n', 'invalid-vars'],
])('%s that cannot be loaded ends the run, whatever ignore_errors says', async (path, text, code) => {
  const run = await scratchProject({ 'site.yml': EXCUSED, [path]: text }).play();
  expect(run.status).toBe(4);
  expect(run.stderr).toContain(`error[${code}]`);
});

test.concurrent('--step with nobody to ask is an error, and not a run that skips everything', async () => {
  const run = await scratchProject({ 'site.yml': EXCUSED }).play(['--step']);
  expect(run.status).toBe(5);
  expect(run.stderr).toContain('--step needs a terminal');
});

test.concurrent('a tag that no task has draws a warning, unless a play without hosts has it', async () => {
  const idle = '- { hosts: "all:!all", tasks: [{ debug: , tags: idle }] }\n';
  const run = await scratchProject({ 'site.yml': `${EXCUSED}\n${idle}` }).play(['-t', 'deplyo,idle,untagged']);
  expect(run.succeeded().stderr.match(/has the tag .*|Did you mean .*/g)).toEqual([
    'has the tag "deplyo"',
    'Did you mean "deploy"?',
  ]);
});
