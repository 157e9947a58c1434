// Values on their way between a playbook and PostgreSQL, converted as Ansible converts them.
import { Data, fail, type Returnable } from 'playbook-runner';
import { literal } from './psql.ts';

export function literalOf(value: Data): string {
  const plain = value.toPlain();
  if (plain === null) return 'NULL';
  if (typeof plain === 'string') return literal(plain);
  if (typeof plain === 'boolean') return String(plain);
  if (Array.isArray(plain)) return literal(`{${value.toText().replace(/^\[+|\]+$/g, '')}}`);
  if (typeof plain === 'object') fail("Cannot execute SQL: can't adapt type 'dict'", {}, 'Pass it through to_json.');
  if (typeof plain === 'number' && !Number.isFinite(plain)) return `'${plain}'::float`;
  // The space keeps `1-%s` from becoming a comment.
  return plain < 0 ? ` ${value.toText()}` : value.toText();
}

type Convert = (text: string) => Returnable;

const CONVERSIONS: readonly (readonly [type: RegExp, convert: Convert])[] = [
  [/^(smallint|integer|bigint|oid)$/, BigInt],
  [/^(real|double precision|numeric)$/, (text) => Data.float(Number(text))],
  [/^boolean$/, (text) => text === 't'],
  [/^jsonb?$/, (text) => Data.fromJson(text)],
  [/^date$/, (text) => ({ infinity: '9999-12-31', '-infinity': '0001-01-01' })[text] ?? text],
  [/^timestamp with(out)? time zone$/, isoTimestamp],
  [/^interval$/, duration],
  [/^(text|character|character varying|name|"char"|inet|cidr|macaddr)$/, String],
];

/** `type` is as psql's \gdesc names it. Any type that is not listed above stays text. */
export function valueOf(text: string, type: string): Returnable {
  const name = type.replace(/\([\d,-]+\)|\[\]$/g, '').replace(/^interval .*/, 'interval');
  const convert = CONVERSIONS.find(([pattern]) => pattern.test(name))?.[1];
  if (!convert) return text;
  return type.endsWith('[]') ? arrayOf(text, convert) : convert(text);
}

function arrayOf(text: string, convert: Convert): Returnable {
  const open: Returnable[][] = [[]];
  for (const [token, quoted] of text.slice(text.indexOf('{')).matchAll(/[{}]|"((?:[^"\\]|\\[^])*)"|[^{},]+/g)) {
    if (token === '{') open.push([]);
    else if (token === '}') open.at(-2)!.push(open.pop());
    else open.at(-1)!.push(token === 'NULL' ? null : convert(quoted?.replace(/\\([^])/g, '$1') ?? token));
  }
  return open[0]![0];
}

function isoTimestamp(text: string): string {
  if (text.endsWith('infinity')) return text.startsWith('-') ? '0001-01-01T00:00:00' : '9999-12-31T23:59:59.999999';
  return text
    .replace(' ', 'T')
    .replace(/(?<=\.)\d+/, (fraction) => fraction.padEnd(6, '0'))
    .replace(/[+-]\d\d$/, '$&:00');
}

/** As Python prints a timedelta, for which a month has 30 days and a year 365. */
function duration(text: string): string {
  const count = (unit: string): bigint => BigInt(new RegExp(`(-?\\d+) ${unit}`).exec(text)?.[1] ?? 0);
  const [, sign, hours = 0, minutes = 0, seconds = 0, fraction = ''] = /(-?)(\d+):(\d+):(\d+)\.?(\d*)/.exec(text) ?? [];
  const time = (BigInt(hours) * 3600n + BigInt(minutes) * 60n + BigInt(seconds)) * 1_000_000n;
  const day = 86_400_000_000n;
  const total =
    (count('year') * 365n + count('mon') * 30n + count('day')) * day +
    (sign ? -1n : 1n) * (time + BigInt(fraction.padEnd(6, '0')));
  const rest = ((total % day) + day) % day;
  const days = (total - rest) / day;
  const clock = new Date(Number(rest / 1000n)).toISOString().slice(11, 19).replace(/^0/, '');
  const micro = rest % 1_000_000n === 0n ? '' : `.${String(rest % 1_000_000n).padStart(6, '0')}`;
  return `${days === 0n ? '' : `${days} day${days * days === 1n ? '' : 's'}, `}${clock}${micro}`;
}
