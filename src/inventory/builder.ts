// What every kind of source does to the inventory.
import { dirname } from 'node:path';
import type { Settings } from '../config/settings.ts';
import { ParseError, withPosition, type Warn } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { isFile } from '../files/search.ts';
import { keySpan, recordPositions, spanOf, valueSpan } from '../values/positions.ts';
import { markVaulted, Secret } from '../values/secrets.ts';
import { Dict, type Value } from '../values/value.ts';
import { expandRanges, parseAddress } from './address.ts';
import type { Graph, Group, InventoryHost } from './graph.ts';
import type { Layer } from './layer.ts';

const PRIORITY = 'ansible_group_priority';

/** A position that is computed on demand, because finding one in a JSON file means parsing the file again. */
type LazySpan = () => Span | undefined;

interface Naming {
  readonly settings: Settings;
  readonly warn: Warn;
}

export function invalidInventory(message: string, at: Span | undefined, hint?: string): ParseError {
  return new ParseError('invalid-inventory', message, { at, hint });
}

/** The name with `_` for whatever a variable's name could not hold. */
export function safeGroupName(name: string): string {
  return name.replace(/^\p{Nd}|[^\p{L}\p{N}_]/gu, '_');
}

/** Finds or makes a group, renaming it if `force_valid_group_names` asks for that. */
export function groupNamed(graph: Graph, name: string, { settings, warn }: Naming): Group {
  if (name === '') throw invalidInventory('a group needs a name', undefined);
  const policy = settings.get('TRANSFORM_INVALID_GROUP_CHARS');
  const used = policy === 'always' || policy === 'silently' ? safeGroupName(name) : name;
  if (used !== name && policy === 'always') {
    warn({ code: 'group-renamed', message: `the group "${name}" is renamed to "${used}" by force_valid_group_names` });
  }
  return graph.group(used);
}

/** Adds the hosts, groups and variables of one source. */
export class Builder {
  readonly warn: Warn;
  /** Set for a source whose values are not an author's, such as a cloud's tags. */
  tainted = false;
  private readonly sourceLayer: Layer;

  constructor(
    readonly graph: Graph,
    readonly source: string,
    private readonly naming: Naming,
  ) {
    this.warn = naming.warn;
    const values = Dict.of({ inventory_file: source, inventory_dir: isFile(source) ? dirname(source) : null });
    this.sourceLayer = { origin: 'inventory source', values };
  }

  group(name: string): Group {
    return groupNamed(this.graph, name, this.naming);
  }

  /** A port counts only where a host is first listed. */
  host(name: string, group: Group | undefined, port?: Layer): InventoryHost {
    if (name === '') throw invalidInventory('a host needs a name', undefined);
    const host = this.graph.host(name, port ? [this.sourceLayer, port] : [this.sourceLayer]);
    if (group) this.graph.addMember(group, host);
    return host;
  }

  /** Adds the hosts that a name with ranges and a port stands for. */
  hosts(pattern: string, group: Group | undefined, variables?: Dict, at?: LazySpan): void {
    const { name, port } = (pattern.includes(':') ? parseAddress(pattern) : undefined) ?? { name: pattern };
    const origin = `inventory entry of ${name}`;
    const portLayer = port ? { origin, values: locatedDict([['ansible_port', port, at?.()]]) } : undefined;
    const layer = variables?.size ? { origin, values: markVaulted(variables) } : undefined;
    withPosition(at, () => {
      for (const one of expandRanges(name)) {
        const host = this.host(one, group, portLayer);
        if (layer) host.layers.push(layer);
      }
    });
  }

  hostVariables(host: InventoryHost, values: Dict, origin = `inventory entry of ${host.name}`): void {
    if (values.size > 0) host.layers.push({ origin, values: markVaulted(values), tainted: this.tainted });
  }

  groupVariables(group: Group, given: Dict): void {
    const written = markVaulted(given).get(PRIORITY);
    const priority = written instanceof Secret ? written.value : written;
    if (priority !== undefined) group.priority = readPriority(priority, valueSpan(given, PRIORITY));
    const values = priority === undefined ? given : without(given, PRIORITY);
    if (values.size > 0)
      group.layers.push({ origin: `inventory vars of ${group.name}`, values, tainted: this.tainted });
  }

  addChild(parent: Group, child: Group, at?: LazySpan): void {
    withPosition(at, () => this.graph.addChild(parent, child));
  }
}

export type LocatedEntry = readonly [key: string, value: Value, at: Span | undefined];

/** A dict whose members know where they were written. Of two with one key, the later wins. */
export function locatedDict(entries: readonly LocatedEntry[]): Dict {
  const dict = new Dict(entries.map(([key, value]) => [key, value]));
  const whole = entries[0]?.[2];
  if (!whole) return dict;
  recordPositions(dict, {
    whole,
    member(wanted) {
      const at = entries.findLast(([key]) => key === wanted)?.[2];
      return at && { key: at, value: at };
    },
  });
  return dict;
}

function without(dict: Dict, unwanted: string): Dict {
  const rest = new Dict(dict);
  rest.delete(unwanted);
  const whole = spanOf(dict);
  if (!whole) return rest;
  recordPositions(rest, {
    whole,
    member: (key) => ({ key: keySpan(dict, key) ?? whole, value: valueSpan(dict, key) ?? whole }),
  });
  return rest;
}

function readPriority(value: Value, at: Span | undefined): number {
  const isNumber = typeof value === 'bigint' || typeof value === 'number';
  if (isNumber || (typeof value === 'string' && /^[-+]?\d+$/.test(value))) return Math.trunc(Number(value));
  throw invalidInventory(`${PRIORITY} must be a whole number`, at);
}
