// One value from a CSV, INI or properties file.
import { parseCsv } from '../../text/csv.ts';
import { decodeText } from '../../text/encodings.ts';
import { pythonRegex } from '../../text/regex.ts';
import { parseKeyValue } from '../../values/key-value.ts';
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { interpolate, readIni } from '../filters/ini.ts';
import type { RenderContext } from '../plugins.ts';
import { valueError } from '../python/errors.ts';
import { expectChoice, expectText } from '../python/expect.ts';
import { integerOption } from '../python/parse-numbers.ts';
import { booleanOption, type Lookups, type Options, overridden, requireFile, withOptions } from './define.ts';

const CSV = { file: 'ansible.csv', encoding: 'utf-8', delimiter: 'TAB', col: 1n, keycol: 0n, default: null };
const INI = {
  file: 'ansible.ini',
  encoding: 'utf-8',
  type: 'ini',
  section: 'global',
  default: '',
  re: false,
  case_sensitive: false,
  allow_no_value: false,
  allow_none: false,
  interpolation: true,
};

function readTable(
  { file, encoding }: Options<'file' | 'encoding'>,
  context: RenderContext,
): { path: string; text: string } {
  const path = requireFile(context, 'files', toText(file));
  return { path, text: decodeText(context.environment.files.bytes(path), toText(encoding)) };
}

function fromCsv(key: string, options: Options<keyof typeof CSV>, context: RenderContext): Value[] {
  if (key === '') throw valueError('the key to look for is missing');
  const delimiter = options.delimiter === 'TAB' ? '\t' : toText(options.delimiter);
  const [keyColumn, column] = [Number(integerOption(options.keycol)), Number(integerOption(options.col))];
  const row = parseCsv(readTable(options, context).text, delimiter).find((fields) => fields.at(keyColumn) === key);
  if (!row) return options.default === null ? [] : [options.default].flat();
  const field = row.at(column);
  if (field === undefined) throw valueError(`the row for "${key}" has no column ${column}`, 'Columns count from 0.');
  return [field];
}

function fromIni(key: string, options: Options<keyof typeof INI>, context: RenderContext): Value[] {
  const isProperties = expectChoice('type', options.type, ['ini', 'properties']) === 'properties';
  const name = isProperties ? 'java_properties' : toText(options.section);
  const { path, text } = readTable(options, context);
  const caseSensitive = booleanOption(options.case_sensitive);
  const allowNoValue = booleanOption(options.allow_no_value) || booleanOption(options.allow_none);
  const section = readIni(
    { path, text: isProperties ? `[${name}]\n${text}` : text },
    { caseSensitive, allowNoValue },
  ).get(name);
  if (!section) throw valueError(`${path} has no section [${name}]`);
  const read = (wanted: string): string | null | undefined =>
    section.get(caseSensitive ? wanted : wanted.toLowerCase());
  const keys = booleanOption(options.re) ? [...section.keys()].filter((one) => pythonRegex(key).match(one)) : [key];
  return keys.map(read).flatMap((value) => {
    if (value === undefined) return options.default ?? '';
    if (value === null) return [];
    return booleanOption(options.interpolation) ? interpolate(value, read) : value;
  });
}

/** The key and the values of options may hold spaces: `my key section=a b`. */
function splitIniTerm(term: string): { key: string; pairs: [string, string][] } {
  const parts = term.trim().split(/\s+(?=\w+=)/);
  const pairs = parts.flatMap((part): [string, string][] => {
    const [, name, value] = /^(\w+)=(.*)$/s.exec(part) ?? [];
    return name === undefined ? [] : [[name, value!]];
  });
  if (pairs.length === parts.length) throw valueError('the key to look for is missing');
  return { key: parts[0]!, pairs };
}

export const tableLookups: Lookups = {
  csvfile: withOptions(CSV, (terms, options, context) =>
    terms.flatMap((term) => {
      const { pairs, rest } = parseKeyValue(expectText(term));
      return fromCsv(rest, overridden(options, pairs), context);
    }),
  ),

  ini: withOptions(INI, (terms, options, context) =>
    terms.flatMap((term) => {
      const { key, pairs } = splitIniTerm(expectText(term));
      return fromIni(key, overridden(options, pairs), context);
    }),
  ),
};
