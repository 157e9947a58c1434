import { listRuns, runsFolder } from '../report/history/runs.ts';
import { historyText } from '../report/history/text.ts';
import { loadPalette, wantsColour } from '../report/terminal/palette.ts';
import { print } from '../report/terminal/print.ts';
import { plainContext } from './context.ts';

export async function listHistory(count: number): Promise<number> {
  const { settings } = plainContext();
  const runs = listRuns(settings).slice(0, count);
  if (runs.length === 0) process.stderr.write(`There are no runs in ${runsFolder(settings)}.\n`);
  else print(historyText(runs, await loadPalette(wantsColour(process.stdout, settings))));
  return 0;
}
