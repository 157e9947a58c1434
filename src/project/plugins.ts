// The project's own filters, tests and lookups, in front of ours.
import { join } from 'node:path';
import { RunnerError } from '../errors/error.ts';
import type { FileReader } from '../files/reader.ts';
import { toPlain } from '../sdk/data.ts';
import type { Filter, Lookup, Plugin, PluginKind, Plugins, RenderContext } from '../template/plugins.ts';
import { anySecrets, followSecrets } from '../template/runtime/derived.ts';
import { callKey } from '../template/remembered.ts';
import { iterate } from '../values/compare.ts';
import type { Value } from '../values/value.ts';
import { once, withoutWaits } from '../waiting/replay.ts';
import { unpack } from './plugin-threads/messages.ts';
import { Exchange, PluginThreads } from './plugin-threads/pool.ts';
import { codeFilesIn, notLoaded } from './user-code.ts';

const KINDS = ['filter', 'test', 'lookup'] as const;

interface OwnPlugin {
  readonly path: string;
  readonly name: string;
  readonly kind: PluginKind;
}

export class ProjectPlugins implements Plugins {
  private readonly threads = new PluginThreads();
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
      // Later passes of a render would not repeat this, so it blocks.
      const answer = withoutWaits(() => this.threads.ask(new Exchange(), { path }, () => undefined));
      if ('failure' in answer) throw notLoaded(path, Object.assign(new Error(), answer.failure), this.files);
      for (const [name, kind] of answer.value as [string, PluginKind][])
        if (!this.own[kind].has(name)) this.add({ path, name, kind });
    }
  }

  private add(plugin: OwnPlugin): void {
    const { name, kind } = plugin;
    if (kind === 'lookup') {
      this.own.lookup.set(name, (terms, options, context) => iterate(this.call(plugin, terms, options, context)));
    } else {
      this.own[kind].set(name, (input, { positional, named }, context) =>
        this.call(plugin, [input, ...positional], named, context),
      );
    }
  }

  private call(
    { path, name, kind }: OwnPlugin,
    values: readonly Value[],
    named: ReadonlyMap<string, Value>,
    context: RenderContext,
  ): Value {
    // The arguments are lazy, and may wait while they are read.
    const args = values.map(toPlain);
    const options = Object.fromEntries(Array.from(named, ([option, value]) => [option, toPlain(value)]));
    const exchange = once(callKey(`${kind} ${name}`, values), () => new Exchange());
    const inputs = [...values, ...named.values()];
    const answer = this.threads.ask(exchange, { path, call: { name, args, options } }, (variable) => {
      const value = context.variable(variable);
      if (value !== undefined) inputs.push(value);
      return value === undefined ? undefined : toPlain(value);
    });
    if (answer.printed) context.warn('plugin-output', `the ${kind} "${name}" wrote: ${answer.printed.trimEnd()}`);
    if ('value' in answer) {
      const [result, { secrets }] = [unpack(answer.value), context.environment];
      // The renderer follows a filter's input, but neither a lookup's nor the variables that a plugin reads.
      if (kind !== 'test' && anySecrets(secrets))
        for (const made of [result].flat()) followSecrets(secrets, inputs, made);
      return result;
    }
    const { message, code, hint } = answer.failure;
    if (code === undefined) throw new RunnerError('plugin-failed', `the ${kind} "${name}" failed: ${message}`);
    throw exchange.errors.find((error) => error.message === message) ?? new RunnerError(code, message, { hint });
  }
}
