// Vars plugins. Ansible itself decides which of them run at a stage, and in what order.
import { basename } from 'node:path';
import { ParseError, type Warn } from '../../errors/error.ts';
import type { Graph } from '../../inventory/graph.ts';
import type { Layer } from '../../inventory/layer.ts';
import { describeGraph } from '../../inventory/sources/listing.ts';
import { HOST_GROUP_VARS, type VarsAnswer, type VarsPlugins, type VarsRequest } from '../../inventory/vars-plugins.ts';
import { ANSIBLE_CORE, installHint } from '../../project/modules/missing.ts';
import { builtinName } from '../../text/plugin-name.ts';
import { namesCredential } from '../../values/everyday.ts';
import { Encrypted } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { remember } from '../../values/remember.ts';
import { markDecrypted } from '../../values/secrets.ts';
import { Dict, DictView, mapMembers, type Value } from '../../values/value.ts';
import type { PluginPaths } from '../names/plugin-paths.ts';
import { qualified, withoutLegacy } from '../names/qualified.ts';
import { callerNamed, textOf } from './python-call.ts';
import type { WorkerPool, WorkerPoolOptions } from './worker-pool.ts';

/** All that a plugin gives is secret if its file has one of these words. */
const DECRYPTS = /decrypt|sops|gpg/i;

interface Active {
  /** The version of the plugin paths that they were found in. */
  readonly pathsVersion: number;
  readonly paths: readonly string[];
}

export class PythonVarsPlugins implements VarsPlugins {
  private active: Active | undefined;
  private readonly graphs = new WeakMap<Graph, { readonly id: number; readonly answers: Map<string, VarsAnswer> }>();
  private graphCount = 0;
  /** By version and stage, the answer where no plugin in Python runs at that stage, whoever is asked about. */
  private readonly constantAnswers = new Map<string, VarsAnswer>();

  constructor(
    private readonly pluginPaths: PluginPaths,
    private readonly pool: WorkerPool,
    private readonly options: WorkerPoolOptions & { readonly warn: Warn },
  ) {}

  get version(): number {
    return this.pluginPaths.ownPaths('vars').length;
  }

  ask(request: VarsRequest): VarsAnswer | undefined {
    if (this.activePaths().length === 0) return undefined;
    const { graph, stage, dir, kind, owners } = request;
    const when = `${this.version} ${stage}`;
    const { id, answers } = remember(this.graphs, graph, () => ({ id: ++this.graphCount, answers: new Map() }));
    // A plugin may look at a host's groups, which tasks can change.
    const groups = owners.map((owner) => ('groups' in owner ? Array.from(owner.groups, ({ name }) => name) : []));
    const key = JSON.stringify([when, dir, kind, owners.map(({ name }) => name), groups]);
    return (
      this.constantAnswers.get(when) ??
      remember(answers, key, () => {
        const given = this.call(request, id);
        const answer = given.flatMap((one): VarsAnswer => (one ? this.layersOf(one, request) : [HOST_GROUP_VARS]));
        if (given.every((one) => one === null)) this.constantAnswers.set(when, answer);
        return answer;
      })
    );
  }

  /** For an analysis, which runs none. `report` hears the name of each that a run would ask. */
  passedOver(report: (name: string) => void): VarsPlugins {
    const names = (): string[] => [
      ...this.automaticPaths().map((path) => basename(path, '.py')),
      ...this.enabledNames(),
    ];
    const reported = new Set<string>();
    function ask(): undefined {
      for (const name of names()) if (!reported.has(name) && reported.add(name)) report(name);
    }
    return { version: 0, ask };
  }

  /** What each plugin has given. Null stands for host_group_vars. */
  private call({ graph, stage, dir, playbookDir, kind, owners }: VarsRequest, graphId: number): (Dict | null)[] {
    const { settings, warn } = this.options;
    const request = {
      do: 'vars',
      stage,
      path: dir,
      base: playbookDir ?? process.cwd(),
      are_hosts: kind === 'host_vars',
      names: owners.map(({ name }) => name),
      // Python reads the inventory only if it does not have this state of it.
      state: [graphId, graph.revision, graph.hosts.size, graph.groups.size].join(),
      inventory: new DictView(
        () => ['listing'],
        () => describeGraph(graph, settings),
      ),
    };
    const names = this.activePaths().map((path) => `"${basename(path, '.py')}"`);
    const caller = callerNamed(`the vars plugin ${names.join(' or ')}`, warn);
    return this.pool.cachedCall(request, caller) as (Dict | null)[];
  }

