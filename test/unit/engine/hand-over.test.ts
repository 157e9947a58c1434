// The collection here is a stand-in, whose modules are shell scripts.
import { describe, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';
import { check } from '../check/support.ts';

const MODULE = `#!/bin/sh
# WANT_JSON
grep -q '"_ansible_check_mode": true' "$1" || echo ran >>"$HOME/log"
echo '{"changed": true, "msg": "by the collection"}'
`;
const COLLECTION = { 'collections/ansible_collections/community/crypto/plugins/modules/openssl_privatekey': MODULE };
// No Ansible is found, even on a machine that has one.
const env = { RUNNER_BRIDGE_PYTHON: '/nonexistent/python3' };

const making = (args: string, files = {}) =>
  scratchProject({
    ...files,
    'site.yml': playbook(`- { name: key, openssl_privatekey: { path: "{{ playbook_dir }}/key", ${args} } }`),
  });

describe.concurrent.for([
  ['an argument', 'exotic: 1', 'the argument "exotic"'],
  ['a choice', 'type: DSA', `'DSA' for "type"`],
  ['a case that read finds', 'passphrase: hunter2x, cipher: des', 'the cipher "des"'],
] as const)('%s that runner lacks', ([, args, what]) => {
  test("goes to the collection's module, and -v says so", async () => {
    const project = making(args, COLLECTION);
    const run = await project.play(['-v'], { env });
    expect(run.task('key')).toMatchObject({ status: 'changed', result: { msg: 'by the collection' } });
    expect(run.stdout).toContain(`does not support ${what}, so the task goes through the bridge`);
    expect([project.read('../home/log'), project.exists('key')]).toEqual(['ran\n', false]);
  });

  test('is an error that names it without the collection, whatever failed_when says', async () => {
    const project = making(`${args} }, failed_when: false, vars: { a: 1`);
    const run = await project.play([], { env });
    expect([run.status, project.exists('key')]).toEqual([2, false]);
    expect(run.stdout + run.stderr).toContain(what.replaceAll('"', '\\"'));
    expect(run.stdout + run.stderr).toContain('collection install community.crypto');
  });
});

test.concurrent('check counts such a task as bridged, or as unable to run', async () => {
  const bridged = await check(making('exotic: 1', COLLECTION), undefined, env);
  expect(bridged).toMatchObject({ status: 0, tasks: { native: 0, bridged: 1 }, problems: [{ code: 'handed-over' }] });
  const missing = await check(making('siez: 2048'), undefined, env);
  expect(missing).toMatchObject({
    tasks: { native: 0, cannot_run: 1 },
    problems: [{ level: 'error', message: expect.stringContaining('"siez"'), hint: expect.stringContaining('"size"') }],
  });
  const omitted = await check(making('exotic: "{{ none_such | default(omit) }}"'), undefined, env);
  expect(omitted).toMatchObject({ status: 0, tasks: { native: 1 } });
});

test.concurrent('a plan only asks the other module, and undo names it as beyond its reach', async () => {
  const project = making('exotic: 1', COLLECTION);
  const planned = await project.runner(['plan', 'site.yml', '-i', 'inventory'], { env });
  expect([planned.status, project.exists('../home/log')]).toEqual([3, false]);
  (await project.play(['--undoable'], { env })).succeeded();
  const undone = await project.runner(['undo', '--yes'], { env });
  expect([undone.status, undone.stdout]).toEqual([2, expect.stringContaining('cannot know what')]);
});

test.concurrent('a password in an argument that runner lacks is masked', async () => {
  const run = await making('token_password: Tr0ub4dor', COLLECTION).play(['-vvv'], { env });
  expect(run.succeeded().stdout).toContain('token_password');
  expect(run.stdout).not.toContain('Tr0ub4dor');
});
