// Hosts, groups and which belongs to which.
import { ParseError } from '../errors/error.ts';
import { compareText } from '../values/compare.ts';
import { remember } from '../values/remember.ts';
import type { Layer } from './layer.ts';

export interface InventoryHost {
  readonly name: string;
  /** The localhost that exists without being listed. It is in `all` only for its variables. */
  readonly implicit: boolean;
  /** The groups that name it, not their ancestors. */
  readonly groups: Set<Group>;
  /** The variables that the inventory gives it, weakest first. */
  readonly layers: Layer[];
}

export interface Group {
  readonly name: string;
  readonly hosts: Set<InventoryHost>;
  readonly children: Set<Group>;
  readonly parents: Set<Group>;
  readonly layers: Layer[];
  /** The length of the longest path up to `all`. */
  depth: number;
  /** `ansible_group_priority` */
  priority: number;
}

export const LOCALHOST_NAMES: ReadonlySet<string> = new Set(['localhost', '127.0.0.1', '::1']);

export class Graph {
  readonly hosts = new Map<string, InventoryHost>();
  readonly groups = new Map<string, Group>();
  readonly all = this.group('all');
  readonly ungrouped = this.group('ungrouped');
  /** The first listed host with one of localhost's names. It answers to the others too. */
  localhost: InventoryHost | undefined;
  /** Rises whenever a task or a callback changes the inventory. */
  revision = 0;

  constructor() {
    this.addChild(this.all, this.ungrouped);
  }

  /** The group of that name, which is made if there is none. */
  group(name: string): Group {
    return remember(this.groups, name, () => ({
      name,
      hosts: new Set(),
      children: new Set(),
      parents: new Set(),
      layers: [],
      depth: 0,
      priority: 1,
    }));
  }

  /** The host of that name. If there is none it is made, with these layers. */
  host(name: string, layers: readonly Layer[]): InventoryHost {
    let host = this.hosts.get(name);
    if (!host) {
      host = { name, implicit: false, groups: new Set(), layers: [...layers] };
      this.hosts.set(name, host);
      if (LOCALHOST_NAMES.has(name)) this.localhost ??= host;
    }
    return host;
  }

  /** Returns whether anything changed. */
  addMember(group: Group, host: InventoryHost): boolean {
    if (host.groups.has(group)) return false;
    group.hosts.add(host);
    host.groups.add(group);
    return true;
  }

  /** Returns whether anything changed. */
  addChild(parent: Group, child: Group): boolean {
    if (parent.children.has(child)) return false;
    if (child === this.all || reachable([parent], 'parents').has(child)) {
      const message = `making "${child.name}" a child of "${parent.name}" would put it inside itself`;
      throw new ParseError('invalid-inventory', message);
    }
    parent.children.add(child);
    child.parents.add(parent);
    deepen(child, parent.depth + 1);
    return true;
  }

  /** Puts a group that has no parent under `all`. */
  reconcileGroup(group: Group): void {
    if (group !== this.all && group.parents.size === 0) this.addChild(this.all, group);
  }

  /** Keeps a host in `ungrouped` exactly while it is in no other group. */
  reconcileHost(host: InventoryHost): void {
    const grouped = [...reachable(host.groups, 'parents')].some(
      (group) => group !== this.all && group !== this.ungrouped,
    );
    if (grouped) {
      this.ungrouped.hosts.delete(host);
      host.groups.delete(this.ungrouped);
    } else if (!host.implicit) {
      this.addMember(this.ungrouped, host);
    }
  }

  /** A group's own hosts, then its children's, then theirs. */
  membersOf(group: Group): InventoryHost[] {
    const members = new Set<InventoryHost>();
    for (const { hosts } of reachable([group], 'children')) for (const host of hosts) members.add(host);
    return [...members].filter((host) => !host.implicit || group !== this.all);
  }

  /** A host's groups and their ancestors, without `all`, in the order in which their variables apply. */
  groupsOf(host: InventoryHost): Group[] {
    return [...reachable(host.groups, 'parents')]
      .filter((group) => group !== this.all)
      .sort(
        (left, right) =>
          left.depth - right.depth || left.priority - right.priority || compareText(left.name, right.name),
      );
  }
}

/** These groups and all that lie in one direction from them, nearest first. */
function reachable(start: Iterable<Group>, direction: 'parents' | 'children'): Set<Group> {
  const found = new Set(start);
  for (const group of found) for (const next of group[direction]) found.add(next);
  return found;
}

function deepen(top: Group, least: number): void {
  const queue: [Group, number][] = [[top, least]];
  for (const [group, depth] of queue) {
    if (group.depth >= depth) continue;
    group.depth = depth;
    for (const child of group.children) queue.push([child, depth + 1]);
  }
}
