// Runs modules and plugins that are not written in TypeScript. No process starts unless a task needs it.
import { join } from 'node:path';
import { resultOrError, type Warn } from '../errors/error.ts';
import type { PlayNode } from '../project/model.ts';
import { ANSIBLE_CORE, installHint } from '../project/modules/missing.ts';
import { toOutcome } from '../sdk/answer.ts';
import type { Module } from '../sdk/module.ts';
import type { Plugins } from '../template/plugins.ts';
import { markAuthored } from '../values/markers.ts';
import type { Dict, Value } from '../values/value.ts';
import type { FactStore } from '../vars/fact-cache.ts';
import { once } from '../waiting/replay.ts';
import { PythonHostPlugins } from './connections/host-plugins.ts';
import type { ModuleRunner } from './modules/runner.ts';
import { BridgedModules, type Implementation } from './names/modules.ts';
import { PluginPaths } from './names/plugin-paths.ts';
import { BUILTIN } from './names/qualified.ts';
import { refuseStrategiesIn } from './names/unsupported.ts';
import type { ModuleAccess } from './plugins/action-services.ts';
import { pluginsUsed } from './plugins/demand.ts';
import { PluginFactCache } from './plugins/fact-cache.ts';
import { callerNamed } from './plugins/python-call.ts';
import { PythonVarsPlugins } from './plugins/vars.ts';
import { WorkerPool, type WorkerPoolOptions } from './plugins/worker-pool.ts';
import { PythonPlugins } from './plugins/templates.ts';

export interface BridgeOptions extends WorkerPoolOptions {
  readonly warn: Warn;
  /** Our own filters, tests and lookups. */
  readonly plugins: Plugins;
  readonly native: ModuleAccess['native'];
}

export class Bridge {
  readonly modules: BridgedModules;
  /** The native plugins together with those in Python. */
  readonly plugins: PythonPlugins;
  readonly varsPlugins: PythonVarsPlugins;
  readonly hostPlugins: PythonHostPlugins;
  readonly pluginPaths: PluginPaths;
  private readonly pool: WorkerPool;
  private runner: ModuleRunner | undefined;
  private readonly searched = new WeakSet<PlayNode>();
  private hasWarned = false;

  constructor(private readonly options: BridgeOptions) {
    const { settings } = options;
    settings.get('DEFAULT_STRATEGY_PLUGIN_PATH').forEach(refuseStrategiesIn);
    this.pluginPaths = new PluginPaths(settings, (folder) => this.inspect(folder));
    this.pool = new WorkerPool(this.pluginPaths, options);
    this.modules = new BridgedModules(this.pluginPaths, (implementation) => this.load(implementation));
    this.plugins = new PythonPlugins(options.plugins, this.pluginPaths, this.pool, options);
    this.varsPlugins = new PythonVarsPlugins(this.pluginPaths, this.pool, options);
    this.hostPlugins = new PythonHostPlugins(this.pluginPaths, this.pool, options);
  }

  /** Undefined if `fact_caching` names one of runner's own, and the project does not replace it. */
  factCache(): FactStore | undefined {
    const { settings, warn } = this.options;
    const name = settings.get('CACHE_PLUGIN');
    const isOurs = ['memory', 'jsonfile'].includes(name) && !this.pluginPaths.ownFiles('cache').has(name);
    return isOurs ? undefined : new PluginFactCache(name, this.pluginPaths, this.pool, warn);
  }

  /** Starts Python if these tasks will call a plugin, so that it loads Ansible while hosts log in and earlier tasks run. */
  prepareFor(nodes: readonly PlayNode[], playVars: Dict): void {
    const { pool, searched } = this;
    if (pool.hasStarted || !this.pluginPaths.mayHaveAnsible) return;
    const unsearched = nodes.filter((node) => !searched.has(node) && searched.add(node));
    for (const { kind, name } of pluginsUsed(unsearched, playVars, this.options.settings)) {
      // An error in a collection's files is left to the task that meets it.
      const isPython =
        kind === 'action' ? this.modules.actionFiles.has(name) : resultOrError(() => this.plugins.isPython(kind, name));
      if (isPython === true)
        return pool.startEarly(kind === 'action' ? `the action plugin ${name}` : `the ${kind} "${name}"`);
    }
  }

  /** What an inventory plugin finds, as a script would print it; undefined if there is no such plugin. */
  readInventory(path: string, written: string, earlier: Dict, extra: Dict): Value | undefined {
    const { pluginPaths, options } = this;
    const { name, path: file } = pluginPaths.find('inventory', written);
    if (file === undefined) return undefined;
    once(`announce ${name}`, () => options.notice(`The inventory plugin ${name} runs through the bridge: ${file}`, 1));
    const caller = callerNamed(`the inventory plugin "${name}"`, options.warn);
    const listing = this.pool.call({ do: 'inventory', name, written, path, earlier, extra }, caller);
    // Text from other plugins comes from a service and is never rendered, but a TOML file is written by the author.
    return name === `${BUILTIN}.toml` ? markAuthored(listing) : listing;
  }

  private inspect(folder: string): void {
    refuseStrategiesIn(join(folder, 'strategy_plugins'));
    const [path] = (['filter', 'test', 'lookup'] as const).flatMap((kind) => this.pluginPaths.ownPaths(kind));
    // Only files are looked at here, as this run may need no Python.
    if (path === undefined || this.hasWarned || this.pluginPaths.mayHaveAnsible) return;
    this.hasWarned = true;
    const message = `${path} needs ansible-core, so a task that uses it will fail`;
    this.options.warn({ code: 'missing-plugin', message, hint: installHint([ANSIBLE_CORE]) });
  }

  private async load(implementation: Implementation): Promise<Module> {
    const [{ ModuleRunner }, { bridgedModule }, { runAction }] = await Promise.all([
      import('./modules/runner.ts'),
      import('./modules/module.ts'),
      import('./plugins/action.ts'),
    ]);
    const { name, kind, found } = implementation;
    this.options.notice(`${name} runs through the bridge: ${found.path}`, 1);
    const runner = (this.runner ??= new ModuleRunner(this.pluginPaths));
    if (kind === 'module') {
      return bridgedModule(
        implementation,
        async (call) => toOutcome(await runner.run(call), call.task),
        () => runner.secretArguments(found),
        (call) => runner.detach(call),
      );
    }
    const modules: ModuleAccess = {
      native: this.options.native,
      file: (module, collections) => this.modules.moduleFile(module, collections),
      run: (call) => runner.run(call),
    };
    // An action plugin may pass any of its arguments to any module.
    return bridgedModule(
      implementation,
      (call) => runAction(name, call, this.pool, modules),
      () => 'any',
    );
  }
}
