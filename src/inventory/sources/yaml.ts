// Inventories in YAML or JSON: groups with `hosts`, `vars` and `children`.
import { didYouMean } from '../../errors/suggest.ts';
import { keySpan, valueSpan } from '../../values/positions.ts';
import { repr, toText, typeName } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { invalidInventory, type Builder } from '../builder.ts';
import type { Group } from '../graph.ts';

const SECTIONS = ['hosts', 'vars', 'children'];

export function readYamlInventory(groups: Dict, builder: Builder): void {
  for (const key of groups.keys()) readGroup(groups, key, builder);
}

function readGroup(siblings: Dict, key: Value, builder: Builder): Group {
  const group = builder.group(nameOf(siblings, key));
  const definition = mappingAt(
    siblings,
    key,
    `the group "${group.name}"`,
    'A group has "hosts", "vars" and "children".',
  );
  for (const section of definition.keys()) {
    if (section === 'vars') builder.groupVariables(group, mappingAt(definition, section, '"vars"'));
    else if (section === 'hosts') readHosts(group, namesAt(definition, section), builder);
    else if (section === 'children') readChildren(group, namesAt(definition, section), builder);
    else {
      builder.warn({
        code: 'unknown-group-key',
        message: `${repr(section)} in the group "${group.name}" is not read`,
        at: keySpan(definition, section),
        hint:
          didYouMean(toText(section), SECTIONS) ??
          'Hosts go under "hosts", variables under "vars" and groups under "children".',
      });
    }
  }
  return group;
}

function readHosts(group: Group, hosts: Dict, builder: Builder): void {
  for (const key of hosts.keys()) {
    const name = nameOf(hosts, key);
    const variables = mappingAt(
      hosts,
      key,
      `the variables of "${name}"`,
      'Write each on a line below the host, as "name: value".',
    );
    builder.hosts(name, group, variables, () => keySpan(hosts, key));
  }
}

function readChildren(group: Group, children: Dict, builder: Builder): void {
  for (const key of children.keys())
    builder.addChild(group, readGroup(children, key, builder), () => keySpan(children, key));
}

/** The hosts or children of a group. A single name may be written as plain text. */
function namesAt(definition: Dict, section: string): Dict {
  const value = definition.get(section);
  const hint = 'Write each name on its own line, with a colon after it and no dash before it.';
  if (typeof value !== 'string') return mappingAt(definition, section, `"${section}"`, hint);
  if (/\s/.test(value))
    throw invalidInventory(`"${section}" has several names run together`, valueSpan(definition, section), hint);
  return new Dict([[value, null]]);
}

function mappingAt(parent: Dict, key: Value, subject: string, hint?: string): Dict {
  const value = parent.get(key) ?? null;
  if (value instanceof Dict) return value;
  if (value === null || value === '') return new Dict();
  throw invalidInventory(`${subject} must be a mapping, not a ${typeName(value)}`, valueSpan(parent, key), hint);
}

function nameOf(parent: Dict, key: Value): string {
  if (typeName(key) === 'str') return toText(key);
  throw invalidInventory(
    `YAML reads this name as ${repr(key)}, which is not text`,
    keySpan(parent, key),
    'Put it in quotes.',
  );
}
