// One run from the command line: settings, reporting, connections and Ctrl-C, around the engine.
import { dirname } from 'node:path';
import { hasStdoutPlugin } from '../../bridge/callbacks/choose.ts';
import type { Settings } from '../../config/settings.ts';
import type { Emit, RunInfo } from '../../engine/events.ts';
import type { RunOptions } from '../../engine/run-state.ts';
import { EXIT, runPlays } from '../../engine/run.ts';
import { RunnerError, UsageError, type Problem } from '../../errors/error.ts';
import { Connections } from '../../host/connections.ts';
import type { Play } from '../../project/model.ts';
import { newRunId } from '../../report/history/runs.ts';
import { ROLLOUT_HINT } from '../../report/wording.ts';
import { startReporting, type Reporting } from '../../report/reporting.ts';
import { print } from '../../report/terminal/print.ts';
import { Secrets } from '../../values/secrets.ts';
import { Dict } from '../../values/value.ts';
import { inTurn } from '../../waiting/in-turn.ts';
import type { RunFlags } from '../commands/run-flags.ts';
import { withInterrupt } from '../interrupt.ts';
import { takeKeyFromEnvironment } from '../journal/key.ts';
import { findDueHandlers, openJournal } from '../journal/open.ts';
import { printError } from '../perform.ts';
import { readSettings, type CommandContext } from '../context.ts';
import { TerminalPrompter } from '../terminal-prompter.ts';
import { openWorkspace, type Workspace } from '../workspace.ts';
import { openCallbacks } from './callbacks.ts';
import { INTERNAL_ERROR, reportEarlyError, watchExit, type ExitWatch } from './documents.ts';
import { withFlags } from './flag-settings.ts';
import { readPasswords } from './passwords.ts';
import { saveRetryFile } from './retry-file.ts';
import { runInfoOf } from './run-info.ts';

export interface Session
  extends
    Partial<Pick<RunOptions, 'startAt' | 'step' | 'planner'>>,
    Pick<CommandContext, 'onRead'>,
    Pick<RunInfo, 'plan'> {
  readonly flags: RunFlags;
  readonly resume?: boolean | undefined;
  readonly startOver?: boolean | undefined;
  /** Its command has `--resume`. */
  readonly offersResume?: boolean | undefined;
  /** The command's own flags, as settings. */
  readonly overrides: (settings: Settings) => Settings;
  /** Their names; none for a one-off task. */
  readonly playbooks: readonly string[];
  load(workspace: Workspace): Play[];
  /** The user's key, if the command has taken it from the environment already. */
  readonly key?: string | undefined;
  /** Takes the place of `runPlays`. */
  readonly run?: (plays: readonly Play[], options: RunOptions, workspace: Workspace) => Promise<number>;
  /** What to print in place of running, for `--list-hosts` and its kin. */
  readonly list?: ((plays: readonly Play[], workspace: Workspace) => string) | undefined;
}

export async function runSession(session: Session): Promise<number> {
  const { flags, playbooks, list } = session;
  const early: Problem[] = [];
  const secrets = new Secrets();
  const runId = newRunId();
  const key = session.key ?? takeKeyFromEnvironment();
  const history = { id: runId, commandLine: process.argv.slice(2) };
  const output = {
    adHoc: playbooks.length === 0,
    oneLine: flags.oneLine,
    review: session.planner && { full: flags.full ?? false, probes: session.planner.probes },
    ...(list
      ? { format: 'plain' as const }
      : { format: flags.output, stream: flags.stream, slowest: flags.slowest, junit: flags.junit, tree: flags.tree }),
  };
  let settings: Settings;
  let reporting: Reporting;
  try {
    const loaded = readSettings((problem) => early.push(problem), flags.modulePath);
    settings = session.overrides(withFlags(loaded, flags));
    const slice = flags.slice && { ...flags.slice, rollout: settings.get('RUNNER_ROLLOUT') };
    const stdoutPlugin = hasStdoutPlugin(settings, playbooks.map(dirname));
    reporting = await startReporting({ ...output, settings, secrets, stdoutPlugin, history: { ...history, slice } });
  } catch (error) {
    return reportEarlyError(error, { ...output, history });
  }
  const exitWatch = watchExit(reporting);
  const emit: Emit = (event) => {
    reporting.emit(event);
    if (event.type === 'run-end' && settings.get('RETRY_FILES_ENABLED'))
      saveRetryFile(event.recap, playbooks[0], commandContext);
  };
  const commandContext: CommandContext = {
    settings,
    secrets,
    prompter: new TerminalPrompter(reporting.suspend),
    warn: (problem) => emit({ type: 'warning', problem }),
    notice: (text, verbosity) => emit({ type: 'notice', text, verbosity }),
    onRead: session.onRead,
    loading: exitWatch.loading,
  };
  let status = 0;
  let hasJournal = false;
  try {
    early.forEach((problem) => commandContext.warn(problem));
    describeSettings(settings, emit);
    const workspace = await openWorkspace(commandContext, flags, playbooks);
    const plays = await workspace.project.modules.withOneWarning(() =>
      inTurn()(() => session.load(workspace), exitWatch.loading),
    );
    if (list) print(list(plays, workspace));
    else {
      const callbacks = await openCallbacks(session, workspace, commandContext, reporting);
      status = await execute(plays, session, workspace, commandContext, {
        ...reporting,
        emit,
        callbacks,
        runId,
        key,
        exitWatch,
        onJournalKept: () => (hasJournal = true),
      });
    }
  } catch (error) {
    emit({ type: 'error', problem: error instanceof RunnerError ? error : INTERNAL_ERROR });
    if (!(error instanceof RunnerError)) throw error;
    status = error.exitCode;
  } finally {
    exitWatch.stop();
    if (hasJournal && session.offersResume) {
      const flag = session.startOver ? '--resume in place of --start-over' : '--resume';
      reporting.advise(`To go on from here, give the same command with ${flag}\n`);
    }
    // A report that is lost must not pass for a success, nor hide how a run failed.
    const closing = await reporting.close().then(() => 0, printError);
    status ||= closing;
  }
  return status;
}

