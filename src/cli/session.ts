// One run from the command line: settings, reporting, connections and Ctrl-C, around the engine.
import { resolve } from 'node:path';
import { loadSettings, type Settings } from '../config/settings.ts';
import type { Emit } from '../engine/events.ts';
import type { RunOptions } from '../engine/run-state.ts';
import { runPlays } from '../engine/run.ts';
import { RunnerError, type Problem } from '../errors/error.ts';
import { expandHome } from '../files/search.ts';
import { Connections } from '../host/connections.ts';
import type { Play } from '../project/model.ts';
import { newRunId } from '../report/history/runs.ts';
import { startReporting } from '../report/reporting.ts';
import { Secrets } from '../values/secrets.ts';
import { Dict } from '../values/value.ts';
import { readPasswordFile } from '../vault/passwords.ts';
import type { RunFlags } from './commands/run-flags.ts';
import { withInterrupt } from './interrupt.ts';
import { openJournal } from './journal-file.ts';
import { saveRetryFile } from './retry-file.ts';
import { warnOfSlicing } from './slice.ts';
import { TerminalPrompter } from './terminal-prompter.ts';
import { withModulePath } from './module-path.ts';
import { openWorkspace, type Surroundings, type Workspace } from './workspace.ts';

export interface Session extends Partial<Pick<RunOptions, 'startAt' | 'step'>> {
  readonly flags: RunFlags;
  readonly resume?: boolean | undefined;
  /** The command's own flags, as settings. */
  readonly overrides: (settings: Settings) => Settings;
  /** Their names; none for a one-off task. */
  readonly playbooks: readonly string[];
  load(workspace: Workspace): Play[];
  /** What to print in place of running, for `--list-hosts` and its kin. */
  readonly list?: ((plays: readonly Play[], workspace: Workspace) => string) | undefined;
}

export async function runSession(session: Session): Promise<number> {
  const { flags, playbooks, list } = session;
  const early: Problem[] = [];
  const loaded = loadSettings({ env: process.env, cwd: process.cwd(), warn: (problem) => early.push(problem) });
  const settings = session.overrides(withFlags(loaded, flags));
  const secrets = new Secrets();
  const runId = newRunId();
  const reporting = await startReporting({
    settings,
    secrets,
    adHoc: playbooks.length === 0,
    history: { id: runId, commandLine: process.argv.slice(2), slice: flags.slice },
    ...(list
      ? { format: 'plain' }
      : { format: flags.output, stream: flags.stream, slowest: flags.slowest, junit: flags.junit }),
  });
  const emit: Emit = (event) => {
    reporting.emit(event);
    if (event.type === 'run-end' && settings.get('RETRY_FILES_ENABLED'))
      saveRetryFile(event.recap, playbooks[0], surroundings);
  };
  const prompter = new TerminalPrompter();
  prompter.around = reporting.suspend;
  const surroundings: Surroundings = {
    settings,
    secrets,
    prompter,
    warn: (problem) => emit({ type: 'warning', problem }),
    notice: (text, verbosity) => emit({ type: 'notice', text, verbosity }),
  };
  try {
    early.forEach((problem) => surroundings.warn(problem));
    describeSettings(settings, emit);
    const workspace = await openWorkspace(surroundings, flags, playbooks);
    const plays = workspace.project.modules.withOneWarning(() => session.load(workspace));
    if (!list) return await execute(plays, session, workspace, surroundings, { ...reporting, emit, runId });
    process.stdout.write(list(plays, workspace));
    return 0;
  } catch (error) {
    if (!(error instanceof RunnerError)) throw error;
    emit({ type: 'error', problem: error });
    return error.exitCode;
  } finally {
    await reporting.close();
  }
}

