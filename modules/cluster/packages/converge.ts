// A host's transactions in order. Each is planned from what the one before has left, or in check mode would leave.
import { defineStage, fail, type Fields, type Output, type Plan, type Reader, type Stage } from 'playbook-runner';
import { cache } from '../../packages/manager/cache.ts';
import { assumed, type Command, type Simulation } from '../../packages/manager/command.ts';
import { simulate } from '../../packages/manager/simulate.ts';
import { named, qualifiedName } from '../../packages/manager/entries.ts';
import { managerOf, type Transaction } from '../../packages/manager/manager.ts';
import { deltasBetween, type Delta } from '../../packages/manager/deltas.ts';
import { planAptMark } from '../../packages/manager/setting.ts';
import type { Survey } from '../../packages/manager/survey.ts';
import { planTransaction } from '../../packages/manager/transaction.ts';
import { installation, missingEntries, removal, upgrades, type WantedPackages } from './steps.ts';

export interface Convergence {
  readonly wanted: WantedPackages;
  readonly start: Survey;
  readonly allowDowngrade: boolean;
  readonly lockTimeout: number;
  readonly warn: (message: string) => void;
  /** Told of the entries of a transaction that a preview cannot find in the indexes. */
  readonly onUnavailable?: (entries: readonly string[]) => void;
  /** The rest of the task, given what has changed or, in a preview, would. */
  readonly finish: (deltas: readonly Delta[], isPreview: boolean) => Plan;
}

interface Progress extends Convergence {
  readonly survey: Survey;
  readonly isPreview: boolean;
  /** In a plan, the steps go on as in a run, but the host does not follow. */
  readonly isForeseen: boolean;
}

/** Gives the transactions that are due next. */
type Phase = (progress: Progress, host: Reader) => Transaction[] | Promise<Transaction[]>;

const UNKNOWN_PACKAGE =
  /Unable to locate package|has no installation candidate|was not found|Unable to find a match|No match for argument/;

/** The result's three lists. */
export function listDeltas(deltas: readonly Delta[]): Fields {
  const shown = deltas
    .map(({ name, before, after }) => ({ name, before, after }))
    .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  return {
    installed: shown.filter(({ before, after }) => before === null && after !== null),
    upgraded: shown.filter(({ before, after }) => before !== null && after !== null),
    removed: shown.filter(({ after }) => after === null),
  };
}

const PHASES: readonly Phase[] = [
  async ({ wanted, survey }, host) => [await installation({ include: wanted.managed, exclude: [] }, survey, host)],
  ({ wanted, survey }) => [removal(wanted, withoutPredicted(survey))],
  async ({ wanted, survey }, host) => [await installation(wanted.install, survey, host)],
  async (progress, host) => {
    const { wanted, survey, isPreview } = progress;
    const missing = isPreview ? [] : (await missingEntries(wanted, survey, host)).map(({ text }) => text);
    if (missing.length > 0)
      failAt(progress, `Not installed, although the package manager succeeded: ${missing.join(', ')}`);
    return upgrades(wanted, withoutPredicted(survey));
  },
];

/** A manager cannot simulate anything about a package that is itself only predicted. */
function withoutPredicted(survey: Survey): Survey {
  return { ...survey, packages: survey.packages.filter(({ predicted }) => !predicted) };
}

/** Refreshes the indexes if there may be work, and then goes through the phases. */
export function converge(convergence: Convergence): Stage {
  const { wanted, start, lockTimeout, warn, finish } = convergence;
  const { program, refresh: words } = managerOf(start);
  const { entries: unwanted, spared } = removal(wanted, start);
  for (const name of spared) warn(`${name} is not removed, since a managed association needs it`);
  const refresh = cache.plan({ command: { program, words, lockTimeout } });
  const next = defineStage({
    read: (_, outputOf) => outputOf(refresh),
    plan(output) {
      const progress = {
        ...convergence,
        survey: start,
        isPreview: !output,
        isForeseen: output?.foreseenBy !== undefined,
      };
      if (output) requireSuccess(progress, 'refresh the indexes', output);
      return planRest(progress, [], PHASES);
    },
  });
  const mayHaveWork = unwanted.length > 0 || wanted.upgrade.include.length > 0;
  return defineStage({
    read: async (host) => mayHaveWork || (await missingEntries(wanted, start, host)).length > 0,
    plan: (isDue) => (isDue ? { changes: [refresh], result: { changed: false }, next } : finish([], false)),
  });
}

