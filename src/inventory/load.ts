// Finds out what kind each inventory source is, and reads it.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { resolvePath } from '../config/kinds.ts';
import { isProgram } from '../config/program.ts';
import type { Settings } from '../config/settings.ts';
import { ParseError, RunnerError, type Warn } from '../errors/error.ts';
import type { SourceFile } from '../errors/source.ts';
import { didYouMean } from '../errors/suggest.ts';
import type { ProjectFiles } from '../files/project-files.ts';
import { isFolder, listFolder } from '../files/search.ts';
import type { Templar } from '../template/templar.ts';
import type { Variables } from '../template/variables.ts';
import { linesOf } from '../text/lines.ts';
import { builtinName } from '../text/plugin-name.ts';
import { pythonRegex } from '../text/regex.ts';
import { parseBoolean } from '../values/boolean.ts';
import { spanOf, valueSpan } from '../values/positions.ts';
import { Dict, type Value } from '../values/value.ts';
import { inTurn } from '../waiting/in-turn.ts';
import { Builder, invalidInventory } from './builder.ts';
import { flatten } from './flatten.ts';
import { Graph } from './graph.ts';
import { Inventory } from './inventory.ts';
import { Precedence } from './precedence.ts';
import { readIniInventory } from './sources/ini.ts';
import { describeGraph, readListing } from './sources/listing.ts';
import { readYamlInventory } from './sources/yaml.ts';
import { VarsFolders } from './vars-folders.ts';
import type { VarsPlugins } from './vars-plugins.ts';

export interface InventoryOptions {
  /** Files, folders, scripts and comma lists. If there are none, the `inventory` setting names them. */
  readonly sources: readonly string[];
  readonly files: ProjectFiles;
  readonly settings: Settings;
  readonly warn: Warn;
  readonly templates: (variables: Variables) => Templar;
  /**
   * Runs any other inventory plugin on its file and on what `earlier` sources gave. It answers as a script does to `--list`,
   * or undefined if it cannot.
   */
  readonly plugin?:
    ((path: string, name: string, earlier: Dict, extraVariables: Dict) => Value | undefined) | undefined;
  readonly varsPlugins?: VarsPlugins | undefined;
  /** If set, it is called for each inventory script and plugin, which are then not run. */
  readonly onDynamicSource?: ((source: string) => void) | undefined;
  /** Ends the scripts, plugins and lookups that are waited for. */
  readonly signal?: AbortSignal | undefined;
  /** For a source with `use_extra_vars`. */
  readonly extraVariables?: readonly Dict[] | undefined;
}

/** The one source that may be missing: it is only the default. */
const SYSTEM_INVENTORY = '/etc/ansible/hosts';

export async function loadInventory(options: InventoryOptions): Promise<Inventory> {
  const { files, settings, warn } = options;
  const given = options.sources.length > 0 ? options.sources : settings.get('DEFAULT_HOST_LIST');
  const here = { env: process.env, cwd: process.cwd() };
  const sources = given.filter(Boolean).map((source) => (isHostList(source) ? source : resolvePath(source, here)));
  const dirs = sources.filter((source) => !isHostList(source)).map((path) => (isFolder(path) ? path : dirname(path)));

  const graph = new Graph();
  const folders = new VarsFolders(files, settings.get('YAML_FILENAME_EXTENSIONS'), warn);
  const precedence = new Precedence(graph, folders, settings, dirs, options.varsPlugins);
  const reader = new SourceReader(graph, precedence, options);
  const present = sources.filter((source) => source !== SYSTEM_INVENTORY || existsSync(source));
  for (const source of present) await reader.read(source);
  if (reader.count === 0) reportNoInventory(options);

  for (const group of graph.groups.values()) graph.reconcileGroup(group);
  for (const host of graph.hosts.values()) graph.reconcileHost(host);
  for (const name of graph.groups.keys()) {
    if (graph.hosts.has(name)) warn({ code: 'ambiguous-name', message: `"${name}" is both a group and a host` });
  }
  await addInventoryStage(graph, precedence, options.signal);
  return new Inventory({ sources, graph, precedence, files, settings, warn });
}

/** What vars plugins give at the stage `inventory` counts as the inventory's own variables. */
async function addInventoryStage(
  { groups, hosts }: Graph,
  precedence: Precedence,
  signal?: AbortSignal,
): Promise<void> {
  const owners = [...groups.values(), ...hosts.values()];
  let done = 0;
  await inTurn()(() => {
    // A pass that had to wait for a plugin goes on with the owner that it had come to.
    for (let owner; (owner = owners[done]); done++)
      owner.layers.push(
        ...precedence.inventoryLayers('inventory', 'groups' in owner ? 'host_vars' : 'group_vars', [owner]),
      );
  }, signal).catch((error: unknown) => {
    throw error instanceof RunnerError ? new ParseError(error.code, error.message, error) : error;
  });
}

function isHostList(source: string): boolean {
  return source.includes(',') && !existsSync(source);
}

function reportNoInventory({ settings, warn }: InventoryOptions): void {
  const [code, message] = ['no-inventory', 'there is no inventory, so the only host is localhost'];
  const hint = 'Name one with -i, or with "inventory" in ansible.cfg.';
  if (settings.get('INVENTORY_UNPARSED_IS_FAILED')) throw new RunnerError(code, message, { hint });
  if (settings.get('INVENTORY_UNPARSED_WARNING') && settings.get('LOCALHOST_WARNING')) warn({ code, message, hint });
}

