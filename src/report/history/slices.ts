import { RunnerError, UsageError, type Problem } from '../../errors/error.ts';
import { groupBy } from '../../values/group-by.ts';
import { plural, ROLLOUT_HINT } from '../wording.ts';
import type { Timelines } from './timelines.ts';

const MOST_NAMED = 20;

interface Selection {
  readonly runs: Timelines[];
  /** What a reader has to know about them. */
  readonly caveats: Problem[];
  readonly complete: boolean;
}

/** Picks the records of one rollout: the named one, or else the last to begin. Of several attempts at a slice, as a scheduler makes, the latest counts. */
export function selectRuns(given: readonly Timelines[], rollout?: string): Selection {
  const records = rollout === undefined ? ofLatestRollout(given) : ofRollout(given, rollout);
  if (records.length > 1) for (const record of records) checkBelongs(record, records[0]!);
  const caveats: Problem[] = [];
  if (rollout === undefined && records.length < given.length) {
    const message = `only the latest rollout is reported, without ${plural(given.length - records.length, 'record')} of others`;
    caveats.push({ code: 'other-rollouts', message, hint: 'Choose one with --rollout.' });
  }
  const { slice } = records[0]!.start!;
  const mayBeMixed = slice !== undefined && slice.count > 1 && slice.rollout === undefined && records.length > 1;
  if (mayBeMixed) {
    const message = 'these slices name no rollout, so some may be left from an earlier one';
    caveats.push({ code: 'slice-no-rollout', message, hint: ROLLOUT_HINT });
  }
  const latest = new Map<number, Timelines>();
  for (const record of records.toSorted((one, other) => one.start!.time - other.start!.time)) {
    const index = record.start!.slice?.index ?? 1;
    if (latest.has(index)) {
      const message = `${nameOf(record)} ran more than once, and only the latest attempt is reported`;
      if (!caveats.some((caveat) => caveat.message === message)) caveats.push({ code: 'slice-repeated', message });
    }
    latest.set(index, record);
  }
  const runs = [...latest].sort(([one], [other]) => one - other).map(([, record]) => record);
  const missing = missingSlices(latest, records[0]!.start!.slice?.count ?? 1);
  const isCutOff = runs.some(({ start, end, error }) => start!.slice && !end && !error);
  const complete = missing.length === 0 && !isCutOff && !mayBeMixed;
  return { runs, caveats: [...missing, ...caveats, ...runs.flatMap(howItEnded)], complete };
}

function ofRollout(records: readonly Timelines[], rollout: string): Timelines[] {
  const own = records.filter(({ start }) => start!.slice?.rollout === rollout);
  if (own.length > 0) return own;
  throw new RunnerError('no-runs', `there is no slice of the rollout "${rollout}"`, {
    hint: 'The name comes from --rollout or RUNNER_ROLLOUT. Give the folders of its slices if they are kept elsewhere.',
  });
}

/** By its first slice, since a scheduler may still retry a slice of the rollout before. */
function ofLatestRollout(records: readonly Timelines[]): readonly Timelines[] {
  // A whole run among slices is for `checkBelongs` to refuse.
  if (records.some(({ start }) => !start!.slice)) return records;
  const inOrder = records.toSorted((one, other) => one.start!.time - other.start!.time);
  // Slices with no name may be of many rollouts, so only the last of them tells when theirs began.
  const unnamed = inOrder.filter(({ start }) => start!.slice!.rollout === undefined);
  const named = [
    ...groupBy(
      inOrder.filter((one) => !unnamed.includes(one)),
      ({ start }) => start!.slice!.rollout!,
    ).values(),
  ].at(-1);
  return named && named[0]!.start!.time >= (unnamed.at(-1)?.start!.time ?? 0) ? named : unnamed;
}

function checkBelongs({ start }: Timelines, { start: first }: Timelines): void {
  const refuse = (why: string): never => {
    throw new UsageError('not-one-run', `these records cannot be merged: ${why}`, {
      hint: 'Only the slices of one run, made with --slice K/N, make one report.',
    });
  };
  const [one, other] = [first!, start!];
  const names = (playbooks: readonly string[]): string => playbooks.map((path) => path.split('/').at(-1)).join(', ');
  if (!other.slice) refuse(`run ${other.id ?? 'without an id'} is not a slice`);
  if (one.slice?.count !== other.slice?.count)
    refuse(`they are of ${one.slice?.count} and ${other.slice?.count} slices`);
  if (names(one.playbooks) !== names(other.playbooks)) {
    refuse(`one ran ${names(one.playbooks)} and another ${names(other.playbooks)}`);
  }
  if (one.check !== other.check) refuse('only some ran with --check');
}

function missingSlices(present: ReadonlyMap<number, unknown>, count: number): Problem[] {
  const named: number[] = [];
  for (let index = 1; index <= count && named.length < MOST_NAMED; index++) if (!present.has(index)) named.push(index);
  if (named.length === 0) return [];
  const missing = count - present.size;
  const list = named.map((index) => `${index}/${count}`).join(', ') + (missing > named.length ? ', …' : '');
  const message = `this report is missing ${plural(missing, 'slice')}: ${list}`;
  return [{ code: 'slice-missing', message, hint: "Give every slice's id or folder." }];
}

function howItEnded(run: Timelines): Problem[] {
  const name = nameOf(run);
  if (run.error) return [{ code: 'run-aborted', message: `${name} ended with an error: ${run.error.message}` }];
  if (!run.end) return [{ code: 'run-unfinished', message: `${name} has not ended: it is still going, or was killed` }];
  return run.end.interrupted ? [{ code: 'run-interrupted', message: `${name} was interrupted` }] : [];
}

function nameOf({ start }: Timelines): string {
  return start?.slice ? `slice ${start.slice.index}/${start.slice.count}` : 'the run';
}
