// Puts together everything that loading a playbook needs: files, vaults, inventory, modules, plugins and variables.
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Bridge } from '../bridge/bridge.ts';
import type { HostFilter, RunOptions } from '../engine/run-state.ts';
import { RunnerError, withPosition } from '../errors/error.ts';
import { withoutDeprecations } from '../errors/deprecations.ts';
import { didYouMean } from '../errors/suggest.ts';
import { ProjectFiles } from '../files/project-files.ts';
import type { HostPlugins } from '../host/plugins.ts';
import type { Inventory } from '../inventory/inventory.ts';
import { loadInventory } from '../inventory/load.ts';
import type { ModuleEntry } from '../project/modules/entry.ts';
import type { LookupContext } from '../project/modules/bridge.ts';
import { ModuleLibrary } from '../project/modules/library.ts';
import { ProjectPlugins } from '../project/plugins.ts';
import type { Project } from '../project/project.ts';
import { builtinPlugins } from '../template/library.ts';
import type { TemplateEnvironment } from '../template/plugins.ts';
import { VaultAccess } from '../template/runtime/vaults.ts';
import { Templar } from '../template/templar.ts';
import { UNDEFINED_VARIABLE } from '../values/markers.ts';
import { toText } from '../values/print.ts';
import { readExtraVars } from '../vars/extra.ts';
import { FactCache } from '../vars/fact-cache.ts';
import { PlayVariables } from '../vars/play-variables.ts';
import { RunVariables } from '../vars/run-variables.ts';
import { Slice } from '../vars/slice.ts';
import { loadKeyring } from '../vault/keyring.ts';
import { builtinModules } from './builtin-modules.ts';
import type { RunFlags } from './commands/run-flags.ts';
import { vaultSources, type InventoryFlags, type VaultFlags } from './flags.ts';
import type { CommandContext } from './context.ts';

export interface Workspace {
  readonly project: Project;
  readonly variables: RunVariables;
  readonly limit: HostFilter;
  readonly pluginPaths: Bridge['pluginPaths'];
  readonly hostPlugins: HostPlugins;
  readonly reloadInventory: (signal: AbortSignal) => Promise<Inventory>;
  readonly prepareFor: RunOptions['prepareFor'];
  /** The same files, vaults and modules with an inventory and variables of its own, for a plan that comes before the run. */
  readonly forPlan: () => Promise<Workspace>;
}

type WorkspaceFlags = InventoryFlags & Pick<RunFlags, 'check' | 'slice'>;

/** Where a project's files, modules and plugins come from. */
interface Libraries {
  readonly files: ProjectFiles;
  readonly modules: ModuleLibrary;
  readonly plugins: ProjectPlugins;
  readonly bridge: Bridge;
}

export async function openWorkspace(
  given: CommandContext,
  flags: WorkspaceFlags,
  playbooks: readonly string[] = [],
): Promise<Workspace> {
  const { settings } = given;
  const warn = settings.get('DEPRECATION_WARNINGS') ? given.warn : withoutDeprecations(given.warn);
  const commandContext = { ...given, warn };
  return workspaceOf(commandContext, flags, await openLibraries(commandContext, flags, playbooks));
}

async function workspaceOf(
  commandContext: CommandContext,
  flags: WorkspaceFlags,
  libraries: Libraries,
): Promise<Workspace> {
  const { settings, warn } = commandContext;
  const { variables, reloadInventory } = await openVariables(commandContext, flags, libraries);
  checkLimit(variables.inventory, flags.limit);
  const { files, modules, plugins, bridge } = libraries;
  // The bundle is in dist/, beside the roles.
  const shippedRoles = fileURLToPath(new URL('../roles', import.meta.url));
  const renderEarly = earlyRenderer(variables);
  const project: Project = { files, settings, modules, plugins, shippedRoles, warn, renderEarly };
  const forPlan = async (): Promise<Workspace> => {
    const planning = await workspaceOf(commandContext, { ...flags, check: true }, libraries);
    planning.variables.keepsFacts = false;
    return planning;
  };
  const prepareFor: Workspace['prepareFor'] = (nodes, playVars) => bridge.prepareFor(nodes, playVars);
  const { pluginPaths, hostPlugins } = bridge;
  return {
    project,
    variables,
    limit: hostFilter(variables, flags),
    pluginPaths,
    hostPlugins,
    reloadInventory,
    prepareFor,
    forPlan,
  };
}

