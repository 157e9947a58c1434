// Opens a run's journal: takes over the one that is resumed, and keeps the new one for as long as it can be of use.
import { renameSync } from 'node:fs';
import type { Settings } from '../../config/settings.ts';
import type { EarlierRun } from '../../engine/journal/checkpoint.ts';
import { Journal } from '../../engine/journal/journal.ts';
import { messageOf, RunnerError } from '../../errors/error.ts';
import type { CommandContext } from '../context.ts';
import type { Workspace } from '../workspace.ts';
import { JournalFile, warnUnwritable } from './file.ts';
import { digestsOf, identityOf, type Command, type Digests, type RunIdentity } from './identity.ts';
import { journalKey } from './key.ts';
import { OtherRuns } from './others.ts';
import { thisProcess } from './owner.ts';
import { JOURNAL_VERSION, journalPath, listJournals, type StoredJournal } from './store.ts';
import { sealOldJournals } from './version-1.ts';
import { SealedWriter } from './writer.ts';

export interface JournalRequest extends Command {
  readonly runId: string;
  readonly resume: boolean;
  readonly startOver?: boolean | undefined;
  /** From the environment. */
  readonly key: string | undefined;
}

export interface OpenJournal {
  readonly journal: Journal;
  /** `finished` means that nothing is left to resume. It says whether a journal is kept. */
  close(finished: boolean): boolean;
}

/** Undefined where there is nothing to write and nothing to resume. */
export async function openJournal(
  request: JournalRequest,
  workspace: Workspace,
  commandContext: CommandContext,
): Promise<OpenJournal | undefined> {
  const { settings } = commandContext;
  const writes = settings.get('RUNNER_JOURNAL') && !workspace.variables.check && request.playbooks.length > 0;
  if (!writes && !request.resume && !request.startOver) return undefined;
  try {
    const opened = await open(request, workspace, commandContext);
    workspace.variables.recallCachedFacts((host, read) => opened.journal.recallFacts(host, read));
    return opened;
  } catch (error) {
    if (error instanceof RunnerError) throw error;
    if (request.resume || request.startOver)
      throw new RunnerError('bad-journal', `the journal cannot be taken over: ${messageOf(error)}`);
    warnUnwritable(error, commandContext.warn);
    return undefined;
  }
}

async function open(
  request: JournalRequest,
  workspace: Workspace,
  commandContext: CommandContext,
): Promise<OpenJournal> {
  const { settings, warn } = commandContext;
  const { runId } = request;
  const key = journalKey(request.key, settings);
  const digests = digestsOf(request, workspace);
  for (const { id, pid } of sealOldJournals(settings, key).filter(({ command }) => command === digests.command)) {
    const [message, hint] = [`run ${id} is still going, as process ${pid}`, 'Wait for it, or stop it.'];
    if (request.resume) throw new RunnerError('still-running', message, { hint });
    warn({ code: 'concurrent-run', message, hint: "The two may undo each other's work. Ctrl-C stops this one." });
  }
  const listRelated = (): StoredJournal[] => relatedJournals(runId, digests, settings);
  const identity = identityOf(request, workspace);
  const { resumed, earlier } = await takeUp(request, listRelated(), identity, key, commandContext);
  // A check changes nothing, so the real run before it remains the one to resume.
  if (workspace.variables.check)
    return { journal: new Journal({ append() {}, flush() {}, changing() {} }, earlier), close: () => false };

  const header = { journal: JOURNAL_VERSION, ...digests, owner: thisProcess() };
  const writer = new SealedWriter(journalPath(settings, runId, 'draft'), header, key);
  const file = new JournalFile(writer, warn);
  writer.write(JSON.stringify(identity));
  const journal = new Journal(file, earlier);
  const path = journalPath(settings, runId, 'open.journal');
  if (resumed) takeOver(resumed, path, file);
  if (file.isWritable) writer.moveTo(path);
  resumed?.remove();
  file.others = new OtherRuns(listRelated(), identity, key, warn);
  return { journal, close: (finished) => file.close(finished ? undefined : journalPath(settings, runId, 'journal')) };
}

function relatedJournals(runId: string, { playbooks, command }: Digests, settings: Settings): StoredJournal[] {
  return listJournals(settings).filter(
    ({ id, header }) => id !== runId && (header.playbooks === playbooks || header.command === command),
  );
}

/**
 * The hosts on which a stopped run has left handlers due, for a plan or check. They have every file in place, and yet
 * are not converged.
 */
export async function findDueHandlers(
  request: JournalRequest,
  workspace: Workspace,
  { settings, warn }: CommandContext,
): Promise<string[]> {
  if (!workspace.variables.check || request.resume || request.startOver || request.playbooks.length === 0) return [];
  if (!settings.get('RUNNER_JOURNAL')) return [];
  const hint = '"runner play" runs them with --resume or --start-over. A plain run or an apply does not.';
  try {
    const related = relatedJournals(request.runId, digestsOf(request, workspace), settings);
    if (related.length === 0) return [];
    const { warnOfDueHandlers } = await import('./start-over.ts');
    const [identity, key] = [identityOf(request, workspace), journalKey(request.key, settings)];
    return warnOfDueHandlers(related, identity, key, (problem) => warn({ ...problem, hint }));
  } catch {
    // The journals only add to a check, which must not be lost because they cannot be read.
    return [];
  }
}

/** What this run takes over from those that have stopped. Most runs have none, so that code is loaded on demand. */
async function takeUp(
  { resume, startOver }: JournalRequest,
  related: readonly StoredJournal[],
  identity: RunIdentity,
  key: string,
  commandContext: CommandContext,
): Promise<{ resumed?: StoredJournal; earlier?: EarlierRun }> {
  if (resume) {
    const { findJournal, readJournal, announceResume } = await import('./resume.ts');
    const resumed = findJournal(related, identity, key);
    const earlier = readJournal(resumed, key);
    announceResume(resumed.id, earlier, commandContext);
    return { resumed, earlier };
  }
  if (related.length === 0) return {};
  const stopped = await import('./start-over.ts');
  if (startOver) return { earlier: stopped.startOver(related, identity, key, commandContext) };
  stopped.warnOfDueHandlers(related, identity, key, commandContext.warn);
  return {};
}

/** Of two resumes that start together, only one can rename the journal. */
function takeOver(resumed: StoredJournal, path: string, file: JournalFile): void {
  if (!file.isWritable) throw new RunnerError('bad-journal', 'the run cannot go on without a journal of its own');
  try {
    renameSync(resumed.path, path);
  } catch {
    file.close(undefined);
    throw new RunnerError('still-running', `run ${resumed.id} has just been resumed by another process`);
  }
}
