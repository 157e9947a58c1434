// A package manager's command line as data, and running it.
import { withAdminPath, type Host, type Output, type Script } from 'playbook-runner';
import { aptScript } from './apt-get.ts';
import { dnfScript, withKnownRepositories } from './dnf-command.ts';
import { whileLocked } from './lock.ts';
import type { Delta } from './deltas.ts';

export interface Command {
  /** `dnf` stands for dnf5 and yum too. */
  readonly program: 'apt-get' | 'dpkg' | 'dnf';
  readonly words: readonly string[];
  /** How many seconds to wait for another program's lock. */
  readonly lockTimeout: number;
  /** dpkg's long options, without their dashes and with commas between them. */
  readonly dpkgOptions?: string | undefined;
  /** What `policy-rc.d` answers during the command; 101 keeps packages from starting their services. */
  readonly policy?: number | undefined;
  /** rpm's root folder. */
  readonly root?: string | undefined;
}

export interface Simulation extends Output {
  readonly deltas: readonly Delta[];
  /** The manager is sure that the command has nothing to do. */
  readonly isNeedless: boolean;
  /** The manager could not be asked, so there may be further deltas. */
  readonly isGuess?: boolean | undefined;
}

const UNATTENDED = { DEBIAN_FRONTEND: 'noninteractive', DEBIAN_PRIORITY: 'critical', LC_ALL: 'C.UTF-8', LANGUAGE: 'C' };

/** Runs it with nobody to ask. Any exit code is returned. */
export function runCommand(host: Host, command: Command, signal: AbortSignal): Promise<Output> {
  // dpkg refuses to work without the programs in sbin.
  const run = (script: Script): Promise<Output> =>
    host.run(withAdminPath(script), { ok: 'any', live: true, uninterruptible: true, env: UNATTENDED });
  const attempt = (seconds: number): Promise<Output> =>
    command.program === 'dnf'
      ? withKnownRepositories(command.words, (words) => run(dnfScript(['-y', ...words])))
      : run(aptScript(command, seconds));
  return whileLocked(attempt, command.lockTimeout, signal);
}

/** Stands in for a simulation that the manager cannot make. */
export function assumed(deltas: readonly Delta[]): Simulation {
  return { rc: 0, stdout: '', stderr: '', bytes: Buffer.alloc(0), deltas, isNeedless: false };
}
