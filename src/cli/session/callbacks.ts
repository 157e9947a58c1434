// Joins a run's callback plugins to its reporting and its engine.
import { resolve } from 'node:path';
import { chooseCallbacks, type NativeCallback, type Wanted } from '../../bridge/callbacks/choose.ts';
import { withoutLegacy } from '../../bridge/names/qualified.ts';
import type { Settings } from '../../config/settings.ts';
import type { RunInfo } from '../../engine/events.ts';
import type { RunOptions } from '../../engine/run-state.ts';
import type { Reporting } from '../../report/reporting.ts';
import type { Listener } from '../../report/safe/events.ts';
import { Dict } from '../../values/value.ts';
import type { RunFlags } from '../commands/run-flags.ts';
import type { CommandContext } from '../context.ts';
import type { Workspace } from '../workspace.ts';

/** What callbacks are told of the command. */
interface Command extends Partial<Pick<RunOptions, 'startAt' | 'step' | 'planner'>>, Pick<RunInfo, 'plan'> {
  readonly flags: RunFlags;
  readonly playbooks: readonly string[];
}

export async function openCallbacks(
  session: Command,
  workspace: Workspace,
  context: CommandContext,
  reporting: Reporting,
): Promise<RunOptions['callbacks']> {
  const { settings } = context;
  if (session.playbooks.length === 0 && !settings.get('DEFAULT_LOAD_CALLBACK_PLUGINS')) return undefined;
  const { native, python } = chooseCallbacks(settings, workspace.pluginPaths);
  const stdout: Wanted = [withoutLegacy(settings.get('DEFAULT_STDOUT_CALLBACK')), 'stdout'];
  const wanted = reporting.leavesOutputToPlugin ? [stdout, ...python] : python;
  const callbacks = wanted.length > 0 ? await startPython(wanted, session, workspace, context, reporting) : undefined;
  // These print below the stdout callback's line for the same event.
  for (const name of native) reporting.attach(await nativeCallback(name, settings, reporting), name === 'junit');
  return callbacks;
}

async function startPython(
  wanted: readonly Wanted[],
  session: Command,
  { pluginPaths: paths, variables, limit }: Workspace,
  { settings, warn, notice }: CommandContext,
  reporting: Reporting,
): Promise<RunOptions['callbacks']> {
  const [{ PythonCallbacks }, { RunAccess }, { maskOption }, { CallbackFeed }] = await Promise.all([
    import('../../bridge/callbacks/callbacks.ts'),
    import('../../bridge/callbacks/run-access.ts'),
    import('../../bridge/callbacks/masking.ts'),
    import('../../report/callbacks/feed.ts'),
  ]);
  for (const [name] of wanted) notice?.(`The callback ${name} runs through the bridge`, 1);
  const mask = (text: string): string =>
    settings.get('RUNNER_SHOW_SECRETS') ? text : maskOption(text, variables.templates.secrets);
  const callbacks = new PythonCallbacks({
    wanted,
    settings,
    paths,
    access: new RunAccess(variables, limit, warn),
    commandLine: commandLineOf(session, settings, variables.inventory.sources, mask),
    colour: reporting.display.palette.ok('a') !== 'a',
    columns: reporting.display.columns,
    followsChanges: !session.planner && !session.plan,
    print: reporting.printForPlugin,
    warn,
  });
  const feed = new CallbackFeed((event) => callbacks.send(event));
  reporting.attach({
    handle: (event) => feed.handle(event),
    caughtUp: () => callbacks.caughtUp(),
    inTurn: (work) => callbacks.inTurn(work),
    close: () => callbacks.close(),
  });
  return callbacks;
}

async function nativeCallback(name: NativeCallback, settings: Settings, reporting: Reporting): Promise<Listener> {
  if (name === 'junit') return new (await import('../../report/callbacks/junit.ts')).JunitCallback(settings);
  const { TaskProfile, runTimer } = await import('../../report/callbacks/timing.ts');
  const { printMessage, display } = reporting;
  return name === 'timer' ? runTimer(printMessage, display) : new TaskProfile(printMessage, settings, display);
}

/** Under the names that Ansible gives its options. */
function commandLineOf(
  { flags, playbooks, planner, startAt, step }: Command,
  settings: Settings,
  sources: readonly string[],
  mask: (text: string) => string,
): Dict {
  const tags = settings.get('TAGS_RUN');
  const isAdHoc = playbooks.length === 0;
  return Dict.of({
    args: [...playbooks],
    module_name: isAdHoc ? settings.get('DEFAULT_MODULE_NAME') : undefined,
    module_args: isAdHoc ? mask(settings.get('DEFAULT_MODULE_ARGS') ?? '') : undefined,
    verbosity: BigInt(settings.get('DEFAULT_VERBOSITY')),
    inventory: [...sources],
    subset: flags.limit ?? null,
    extra_vars: (flags.extraVars ?? []).map(mask),
    tags: tags.length > 0 ? tags : ['all'],
    skip_tags: settings.get('TAGS_SKIP'),
    check: flags.check === true || planner !== undefined,
    diff: settings.get('DIFF_ALWAYS'),
    forks: BigInt(settings.get('DEFAULT_FORKS')),
    start_at_task: startAt ?? null,
    step: step ?? false,
    force_handlers: settings.get('DEFAULT_FORCE_HANDLERS'),
    flush_cache: flags.flushCache ?? false,
    module_path: flags.modulePath ?? null,
    connection: settings.get('DEFAULT_TRANSPORT'),
    remote_user: settings.get('DEFAULT_REMOTE_USER') ?? null,
    timeout: flags.timeout === undefined ? null : BigInt(flags.timeout),
    private_key_file: settings.get('DEFAULT_PRIVATE_KEY_FILE') ?? null,
    ssh_common_args: flags.sshCommonArgs ?? null,
    ssh_extra_args: flags.sshExtraArgs ?? null,
    ask_pass: settings.get('DEFAULT_ASK_PASS'),
    become: settings.get('DEFAULT_BECOME'),
    become_method: settings.get('DEFAULT_BECOME_METHOD'),
    become_user: flags.becomeUser ?? null,
    become_ask_pass: settings.get('DEFAULT_BECOME_ASK_PASS'),
    vault_ids: flags.vaultId ?? [],
    vault_password_files: (flags.vaultPasswordFile ?? []).map((file) => resolve(file)),
    ask_vault_pass: flags.askVaultPass ?? false,
    syntax: false,
    listhosts: false,
    listtasks: false,
    listtags: false,
  });
}
