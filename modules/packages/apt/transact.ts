import { defineStage, fail, type Fields, type Plan, type Stage, type Task } from 'playbook-runner';
import type { Command } from '../manager/command.ts';
import { simulate } from '../manager/simulate.ts';
import type { Survey } from '../manager/survey.ts';
import { planTransaction, type Completion } from '../manager/transaction.ts';
import { printed } from '../planned/model.ts';
import type { AptArgs } from './arguments.ts';

/** One task's work on one host. */
export interface Job {
  readonly args: AptArgs;
  readonly task: Task;
  readonly survey: Survey;
  /** Where `deb` is downloaded to, if it is a URL. */
  readonly downloads: string | undefined;
}

export function aptGet({ lock_timeout, dpkg_options, policy_rc_d }: AptArgs, words: readonly string[]): Command {
  return { program: 'apt-get', words, lockTimeout: lock_timeout, dpkgOptions: dpkg_options, policy: policy_rc_d };
}

/** The stage that simulates apt-get, and runs it if it has anything to do. */
export function transact(
  { args, survey }: Job,
  words: string[],
  finish: (done: Completion) => Plan = (done) => report(words, done),
): Stage {
  const command = aptGet(args, words);
  return defineStage({
    slow: true,
    read: (host) => simulate(host, command, survey),
    plan: (simulation) => planTransaction(command, survey, simulation, finish),
  });
}

export function report(
  words: readonly string[],
  done: Omit<Completion, 'applied' | 'survey'>,
  fields: Fields = {},
  program = 'apt-get',
): Plan {
  const { rc, stdout, stderr, deltas } = done;
  if (rc !== 0) fail(`'${program} ${words.join(' ')}' failed: ${stderr}`, { ...fields, rc, stdout, stderr });
  return {
    changes: [],
    result: { changed: deltas.length > 0, ...fields, ...printed(done) },
    diff: (asked) => (asked ? { prepared: summaryIn(stdout) } : {}),
  };
}

/** Ansible's `diff` is apt-get's own summary, which ends with the line that counts the packages. */
function summaryIn(stdout: string): string {
  const text = stdout.split('Reading state information...\n').at(-1)!;
  return text.replace(/^(\d+ upgraded[^\n]*).*/ms, '$1').trimEnd();
}
