import { resolve } from 'node:path';
import type { Settings } from '../config/settings.ts';
import { RunnerError, type Warn } from '../errors/error.ts';
import { didYouMean } from '../errors/suggest.ts';
import type { FileReader } from '../files/reader.ts';
import { linesOf } from '../text/lines.ts';
import { compareText, equals } from '../values/compare.ts';
import { authored } from '../values/markers.ts';
import { remember } from '../values/remember.ts';
import { Dict } from '../values/value.ts';
import { groupNamed } from './builder.ts';
import { LOCALHOST_NAMES, type Graph, type Group, type InventoryHost } from './graph.ts';
import type { Layer } from './layer.ts';
import { matchTerms, splitPattern } from './patterns.ts';
import type { Precedence } from './precedence.ts';

export interface InventoryParts {
  readonly sources: readonly string[];
  readonly graph: Graph;
  readonly precedence: Precedence;
  readonly files: FileReader;
  readonly settings: Settings;
  readonly warn: Warn;
}

const NO_SOURCE: Layer = { origin: 'add_host', values: Dict.of({ inventory_file: null, inventory_dir: null }) };
const IMPLICIT: Layer = {
  origin: 'implicit localhost',
  values: Dict.of({
    ansible_connection: 'local',
    ansible_python_interpreter: authored('{{ ansible_playbook_python }}'),
  }),
};

/** Suggestions compare a name with every host's, so a long list of missing hosts gets only so many. */
const MAX_SUGGESTIONS = 10;

/** The hosts and groups of a run. */
export class Inventory {
  readonly sources: readonly string[];

  private readonly graph: Graph;
  private implicitHost: InventoryHost | undefined;
  private suggestions = 0;

  // These caches are cleared by any change to the inventory.
  private names: readonly string[] | undefined;
  private members: Dict | undefined;
  private readonly matches = new Map<string, readonly string[]>();
  // These caches are cleared when the host or the tree of groups changes.
  private readonly layersByHost = new Map<
    InventoryHost,
    { readonly dirs: string; readonly layers: readonly Layer[] }
  >();
  private readonly layersByGroups = new Map<string, readonly Layer[]>();

  constructor(private readonly parts: InventoryParts) {
    this.sources = parts.sources;
    this.graph = parts.graph;
  }

  /** Incremented whenever a host, a group or a variable is added. */
  get version(): number {
    return this.graph.revision;
  }

  /** In the order in which they were first listed. */
  hostNames(): readonly string[] {
    return (this.names ??= [...this.graph.hosts.keys()]);
  }

  has(name: string): boolean {
    return this.graph.hosts.has(name) || LOCALHOST_NAMES.has(name);
  }

  /** The name itself, unless it is one of localhost's and that host goes by another. */
  ownName(name: string): string {
    return this.find(name)?.name ?? name;
  }

  /** A term `@file` stands for the terms in that file, one a line. An empty pattern matches nothing. */
  match(pattern: string | readonly string[]): string[] {
    const patterns = [pattern].flat();
    const names = remember(this.matches, patterns.join('\0'), () => {
      const terms = patterns.flatMap(splitPattern).flatMap((term) => this.expandFile(term));
      return matchTerms(terms, {
        graph: this.graph,
        localhost: (name) => this.ownName(name),
        unmatched: (term) => this.reportUnmatched(term),
      });
    });
    return [...names];
  }

  /** The `groups` variable. A change to the inventory makes a new one. */
  groups(): Dict {
    const { graph } = this;
    const namesIn = (group: Group): string[] => graph.membersOf(group).map(({ name }) => name);
    return (this.members ??= new Dict(Array.from(graph.groups, ([name, group]) => [name, namesIn(group)])));
  }

  /** The `group_names` variable. */
  groupNames(name: string): string[] {
    const host = this.find(name);
    const groups = host ? this.graph.groupsOf(host) : [];
    return groups.map((group) => group.name).sort(compareText);
  }

  /** A group's own hosts and child groups, and its `ansible_group_priority`. */
  describeGroup(name: string): { hosts: string[]; children: string[]; priority: number } | undefined {
    const group = this.graph.groups.get(name);
    const namesOf = (items: Iterable<InventoryHost | Group>): string[] => Array.from(items, (item) => item.name);
    return group && { hosts: namesOf(group.hosts), children: namesOf(group.children), priority: group.priority };
  }

  /** A host's variables, weakest first. A name that is not listed, as a delegate's may be, gets those of `all`. */
  layers(name: string, playbookDirs: readonly string[]): readonly Layer[] {
    const host = this.find(name) ?? { name, implicit: true, groups: new Set(), layers: [] };
    const dirs = `${this.parts.precedence.pluginsVersion}\0${playbookDirs.join('\0')}`;
    const known = this.layersByHost.get(host);
    if (known?.dirs === dirs) return known.layers;
    const { precedence } = this.parts;
    const key = JSON.stringify([dirs, ...Array.from(host.groups, (group) => group.name)]);
    const shared = remember(this.layersByGroups, key, () =>
      precedence.groupLayers(this.graph.groupsOf(host), playbookDirs),
    );
    const layers = [...shared, ...precedence.ownLayers('host_vars', host, playbookDirs)];
    if (this.has(name)) this.layersByHost.set(host, { dirs, layers });
    return layers;
  }

