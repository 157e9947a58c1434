import { projectOf } from '../report/history/git.ts';
import { historyJson, historyText, type ListedRun } from '../report/history/list.ts';
import { recapOf } from '../report/history/read.ts';
import { listRuns, runsFolder, type PastRun } from '../report/history/runs.ts';
import { loadPalette, wantsColour } from '../report/terminal/palette.ts';
import { print } from '../report/terminal/print.ts';
import { plainContext } from './context.ts';

export interface HistoryFlags {
  readonly last: number;
  readonly all?: boolean;
  readonly host?: string;
  readonly output: 'table' | 'json';
}

export async function listHistory({ last, all = false, host, output }: HistoryFlags): Promise<number> {
  const { settings } = plainContext();
  const here = [process.cwd(), projectOf([])];
  const isHere = ({ start }: PastRun): boolean => here.some((one) => one === start?.project || one === start?.folder);
  const kept = listRuns(settings);
  const runs: ListedRun[] = [];
  for (const run of all ? kept : kept.filter(isHere)) {
    if (runs.length === last) break;
    const counts = host === undefined ? undefined : (await recapOf(run)).get(host);
    if (host === undefined || counts) runs.push({ ...run, counts });
  }
  if (output === 'json') print(historyJson(runs));
  else if (runs.length > 0) print(historyText(runs, await loadPalette(wantsColour(process.stdout, settings)), all));
  else {
    const hasOthers = !all && !kept.every(isHere);
    const which = `${hasOthers ? ' of this project' : ''}${host === undefined ? '' : ` on ${host}`}`;
    const hint = hasOthers ? ' --all lists those of other projects.' : '';
    process.stderr.write(`There are no runs${which} in ${runsFolder(settings)}.${hint}\n`);
  }
  return 0;
}
