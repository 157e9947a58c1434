// Dates, times and lengths of time.
import { spawnSync } from 'node:child_process';
import { Arguments } from '../../values/callable.ts';
import { truthy } from '../../values/compare.ts';
import { DateTime, instantOf, strftime } from '../../values/dates.ts';
import { remember } from '../../values/remember.ts';
import type { Value } from '../../values/value.ts';
import { byChance } from '../../waiting/replay.ts';
import type { Filter } from '../plugins.ts';
import { valueError } from '../python/errors.ts';
import { expectNumber, expectText } from '../python/expect.ts';
import { toFloat } from '../python/floats.ts';
import { floatOf } from '../python/parse-numbers.ts';
import { type Filters, isSince, withArguments } from './define.ts';
import { parseTime } from '../python/time-parsing.ts';

const UNIT_NAMES = [
  /^(ms|msecs?|msecond(s)?|milliseconds?)$/,
  /^(s|secs?|seconds?)$/,
  /^(m|mins?|minutes?)$/,
  /^(h|hours?)$/,
  /^(d|days?)$/,
  /^(w|weeks?)$/,
  /^(mo|months?)$/,
  /^(y|years?)$/,
];

/** `human` is like `1h 30m`. The lengths of a month and a year are in days. */
function convertTime(human: string, unit: string, days: { month: Value; year: Value }): number {
  const [month, year] = [days.month, days.year].map((count) => toFloat(expectNumber(count)) * 86_400_000);
  function milliseconds(name: string): number {
    const length = [1, 1000, 60_000, 3_600_000, 86_400_000, 604_800_000, month, year][
      UNIT_NAMES.findIndex((names) => names.test(name))
    ];
    if (length === undefined) throw valueError(`"${name}" is not a unit of time`, 'Use ms, s, m, h, d, w, mo or y.');
    return length;
  }
  let total = 0;
  for (const part of human.match(/\S+/g) ?? []) {
    const [, amount, name] = /^(-?\d+(?:\.\d+)?)([a-z]+)$/.exec(part) ?? [];
    if (name === undefined) throw valueError(`"${part}" is not a length of time`, 'Write it like 1h 30m.');
    total += Number(amount) * milliseconds(name);
  }
  return Number((total / milliseconds(unit)).toFixed(12));
}

const toTimeUnit = withArguments({ unit: 'ms', month: 30n, year: 365n }, (input, args) =>
  convertTime(expectText(input), expectText(args.unit), args),
);

function toUnit(unit: string): Filter {
  return (input, { positional, named }, context) =>
    toTimeUnit(input, new Arguments([unit, ...positional], named), context);
}

const zoneNames = new Map<string, string>();

/** JavaScript knows abbreviations such as CET only for the zones of a locale's own country. */
function localZoneName({ instant }: DateTime): string {
  const seconds = String(instant / 1_000_000n);
  const moment = process.platform === 'linux' ? ['-d', `@${seconds}`] : ['-r', seconds];
  return remember(zoneNames, seconds, () => {
    const { stdout, status } = spawnSync('date', [...moment, '+%Z'], { encoding: 'utf8' });
    if (status !== 0) throw valueError('%Z needs the "date" program, to name the time zone', 'Use %z for its offset.');
    return stdout.trim();
  });
}

export const timeFilters: Filters = {
  to_datetime: withArguments({ format: '%Y-%m-%d %H:%M:%S' }, (input, { format }) =>
    parseTime(expectText(input), expectText(format)),
  ),

  strftime: withArguments({ second: null, utc: false }, (input, { second, utc }, context) => {
    const seconds =
      second === null ? byChance('seconds', Date.now) / 1000 : (floatOf(second) ?? toFloat(expectNumber(second)));
    const time = DateTime.fromInstant(instantOf(seconds), truthy(utc));
    // Since 2.21 it is Python's, to which a local time has no zone.
    if (isSince(context, '2.21')) return strftime(expectText(input), truthy(utc) ? time : new DateTime(time.clock));
    // This is C's strftime, which leaves Python's two additions as they are.
    const format = expectText(input).replace(/%(?:%|f|:z)/g, (directive) =>
      directive === '%%' ? directive : `%${directive}`,
    );
    return strftime(format, time, { zoneName: () => (truthy(utc) ? 'UTC' : localZoneName(time)) });
  }),

  'community.general.to_time_unit': toTimeUnit,
  'community.general.to_milliseconds': toUnit('ms'),
  'community.general.to_seconds': toUnit('s'),
  'community.general.to_minutes': toUnit('m'),
  'community.general.to_hours': toUnit('h'),
  'community.general.to_days': toUnit('d'),
  'community.general.to_weeks': toUnit('w'),
  'community.general.to_months': toUnit('mo'),
  'community.general.to_years': toUnit('y'),
};
