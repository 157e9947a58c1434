// A package manager's command line as data, and running or simulating it.
import { withAdminPath, type Host, type Output, type Reader } from 'playbook-runner';
import { plannedSimulation } from '../planned/simulation.ts';
import { aptScript, parseSimulation, simulateApt } from './apt-get.ts';
import { askDnf, dnfScript, parseTransaction } from './dnf-command.ts';
import { whileLocked } from './lock.ts';
import type { Delta } from './deltas.ts';
import type { Survey } from './survey.ts';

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
  const attempt = (seconds: number): Promise<Output> => {
    const script = command.program === 'dnf' ? dnfScript(['-y', ...command.words]) : aptScript(command, seconds);
    // dpkg refuses to work without the programs in sbin.
    return host.run(withAdminPath(script), { ok: 'any', live: true, uninterruptible: true, env: UNATTENDED });
  };
  return whileLocked(attempt, command.lockTimeout, signal);
}

/** Stands in for a simulation that the manager cannot make. */
export function assumed(deltas: readonly Delta[]): Simulation {
  return { rc: 0, stdout: '', stderr: '', bytes: Buffer.alloc(0), deltas, isNeedless: false };
}

/** Asks apt-get or dnf what the command would do. */
export async function simulate(host: Reader, command: Command, survey: Survey): Promise<Simulation> {
  const simulation = await ask(host, command, survey);
  return host.forecast ? plannedSimulation(simulation, command, survey, host.forecast) : simulation;
}

async function ask(host: Reader, { program, words }: Command, survey: Survey): Promise<Simulation> {
  const output = await (program === 'dnf' ? askDnf(host, ['--assumeno', ...words]) : simulateApt(host, words));
  const { rc, stdout, stderr } = output;
  if (program !== 'dnf') {
    const deltas = parseSimulation(stdout);
    return { ...output, deltas, isNeedless: rc === 0 && deltas.length === 0 };
  }
  // Declining a transaction makes dnf exit with 1.
  if (/^Transaction Summary/m.test(stdout))
    return { ...output, rc: 0, deltas: parseTransaction(stdout, survey), isNeedless: false };
  // It also declines to import a repository's key, and may then go on without that repository.
  return {
    ...output,
    deltas: [],
    isNeedless: rc === 0 && !/Importing .*key|Ignoring repositories/i.test(stdout + stderr),
  };
}
