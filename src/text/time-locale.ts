// The names and formats of dates in the controller's locale, which Ansible's `strftime` and `strptime` go by.
import { spawnSync } from 'node:child_process';

export interface TimeLocale {
  /** By the letter of their directive: `a` and `A` from Sunday on, `b`, `B` and `p`. */
  readonly names: ReadonlyMap<string, readonly string[]>;
  /** What `%c`, `%x`, `%X` and `%r` stand for. */
  readonly formats: ReadonlyMap<string, string>;
}

const NAME_KEYWORDS = { a: 'abday', A: 'day', b: 'abmon', B: 'mon', p: 'am_pm' };
const FORMAT_KEYWORDS = { c: 'd_t_fmt', x: 'd_fmt', X: 't_fmt', r: 't_fmt_ampm' };
const KEYWORDS = Object.values({ ...NAME_KEYWORDS, ...FORMAT_KEYWORDS });

/** What `locale` prints for those keywords in the C locale. */
const C_LINES = [
  'Sun;Mon;Tue;Wed;Thu;Fri;Sat',
  'Sunday;Monday;Tuesday;Wednesday;Thursday;Friday;Saturday',
  'Jan;Feb;Mar;Apr;May;Jun;Jul;Aug;Sep;Oct;Nov;Dec',
  'January;February;March;April;May;June;July;August;September;October;November;December',
  'AM;PM',
  '%a %b %e %H:%M:%S %Y',
  '%m/%d/%y',
  '%H:%M:%S',
  '%I:%M:%S %p',
];

export const C_LOCALE = localeOf(C_LINES);
const known = new Map<string, TimeLocale>();

export function timeLocale(): TimeLocale {
  const name = process.env.LC_ALL || process.env.LC_TIME || process.env.LANG || 'C';
  if (/^(C|POSIX)(\.|$)/.test(name)) return C_LOCALE;
  if (!known.has(name)) {
    const { status, stdout } = spawnSync('locale', KEYWORDS, { encoding: 'utf8', timeout: 5000 });
    const lines = status === 0 ? stdout.replaceAll('"', '').split('\n').slice(0, -1) : [];
    known.set(name, lines.length === KEYWORDS.length ? localeOf(lines) : C_LOCALE);
  }
  return known.get(name)!;
}

function localeOf(lines: readonly string[]): TimeLocale {
  const lineOf = (keyword: string, all = lines): string => all[KEYWORDS.indexOf(keyword)]!;
  return {
    names: new Map(Object.entries(NAME_KEYWORDS).map(([letter, keyword]) => [letter, lineOf(keyword).split(';')])),
    formats: new Map(
      Object.entries(FORMAT_KEYWORDS).map(([letter, keyword]) => [letter, lineOf(keyword) || lineOf(keyword, C_LINES)]),
    ),
  };
}
