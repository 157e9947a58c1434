// Finds the run that `--resume` goes on with, and says what the operator has to know about it.
import { closeSync, openSync, readFileSync, readSync } from 'node:fs';
import { join } from 'node:path';
import { parseJournal } from '../../engine/journal/format.ts';
import { readBack, type EarlierRun } from '../../engine/journal/journal.ts';
import { RunnerError, type Problem } from '../../errors/error.ts';
import { isFile } from '../../files/search.ts';
import { listRuns, type PastRun } from '../../report/history/runs.ts';
import { duration, foldHosts, plural } from '../../report/wording.ts';
import { remember } from '../../values/remember.ts';
import type { Surroundings } from '../surroundings.ts';

export const JOURNAL_FILE = 'journal.ndjson';

/** `command` is the digest that a journal's first line holds. */
export function readEarlier(command: string, { settings, warn, notice }: Surroundings): EarlierRun {
  const runs = listRuns(settings);
  const index = runs.findIndex(({ folder }) => isJournalOf(command, join(folder, JOURNAL_FILE)));
  if (index === -1) {
    throw new RunnerError('no-journal', 'no earlier run of these playbooks on these hosts has a journal', {
      hint: 'Give the same playbooks, -i, --limit and --slice as before. "runner history" lists past runs.',
    });
  }
  const { id, folder, start } = runs[index]!;
  const path = join(folder, JOURNAL_FILE);
  const earlier = readBack(parseJournal(readFileSync(path, 'utf8'), path));
  const age = start ? `, which started ${duration(Math.max(0, Date.now() - start.time))} ago` : '';
  notice?.(`Resuming run ${id}${age}`, 0);
  for (const problem of [...finished(earlier), ...overtaken(runs[index]!, runs.slice(0, index)), ...inFlight(earlier)])
    warn(problem);
  return earlier;
}

function isJournalOf(command: string, path: string): boolean {
  if (!isFile(path)) return false;
  const [descriptor, start] = [openSync(path, 'r'), Buffer.alloc(256)];
  readSync(descriptor, start);
  closeSync(descriptor);
  return start.toString().split('\n')[0]!.includes(`"command":"${command}"`);
}

function finished(earlier: EarlierRun): Problem[] {
  const message = 'the last run came to its end, so only what has changed since runs now';
  return earlier.finished
    ? [{ code: 'resume-finished', message, hint: 'Leave out --resume to run everything again.' }]
    : [];
}

/** What the journal says of a host may no longer hold. The other slices of a run have other hosts. */
function overtaken(resumed: PastRun, later: readonly PastRun[]): Problem[] {
  const { folder, slice } = resumed.start ?? {};
  const changing = later.filter(({ start, end }) => {
    // A full disk or a power cut took its record, so it may be the very run that was meant.
    if (!start) return true;
    const isOtherSlice = slice && start.slice?.count === slice.count && start.slice.index !== slice.index;
    return start.folder === folder && !start.check && !isOtherSlice && end?.changed !== 0;
  });
  if (changing.length === 0) return [];
  const message = `${plural(changing.length, 'later run')} from the same folder may have changed hosts, and steps that are replayed do not look at them again`;
  const hint = '"runner history" lists the runs. Leave out --resume to run everything again.';
  return [{ code: 'resume-overtaken', message, hint }];
}

function inFlight({ hosts }: EarlierRun): Problem[] {
  const hostsByStep = new Map<string, string[]>();
  for (const [host, { inFlight: step }] of hosts) {
    if (step) remember(hostsByStep, step, () => []).push(host);
  }
  return Array.from(hostsByStep, ([step, names]) => ({
    code: 'resume-in-flight',
    message: `"${step}" was in flight on ${foldHosts(names)}: how far it got is unknown, and it runs again`,
  }));
}
