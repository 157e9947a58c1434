// Filters, tests and lookups in Python: the project's own in front of ours, and collections' behind them.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { RunnerError, type Warn } from '../../errors/error.ts';
import { isFolder } from '../../files/search.ts';
import { splitQualified } from '../../project/collections.ts';
import { ANSIBLE_CORE, installHint } from '../../project/modules/missing.ts';
import type { Filter, Lookup, Plugin, PluginKind, Plugins, RenderContext } from '../../template/plugins.ts';
import { VariablesView } from '../../template/runtime/stored.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { Dict, type Value } from '../../values/value.ts';
import { folderOf, type ResolvedPlugin, type PluginPaths } from '../names/plugin-paths.ts';
import { BUILTIN, isBuiltin, qualified, withoutLegacy } from '../names/qualified.ts';
import type { Caller } from './python-call.ts';
import type { WorkerPool } from './worker-pool.ts';

type FunctionKind = Exclude<PluginKind, 'lookup'>;

export class PythonPlugins implements Plugins {
  private readonly known = { filter: new Map(), test: new Map(), lookup: new Map() };
  private version = -1;

  constructor(
    private readonly ours: Plugins,
    private readonly pluginPaths: PluginPaths,
    private readonly pool: WorkerPool,
    private readonly options: { readonly warn: Warn; readonly notice: (text: string, verbosity: number) => void },
  ) {}

  find<Kind extends PluginKind>(kind: Kind, name: string): Plugin<Kind> | undefined {
    if (this.version !== this.pluginPaths.version) {
      this.version = this.pluginPaths.version;
      for (const plugins of Object.values(this.known)) plugins.clear();
    }
    const known = this.known[kind] as Map<string, Plugin<Kind> | undefined>;
    return remember(known, name, () => this.resolve(kind, name) as Plugin<Kind> | undefined);
  }

  names(kind: PluginKind): Iterable<string> {
    return [...(kind === 'lookup' ? this.pluginPaths.ownFiles(kind).keys() : []), ...this.ours.names(kind)];
  }

  explain(kind: PluginKind, name: string): string | undefined {
    const { name: target, lacks, removed, path } = this.follow(kind, name);
    if (removed !== undefined) return removed;
    if (lacks) {
      const mayExist = !isBuiltin(target) || this.pluginPaths.ownFiles(kind).size > 0;
      return mayExist ? installHint(lacks) : undefined;
    }
    return this.pluginPaths.ansible || !(path || this.isDefined(kind, target))
      ? undefined
      : installHint([ANSIBLE_CORE]);
  }

  /** Whether files alone show that the name is a plugin in Python. It starts no program. */
  isPython(kind: PluginKind, name: string): boolean {
    const { pluginPaths, ours } = this;
    const short = withoutLegacy(name);
    if (!splitQualified(short)) {
      if (kind === 'lookup') return pluginPaths.ownFiles(kind).has(short);
      return pluginPaths.ownPaths(kind).some((path) => declares(pluginPaths.sourceOf(path), kind, short));
    }
    if (ours.find(kind, name) || pluginPaths.collection(BUILTIN, false) === undefined) return false;
    return this.find(kind, name) !== undefined && !ours.find(kind, this.follow(kind, name).name);
  }

  private resolve(kind: PluginKind, name: string): Filter | Lookup | undefined {
    const short = withoutLegacy(name);
    const ours = this.ours.find(kind, name);
    const own = splitQualified(short) ? undefined : this.own(kind, short, ours !== undefined);
    if (own ?? ours) return own ?? ours;
    const { name: target, path, lacks, removed } = this.follow(kind, name);
    const redirected = this.ours.find(kind, target);
    if (redirected || lacks || removed !== undefined || !this.pluginPaths.ansible) return redirected;
    if (kind === 'lookup') return path === undefined ? undefined : this.lookup(target, path);
    return this.isDefined(kind, target) ? this.pythonFunction(kind, target, () => null) : undefined;
  }

  private follow(kind: PluginKind, name: string): ResolvedPlugin {
    const isOurs = (other: string): boolean => this.ours.find(kind, other) !== undefined;
    return this.pluginPaths.follow(kind, qualified(name), isOurs);
  }

  /** The project's own plugin. To avoid starting Python, it replaces ours only if its source declares the name or computes names. */
  private own(kind: PluginKind, name: string, replacesOurs: boolean): Filter | Lookup | undefined {
    const files = this.pluginPaths.ownFiles(kind);
    if (files.size === 0 || (!replacesOurs && !this.pluginPaths.ansible)) return undefined;
    if (kind === 'lookup') return files.has(name) ? this.lookup(name, files.get(name)!) : undefined;
    const all = this.pluginPaths.ownPaths(kind);
    const mayHave = (text: string): boolean =>
      declares(text, kind, name) ||
      (replacesOurs && computesNames(text, kind) && this.pluginPaths.ansible !== undefined);
    const likely = all.filter((path) => mayHave(this.pluginPaths.sourceOf(path)));
    if (replacesOurs && likely.length === 0) return undefined;
    let located: string | undefined;
    const locate = (): string | undefined =>
      (located ??= this.locate(kind, name, likely) ?? (replacesOurs ? undefined : this.locate(kind, name, all)));
    if ((replacesOurs || likely.length === 0) && this.pluginPaths.ansible && !locate()) return undefined;
    return this.pythonFunction(kind, name, () => locate() ?? noSuch(kind, name));
  }

