// `runner config`
import { basename } from 'node:path';
import { traceSettings, type Origin, type OtherSetting, type TracedSetting } from '../config/origins.ts';
import { printJson } from '../report/print-json.ts';
import { placeOf } from '../report/safe/problem.ts';
import { harmlessLine } from '../report/terminal/harmless.ts';
import { print } from '../report/terminal/print.ts';
import { toText } from '../values/print.ts';
import { Dict, type Value } from '../values/value.ts';
import { plainContext } from './context.ts';

export interface ConfigFlags {
  readonly all?: boolean;
  readonly output: 'table' | 'json';
}

const HEADINGS: Readonly<Record<OtherSetting['kind'], string>> = {
  'read-elsewhere': 'Read by "runner install", a connection or an inventory plugin',
  'passed-over': 'Cannot matter to runner',
  callback: 'Only for callbacks written in Python',
  unknown: 'Unknown to runner, so only for plugins written in Python',
};

/** A longer cell runs on, and does not widen its column. */
const WIDEST_COLUMN = 44;

export function showConfig({ all, output }: ConfigFlags): number {
  const { settings } = plainContext();
  const { traced, others } = traceSettings(settings, process.env);
  const shown = traced.filter(({ origins }) => all || origins.length > 0);
  print(output === 'json' ? asJson(settings.file, shown, others) : asTable(settings.file, shown, others));
  return 0;
}

function asTable(file: string | undefined, shown: readonly TracedSetting[], others: readonly OtherSetting[]): string {
  const where = ({ name, at }: Origin): string => (at ? `${basename(at.file.path)}:${placeOf(at)!.line}` : name);
  const spell = (name: string): string => name.replace(/^defaults\./, '');
  const rows = shown.map(({ label, value, origins }) => [
    spell(origins.find(({ at }) => at)?.name ?? label),
    textOf(value),
    origins.map(where).join(', over ') || 'default',
  ]);
  const sections = Object.entries(HEADINGS).flatMap(([kind, heading]) => {
    const some = others.filter((other) => other.kind === kind);
    const lines = aligned(some.map((other) => [`  ${spell(other.name)}`, other.at ? where(other) : '']));
    return some.length > 0 ? ['', `${heading}:`, ...lines] : [];
  });
  // One key, such as become_user, may feed several settings.
  const table = rows.length > 0 ? [...new Set(aligned(rows))] : ['Every setting that runner reads has its default.'];
  const lines = [`Settings file: ${file ?? 'none'}`, '', ...table, ...sections];
  return lines.map((line) => `${harmlessLine(line)}\n`).join('');
}

function textOf(value: Value): string {
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  return Array.isArray(value) ? value.map(toText).join(', ') : toText(value ?? '');
}

function aligned(rows: readonly string[][]): string[] {
  const widthOf = (column: number): number =>
    Math.max(0, ...rows.map((row) => row[column]!.length).filter((length) => length <= WIDEST_COLUMN));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widthOf(column)))
      .join('  ')
      .trimEnd(),
  );
}

function asJson(file: string | undefined, shown: readonly TracedSetting[], others: readonly OtherSetting[]): string {
  const origin = ({ name, at }: Origin): Dict =>
    Dict.of(at ? { key: name, line: BigInt(placeOf(at)!.line) } : { variable: name });
  const document = Dict.of({
    version: 1n,
    file: file ?? null,
    settings: shown.map(({ name, value, origins }) => Dict.of({ name, value, origins: origins.map(origin) })),
    others: others.map((other) => origin(other).set('kind', other.kind)),
  });
  return `${printJson(document, true)}\n`;
}
