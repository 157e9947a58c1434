// Python's `strptime`.
import { escapeRegex, pythonRegex } from '../../text/regex.ts';
import { timeLocale } from '../../text/time-locale.ts';
import { clockOf, DateTime, PlainDate } from '../../values/dates.ts';
import { DAY } from '../../values/duration.ts';
import { valueError } from './errors.ts';

const SHORTHANDS = new Map(Object.entries({ T: '%H:%M:%S', R: '%H:%M', D: '%m/%d/%y', F: '%Y-%m-%d' }));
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
    d: DAY_OF_MONTH,
    j: '36[0-6]|3[0-5]\\d|[12]\\d\\d|0?[1-9]\\d|0{0,2}[1-9]',
    U: WEEK,
    W: WEEK,
    w: '[0-6]',
    u: '[1-7]',
    H: HOUR,
    I: HALF_DAY_HOUR,
    M: '[0-5]?\\d',
    S: '6[01]|[0-5]?\\d',
    f: '\\d{1,6}',
    z: '[-+]\\d\\d:?[0-5]\\d(?::?[0-5]\\d)?|Z',
    Z: '[a-z]{3,5}',
  }),
);
const SYNONYMS = new Map(Object.entries({ e: 'd', h: 'b', k: 'H', l: 'I', P: 'p' }));

function patternOf(format: string): string {
  return format.replace(
    /%[-_0^EO]*(.?)|(\s+)|[^%\s]+/gs,
    (text, letter: string | undefined, space: string | undefined) => {
      if (letter === undefined) return space ? '\\s+' : escapeRegex(text);
      if (SHORTHANDS.has(letter)) return patternOf(SHORTHANDS.get(letter)!);
      const name = SYNONYMS.get(letter) ?? letter;
      if (/[cxXr]/.test(name)) return patternOf(timeLocale().formats.get(name)!);
      if (/[aAbBp]/.test(name)) {
        const longestFirst = timeLocale()
          .names.get(name)!
          .toSorted((one, other) => other.length - one.length);
        return `(?P<${name}>${longestFirst.map(escapeRegex).join('|')})`;
      }
      if (PATTERNS.has(name)) return `(?P<${name}>${PATTERNS.get(name)})`;
      if (letter === '%') return '%';
      throw valueError(`${text} is not a directive for reading a time`);
    },
  );
}

type Fields = Partial<Record<string, string>>;

export function parseTime(text: string, format: string): DateTime {
  const regex = pythonRegex(patternOf(format), { ignoreCase: true });
  const match = regex.match(text);
  if (match?.end !== text.length) throw valueError(`the time "${text}" does not match the format "${format}"`);
  const fields: Fields = Object.fromEntries([...regex.groupNames.keys()].map((name) => [name, match.group(name)]));
  const { H, I, p, M = 0, S = 0, f = '', z } = fields;
  const hour = I === undefined ? (H ?? 0) : (Number(I) % 12) + (p && numberOf(p, 'p') === 1 ? 12 : 0);
  const time = clockOf([1970, 1, 1, hour, M, S, f.padEnd(6, '0')].map(Number));
  return new DateTime(dateOf(fields) + time, z === undefined ? undefined : offsetOf(z));
}

function dateOf({ Y, y, m, B, b, d = '1', j, U, W = U, A, a, w, u = w }: Fields): bigint {
  const year = Number(Y ?? (y === undefined ? 1900 : Number(y) + (Number(y) < 69 ? 2000 : 1900)));
  const newYear = clockOf([year, 1, 1]);
  if (j !== undefined) return newYear + BigInt(Number(j) - 1) * DAY;
  if (W === undefined || (A ?? a ?? u) === undefined)
    return clockOf([year, B ? numberOf(B, 'B') + 1 : b ? numberOf(b, 'b') + 1 : Number(m ?? 1), Number(d)]);
  const intoWeek = (sundayBased: number): number => (sundayBased + (U === undefined ? 6 : 0)) % 7;
  const firstWeekStart = (7 - intoWeek(new PlainDate(newYear).wall.getUTCDay())) % 7;
  const weeks = W === '0' || W === '00' ? (firstWeekStart === 0 ? 0 : -1) : Number(W) - 1;
  return (
    newYear +
    BigInt(firstWeekStart + 7 * weeks + intoWeek(A ? numberOf(A, 'A') : a ? numberOf(a, 'a') : Number(u))) * DAY
  );
}

function numberOf(name: string, letter: string): number {
  return timeLocale()
    .names.get(letter)!
    .findIndex((known) => known.toLowerCase() === name.toLowerCase());
}

function offsetOf(zone: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = zone.match(/\d\d/g)?.map(Number) ?? [];
  return (zone.startsWith('-') ? -1 : 1) * (hours * 3600 + minutes * 60 + seconds) || 0;
}
