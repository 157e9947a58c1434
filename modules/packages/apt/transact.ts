import { fail, type Fields, type Host, type Outcome, type Output, type Task } from 'playbook-runner';
import { aptGet, simulateAptGet, type AptOptions } from '../manager/apt-get.ts';
import { describeMoves, movesBetween, type Move } from '../manager/moves.ts';
import { surveyHost, type Survey } from '../manager/survey.ts';
import type { AptArgs } from './arguments.ts';

/** One task's work on one host. */
export interface Job {
  readonly args: AptArgs;
  readonly host: Host;
  readonly task: Task;
  readonly survey: Survey;
}

export function aptOptions({ args, task }: Job): AptOptions {
  return {
    lockTimeout: args.lock_timeout,
    signal: task.signal,
    dpkgOptions: args.dpkg_options,
    policy: args.policy_rc_d,
  };
}

/** Runs apt-get, or in check mode has it simulate, and reports what that does to the database. */
export async function transact(job: Job, words: readonly string[], fields: Fields = {}): Promise<Outcome> {
  const label = `apt-get ${words.join(' ')}`;
  if (!job.task.check) return report(job, label, await aptGet(job.host, words, aptOptions(job)), fields);
  const simulation = await simulateAptGet(job.host, words);
  return outcome(label, simulation, simulation.moves, fields);
}

/** The outcome of a command that has run. */
export async function report(job: Job, label: string, output: Output, fields: Fields = {}): Promise<Outcome> {
  const after = await surveyHost(job.host, { database: 'dpkg' });
  return outcome(label, output, movesBetween(job.survey, after), fields);
}

function outcome(label: string, { rc, stdout, stderr }: Output, moves: readonly Move[], fields: Fields): Outcome {
  if (rc !== 0) fail(`'${label}' failed: ${stderr}`, { ...fields, rc, stdout, stderr });
  const changed = moves.length > 0;
  return { result: { ...fields, changed, stdout, stderr }, differences: changed ? [describeMoves(moves)] : [] };
}
