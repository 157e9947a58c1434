import { loadSettings } from '../config/settings.ts';
import { listRuns, runsFolder } from '../report/history/runs.ts';
import { historyText } from '../report/history/text.ts';
import { loadPalette, wantsColour } from '../report/terminal/palette.ts';
import { Secrets } from '../values/secrets.ts';
import { printWarnings } from './warnings.ts';

export async function listHistory(count: number): Promise<number> {
  const warn = printWarnings(new Secrets());
  const settings = loadSettings({ env: process.env, cwd: process.cwd(), warn });
  const runs = listRuns(settings).slice(0, count);
  if (runs.length === 0) process.stderr.write(`There are no runs in ${runsFolder(settings)}.\n`);
  else process.stdout.write(historyText(runs, await loadPalette(wantsColour(process.stdout, settings))));
  return 0;
}
