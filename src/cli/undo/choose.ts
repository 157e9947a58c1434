// Which run `runner undo` means.
import { dirname, resolve } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { RunnerError } from '../../errors/error.ts';
import { listRuns } from '../../report/history/runs.ts';
import type { CommandContext } from '../context.ts';
import { stateOf } from '../journal/owner.ts';
import { listRecords, type Header, type RecordFile } from './records.ts';

export type ChosenRun = ReturnType<RecordFile['read']> & { readonly file: RecordFile };

const HINT =
  'Only "runner apply" and runs with --undoable or --rollback can be undone, and only if they changed something.';

export function chooseRun(given: string | undefined, settings: Settings): ChosenRun {
  const file = given === undefined ? latestOfProject(settings) : named(given, settings);
  const run = { ...file.read(), file };
  const { owner } = run.header;
  if (!run.hasEnded && stateOf(owner, file.written) === 'running')
    throw new RunnerError(
      'still-running',
      `run ${file.id} is still going, as process ${owner.pid} on ${owner.machine}`,
      {
        hint: 'Stop it first.',
      },
    );
  return run;
}

/** Someone whose plain run has just gone wrong would take the older run that undo offers for that one. */
export function warnOfLaterRun({ file, header }: ChosenRun, { settings, warn }: CommandContext): void {
  const later = listRuns(settings).find(({ id, start, end }) => {
    const isPlain = start && !start.check && !start.undoable && start.commandLine?.[0] !== 'undo';
    return id > file.id && isPlain && start.folder === header.cwd && (end?.changed ?? 0) > 0;
  });
  if (!later) return;
  warn({
    code: 'later-run',
    message: `run ${later.id} has changed hosts since, and was not undoable: this takes back an earlier run`,
    hint: `"runner report ${later.id}" lists what it changed.`,
  });
}

function latestOfProject(settings: Settings): RecordFile {
  const found = listRecords(settings).find((file) => {
    const { header, record } = file.read();
    return isOfProject(header) && record.hosts.length > 0;
  });
  if (found) return found;
  throw new RunnerError('nothing-to-undo', `no run from ${process.cwd()} is left to undo`, { hint: HINT });
}

function isOfProject({ cwd, playbooks }: Header): boolean {
  return [cwd, ...playbooks.map((playbook) => dirname(resolve(cwd, playbook)))].includes(process.cwd());
}

function named(given: string, settings: Settings): RecordFile {
  const [found, other] = listRecords(settings).filter(({ id }) => id.startsWith(given) || id.endsWith(given));
  if (other)
    throw new RunnerError('ambiguous-run', `"${given}" fits several runs, such as ${found!.id} and ${other.id}`);
  if (found) return found;
  throw new RunnerError('nothing-to-undo', `nothing of a run "${given}" is left to undo`, { hint: HINT });
}
