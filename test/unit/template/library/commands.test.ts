import { tmpdir } from 'node:os';
import { afterEach, expect, test, vi } from 'vitest';
import { runShell } from '../../../../src/waiting/launcher.ts';
import { runProgramBlocking } from '../../../../src/waiting/programs.ts';

afterEach(() => vi.unstubAllEnvs());

const printed = (command: string): string => runShell(command, '/').stdout.toString();

test.for([
  'echo out; echo é >&2; exit 137',
  'kill -TERM $$',
  'kill -PIPE $$',
  'pwd; umask; cat; env | sort',
  'grep ^Sig[BI] /proc/self/status; ls /proc/self/fd',
  '(sleep .1; echo late) & echo early',
  'head -c 300000 /dev/zero; head -c 300000 /dev/zero >&2',
  "echo 'two\nlines'",
])('%j gives what a shell that Node starts gives', (command) => {
  const { status, signal, stdout, stderr } = runProgramBlocking('/bin/sh', ['-c', command], { cwd: tmpdir() });
  const text = (result) => ({ ...result, stdout: result.stdout.toString(), stderr: result.stderr.toString() });
  expect(text(runShell(command, tmpdir()))).toEqual(text({ status, signal, stdout, stderr }));
});

test('a command can open its own output by name', () => {
  expect(printed('echo named >/dev/stdout')).toBe('named\n');
});

test('a command sees a change to the environment', () => {
  printed('true');
  vi.stubEnv('LATER', 'set');
  expect(printed('echo $LATER')).toBe('set\n');
});

test('a command that kills its parent fails, and the next one runs', () => {
  expect(runShell(`[ $PPID = ${process.pid} ] || kill -KILL $PPID`).failure).toMatch(/has ended/);
  expect(printed('echo next')).toBe('next\n');
});

test('without Perl, Node starts the commands', () => {
  vi.stubEnv('PERL5OPT', '-MNo::Such');
  expect([printed('echo $PPID'), printed('echo again')]).toEqual([`${process.pid}\n`, 'again\n']);
});
