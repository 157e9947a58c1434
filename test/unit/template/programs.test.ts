import { afterEach, expect, test, vi } from 'vitest';
import { runProgram } from '../../../src/waiting/programs.ts';
import { playbook, scratchProject } from '../../support/project.ts';

function run(code: string, options = {}) {
  const { status, stdout, stderr } = runProgram(['/bin/sh', '-c', code], options);
  return [status, stdout.toString(), stderr.toString()];
}

afterEach(() => void vi.unstubAllEnvs());

test('programs share one launcher, and leave nothing in it', () => {
  const [, parent] = run('echo $PPID; cd /; umask 0; export LEFT=1');
  expect(run('echo $PPID')[1]).toBe(parent);
  expect(run('echo "$LEFT" $(pwd -P); cat; echo why >&2; exit 3')).toEqual([3, ` ${process.cwd()}\n`, 'why\n']);
});

test('input and words stay text', () => {
  const text = `-n '"$(false)\\n\n${'é'.repeat(50_000)}`;
  expect(run('cat', { input: text })[1]).toBe(text);
  expect(runProgram(['printf', '%s', text], {}).stdout.toString()).toBe(text);
});

test('the output ends with its last writer', () => {
  expect(run('(sleep 0.1; echo late) & echo early')).toEqual([0, 'early\nlate\n', '']);
});

test("a daemon that keeps only stderr is not waited for, and stays out of the next program's", () => {
  const [status, daemon, complaint] = run('echo why >&2; sleep 600 >/dev/null & echo $!');
  expect([status, complaint, run('echo next')]).toEqual([0, 'why\n', [0, 'next\n', '']]);
  expect(process.kill(Number(daemon))).toBe(true);
});

test('a program runs after the temporary folder was emptied', () => {
  vi.stubEnv('TMPDIR', scratchProject({}).dir);
  run('rm -r "$TMPDIR"/runner-lookup-*');
  expect(run('echo fine')).toEqual([0, 'fine\n', '']);
});

test('a program gets the environment as it is now', () => {
  run('true');
  vi.stubEnv('ADDED', 'since');
  expect(run('echo $ADDED')[1]).toBe('since\n');
});

test('a program that floods or kills its shell is stopped, and the next one runs', () => {
  expect(run('cat /dev/zero')[0]).toBe('it printed more than 256 MiB');
  expect(run('kill -9 $PPID')[0]).toBe('its shell was killed');
  expect(run('true', { cwd: '/nonexistent' })[0]).not.toBe(0);
  expect(run('echo fine')).toEqual([0, 'fine\n', '']);
});

test('the launcher goes with the run, and takes its pipes along', async () => {
  const project = scratchProject({
    'tmp/': '',
    'site.yml': playbook(`- debug: { msg: "{{ lookup('pipe', 'ls $TMPDIR >seen') }}" }`),
  });
  project.env.TMPDIR = project.path('tmp');
  (await project.play()).succeeded();
  const [folder] = /runner-lookup-\w+/.exec(project.read('seen'))!;
  await expect.poll(() => project.exists(`tmp/${folder}`), { timeout: 20_000 }).toBe(false);
});