async function openLibraries(
  commandContext: CommandContext,
  flags: VaultFlags,
  playbooks: readonly string[],
): Promise<Libraries> {
  const { settings, secrets, warn, inspection, notice = (): void => {} } = commandContext;
  const keyring = await loadKeyring({ ...commandContext, ...vaultSources(flags) });
  const native = (name: string, where: LookupContext): ModuleEntry | undefined => {
    const entry = modules.find(name, where);
    return entry?.origin === 'builtin' || entry?.origin === 'project' ? entry : undefined;
  };
  const bridge = new Bridge({ settings, keyring, secrets, warn, notice, plugins: builtinPlugins, native });
  const reading = { keyring, secrets, settings, warn, onRead: commandContext.onRead };
  const files = inspection?.files(reading) ?? new ProjectFiles(reading);
  const modules: ModuleLibrary = new ModuleLibrary({
    catalog: builtinModules,
    bridge: bridge.modules,
    bridged: settings.get('RUNNER_BRIDGE_MODULES'),
    files,
    warn,
    notice: (text) => notice(text, 0),
  });
  // Finding a plugin through the bridge may start Python, which an analysis must not do.
  const plugins = new ProjectPlugins(inspection ? builtinPlugins : bridge.plugins, files);
  // A playbook's own modules beat those of `-M`, and inventory plugins may be kept beside it too.
  for (const playbook of playbooks) modules.addBeside(dirname(resolve(playbook)));
  for (const folder of settings.get('MODULE_PATH_OPTION')) modules.addFolder(folder, false);
  for (const folder of settings.get('DEFAULT_MODULE_PATH')) modules.addFolder(folder);
  for (const kind of ['FILTER', 'TEST', 'LOOKUP'] as const) {
    for (const folder of settings.get(`DEFAULT_${kind}_PLUGIN_PATH`)) plugins.addFolder(folder);
  }
  return { files, modules, plugins, bridge };
}

async function openVariables(
  { settings, secrets, warn, inspection, loading }: CommandContext,
  flags: WorkspaceFlags,
  { files, plugins, bridge }: Libraries,
): Promise<Pick<Workspace, 'variables' | 'reloadInventory'>> {
  // This is unset while the inventory loads, and the inventory's own templates are rendered then.
  let variables: RunVariables | undefined;
  const templates: TemplateEnvironment = {
    plugins: inspection?.plugins(plugins) ?? plugins,
    files,
    secrets,
    vaults: new VaultAccess(),
    warn,
    matchHosts: (pattern) => [...(variables?.inventory.match(pattern) ?? [])],
    setting: (name) => settings.value(name),
  };
  const extraVars = readExtraVars(flags.extraVars ?? [], files, warn);
  const extraVariables = extraVars.map(({ values }) => values);
  const reloadInventory = (signal: AbortSignal | undefined): Promise<Inventory> =>
    loadInventory({
      sources: flags.inventory ?? [],
      files,
      settings,
      warn,
      signal,
      extraVariables,
      varsPlugins: inspection?.onVarsPlugin
        ? bridge.varsPlugins.passedOver(inspection.onVarsPlugin)
        : bridge.varsPlugins,
      onDynamicSource: inspection?.onDynamicSource,
      templates: (scope) => new Templar(templates, scope, [process.cwd()]),
      plugin: (path, name, earlier, extra) => bridge.readInventory(path, name, earlier, extra),
    });
  const inventory = await reloadInventory(loading);
  const slice =
    flags.slice &&
    new Slice({
      ...flags.slice,
      listed: [...inventory.hostNames(), 'localhost', '127.0.0.1'],
      independent: settings.get('RUNNER_INDEPENDENT_SLICES'),
    });
  variables = new RunVariables({
    settings,
    inventory,
    slice,
    check: flags.check ?? false,
    limit: flags.limit,
    extraVars,
    templates,
    factCache: (inspection?.onVarsPlugin ? undefined : bridge.factCache()) ?? FactCache.open(settings, warn),
  });
  return { variables, reloadInventory };
}

function checkLimit(inventory: Inventory, limit: string | undefined): void {
  if (!limit || inventory.match(limit).length > 0 || inventory.hostNames().length === 0) return;
  const guess = didYouMean(limit, [...inventory.groups().keys().map(toText), ...inventory.hostNames()]);
  throw new RunnerError('empty-limit', `--limit ${limit} leaves no hosts`, {
    hint: guess ?? '"runner inventory --graph" shows them all.',
  });
}

function hostFilter(run: RunVariables, { limit }: WorkspaceFlags): HostFilter {
  return (hosts) => {
    // The limit is matched on each call, since tasks can add hosts.
    const allowed = limit ? new Set(run.inventory.match(limit)) : undefined;
    return hosts.filter((host) => allowed?.has(host) ?? true);
  };
}

function earlyRenderer(run: RunVariables): Project['renderEarly'] {
  return ({ value, at }, context, play) => {
    if (typeof value !== 'object') return value;
    const scope = new PlayVariables(run, play, context.playbookFolder).scope(context);
    try {
      return withPosition(at, () => new Templar(run.templates, scope, context.searchPath).render(value));
    } catch (error) {
      if (!(error instanceof RunnerError && error.code === UNDEFINED_VARIABLE)) throw error;
      const hint =
        "An import is read before any host's variables are known. Use include_tasks or include_role, or pass it with -e.";
      throw new RunnerError(error.code, error.message, { at: error.at, hint });
    }
  };
}