  private locate(kind: FunctionKind, name: string, paths: readonly string[]): string | undefined {
    if (paths.length === 0) return undefined;
    const warn = (message: string): void => this.options.warn({ code: 'bad-plugin', message });
    const caller = { subject: `the ${kind} "${name}"`, warn };
    const answer = this.pool.cachedCall({ do: 'locate', kind, name, paths: [...paths] }, caller) as Dict;
    for (const fault of answer.get('faults') as string[]) warn(fault);
    return (answer.get('path') as string | null) ?? undefined;
  }

  /** Whether a collection has the filter or test: it has a file of that name, or one that names it. */
  private isDefined(kind: PluginKind, name: string): boolean {
    const { collection, rest } = splitQualified(name) ?? {};
    const root = collection && this.pluginPaths.collection(collection);
    if (!collection || !rest || !root || kind === 'lookup') return false;
    const parts = rest.split('.');
    const [folder, last] = [join(folderOf(kind, collection, root), ...parts.slice(0, -1)), parts.at(-1)!];
    const files = isFolder(folder) ? readdirSync(folder) : [];
    if (files.includes(`${last}.yml`)) return true;
    const sources = files.filter((file) => file.endsWith('.py'));
    // Every filter of ansible-core has a .yml page. Other collections may lack one, so their sources are searched for
    // the name.
    return (
      collection !== BUILTIN && sources.some((file) => this.pluginPaths.sourceOf(join(folder, file)).includes(last))
    );
  }

  private pythonFunction(kind: FunctionKind, name: string, locate: () => string | null): Filter {
    const announce = this.announcer(kind, name);
    return (input, { positional, named }, context) => {
      const path = locate();
      announce(path);
      const request = { do: 'apply', kind, name, path, args: [input, ...positional], options: new Dict(named) };
      return this.pool.call(request, callerOf(kind, name, context));
    };
  }

  private lookup(name: string, path: string): Lookup {
    const announce = this.announcer('lookup', name);
    return (terms, options, context) => {
      announce(path);
      const subfolder = context.loopFolder ?? null;
      const request = { do: 'lookup', name, terms: [...terms], options: new Dict(options), subfolder };
      const found = this.pool.call(request, callerOf('lookup', name, context));
      return Array.isArray(found) ? found : found === null ? [] : [found];
    };
  }

  /** Returns a function that reports, on its first call only, that the plugin runs through the bridge. */
  private announcer(kind: PluginKind, name: string): (path: string | null) => void {
    let isSaid = false;
    return (path) => {
      if (!isSaid) this.options.notice(`The ${kind} ${name} runs through the bridge${path ? `: ${path}` : ''}`, 1);
      isSaid = true;
    };
  }
}

/** Whether the name is written as a key, `'name':` or `name=`, somewhere after `class FilterModule`. */
function declares(text: string, kind: FunctionKind, name: string): boolean {
  const start = text.search(kind === 'filter' ? /^class FilterModule\b/m : /^class TestModule\b/m);
  const key = name.replace(/\W/g, '\\$&');
  return start !== -1 && new RegExp(`['"]${key}['"]\\s*[:\\]]|[(,]\\s*${key}\\s*=`).test(text.slice(start));
}

/** Whether the file offers functions by any other way than a method `filters` or `tests` that spells out a dict. */
function computesNames(text: string, kind: FunctionKind): boolean {
  if (!text.includes(kind === 'filter' ? 'FilterModule' : 'TestModule')) return false;
  const code = text.replace(/#.*|"""[^]*?"""|'''[^]*?'''|"[^"\n]*"|'[^'\n]*'/g, (found) =>
    found[0] === '#' ? '' : '""',
  );
  const body = new RegExp(`\\bdef ${kind}s\\(.*?\\).*?:([^]*?)(?=\\n\\s*(?:def|class) |$)`).exec(code)?.[1] ?? '';
  return !/\{|\bdict\(\s*\w+\s*=/.test(body) || /\bfor\b|\*\*|\.update\(|[^"]\]\s*=|[{,]\s*[\w.()]+\s*:|\|/.test(body);
}

function noSuch(kind: FunctionKind, name: string): never {
  throw new RunnerError(`unknown-${kind}`, `there is no ${kind} named "${name}"`);
}

function callerOf(kind: PluginKind, name: string, context: RenderContext): Caller {
  const read = (variable: string): Value | undefined => context.variable(variable);
  return {
    subject: `the ${kind} "${name}"`,
    warn: (text) => context.warn('plugin-warning', text),
    scope: () => ({
      variables: new VariablesView(() => context.variableNames(), read),
      base: toText(read('playbook_dir') ?? process.cwd()),
    }),
  };
}
