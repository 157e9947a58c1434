import { expect, test } from 'vitest';
import { killCode } from '../../../src/host/session/kill.ts';
import { REMOVE_SCRATCH } from '../../../src/host/session/package-managers.ts';
import { outputOf } from '../../support/process.ts';
import { scratchProject } from '../../support/project.ts';

const stat = (pid: number, start: number) => `${pid} (a b) S ${'0 '.repeat(18)}${start} 0\n`;

// The kernel cannot be asked for a number without a sysctl, so /proc and `kill` are stand-ins here.
test('a number that another process gets in the second after SIGTERM is left alone', async () => {
  const project = scratchProject({});
  const proc = project.dir;
  const parents = { 10: 1, 11: 10, 12: 10, self: 1 };
  for (const [pid, parent] of Object.entries(parents))
    project.write({
      [`${pid}/status`]: `PPid:\t${parent}\n`,
      [`${pid}/stat`]: stat(+pid, 5),
      [`${pid}/comm`]: 'a\n',
    });
  const standIns = `sleep() { printf '${stat(12, 6)}' >${proc}/12/stat; }; kill() { [ "$1" = -0 ] || echo "$*"; }`;
  const sent = await outputOf(['sh', '-c', `${standIns}\n${killCode(10, []).replaceAll('/proc/', `${proc}/`)}`]);
  expect(sent.trim().split('\n')).toEqual([
    '-9 10',
    '-TERM -11',
    '-TERM 11',
    '-TERM -12',
    '-TERM 12',
    '-KILL -11',
    '-KILL 11',
  ]);
});

test.for(['sh', 'bash', 'bash --posix'])(
  'the end of a session in %s kills no process but its residents',
  async (shell) => {
    const project = scratchProject({ 'empty/': '', 'ended/.resident.1.python': '999999999 5 0\n' });
    for (const scratch of ['empty', 'ended']) {
      const code = `${REMOVE_SCRATCH}
      kill() { [ "$1" != -0 ] && echo "$*"; }; __runner_pid=$$; trap '__runner_remove ${scratch}' EXIT; true`;
      expect((await project.run([...shell.split(' '), '-c', code])).stdout).toBe('');
      expect(project.exists(scratch)).toBe(false);
    }
  },
);
