// The handlers that stopped runs have left due: `--start-over` takes them on, and a plain run warns that it does not.
import type { EarlierRun } from '../../engine/journal/checkpoint.ts';
import { dueSteps, handlerNames } from '../../engine/journal/due-handlers.ts';
import type { Checkpoint } from '../../engine/journal/format.ts';
import { messageOf, type Warn } from '../../errors/error.ts';
import { foldHosts } from '../../report/wording.ts';
import { groupBy } from '../../values/group-by.ts';
import type { CommandContext } from '../context.ts';
import type { RunIdentity } from './identity.ts';
import { isOfSameHosts, runsOtherTasks } from './others.ts';
import { readJournal } from './resume.ts';
import type { StoredJournal } from './store.ts';

/** A run that has done nothing yet, and has the handlers due that the stopped runs left. */
export function startOver(
  related: readonly StoredJournal[],
  own: RunIdentity,
  key: string,
  { warn, notice }: CommandContext,
): EarlierRun {
  const checkpoints = dueByHost(related, own, key, warn);
  for (const names of describe(checkpoints)) notice?.(`Starting over, with the handlers that are due ${names}`, 0);
  return { attempt: 0, steps: 0, checkpoints, notes: new Map(), inFlight: new Map(), restarts: new Map() };
}

/** Gives their hosts. */
export function warnOfDueHandlers(
  related: readonly StoredJournal[],
  own: RunIdentity,
  key: string,
  warn: Warn,
): string[] {
  const replaced = related.filter((journal) => {
    const identity = journal.identity(key);
    return identity && !runsOtherTasks(own, identity);
  });
  const due = dueByHost(replaced, own, key, () => {});
  for (const names of describe(due))
    warn({
      code: 'handlers-due',
      message: `a run that stopped has left handlers due ${names}`,
      hint: 'This run drops them, unless a task notifies them again. --start-over runs from the top and keeps them.',
    });
  return waitingHosts(due);
}

function dueByHost(
  related: readonly StoredJournal[],
  own: RunIdentity,
  key: string,
  warn: Warn,
): Map<string, Checkpoint> {
  const due = new Map<string, Checkpoint>();
  for (const journal of related.filter(({ state }) => state !== 'running')) {
    try {
      const identity = journal.identity(key);
      if (!identity) throw new Error('its journal is sealed with another key, or damaged');
      if (!isOfSameHosts(identity, own)) continue;
      const { checkpoints } = readJournal(journal, key);
      const overtaken = new Set(journal.overtakenHosts);
      for (const host of own.hosts.filter((name) => checkpoints.has(name) && !overtaken.has(name))) {
        const checkpoint = checkpoints.get(host)!;
        // A start-over that stopped before it changed anything holds the same steps as the run before it.
        const steps = [...(due.get(host)?.owed ?? []), ...dueSteps(checkpoint)];
        const owed = new Map(steps.map((step) => [`${step.section} ${step.task} ${step.rendered}`, step]));
        due.set(host, { queue: [], items: [], owed: [...owed.values()], process: checkpoint.process });
      }
    } catch (error) {
      warn({
        code: 'bad-journal',
        message: `the handlers that run ${journal.id} left are not known: ${messageOf(error)}`,
      });
    }
  }
  return due;
}

function waitingHosts(due: ReadonlyMap<string, Checkpoint>): string[] {
  return [...due.keys()].filter((host) => due.get(host)!.owed.length > 0);
}

function describe(due: ReadonlyMap<string, Checkpoint>): string[] {
  const byNames = groupBy(waitingHosts(due), (host) => handlerNames(due.get(host)!.owed));
  return Array.from(byNames, ([names, hosts]) => `on ${foldHosts(hosts)}: ${names}`);
}
