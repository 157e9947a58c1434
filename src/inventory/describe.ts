// The inventory in the three shapes that ansible-inventory prints. Templates are shown as written.
import type { Settings } from '../config/settings.ts';
import { compareText } from '../values/compare.ts';
import { Encrypted } from '../values/markers.ts';
import { toText } from '../values/print.ts';
import { Dict, mapMembers, type Value } from '../values/value.ts';
import { flatten } from './flatten.ts';
import type { Inventory } from './inventory.ts';

export interface DescribeOptions {
  readonly settings: Settings;
  /** If none is named, the working folder's files count for hosts, but are not part of an export. */
  readonly playbookDir: string | undefined;
  readonly extraVariables: readonly Dict[];
  /** Leave a group's variables on the group, instead of giving them to its hosts. */
  readonly forExport: boolean;
}

export class InventoryDump {
  constructor(
    private readonly inventory: Inventory,
    private readonly options: DescribeOptions,
  ) {}

  hostVariables(name: string): Dict {
    const { settings, playbookDir = process.cwd(), extraVariables, forExport } = this.options;
    const layers = forExport
      ? this.inventory.ownLayers('host', name, this.namedDirs)
      : this.inventory.layers(name, [playbookDir]);
    const variables = flatten([...layers.map(({ values }) => values), ...(forExport ? [] : extraVariables)], settings);
    variables.delete('inventory_file');
    variables.delete('inventory_dir');
    return variables;
  }

  /** What an inventory script would print, with only these hosts in it. */
  listing(hosts: ReadonlySet<string>): Dict {
    const listing = new Dict();
    for (const name of this.inventory.groups().keys().map(toText)) {
      const { children, members } = this.group(name, hosts);
      const entry = withoutEmpty({ hosts: members, children, vars: this.exported(name) });
      if (entry.size > 0) listing.set(name, entry);
    }
    const hostvars = Array.from(hosts, (name) => [name, this.hostVariables(name)] as const).filter(
      ([, { size }]) => size > 0,
    );
    return listing.set('_meta', Dict.of({ hostvars: new Dict(hostvars), profile: 'inventory_legacy' }));
  }

  /** A YAML inventory. A host or group is written in full where it first occurs. */
  nested(hosts: ReadonlySet<string>): Dict {
    const [seenGroups, seenHosts] = [new Set<string>(), new Set<string>()];
    const once = (seen: Set<string>, name: string, describe: () => Dict): [string, Dict] => {
      const isNew = !seen.has(name);
      seen.add(name);
      return [name, isNew ? describe() : new Dict()];
    };
    const describe = (name: string): Dict => {
      const { children, members } = this.group(name, hosts);
      const described = children.flatMap((child) => {
        const isRepeat = seenGroups.has(child);
        const entry = once(seenGroups, child, () => describe(child));
        return isRepeat || entry[1].size > 0 ? [entry] : [];
      });
      const listed = members.map((host) => once(seenHosts, host, () => this.hostVariables(host)));
      return withoutEmpty({ children: new Dict(described), hosts: new Dict(listed), vars: this.exported(name) });
    };
    return withoutEmpty({ all: describe('all') });
  }

  /** The lines of a tree. */
  *graph(name: string, withVariables: boolean, depth = 0): Generator<string> {
    const { children, members } = this.group(name);
    yield branch(`@${name}:`, depth);
    for (const child of children) yield* this.graph(child, withVariables, depth + 1);
    for (const host of members) {
      yield branch(host, depth + 1);
      if (withVariables) yield* variableLines(this.hostVariables(host), depth + 2);
    }
    if (withVariables) yield* variableLines(this.groupVariables(name), depth + 1);
  }

  private get namedDirs(): string[] {
    return this.options.playbookDir === undefined ? [] : [this.options.playbookDir];
  }

  private group(name: string, kept?: ReadonlySet<string>): { children: string[]; members: string[] } {
    const { children = [], hosts = [] } = this.inventory.describeGroup(name) ?? {};
    // A host that only `all` names is shown under `ungrouped`.
    return { children, members: name === 'all' ? [] : hosts.filter((host) => kept?.has(host) ?? true) };
  }

  private exported(name: string): Dict {
    return this.options.forExport ? this.groupVariables(name) : new Dict();
  }

  private groupVariables(name: string): Dict {
    const { settings } = this.options;
    const variables = flatten(
      this.inventory.ownLayers('group', name, this.namedDirs).map(({ values }) => values),
      settings,
    );
    const priority = this.inventory.describeGroup(name)?.priority ?? 1;
    return priority === 1 ? variables : variables.set('ansible_group_priority', BigInt(priority));
  }
}

/** Marks what must stay encrypted or must never be rendered, so that the JSON can be read back as an inventory. */
export function markedForJson(value: Value): Value {
  if (value instanceof Encrypted) return Dict.of({ __ansible_vault: value.envelope });
  if (typeof value === 'string') return /\{[{%#]/.test(value) ? Dict.of({ __ansible_unsafe: value }) : value;
  return mapMembers(value, markedForJson);
}

function withoutVaults(value: Value): Value {
  return value instanceof Encrypted ? '(encrypted)' : mapMembers(value, withoutVaults);
}

function withoutEmpty(fields: Record<string, Dict | string[]>): Dict {
  return new Dict(
    Object.entries(fields).filter(([, value]) => (value instanceof Dict ? value.size : value.length) > 0),
  );
}

function variableLines(variables: Dict, depth: number): string[] {
  const sorted = variables.entries().sort(([left], [right]) => compareText(toText(left), toText(right)));
  return sorted.map(([name, value]) => branch(`{${toText(name)} = ${toText(withoutVaults(value))}}`, depth));
}

function branch(text: string, depth: number): string {
  return depth === 0 ? text : `${'  |'.repeat(depth)}--${text}`;
}
