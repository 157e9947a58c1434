import { UsageError, type Problem } from '../../errors/error.ts';
import { plural } from '../wording.ts';
import type { Timelines } from './timelines.ts';

const MOST_NAMED = 20;

interface Selection {
  readonly runs: Timelines[];
  /** What a reader has to know about them. */
  readonly caveats: Problem[];
  readonly complete: boolean;
}

/** Checks that records belong to one run. Of several attempts at a slice, as a scheduler makes, the latest counts. */
export function selectRuns(records: readonly Timelines[]): Selection {
  if (records.length > 1) for (const record of records) checkBelongs(record, records[0]!);
  const caveats: Problem[] = [];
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
  const complete = missing.length === 0 && !isCutOff;
  return { runs, caveats: [...missing, ...caveats, ...runs.flatMap(howItEnded)], complete };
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