  private layersOf(given: Dict, { owners }: VarsRequest): Layer[] {
    const name = textOf(given, 'name');
    const values = this.withVaults(given.get('values')!) as Dict;
    if (values.size === 0) return [];
    const isSecret =
      given.get('opens_vaults') === true ||
      this.options.settings.get('RUNNER_SECRET_VARS_PLUGINS').includes(name) ||
      DECRYPTS.test(this.pluginPaths.sourceOf(textOf(given, 'path')));
    const origin = `the vars plugin ${name} for ${owners.map((owner) => owner.name).join(', ')}`;
    return [{ origin, values: isSecret ? this.secret(values) : this.withSecretCredentials(values) }];
  }

  private secret(values: Dict): Dict {
    this.options.secrets.addDistinctive(values);
    return markDecrypted(values);
  }

  /** Any plugin may draw on a store of passwords. */
  private withSecretCredentials(values: Dict): Dict {
    const inside = (value: Value): Value =>
      value instanceof Dict ? this.withSecretCredentials(value) : mapMembers(value, inside);
    return new Dict(
      values
        .entries()
        .map(([key, value]) => [
          key,
          namesCredential(toText(key)) ? this.secret(new Dict([[key, value]])).get(key)! : inside(value),
        ]),
    );
  }

  /** A `!vault` value is opened when it is read, as one in a file is. */
  private withVaults(value: Value, name = ''): Value {
    const { keyring, secrets } = this.options;
    if (!(value instanceof Dict)) return mapMembers(value, (member) => this.withVaults(member, name));
    const envelope = value.size === 1 ? value.get('__ansible_vault') : undefined;
    if (typeof envelope !== 'string')
      return new Dict(value.entries().map(([key, member]) => [key, this.withVaults(member, toText(key))]));
    let text: string | undefined;
    return new Encrypted(envelope, () => {
      text ??= keyring.open(envelope, `the value of ${name}`).plain.toString();
      secrets.addVaulted(text, name);
      return text;
    });
  }

  /** The files of the plugins that Ansible would load. Only files are read for this, since most runs need no Python. */
  private activePaths(): readonly string[] {
    const { pluginPaths } = this;
    if (this.active?.pathsVersion === pluginPaths.version) return this.active.paths;
    const named = this.enabledNames().flatMap((name) => this.fileOf(name) ?? []);
    const paths = [...new Set([...this.automaticPaths(), ...named])];
    if (paths.length > 0 && !pluginPaths.ansible) {
      const hint = installHint([ANSIBLE_CORE]);
      throw new ParseError('missing-plugin', `the vars plugin ${paths[0]} needs ansible-core`, { hint });
    }
    for (const path of paths)
      if (!this.active?.paths.includes(path)) this.options.notice(`A vars plugin runs through the bridge: ${path}`, 1);
    this.active = { pathsVersion: pluginPaths.version, paths };
    return paths;
  }

  private enabledNames(): string[] {
    const names = this.options.settings.get('VARIABLE_PLUGINS_ENABLED');
    return names.filter((name) => builtinName(name) !== HOST_GROUP_VARS);
  }

  /** The project's plugins that need no enabling. */
  private automaticPaths(): string[] {
    return this.pluginPaths.ownPaths('vars').filter((path) => {
      const source = this.pluginPaths.sourceOf(path);
      return /\bVarsModule\b/.test(source) && !/\bREQUIRES_(?:ENABLED|WHITELIST)\s*=\s*True/.test(source);
    });
  }

  /** Ansible passes over a collection's plugin that is missing, and the run would then lack its variables. */
  private fileOf(name: string): string | undefined {
    const short = withoutLegacy(name);
    // A role that has not been read yet may bring a plugin of this name.
    if (!short.includes('.')) return this.pluginPaths.ownFiles('vars').get(short);
    const { path, lacks, removed } = this.pluginPaths.follow('vars', qualified(short));
    if (path !== undefined) return path;
    throw new ParseError('missing-plugin', `vars_plugins_enabled names "${name}", which is not installed`, {
      hint: lacks ? installHint(lacks) : (removed ?? 'Its collection has no such vars plugin.'),
    });
  }
}