async function execute(
  plays: readonly Play[],
  { flags, playbooks, startAt, step = false, resume = false, startOver, planner, plan, run = runPlays }: Session,
  workspace: Workspace,
  commandContext: CommandContext,
  {
    emit,
    wantsOutput,
    callbacks,
    runId,
    key,
    exitWatch,
    onJournalKept,
  }: Pick<RunOptions, 'emit' | 'wantsOutput' | 'callbacks'> & {
    runId: string;
    key: string | undefined;
    exitWatch: ExitWatch;
    onJournalKept: () => void;
  },
): Promise<number> {
  const { variables } = workspace;
  // Facts as they would be, or as unknown, must not reach later runs.
  if (planner) variables.keepsFacts = false;
  if (flags.flushCache) {
    for (const host of [...variables.inventory.hostNames(), 'localhost'])
      await variables.replaceFacts(host, new Dict());
  }
  if ((flags.slice?.count ?? 1) > 1 && commandContext.settings.get('RUNNER_ROLLOUT') === undefined) {
    const message = 'this slice names no rollout, so "runner report" cannot tell it from the slice of an earlier run';
    commandContext.warn({ code: 'slice-no-rollout', message, hint: ROLLOUT_HINT });
  }
  const passwords = await readPasswords(commandContext);
  if (flags.rollback && resume)
    throw new UsageError('usage', '--rollback cannot go with --resume: such a run either finishes or is undone');
  const request = { runId, key, playbooks, flags, startAt, step, resume, startOver, plan };
  const kept = await openJournal(request, workspace, commandContext);
  const due = await findDueHandlers(request, workspace, commandContext);
  const connections = new Connections({
    ...commandContext,
    passwords,
    plugins: workspace.hostPlugins,
    leavesNothing: planner !== undefined,
  });
  const { prompter, settings } = commandContext;
  const isUndoable = settings.get('RUNNER_UNDOABLE') && !planner;
  const undo = isUndoable ? (await import('../undo/open.ts')).openUndo(request, settings, connections) : undefined;
  const failOnChange = flags.failOnChange ?? false;
  emit({
    type: 'run-start',
    ...runInfoOf({ playbooks, flags, startAt, step }, workspace),
    planning: planner && true,
    undoable: isUndoable || undefined,
    handlersDue: due.length > 0 ? due : undefined,
    plan,
  });
  return withInterrupt(async (signal, killSignal) => {
    exitWatch.leaveSignals();
    let status: number | undefined;
    try {
      const options: RunOptions = {
        ...workspace,
        connections,
        prompter,
        debugger: async (stopped) => (await import('../debugger/prompt.ts')).promptAt(stopped),
        emit,
        signal,
        killSignal,
        wantsOutput,
        startAt,
        step,
        failOnChange,
        hasHandlersDue: due.length > 0,
        planner,
        callbacks,
        journal: kept?.journal,
        undo: undo?.recorder,
      };
      status = await run(plays, options, workspace);
      return status;
    } finally {
      if (kept?.close(flags.rollback === true || status === EXIT.ok || status === EXIT.changed)) onJournalKept();
      await connections.close();
      undo?.close(emit, status !== EXIT.ok && status !== EXIT.changed);
    }
  });
}

const UNREAD_HEADINGS = [
  ['passed-over', 'These settings cannot matter to runner'],
  ['callback', 'Only a callback written in Python applies these settings'],
  ['unknown', 'runner does not know these settings, so only a plugin written in Python can apply them'],
] as const;

function describeSettings({ file, unread }: Settings, emit: Emit): void {
  emit({
    type: 'notice',
    verbosity: 1,
    text: file ? `Using ${file} as config file` : 'No config file found; using defaults',
  });
  for (const [standing, heading] of UNREAD_HEADINGS) {
    const names = unread[standing];
    if (names.length > 0) emit({ type: 'notice', verbosity: 1, text: `${heading}: ${names.join(', ')}` });
  }
}
