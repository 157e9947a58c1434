// Python's `strptime` in the C locale.
import { escapeRegex, pythonRegex } from '../../text/regex.ts';
import { clockOf, DateTime, PlainDate } from '../../values/dates.ts';
import { DAY } from '../../values/duration.ts';
import { valueError } from './errors.ts';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');
const WEEKDAYS = 'monday tuesday wednesday thursday friday saturday sunday'.split(' ');
const SHORTHANDS = new Map(
  Object.entries({
    c: '%a %b %d %H:%M:%S %Y',
    x: '%m/%d/%y',
    X: '%H:%M:%S',
    T: '%H:%M:%S',
    R: '%H:%M',
    r: '%I:%M:%S %p',
  }),
);
const [DAY_OF_MONTH, HOUR, HALF_DAY_HOUR, WEEK] = [
  '3[01]|[12]\\d|[0 ]?[1-9]',
  '2[0-3]|[01 ]?\\d',
  '1[0-2]|[0 ]?[1-9]',
  '5[0-3]|[0-4]?\\d',
];
const PATTERNS = new Map(
  Object.entries({
    Y: '\\d{4}',
    y: '\\d\\d',
    m: '1[0-2]|0?[1-9]',
    B: MONTHS.join('|'),
    b: MONTHS.map((name) => name.slice(0, 3)).join('|'),
    d: DAY_OF_MONTH,
    j: '36[0-6]|3[0-5]\\d|[12]\\d\\d|0?[1-9]\\d|0{0,2}[1-9]',
    U: WEEK,
    W: WEEK,
    A: WEEKDAYS.join('|'),
    a: WEEKDAYS.map((name) => name.slice(0, 3)).join('|'),
    w: '[0-6]',
    u: '[1-7]',
    H: HOUR,
    I: HALF_DAY_HOUR,
    p: 'am|pm',
    M: '[0-5]?\\d',
    S: '6[01]|[0-5]?\\d',
    f: '\\d{1,6}',
    z: '[-+]\\d\\d:?[0-5]\\d(?::?[0-5]\\d)?|Z',
    Z: '[a-z]{3,5}',
  }),
);
const SYNONYMS = new Map(Object.entries({ e: 'd', h: 'b', k: 'H', l: 'I', P: 'p' }));

function patternOf(format: string): string {
  return format.replace(/%(.?)|(\s+)|[^%\s]+/gs, (text, letter: string | undefined, space: string | undefined) => {
    if (letter === undefined) return space ? '\\s+' : escapeRegex(text);
    if (SHORTHANDS.has(letter)) return patternOf(SHORTHANDS.get(letter)!);
    const name = SYNONYMS.get(letter) ?? letter;
    if (PATTERNS.has(name)) return `(?P<${name}>${PATTERNS.get(name)})`;
    if (letter === '%') return '%';
    throw valueError(`${text} is not a directive for reading a time`);
  });
}

type Fields = Partial<Record<string, string>>;

export function parseTime(text: string, format: string): DateTime {
  const regex = pythonRegex(patternOf(format), { ignoreCase: true });
  const match = regex.match(text);
  if (match?.end !== text.length) throw valueError(`the time "${text}" does not match the format "${format}"`);
  const fields: Fields = Object.fromEntries([...regex.groupNames.keys()].map((name) => [name, match.group(name)]));
  const { H, I, p, M = 0, S = 0, f = '', z } = fields;
  const hour = I === undefined ? (H ?? 0) : (Number(I) % 12) + (p?.toLowerCase() === 'pm' ? 12 : 0);
  const time = clockOf([1970, 1, 1, hour, M, S, f.padEnd(6, '0')].map(Number));
  return new DateTime(dateOf(fields) + time, z === undefined ? undefined : offsetOf(z));
}

function dateOf({ Y, y, m, B, b = B, d = '1', j, U, W = U, A, a = A, w, u = w }: Fields): bigint {
  const year = Number(Y ?? (y === undefined ? 1900 : Number(y) + (Number(y) < 69 ? 2000 : 1900)));
  const newYear = clockOf([year, 1, 1]);
  if (j !== undefined) return newYear + BigInt(Number(j) - 1) * DAY;
  if (W === undefined || (a ?? u) === undefined)
    return clockOf([year, b ? numberOf(b, MONTHS) : Number(m ?? 1), Number(d)]);
  const intoWeek = (sundayBased: number): number => (sundayBased + (U === undefined ? 6 : 0)) % 7;
  const firstWeekStart = (7 - intoWeek(new PlainDate(newYear).wall.getUTCDay())) % 7;
  const weeks = W === '0' || W === '00' ? (firstWeekStart === 0 ? 0 : -1) : Number(W) - 1;
  return newYear + BigInt(firstWeekStart + 7 * weeks + intoWeek(a ? numberOf(a, WEEKDAYS) : Number(u))) * DAY;
}

function numberOf(name: string, names: string[]): number {
  return names.findIndex((full) => full.startsWith(name.toLowerCase())) + 1;
}

function offsetOf(zone: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = zone.match(/\d\d/g)?.map(Number) ?? [];
  return (zone.startsWith('-') ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds) || 0;
}
