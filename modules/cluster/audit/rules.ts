// Lines for auditctl: checking them, and telling when two are the same rule.
import { constants } from 'node:os';
import { fail } from 'playbook-runner';
import { withoutFinalSlash } from '../../files/shared/paths.ts';

const ERRORS: Readonly<Record<string, number>> = { ...constants.errno };

/** Options that set something in the kernel and add no rule, so that `auditctl -l` never lists them. */
const SETTING = /^(-[Dbferci]|--backlog_wait_time|--loginuid-immutable|--reset-lost|--reset_backlog_wait_time_actual)/;
/** And those that take a rule away. */
const DELETION = /^-[dW]/;

/** Each option with its value, which may also be attached: `-Fauid=0`. */
function optionsOf(line: string): [string, string][] {
  return Array.from(line.matchAll(/(?<=^|\s)-([a-zA-Z])\s*(\S*)/g), ([, option = '', value = '']) => [option, value]);
}

/** The same for every way to write a rule, including auditctl's own. Undefined for a line that is no rule. */
export function canonical(line: string): string | undefined {
  const text = line.trim();
  if (!text.startsWith('-') || SETTING.test(text) || DELETION.test(text)) return undefined;
  const options = optionsOf(text);
  const values = (...names: string[]): string[] =>
    options.flatMap(([name, value]) => (names.includes(name) ? [value] : []));
  const listed = (...names: string[]): string[] => values(...names).flatMap((value) => value.split(','));
  const [watched] = values('w');
  const fields = [
    ...values('F', 'C'),
    ...values('k').map((key) => `key=${key}`),
    ...values('p').map((letters) => `perm=${letters}`),
    ...values('q').map((mount) => `mount=${mount}`),
  ].map(canonicalField);
  const list = watched === undefined ? listed('a', 'A').sort().join() : 'always,exit';
  const calls = new Set(listed('S'));
  if (list.includes('exit') && calls.size === 0) calls.add('all');
  if (watched !== undefined) fields.push(canonicalField(`path=${watched}`));
  if (watched !== undefined && !fields.some((field) => field.startsWith('perm='))) fields.push('perm=arwx');
  return [list, [...calls].sort().join(), ...new Set(fields.sort())].join(' ');
}

function canonicalField(field: string): string {
  const [, name = '', operator = '', value = ''] = /^(\w+)(\W{1,2}?)(?![=])(.*)$/.exec(field) ?? [];
  if (name === 'perm') return `perm${operator}${[...new Set(value.match(/./g))].sort().join('')}`;
  // auditctl lists a rule that only watches a file or folder with -w, however it was written.
  if (name === 'path' || name === 'dir') return `path${operator}${withoutFinalSlash(value)}`;
  if (name === 'exit') return `exit${operator}${value.replace(/E\w+/, (code) => String(ERRORS[code] ?? code))}`;
  // The arguments of a system call are listed in hexadecimal. As in C, a leading 0 means octal.
  if (/^a[0-3]$/.test(name) && /^(0x[\da-f]+|0[0-7]*|[1-9]\d*)$/i.test(value))
    return `${name}${operator}${BigInt(value.replace(/^0(?=\d)/, '0o'))}`;
  if (name === 'loginuid') return canonicalField(`auid${operator}${value}`);
  return name.endsWith('id') && ['unset', '4294967295'].includes(value) ? `${name}${operator}-1` : field;
}

/** The rules among `lines` that are not among `others`. */
export function lacking(
  lines: readonly string[],
  others: readonly string[],
  spell = (rule: string): string => rule,
): string[] {
  const present = new Set(others.map((line) => canonical(spell(line))));
  return lines.filter((line) => canonical(line) !== undefined && !present.has(canonical(spell(line))));
}

/** Gives the items trimmed, or fails at the first that auditctl would not take. */
export function checkRules(items: readonly string[]): string[] {
  const positions = new Map<string, number>();
  return items.map((item, index) => {
    const refuse = (fault: string): never => fail(`rules, item ${index + 1} (${JSON.stringify(item)}): ${fault}`);
    // A YAML block ends with a line break, which starts no second line.
    const line = item.trim();
    const fault = faultOf(line);
    if (fault) refuse(fault);
    const rule = canonical(line);
    const twin = rule === undefined ? undefined : positions.get(rule);
    if (twin !== undefined) refuse(`it repeats item ${twin}, and the kernel would stop loading there`);
    if (rule !== undefined) positions.set(rule, index + 1);
    return line;
  });
}

function faultOf(line: string): string | undefined {
  if (/\p{Cc}/u.test(line)) return 'an item is one line, with no control characters';
  if (line === '' || line.startsWith('#')) return undefined;
  if (!line.startsWith('-')) return 'an item is blank, a # comment, or starts with -';
  for (const [option, value] of optionsOf(line)) {
    if (option === 'w' && (!/^\/+[^/]/.test(value) || /[*?]/.test(value))) {
      return '-w takes an absolute path, which is not / and has no wildcard';
    }
    if (option === 'p' && !/^[rwxa]+$/.test(value)) return '-p takes only the letters r, w, x and a';
  }
  return undefined;
}

export function rulesFile(rules: readonly string[]): string {
  // augenrules would join a last line that has no line break to the next file's first.
  return ['# Managed by runner. Changes made here will be lost.', ...rules].map((line) => `${line}\n`).join('');
}
