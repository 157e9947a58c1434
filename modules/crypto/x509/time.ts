// Times as tasks give them: from now, such as `+32w1d`, or in ASN.1's form, such as `20300101120000Z`.
import { fail } from 'playbook-runner';

const RELATIVE = /^([+-])(?=.)(?:(\d+)w)?(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s?)?$/i;
const SECONDS = [604_800, 86_400, 3600, 60, 1];
const ABSOLUTE = /^(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)?(?:Z|([+-]\d\d)(\d\d))$/;

export function isRelative(text: string): boolean {
  return RELATIVE.test(text);
}

/** `now` is in seconds since 1970. */
export function parseTime(text: string, argument: string, now: number): Date {
  const date = relativeTime(text, now) ?? absoluteTime(text);
  const year = date?.getUTCFullYear() ?? NaN;
  if (year >= 1950 && year <= 9999) return date!;
  const hint = 'Give a time from now, such as +365d, or one such as 20300101120000Z, in the years from 1950 to 9999.';
  return fail(`The time "${text}" for ${argument} is invalid`, {}, hint);
}

function relativeTime(text: string, now: number): Date | undefined {
  const [, sign, ...counts] = RELATIVE.exec(text) ?? [];
  const offset = SECONDS.reduce((sum, seconds, index) => sum + seconds * Number(counts[index] ?? 0), 0);
  return sign === undefined ? undefined : new Date((sign === '+' ? now + offset : now - offset) * 1000);
}

function absoluteTime(text: string): Date | undefined {
  const [, year, month, day, hour, minute, second = '00', zoneHours, zoneMinutes] = ABSOLUTE.exec(text) ?? [];
  const local = `${year}-${month}-${day}T${hour}:${minute}:${second}`;
  // JavaScript takes 30 February for a day in March.
  if (!new Date(`${local}Z`).toJSON()?.startsWith(local)) return undefined;
  return new Date(local + (zoneHours ? `${zoneHours}:${zoneMinutes}` : 'Z'));
}

export function formatTime(date: Date): string {
  return date.toISOString().replace(/[-:T]|\.\d+/g, '');
}
