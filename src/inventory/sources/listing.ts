// What an inventory script prints for `--list`. Inventory plugins answer in the same shape.
import type { Settings } from '../../config/settings.ts';
import { Encrypted } from '../../values/markers.ts';
import { valueSpan } from '../../values/positions.ts';
import { toText, typeName } from '../../values/print.ts';
import { Dict, mapMembers, type Value } from '../../values/value.ts';
import { invalidInventory, type Builder } from '../builder.ts';
import { flatten } from '../flatten.ts';
import type { Graph, Group, InventoryHost } from '../graph.ts';

/** For a plugin that builds on earlier sources. Templates are as written, and `!vault` values stay closed. */
export function describeGraph({ groups, hosts }: Graph, settings: Settings): Dict {
  const closed = (value: Value): Value => (value instanceof Encrypted ? value.envelope : mapMembers(value, closed));
  const variablesOf = ({ layers }: Group | InventoryHost): Value =>
    closed(
      flatten(
        layers.map(({ values }) => values),
        settings,
      ),
    );
  const names = (members: Iterable<Group | InventoryHost>): string[] => Array.from(members, ({ name }) => name);
  const describe = (group: Group): Dict =>
    Dict.of({ hosts: names(group.hosts), children: names(group.children), vars: variablesOf(group) });
  return Dict.of({
    groups: new Dict(Array.from(groups, ([name, group]) => [name, describe(group)])),
    hosts: new Dict(Array.from(hosts, ([name, host]) => [name, variablesOf(host)])),
  });
}

/** Returns the hosts whose variables are still to be asked for: all of them, unless the listing has `_meta.hostvars`. */
export function readListing(listing: Value, builder: Builder): InventoryHost[] {
  function refuse(subject: string, expected: string, parent: Dict, key: Value): never {
    const message = `${builder.source} gave ${subject} as a ${typeName(parent.get(key) ?? null)}, not as a ${expected}`;
    throw invalidInventory(message, valueSpan(parent, key));
  }

  function mappingAt(parent: Dict, key: string, subject: string): Dict {
    const value = parent.get(key) ?? new Dict();
    return value instanceof Dict ? value : refuse(subject, 'mapping', parent, key);
  }

  function namesAt(parent: Dict, key: Value, subject: string): string[] {
    const value = parent.get(key) ?? [];
    const isNames = Array.isArray(value) && value.every((name) => typeName(name) === 'str');
    return isNames ? value.map(toText) : refuse(subject, 'list of names', parent, key);
  }

  if (!(listing instanceof Dict)) {
    throw invalidInventory(
      `${builder.source} did not give a mapping of groups`,
      undefined,
      'An empty inventory is {}.',
    );
  }
  const hosts = new Set<InventoryHost>();
  for (const [key, entry] of listing) {
    if (key === '_meta') continue;
    const name = toText(key);
    const group = builder.group(name);
    const addHosts = (names: string[]): void => names.forEach((host) => hosts.add(builder.host(host, group)));
    if (!(entry instanceof Dict)) {
      addHosts(namesAt(listing, key, `the group "${name}"`));
    } else if (['hosts', 'vars', 'children'].some((section) => entry.has(section))) {
      addHosts(namesAt(entry, 'hosts', `the hosts of "${name}"`));
      builder.groupVariables(group, mappingAt(entry, 'vars', `the vars of "${name}"`));
      const children = namesAt(entry, 'children', `the children of "${name}"`);
      for (const child of children) builder.addChild(group, builder.group(child));
    } else {
      // The oldest form: a host's variables under its own name.
      addHosts([name]);
      builder.groupVariables(group, entry);
    }
  }
  const meta = mappingAt(listing, '_meta', '_meta');
  if (!meta.has('hostvars')) return [...hosts];
  const variables = mappingAt(meta, 'hostvars', '_meta.hostvars');
  for (const host of hosts)
    builder.hostVariables(host, mappingAt(variables, host.name, `the variables of "${host.name}"`));
  return [];
}