function planRest(progress: Progress, due: readonly Transaction[], phases: readonly Phase[]): Plan {
  const [transaction, ...others] = due.filter(({ entries }) => entries.length > 0);
  const [phase, ...later] = phases;
  if (transaction)
    return { changes: [], next: transact(progress, transaction, (after) => planRest(after, others, phases)) };
  if (!phase)
    return progress.finish(deltasBetween(progress.start, progress.survey), progress.isPreview || progress.isForeseen);
  return {
    changes: [],
    next: defineStage({ read: (host) => phase(progress, host), plan: (found) => planRest(progress, found, later) }),
  };
}

function transact(progress: Progress, transaction: Transaction, then: (after: Progress) => Plan): Stage {
  const { start, survey, allowDowngrade, lockTimeout, isPreview } = progress;
  const { action, entries, keep = [] } = transaction;
  const manager = managerOf(survey);
  const command: Command = {
    program: manager.program,
    words: manager.words({ ...transaction, allowDowngrade }),
    lockTimeout,
  };
  const afterRemovals = isPreview && deltasBetween(start, survey).some(({ after }) => after === null);
  // apt-get marks every package on its command line as manually installed, and autoremove would then spare it.
  const automatic = [...(action === 'upgrade' ? entries : []), ...keep].filter(({ name }) =>
    survey.automatic.has(name),
  );
  return defineStage({
    read: (host) => simulate(host, { ...command, words: manager.simulationWords(transaction, afterRemovals) }, survey),
    plan: (simulation) =>
      planTransaction(command, survey, checked(progress, transaction, simulation), (done) => {
        const after = { ...progress, survey: done.survey };
        requireSuccess(after, action, done);
        const changes = done.applied ? planAptMark('auto', automatic.map(qualifiedName)) : [];
        return { changes, result: { changed: false }, next: { read() {}, plan: () => then(after) } };
      }),
  });
}

/** Fails on a downgrade that is not allowed: apt would refuse it, but dnf would go ahead. */
function checked(progress: Progress, { entries }: Transaction, simulation: Simulation): Simulation {
  const { survey, allowDowngrade, isPreview, warn } = progress;
  const { syntax } = managerOf(survey);
  const down = simulation.deltas.find(
    ({ name, before, after }) =>
      before &&
      after &&
      syntax.compare(after, before) < 0 &&
      named(syntax, { text: name, name }, survey)[0]?.version === before,
  );
  if (down && !allowDowngrade)
    failAt(
      progress,
      `${down.name} would be downgraded from ${down.before} to ${down.after}. Set allow_downgrade to let it`,
    );
  if (!isPreview || simulation.rc === 0 || !UNKNOWN_PACKAGE.test(simulation.stdout + simulation.stderr))
    return simulation;
  warn(
    `Check mode refreshes no indexes, and assumes that fresh ones would offer: ${entries.map(({ text }) => text).join(', ')}`,
  );
  progress.onUnavailable?.(entries.map(({ text }) => text));
  return assumed(entries.map(({ name, version = '*' }) => ({ name, arch: '', before: null, after: version })));
}

function requireSuccess(progress: Progress, action: string, { rc, stdout, stderr }: Output): void {
  if (rc !== 0)
    failAt(progress, `${progress.start.manager} failed to ${action}: ${stderr.trim()}`, { rc, stdout, stderr });
}

/** Nothing is undone, so a failure tells what did change. */
function failAt({ start, survey }: Progress, message: string, fields: Fields = {}): never {
  const deltas = deltasBetween(start, survey);
  return fail(message, { ...fields, changed: deltas.length > 0, ...listDeltas(deltas) });
}