class SourceReader {
  /** How many sources have been read, apart from folders. */
  count = 0;

  constructor(
    private readonly graph: Graph,
    private readonly precedence: Precedence,
    private readonly options: InventoryOptions,
  ) {}

  async read(source: string): Promise<void> {
    if (isFolder(source)) {
      for (const entry of listFolder(source)) if (!this.isIgnored(entry)) await this.read(join(source, entry));
      return;
    }
    this.count++;
    const builder = new Builder(this.graph, source, this.options);
    if (isHostList(source)) return this.readHostList(builder);
    if (!existsSync(source)) {
      const beside = isFolder(dirname(source)) ? listFolder(dirname(source)) : [];
      const hint =
        didYouMean(basename(source), beside) ?? 'To name hosts instead of a file, use commas, as in -i web1,';
      throw new RunnerError('missing-file', `the inventory ${source} does not exist`, { hint });
    }
    if (source.endsWith('.toml')) return this.readWithPlugin('toml', builder);
    if (this.isEnabled('script') && isProgram(source)) {
      if (this.options.onDynamicSource) return this.options.onDynamicSource(source);
      const { readScriptInventory } = await import('./sources/script.ts');
      return readScriptInventory(source, builder, this.options);
    }
    return this.readFile(builder);
  }

  private readHostList(builder: Builder): void {
    this.require('host_list', builder);
    const entries = builder.source.split(',').map((entry) => entry.trim());
    for (const entry of entries.filter(Boolean)) builder.hosts(entry, this.graph.ungrouped);
  }

  private async readFile(builder: Builder): Promise<void> {
    const { files } = this.options;
    const file = files.source(builder.source);
    if (/^#!\/(?!.*ansible)/.test(file.text)) {
      const at = { file, start: 0, end: 2 };
      throw invalidInventory('this looks like an inventory script, but it cannot be run', at, 'Run "chmod +x" on it.');
    }
    if (!startsAsYaml(file)) {
      this.require('ini', builder);
      return readIniInventory(file, builder, files.secrets);
    }
    const data = files.data(file.path) ?? new Dict();
    if (!(data instanceof Dict)) {
      const at = (Array.isArray(data) ? spanOf(data) : undefined) ?? { file, start: 0, end: 1 };
      throw invalidInventory('a YAML inventory must be a mapping of groups', at, 'It usually starts with "all:".');
    }
    const plugin = data.get('plugin');
    if (typeof plugin !== 'string') {
      this.require('yaml', builder);
      return readYamlInventory(data, builder);
    }
    if (builtinName(plugin) !== 'constructed') return this.readWithPlugin(plugin, builder, data);
    const { construct } = await import('./sources/constructed.ts');
    return construct(data, builder, { ...this.options, precedence: this.precedence });
  }

  private async readWithPlugin(name: string, builder: Builder, configuration?: Dict): Promise<void> {
    if (this.options.onDynamicSource) return this.options.onDynamicSource(builder.source);
    const { plugin, settings, signal, extraVariables = [] } = this.options;
    const usesExtra = parseBoolean(configuration?.get('use_extra_vars') ?? settings.get('INVENTORY_USE_EXTRA_VARS'));
    const [earlier, extra] = [describeGraph(this.graph, settings), flatten(usesExtra ? extraVariables : [], settings)];
    const listing = await inTurn()(() => plugin?.(builder.source, name, earlier, extra), signal);
    if (listing === undefined) {
      const message = `${builder.source} needs the inventory plugin "${name}", which is not available`;
      const hint = 'Install its collection, or use an inventory script.';
      throw invalidInventory(message, configuration && valueSpan(configuration, 'plugin'), hint);
    }
    builder.tainted = true;
    readListing(listing, builder);
  }

  private isIgnored(entry: string): boolean {
    const { settings } = this.options;
    return (
      /^(?:\.|(?:host_vars|group_vars|vars_plugins)$)/.test(entry) ||
      settings.get('INVENTORY_IGNORE_EXTS').some((ending) => entry.endsWith(ending)) ||
      settings.get('INVENTORY_IGNORE_PATTERNS').some((pattern) => pythonRegex(pattern).search(entry))
    );
  }

  private isEnabled(format: string): boolean {
    return this.options.settings.get('INVENTORY_ENABLED').some((name) => builtinName(name) === format);
  }

  private require(format: string, { source }: Builder): void {
    if (this.isEnabled(format) || this.isEnabled(`advanced_${format}`)) return;
    const message = `${source} is in the format "${format}", which the setting enable_plugins leaves out`;
    throw invalidInventory(message, undefined);
  }
}

/** Only the first line decides the format, so that a later mistake is explained in terms of the intended one. */
function startsAsYaml(file: SourceFile): boolean {
  for (const { text } of linesOf(file)) {
    if (!text.startsWith('#'))
      return /^(?:---|%YAML|```|\{|- |(?:"[^"]*"|'[^']*'|[^;[=][^=#]*?)\s*:(?:\s|$))/.test(text);
  }
  return false;
}
