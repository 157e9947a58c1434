// A collection's meta/runtime.yml, or ansible-core's table of the same shape: redirects, removals and action groups.
import { readFileSync } from 'node:fs';
import { isFile } from '../../files/search.ts';
import { toPlain } from '../../sdk/data.ts';
import { parseYaml } from '../../values/yaml/load.ts';

export type PluginType =
  | 'modules'
  | 'module_utils'
  | 'action'
  | 'filter'
  | 'test'
  | 'lookup'
  | 'inventory'
  | 'callback'
  | 'vars'
  | 'connection'
  | 'become'
  | 'cache';

export interface RoutingEntry {
  readonly redirect?: string;
  readonly action_plugin?: string;
  readonly tombstone?: { readonly warning_text?: string };
}

export type GroupMember = string | { readonly metadata?: { readonly extend_group?: string | readonly string[] } };

interface Table {
  readonly plugin_routing?: Partial<Record<PluginType, Record<string, RoutingEntry | null> | null>> | null;
  readonly action_groups?: Record<string, readonly GroupMember[] | null> | null;
}

export class Routing {
  private readonly text: string;
  private whole: Table | undefined;

  /** `isCore` marks ansible-core's table. It has ten thousand lines in a fixed layout, so only a piece is parsed. */
  constructor(
    private readonly path: string,
    private readonly isCore: boolean,
  ) {
    this.text = isFile(path) ? readFileSync(path, 'utf8') : '';
  }

  route(type: PluginType, name: string): RoutingEntry | undefined {
    if (!this.text.includes(name)) return undefined;
    const routes = this.table('plugin_routing', type, name).plugin_routing?.[type];
    return routes && Object.hasOwn(routes, name) ? (routes[name] ?? undefined) : undefined;
  }

  group(name: string): readonly GroupMember[] {
    const members = this.table('action_groups', name).action_groups?.[name];
    return Array.isArray(members) ? members : [];
  }

  /** A table that holds at least what these keys lead to. */
  private table(...keys: string[]): Table {
    if (!this.isCore) return (this.whole ??= this.parse(this.text));
    const heads = keys.map((key, depth) => `\n${'  '.repeat(depth)}${key}:\n`);
    return this.parse(heads.join('') + heads.reduce(blockUnder, this.text));
  }

  private parse(text: string): Table {
    return (toPlain(parseYaml({ path: this.path, text })) ?? {}) as Table;
  }
}

/** The lines that are indented further than `head`, from the newline before the first. */
function blockUnder(text: string, head: string, depth: number): string {
  const start = text.indexOf(head);
  if (start === -1) return '';
  const rest = text.slice(start + head.length - 1);
  const end = rest.search(new RegExp(`\\n {0,${2 * depth}}[^\\s#]`));
  return end === -1 ? rest : rest.slice(0, end + 1);
}
