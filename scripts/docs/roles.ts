// The page of the roles that come with runner, from the specifications that a run checks their variables against.
import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { table } from '../../src/reference/markdown.ts';
import { codeList, page, readSource, ROOT } from './page.ts';

interface Variable {
  readonly description: string;
  readonly required?: boolean;
  readonly default?: unknown;
  readonly choices?: readonly string[];
}

interface EntryPoint {
  readonly short_description: string;
  readonly description?: string;
  readonly options?: Readonly<Record<string, Variable>>;
}

export function rolesPage(): string {
  const roles = fs.readdirSync(path.join(ROOT, 'roles')).sort();
  return page('Roles', "each role's `meta/argument_specs.yml`", [
    'Any playbook can use these by name. The [cluster playbooks](../cluster.md) are made of them.',
    ...roles.flatMap(describe),
  ]);
}

function describe(role: string): string[] {
  const specs: Record<string, EntryPoint> = parse(readSource(`roles/${role}/meta/argument_specs.yml`)).argument_specs;
  const entries = Object.entries(specs);
  const variables = new Map(entries.flatMap(([, { options = {} }]) => Object.entries(options)));
  return [
    `## ${role}`,
    ...table(
      ['`tasks_from`', 'Does'],
      entries.map(([name, entry]) => [`\`${name}\``, `${entry.short_description} ${entry.description ?? ''}`.trim()]),
    ),
    ...table(
      ['Variable', 'Default', 'Meaning'],
      [...variables].map(([name, variable]) => [`\`${name}\``, defaultOf(variable), meaningOf(variable)]),
    ),
  ];
}

function defaultOf({ required, default: value }: Variable): string {
  if (value === undefined) return required ? 'Required' : '';
  return `\`${typeof value === 'string' ? value : JSON.stringify(value)}\``;
}

function meaningOf({ description, choices }: Variable): string {
  return choices ? `${description} One of ${codeList(choices)}.` : description;
}
