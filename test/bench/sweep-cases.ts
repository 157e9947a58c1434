// The tasks of the sweeps, from the files in sweep/.
import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'yaml';
import { builtinModules } from '../../src/cli/builtin-modules.ts';
import { filters } from '../../src/template/filters/index.ts';
import { lookups } from '../../src/template/lookups/index.ts';

const readCases = (name: string): unknown =>
  parse(fs.readFileSync(path.join(import.meta.dirname, 'sweep', name), 'utf8'));
const MODULES = readCases('modules.yml') as Record<'run' | 'check', object>;
const EXPRESSIONS = readCases('expressions.yml') as Record<'filter' | 'lookup', Record<string, string | string[]>>;

export const UNTIMED = readCases('untimed.yml') as Record<string, string>;

/** Each module finds the host fresh, and then converged. */
export function moduleTasks(): object[] {
  return ['fresh', 'again'].flatMap((state) => [
    { name: `a job for async_status, ${state}`, command: 'true', async: 60, poll: 0, register: 'job' },
    ...Object.entries(MODULES.check).map(([module, args]) => ({
      name: `${module} in check mode, ${state}`,
      [module]: args,
      check_mode: true,
    })),
    ...Object.entries(MODULES.run).map(([module, args]) => ({ name: `${module}, ${state}`, [module]: args })),
  ]);
}

export function expressionTasks(repeats: number): object[] {
  const task = (name: string, expression: string, count: number): object => ({
    name,
    debug: {
      msg: `{% for _ in range(${count - 1}) %}{% set _ = ${expression} %}{% endfor %}{{ (${expression}) | to_json | md5 }}`,
    },
  });
  return Object.entries(EXPRESSIONS).flatMap(([kind, cases]) =>
    Object.entries(cases).flatMap(([name, expression]) =>
      Array.isArray(expression)
        ? expression.map((one) => task(`${kind} ${one}`, one, 1))
        : task(`${kind} ${name}`, expression, repeats),
    ),
  );
}

/** The built-in modules, filters and lookups that have neither a case nor a reason for having none. */
export function withoutCase(): string[] {
  const moduleName = (name: string): string => `module ${name.split('.').at(-1)}`;
  const namesIn = (kind: string, table: object): string[] =>
    Object.keys(table).flatMap((key) => key.split(' ').map((name) => `${kind} ${name}`));
  const covered = new Set([
    ...Object.keys({ ...MODULES.run, ...MODULES.check }).map(moduleName),
    ...Object.entries(EXPRESSIONS).flatMap(([kind, cases]) => namesIn(kind, cases)),
    ...Object.keys(UNTIMED),
  ]);
  const all = [
    ...Object.keys(builtinModules).map(moduleName),
    ...namesIn('filter', filters),
    ...namesIn('lookup', lookups),
  ];
  return all.filter((name) => !covered.has(name));
}
