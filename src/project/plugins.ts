// The project's own filters, tests and lookups, in front of ours.
import { join } from 'node:path';
import { messageOf, RunnerError } from '../errors/error.ts';
import type { FileReader } from '../files/reader.ts';
import { toPlain, toValue, type Plain } from '../sdk/data.ts';
import { UserPlugin, type PluginCall } from '../sdk/plugin.ts';
import type { Filter, Lookup, Plugin, PluginKind, Plugins, RenderContext } from '../template/plugins.ts';
import { callKey, copyOf } from '../template/remembered.ts';
import { iterate } from '../values/compare.ts';
import type { Value } from '../values/value.ts';
import { once, tryCall, valueOf, withoutWaits, type Settled } from '../waiting/replay.ts';
import { codeFilesIn, loadUserCode } from './user-code.ts';

const KINDS = ['filter', 'test', 'lookup'] as const;

export class ProjectPlugins implements Plugins {
  private readonly folders = new Set<string>();
  /** Files are loaded when a template first asks for any plugin. */
  private readonly unloaded: string[] = [];
  private readonly own = {
    filter: new Map<string, Filter>(),
    test: new Map<string, Filter>(),
    lookup: new Map<string, Lookup>(),
  };

  constructor(
    private readonly builtin: Plugins,
    private readonly files: FileReader,
  ) {}

  /** Adds the plugins of a playbook's or role's folder. */
  addBeside(folder: string): void {
    for (const kind of KINDS) this.addFolder(join(folder, `${kind}_plugins`));
  }

  addFolder(folder: string): void {
    if (this.folders.has(folder)) return;
    this.folders.add(folder);
    this.unloaded.push(...codeFilesIn(folder).values());
  }

  find<Kind extends PluginKind>(kind: Kind, name: string): Plugin<Kind> | undefined {
    this.loadWaiting();
    return (this.own[kind].get(name) as Plugin<Kind> | undefined) ?? this.builtin.find(kind, name);
  }

  names(kind: PluginKind): Iterable<string> {
    return [...this.own[kind].keys(), ...this.builtin.names(kind)];
  }

  explain(kind: PluginKind, name: string): string | undefined {
    return this.builtin.explain?.(kind, name);
  }

  private loadWaiting(): void {
    // A file that fails to load stays in the queue, so that every use fails and not only the first.
    for (let path = this.unloaded[0]; path !== undefined; this.unloaded.shift(), path = this.unloaded[0]) {
      for (const [name, plugin] of Object.entries(loadUserCode(path, this.files))) {
        if (plugin instanceof UserPlugin && !this.own[plugin.kind].has(name)) this.add(name, plugin);
      }
    }
  }

  private add(name: string, plugin: UserPlugin): void {
    if (plugin.kind === 'lookup') {
      this.own.lookup.set(name, (terms, options, context) => iterate(callOnce(name, plugin, terms, options, context)));
    } else {
      this.own[plugin.kind].set(name, (input, { positional, named }, context) =>
        callOnce(name, plugin, [input, ...positional], named, context),
      );
    }
  }
}

/** The user's function cannot be interrupted, and may have effects, so later passes of a render only repeat its reads. */
function callOnce(
  name: string,
  plugin: UserPlugin,
  args: readonly Value[],
  named: ReadonlyMap<string, Value>,
  context: RenderContext,
): Value {
  // The arguments are lazy, and may wait while they are read.
  const plain = args.map(toPlain);
  const options = Object.fromEntries(Array.from(named, ([option, value]) => [option, toPlain(value)]));
  const key = callKey(`${plugin.kind} ${name}`, args);
  const made = once(key, (): { reads: string[]; outcome?: Settled<Value> } => ({ reads: [] }));
  function read(variable: string): Plain | undefined {
    const value = context.variable(variable);
    return value === undefined ? undefined : toPlain(value);
  }
  if (made.outcome) for (const variable of made.reads) tryCall(() => read(variable));
  const noting = (variable: string): Plain | undefined => (made.reads.push(variable), read(variable));
  made.outcome ??= tryCall(() => withoutWaits(() => call(name, plugin, plain, { options, variable: noting })));
  return copyOf(valueOf(made.outcome));
}

function call(name: string, plugin: UserPlugin, args: Plain[], self: PluginCall): Value {
  try {
    const result = plugin.call.apply(self, args as never[]);
    if (result instanceof Promise) throw new Error('it returned a promise, but templates are rendered synchronously');
    return toValue(result);
  } catch (error) {
    if (error instanceof RunnerError) throw error;
    throw new RunnerError('plugin-failed', `the ${plugin.kind} "${name}" failed: ${messageOf(error)}`);
  }
}
