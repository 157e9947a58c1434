// Journals of version 1 lay in clear in the history, those of good runs too. They are sealed or removed on sight.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { listRuns, runFolder, runIds, runsFolder } from '../../report/history/runs.ts';
import { tellingWords, type RunIdentity } from './identity.ts';
import { linesOf } from './lines.ts';
import { holdersOf } from './owner.ts';
import { JOURNAL_VERSION, journalPath } from './store.ts';
import { SealedWriter } from './writer.ts';

/** A run of the release that wrote version 1, which still has its journal open. */
export interface LiveOldRun {
  readonly id: string;
  readonly command: string;
  readonly pid: number;
}

/** Returns the runs whose journals it had to leave as they are. */
export function sealOldJournals(settings: Settings, key: string): LiveOldRun[] {
  const pathOf = (id: string): string => join(runFolder(settings, id), 'journal.ndjson');
  const paths = existsSync(runsFolder(settings)) ? runIds(settings).map(pathOf).filter(existsSync) : [];
  if (paths.length === 0) return [];
  const holders = holdersOf(paths);
  const live: LiveOldRun[] = [];
  const seen = new Set<string>();
  for (const { id, start } of listRuns(settings).filter((run) => existsSync(pathOf(run.id)))) {
    const [header = ''] = linesOf(pathOf(id));
    const command = /"command":"([\w-]+)"/.exec(header)?.[1] ?? '';
    const pid = holders.get(pathOf(id));
    if (pid !== undefined) {
      live.push({ id, command, pid });
      continue;
    }
    const words = start?.commandLine && tellingWords(start.commandLine);
    // Only the latest run of a command can go on.
    const run = JSON.stringify([command, words]);
    const lines = seen.has(run) ? [] : [...linesOf(pathOf(id))];
    seen.add(run);
    if (lines.length > 0 && lines.at(-1) !== '{"op":"finish"}') {
      const draft = journalPath(settings, `${id}.${process.pid}`, 'draft');
      const writer = new SealedWriter(draft, { journal: JOURNAL_VERSION, command, holds: 1 }, key);
      for (const text of [JSON.stringify({ words, hosts: [] } satisfies RunIdentity), ...lines]) writer.write(text);
      writer.keep(journalPath(settings, id, 'journal'));
    }
    for (const path of [pathOf(id), `${pathOf(id)}.new`]) rmSync(path, { force: true });
  }
  return live;
}
