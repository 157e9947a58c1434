// C's `strftime`, with Python's `%f`.
import { createRequire } from 'node:module';
import type strftimeLibrary from 'strftime';
import { C_LOCALE, timeLocale } from './time-locale.ts';

export interface ClockReading {
  /** What the clock shows, as a `Date` whose UTC fields hold it. */
  readonly wall: Date;
  readonly microsecond: number;
  /** Seconds east of UTC, where the zone is known. */
  readonly offset: number | undefined;
  readonly zoneName: () => string;
  /** It is written in English, whatever the locale. */
  readonly portable?: boolean;
  readonly epochSeconds: number;
}

const DAY_MS = 86_400_000;

let library: ((format: string, date: Date) => string) | undefined;

export function formatTime(format: string, reading: ClockReading): string {
  return format.replace(/%([-_0^]?)[EO]?(:z|[^])/g, (whole, flag: string, letter: string) => {
    const text = directive(letter, reading);
    if (text === undefined) return whole;
    if (flag === '^') return text.toUpperCase();
    if (flag === '' || !/^ *\d+$/.test(text)) return text;
    return String(Number(text)).padStart(flag === '-' ? 0 : text.length, flag === '0' ? '0' : ' ');
  });
}

/** Seconds east of UTC as `+01:00`, with `separator` for the colon. */
export function formatOffset(offset: number, separator: string): string {
  const size = Math.abs(offset);
  const parts = [Math.floor(size / 3600), Math.floor(size / 60) % 60, ...(size % 60 ? [size % 60] : [])];
  return (offset < 0 ? '-' : '+') + parts.map((part) => pad(part, 2)).join(separator);
}

export function dayOfYear(wall: Date): number {
  return Math.round((wall.getTime() - new Date(wall).setUTCMonth(0, 1)) / DAY_MS) + 1;
}

export function isoWeek(wall: Date): { year: number; week: number; weekday: number } {
  const weekday = wall.getUTCDay() || 7;
  const thursday = new Date(wall.getTime() + (4 - weekday) * DAY_MS);
  return { year: thursday.getUTCFullYear(), week: Math.ceil(dayOfYear(thursday) / 7), weekday };
}

export function pad(number: number, width: number): string {
  return String(number).padStart(width, '0');
}

function localDirective(letter: string, reading: ClockReading): string {
  const { names, formats } = reading.portable ? C_LOCALE : timeLocale();
  const { wall } = reading;
  if (formats.has(letter)) return formatTime(formats.get(letter)!, reading);
  if (letter === 'P') return localDirective('p', reading).toLowerCase();
  const index =
    letter === 'p' ? Number(wall.getUTCHours() >= 12) : 'aA'.includes(letter) ? wall.getUTCDay() : wall.getUTCMonth();
  return names.get(letter === 'h' ? 'b' : letter)![index] ?? '';
}

function directive(letter: string, reading: ClockReading): string | undefined {
  const { wall, offset } = reading;
  if ('aAbBhpPcxXr'.includes(letter)) return localDirective(letter, reading);
  if (letter === 'F') return formatTime('%Y-%m-%d', reading);
  if (letter === 'f') return pad(reading.microsecond, 6);
  if (letter === 'j') return pad(dayOfYear(wall), 3);
  if (letter === 's') return String(reading.epochSeconds);
  if (letter === 'Y') return pad(wall.getUTCFullYear(), 4);
  if (letter === 'Z') return reading.zoneName();
  if (letter.endsWith('z')) return offset === undefined ? '' : formatOffset(offset, letter.slice(0, -1));
  if (letter === 'G') return pad(isoWeek(wall).year, 4);
  if (letter === 'g') return pad(isoWeek(wall).year % 100, 2);
  if (letter === 'V') return pad(isoWeek(wall).week, 2);
  if (letter === 'U' || letter === 'W') {
    const daysIntoWeek = (wall.getUTCDay() + (letter === 'W' ? 6 : 0)) % 7;
    return pad(Math.floor((dayOfYear(wall) + 6 - daysIntoWeek) / 7), 2);
  }
  if (!'CdDeHIklmMnRStTuwy%'.includes(letter)) return undefined;
  library ??= (createRequire(import.meta.url)('strftime') as typeof strftimeLibrary).timezone(0);
  return library(`%${letter}`, wall);
}
