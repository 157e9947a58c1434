// Python's class methods that make a date or a time. A template reaches them through any value of the class, such as `now()`.
import { isoWeek } from '../../../text/time-format.ts';
import { clockOf, DateTime, PlainDate, type Moment } from '../../../values/dates.ts';
import { DAY, floorDivide } from '../../../values/duration.ts';
import { parseTime } from '../time-parsing.ts';
import { valueError } from '../errors.ts';
import { expectCount, expectText } from '../expect.ts';
import type { Method } from './table.ts';

const ISO =
  /^(\d{4})-?(\d\d)-?(\d\d)(?:.(\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?(Z|([-+])(\d\d)(?::?(\d\d))?)?)?$/s;

export const DATE_METHODS = new Map(
  Object.entries<Method<Moment>>({
    strptime(self, args) {
      const [text, format] = args.bind('string', 'format');
      return like(self, parseTime(expectText(text), expectText(format)));
    },
    fromisoformat(self, args) {
      const text = expectText(args.bind('string')[0]);
      const found = ISO.exec(text);
      if (!found || (found[4] && self instanceof PlainDate)) throw valueError(`Invalid isoformat string: '${text}'`);
      const [fraction = '', zone, sign, hours = 0, minutes = 0] = found.slice(7);
      const fields = [...found.slice(1, 7), fraction.slice(0, 6).padEnd(6, '0')].map((field) => Number(field ?? 0));
      const offset = (sign === '-' ? -60 : 60) * (Number(hours) * 60 + Number(minutes)) || 0;
      return like(self, new DateTime(clockOf(fields), zone === undefined ? undefined : offset));
    },
    fromordinal(self, args) {
      const days = BigInt(expectCount(args.bind('ordinal')[0]) - 1);
      return like(self, new DateTime(clockOf([1, 1, 1]) + days * DAY));
    },
    fromisocalendar(self, args) {
      const [year, week, day] = args.bind('year', 'week', 'day').map(expectCount) as [number, number, number];
      // The fourth of January is always in the first week.
      const fourth = new PlainDate(clockOf([year, 1, 4]));
      const days = (week - 1) * 7 + day - (fourth.wall.getUTCDay() || 7);
      const made = new DateTime(fourth.clock + BigInt(days) * DAY);
      const found = isoWeek(made.wall);
      if (found.week !== week || found.weekday !== day) throw valueError(`${year} has no day ${day} of week ${week}`);
      return like(self, made);
    },
  }),
);

function like(self: Moment, made: DateTime): Moment {
  return self instanceof PlainDate ? new PlainDate(floorDivide(made.clock, DAY) * DAY) : made;
}