  /** Only the variables set on that very host or group, weakest first. */
  ownLayers(kind: 'host' | 'group', name: string, playbookDirs: readonly string[]): readonly Layer[] {
    const owner = kind === 'host' ? this.find(name) : this.graph.groups.get(name);
    return owner ? this.parts.precedence.ownLayers(`${kind}_vars`, owner, playbookDirs) : [];
  }

  /** Only the variables that the inventory's sources give that host or group, without `host_vars` and `group_vars`. */
  sourceLayers(kind: 'host' | 'group', name: string): readonly Layer[] {
    return (kind === 'host' ? this.find(name) : this.graph.groups.get(name))?.layers ?? [];
  }

  /** Adds variables as a last source would. */
  setVariables(kind: 'host' | 'group', name: string, layer: Layer): void {
    const host = kind === 'host' ? this.find(name) : undefined;
    const owner = kind === 'host' ? host : this.graph.groups.get(name);
    if (!owner) throw new RunnerError(`no-such-${kind}`, `the inventory has no ${kind} "${name}"`);
    owner.layers.push(layer);
    this.forgetLayers(host);
  }

  setPriority(name: string, priority: number): void {
    const group = this.graph.groups.get(name);
    if (!group) throw new RunnerError('no-such-group', `the inventory has no group "${name}"`);
    group.priority = priority;
    this.forgetLayers();
  }

  /** Of one host, or of all. */
  private forgetLayers(host?: InventoryHost): void {
    this.graph.revision++;
    if (host) return void this.layersByHost.delete(host);
    this.layersByHost.clear();
    this.layersByGroups.clear();
  }

  /** What `add_host` does. Tells whether anything changed. */
  addHost(name: string, groups: readonly string[], variables: Dict, tainted = false): boolean {
    const isNew = !this.graph.hosts.has(name);
    const host = this.graph.host(name, [NO_SOURCE]);
    if (isNew) this.graph.addMember(this.graph.all, host);
    const changedValues = variables.entries().filter(([key, value]) => {
      const current = host.layers.findLast(({ values }) => values.has(key))?.values.get(key);
      return current === undefined || !equals(current, value);
    });
    if (changedValues.length > 0) host.layers.push({ origin: 'add_host', values: new Dict(changedValues), tainted });
    const joined = groups.map((group) => this.join(host, group, []));
    return this.reconcile(host, isNew || changedValues.length > 0 || joined.includes(true));
  }

  /** What `group_by` does. Tells whether anything changed. */
  addToGroup(name: string, group: string, parents: readonly string[]): boolean {
    const host = this.find(name);
    if (!host) throw new RunnerError('no-such-host', `the inventory has no host "${name}"`);
    return this.reconcile(host, this.join(host, group, parents));
  }

  private join(host: InventoryHost, name: string, parentNames: readonly string[]): boolean {
    const { graph } = this;
    const group = groupNamed(graph, name, this.parts);
    const parents = parentNames.map((parent) => groupNamed(graph, parent, this.parts));
    const adopted = parents.map((parent) => graph.addChild(parent, group)).includes(true);
    for (const one of [group, ...parents]) graph.reconcileGroup(one);
    if (adopted && (group.hosts.size > 0 || group.children.size > 0)) {
      this.layersByHost.clear();
      this.layersByGroups.clear();
    }
    const alreadyInAll = group === graph.all && !host.implicit;
    return (!alreadyInAll && graph.addMember(group, host)) || adopted;
  }

  private reconcile(host: InventoryHost, changed: boolean): boolean {
    if (!changed) return false;
    this.graph.reconcileHost(host);
    this.graph.revision++;
    this.names = this.members = undefined;
    this.matches.clear();
    this.layersByHost.delete(host);
    return true;
  }

  /** localhost's names all mean one host. If none is listed, it takes the name that it is first called by. */
  private find(name: string): InventoryHost | undefined {
    const listed = this.graph.hosts.get(name);
    if (listed || !LOCALHOST_NAMES.has(name)) return listed;
    if (!this.graph.localhost) this.implicitHost ??= { name, implicit: true, groups: new Set(), layers: [IMPLICIT] };
    return this.implicitHost ?? this.graph.localhost;
  }

  private expandFile(term: string): string[] {
    if (!term.startsWith('@')) return [term];
    return Array.from(linesOf(this.parts.files.source(resolve(term.slice(1)))), ({ text }) => text);
  }

  private reportUnmatched(term: string): void {
    const policy = this.parts.settings.get('HOST_PATTERN_MISMATCH');
    if (policy === 'ignore') return;
    const message = `no host or group matches "${term}"`;
    const suggest = this.suggestions++ < MAX_SUGGESTIONS;
    const hint = suggest ? didYouMean(term, [...this.graph.groups.keys(), ...this.hostNames()]) : undefined;
    if (policy === 'error') throw new RunnerError('unmatched-pattern', message, { hint });
    this.parts.warn({ code: 'unmatched-pattern', message, hint });
  }
}