async function execute(
  plays: readonly Play[],
  { flags, playbooks, startAt, step = false, resume = false }: Session,
  workspace: Workspace,
  surroundings: Surroundings,
  { emit, wantsOutput, runId }: Pick<RunOptions, 'emit' | 'wantsOutput'> & { runId: string },
): Promise<number> {
  const { variables } = workspace;
  if (flags.flushCache) {
    for (const host of [...variables.inventory.hostNames(), 'localhost'])
      await variables.replaceFacts(host, new Dict());
  }
  if (flags.slice) warnOfSlicing(plays, surroundings.warn);
  const hosts = [...variables.inventory.sources, flags.limit, JSON.stringify(flags.slice)];
  const kept = openJournal({ runId, playbooks, hosts, resume, check: variables.check }, surroundings);
  const connections = new Connections({ ...surroundings, passwords: await readPasswords(surroundings) });
  const { prompter } = surroundings;
  const failOnChange = flags.failOnChange ?? false;
  emit({ type: 'run-start', playbooks, check: variables.check });
  return withInterrupt(async (signal) => {
    try {
      return await runPlays(plays, {
        ...workspace,
        connections,
        prompter,
        emit,
        signal,
        wantsOutput,
        startAt,
        step,
        failOnChange,
        journal: kept?.journal,
      });
    } finally {
      kept?.close();
      await connections.close();
    }
  });
}

function withFlags(settings: Settings, flags: RunFlags): Settings {
  const path = (given: string | undefined): string | undefined => given && resolve(expandHome(given));
  return withModulePath(settings, flags.modulePath).with({
    DEFAULT_VERBOSITY: flags.verbose,
    DIFF_ALWAYS: flags.diff,
    DEFAULT_FORKS: flags.forks,
    DEFAULT_REMOTE_USER: flags.user,
    DEFAULT_TRANSPORT: flags.connection,
    DEFAULT_TIMEOUT: flags.timeout,
    DEFAULT_PRIVATE_KEY_FILE: path(flags.privateKey),
    DEFAULT_ASK_PASS: flags.askPass,
    CONNECTION_PASSWORD_FILE: path(flags.connectionPasswordFile),
    SSH_COMMON_ARGS: flags.sshCommonArgs,
    SSH_EXTRA_ARGS: flags.sshExtraArgs,
    DEFAULT_BECOME: flags.become,
    DEFAULT_BECOME_USER: flags.becomeUser,
    DEFAULT_BECOME_METHOD: flags.becomeMethod,
    DEFAULT_BECOME_ASK_PASS: flags.askBecomePass,
    BECOME_PASSWORD_FILE: path(flags.becomePasswordFile),
    RUNNER_SHOW_SECRETS: flags.showSecrets,
  });
}

function describeSettings({ file, passedOver }: Settings, emit: Emit): void {
  emit({
    type: 'notice',
    verbosity: 1,
    text: file ? `Using ${file} as config file` : 'No config file found; using defaults',
  });
  if (passedOver.length > 0) {
    emit({ type: 'notice', verbosity: 1, text: `These settings cannot matter to runner: ${passedOver.join(', ')}` });
  }
}

async function readPasswords({
  settings,
  prompter,
  secrets,
}: Surroundings): Promise<{ connection?: string; become?: string }> {
  const read = async (asks: boolean, question: string, file: string | undefined): Promise<string | undefined> => {
    if (!asks) return file && readPasswordFile(file, 'default').toString();
    const answer = await prompter.ask(question, { secret: true });
    if (answer !== undefined) return answer;
    throw new RunnerError('no-terminal', 'there is no terminal to ask for a password on', {
      hint: 'Use --connection-password-file or --become-password-file.',
    });
  };
  const asks = settings.get('DEFAULT_ASK_PASS');
  const connection = await read(asks, 'SSH password: ', settings.get('CONNECTION_PASSWORD_FILE'));
  const question = asks ? 'BECOME password[defaults to SSH password]: ' : 'BECOME password: ';
  const become = await read(settings.get('DEFAULT_BECOME_ASK_PASS'), question, settings.get('BECOME_PASSWORD_FILE'));
  secrets.add([connection ?? null, become ?? null]);
  return { connection, become: become === '' && asks ? connection : become };
}
