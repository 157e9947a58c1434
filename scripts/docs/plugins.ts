// The page of filters, tests and lookups, from the tables that templates find them in.
import { table } from '../../src/reference/markdown.ts';
import { byEachName } from '../../src/template/filters/define.ts';
import { filters } from '../../src/template/filters/index.ts';
import { builtinPlugins } from '../../src/template/library.ts';
import { lookups } from '../../src/template/lookups/index.ts';
import type { PluginKind } from '../../src/template/plugins.ts';
import { tests } from '../../src/template/tests/index.ts';
import { codeList, page } from './page.ts';

export function pluginsPage(): string {
  return page('Filters, tests and lookups', 'the tables in `src/template`', [
    'These come with runner, and need neither Python nor their collection.\n' +
      'A few [differ from Ansible](../from-ansible.md#filters-tests-and-lookups).',
    ...section('Filters', 'filter', filters),
    ...section('Tests', 'test', tests),
    ...section('Lookups', 'lookup', lookups),
  ]);
}

function section(title: string, kind: PluginKind, declared: Readonly<Record<string, unknown>>): string[] {
  const rows = new Map<string, string[]>();
  const add = (row: string, name: string): unknown => rows.set(row, [...(rows.get(row) ?? []), name]);
  const known = [...builtinPlugins.names(kind)];
  for (const name of [...byEachName(declared).keys()].sort()) {
    const [, collection, short = name] = /^(.*)\.(\w+)$/.exec(name) ?? [];
    const aliases = known.filter((other) => other !== name && other.split('.').at(-1) === short);
    const same = aliases.filter((other) => builtinPlugins.find(kind, other) === builtinPlugins.find(kind, name));
    const ways = same.map((other) => (other === short ? 'the short name' : `\`${other.slice(0, -short.length - 1)}\``));
    const also = collection && ways.length > 0 ? `, or ${ways.join(' or ')}` : '';
    add(collection ? `\`${collection}\`${also}` : '`ansible.builtin`, or the short name', short);
  }
  const cells = [...rows].map(([row, names]) => [row, codeList(names)]);
  return [
    `## ${title}`,
    ...table(
      ['Written with', 'Names'],
      cells.sort(([a], [b]) => (a! < b! ? -1 : 1)),
    ),
  ];
}
