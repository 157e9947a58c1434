import { dirname, resolve } from 'node:path';
import { reportPage } from '../report/history/page/page.ts';
import { findRecord, readRecord } from '../report/history/read.ts';
import { listRuns, storedGit, type PastRun } from '../report/history/runs.ts';
import { selectRuns } from '../report/history/slices.ts';
import { summaryOf } from '../report/history/summary.ts';
import { reportText, runHeading } from '../report/history/text.ts';
import { Timelines } from '../report/history/timelines.ts';
import { loadPalette, wantsColour } from '../report/terminal/palette.ts';
import { print } from '../report/terminal/print.ts';
import { writeReport } from '../report/write-report.ts';
import { plainContext } from './context.ts';

/** Exits with 1 if a slice is missing, has not ended or may be of another rollout: half a report must not pass for a whole one. */
export async function reportRuns(
  names: readonly string[],
  flags: { html?: string; rollout?: string },
): Promise<number> {
  const { html } = flags;
  const { settings, warn } = plainContext();
  const rollout = flags.rollout ?? settings.get('RUNNER_ROLLOUT');
  const isOfRollout = (run: PastRun): boolean => run.start?.slice?.rollout === rollout;
  const found =
    names.length === 0 && rollout
      ? listRuns(settings)
          .filter(isOfRollout)
          .map(({ folder }) => folder)
      : names;
  const files = (found.length > 0 ? found : [undefined]).map((name) => resolve(findRecord(settings, name)));
  const records: Timelines[] = [];
  for (const file of new Set(files)) records.push(new Timelines(await readRecord(file), storedGit(dirname(file))));
  const { runs, caveats, complete } = selectRuns(records, rollout);
  const summary = summaryOf(runs);
  process.stderr.write(runs.map(runHeading).join(''));
  print(reportText(summary, await loadPalette(wantsColour(process.stdout, settings))));
  for (const caveat of caveats) warn(caveat);
  if (html !== undefined) writeReport(html, reportPage(summary, caveats));
  return complete ? 0 : 1;
}
