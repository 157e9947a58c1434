import { spawn } from 'node:child_process';
import { constants } from 'node:os';
import { realProgram, type AnsibleProgram } from '../../config/shims.ts';
import { RunnerError } from '../../errors/error.ts';

/** Set for the real program, so that a wrapper that leads back to a shim does not do so for ever. */
const HANDED_OVER = 'RUNNER_HANDED_OVER';

export function canHandOver(name: AnsibleProgram): boolean {
  return process.env[HANDED_OVER] !== name && realProgram(name) !== undefined;
}

/** Gives this process's command line to Ansible's own program, and returns its exit code. */
export function handOver(name: AnsibleProgram, reason: string): Promise<number> {
  if (!canHandOver(name)) {
    throw new RunnerError('needs-ansible', `${reason}: runner's ${name} leaves that to Ansible's`, {
      hint: 'Install ansible-core, and keep it on PATH after the folder of the shims.',
    });
  }
  const path = realProgram(name)!;
  const env = { ...process.env, [HANDED_OVER]: name };
  const child = spawn(path, process.argv.slice(3), { stdio: 'inherit', env });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  return new Promise((resolve, reject) => {
    child.once('error', ({ message }) => reject(new RunnerError('needs-ansible', `cannot run ${path}: ${message}`)));
    child.once('exit', (status, signal) => resolve(status ?? 128 + constants.signals[signal!]));
  });
}
