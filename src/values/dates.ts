// Python's `date` and `datetime`, with fixed offsets as the only time zones.
import { RunnerError } from '../errors/error.ts';
import { type ClockReading, dayOfYear, formatOffset, formatTime, isoWeek, pad } from '../text/time-format.ts';
import { byChance } from '../waiting/replay.ts';
import { type Arguments, Callable } from './callable.ts';
import { DAY, floorDivide, SECOND, TimeDelta } from './duration.ts';
import { toText } from './print.ts';
import { type ArithmeticOperator, namedTuple, PyObject, type Value } from './value.ts';

const FIELDS = ['year', 'month', 'day', 'hour', 'minute', 'second', 'microsecond'];
const [EARLIEST, END] = [-62_135_596_800n * SECOND, 253_402_300_800n * SECOND];

/** What dates and datetimes share. */
export abstract class Moment extends PyObject {
  constructor(
    /** What the clock shows, in microseconds since it showed 1970. */
    readonly clock: bigint,
    /** Seconds east of UTC. A naive value has none, and is taken as local time. */
    readonly offset?: number,
  ) {
    super();
    if (clock < EARLIEST || clock >= END) throw new RunnerError('value-error', 'the year must be from 1 to 9999');
  }

  abstract isoFormat(separator?: string): string;
  /** The fields it has, from the year down. */
  abstract fields(): number[];
  protected abstract at(clock: bigint): Moment;

  get wall(): Date {
    return new Date(Number(floorDivide(this.clock, 1000n)));
  }

  get microsecond(): number {
    return Number(this.clock - floorDivide(this.clock, SECOND) * SECOND);
  }

  /** Microseconds since the epoch. */
  get instant(): bigint {
    if (this.offset !== undefined) return this.clock - BigInt(this.offset) * SECOND;
    return BigInt(new Date(this.wall.toISOString().slice(0, 19)).getTime()) * 1000n + BigInt(this.microsecond);
  }

  override text(): string {
    return this.isoFormat(' ');
  }

  override plain(): string {
    return this.isoFormat();
  }

  override equals(other: Value): boolean {
    return this.since(other) === 0n;
  }

  override compare(other: Value): number | undefined {
    const apart = this.since(other);
    return apart === undefined ? undefined : Number(apart);
  }

  override operate(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    const subtracts = operator === '-' && !reflected;
    if (other instanceof TimeDelta && (operator === '+' || subtracts)) {
      const step = this instanceof DateTime ? other.microseconds : floorDivide(other.microseconds, DAY) * DAY;
      return this.at(this.clock + (subtracts ? -step : step));
    }
    const apart = subtracts ? this.since(other) : undefined;
    return apart === undefined ? undefined : new TimeDelta(apart);
  }

  override member(name: string): Value | undefined {
    const field = this.fields()[FIELDS.indexOf(name)];
    if (field !== undefined) return BigInt(field);
    const method = MOMENT_METHODS.get(name);
    return method && new Callable(name, (args) => method(this, args));
  }

  replace(args: Arguments): Moment {
    const fields = this.fields();
    const given = args.bind(...FIELDS.slice(0, fields.length).map((name) => `${name}?`), 'tzinfo?') as (
      Value | undefined
    )[];
    const clock = clockOf(fields.map((field, index) => Number(toText(given[index] ?? field))));
    return given.at(-1) === null && this instanceof DateTime ? new DateTime(clock) : this.at(clock);
  }

  private since(other: Value): bigint | undefined {
    if (!(other instanceof Moment) || other.typeName !== this.typeName) return undefined;
    if ((this.offset === undefined) !== (other.offset === undefined)) return undefined;
    return this.offset === undefined ? this.clock - other.clock : this.instant - other.instant;
  }
}

export class PlainDate extends Moment {
  readonly typeName = 'date';

  fields(): number[] {
    return fieldsOf(this.wall).slice(0, 3);
  }

  isoFormat(): string {
    return this.wall.toISOString().slice(0, 10);
  }

  repr(): string {
    return `datetime.date(${this.fields().join(', ')})`;
  }

  protected at(clock: bigint): Moment {
    return new PlainDate(clock);
  }
}

export class DateTime extends Moment {
  readonly typeName = 'datetime';

  /** The time in UTC or in the controller's zone, with its offset, at so many microseconds since the epoch. */
  static fromInstant(instant: bigint, utc: boolean): DateTime {
    const offset = utc ? 0 : Math.round(-60 * new Date(Number(instant / 1000n)).getTimezoneOffset()) || 0;
    return new DateTime(instant + BigInt(offset) * SECOND, offset);
  }

  fields(): number[] {
    return [...fieldsOf(this.wall), this.microsecond];
  }

  isoFormat(separator = 'T', timespec = 'auto'): string {
    const iso = this.wall.toISOString();
    const precision = timespec === 'auto' ? (this.microsecond ? 'microseconds' : 'seconds') : timespec;
    const width = TIMESPEC_WIDTHS.get(precision);
    if (!width) throw new RunnerError('value-error', `unknown timespec "${timespec}"`);
    const time = `${iso.slice(11, 19)}.${pad(this.microsecond, 6)}`.slice(0, width);
    return iso.slice(0, 10) + separator + time + (this.offset === undefined ? '' : formatOffset(this.offset, ':'));
  }

  repr(): string {
    const fields = this.fields();
    while (fields.length > 5 && fields.at(-1) === 0) fields.pop();
    const zone = this.offset ? `(${this.utcOffset()!.repr()})` : '.utc';
    return `datetime.datetime(${fields.join(', ')}${this.offset === undefined ? '' : `, tzinfo=datetime.timezone${zone}`})`;
  }

  utcOffset(): TimeDelta | null {
    return this.offset === undefined ? null : new TimeDelta(BigInt(this.offset) * SECOND);
  }

  override member(name: string): Value | undefined {
    if (name === 'tzinfo') return zoneName(this.offset) || null;
    const method = DATETIME_METHODS.get(name);
    return method ? new Callable(name, (args) => method(this, args)) : super.member(name);
  }

  protected at(clock: bigint): Moment {
    return new DateTime(clock, this.offset);
  }
}

const TIMESPEC_WIDTHS = new Map(
  Object.entries({ hours: 2, minutes: 5, seconds: 8, milliseconds: 12, microseconds: 15 }),
);

type Method<Self> = (self: Self, args: Arguments) => Value;

const MOMENT_METHODS = new Map(
  Object.entries<Method<Moment>>({
    strftime: (self, args) => strftime(toText(args.bind('format')[0]), self),
    isoformat: (self) => self.isoFormat(),
    ctime: (self) => strftime('%c', self, { portable: true }),
    replace: (self, args) => self.replace(args),
    weekday: (self) => BigInt(isoWeek(self.wall).weekday - 1),
    isoweekday: (self) => BigInt(isoWeek(self.wall).weekday),
    isocalendar: (self) => namedTuple(['year', 'week', 'weekday'], Object.values(isoWeek(self.wall)).map(BigInt)),
    toordinal: (self) => (self.clock - EARLIEST) / DAY + 1n,
    timetuple: (self) => timeTuple(self.wall, -1),
    today: (self) => (self instanceof PlainDate ? new PlainDate(floorDivide(now().clock, DAY) * DAY) : now()),
  }),
);

const DATETIME_METHODS = new Map(
  Object.entries<Method<DateTime>>({
    isoformat(self, args) {
      const [separator, timespec] = args.bind('sep?', 'timespec?');
      return self.isoFormat(toText(separator ?? 'T'), toText(timespec ?? 'auto'));
    },
    timestamp: (self) => Number(self.instant) / 1e6,
    date: (self) => new PlainDate(floorDivide(self.clock, DAY) * DAY),
    time: (self) => new DateTime(self.clock).isoFormat().slice(11),
    utctimetuple: (self) => timeTuple(new DateTime(self.offset === undefined ? self.clock : self.instant).wall, 0),
    utcoffset: (self) => self.utcOffset(),
    tzname: (self) => zoneName(self.offset) || null,
    astimezone(self, args) {
      args.bind();
      return DateTime.fromInstant(self.instant, false);
    },
    fromtimestamp: (_, args) => naive(instantOf(Number(toText(args.bind('timestamp')[0]))), false),
    utcfromtimestamp: (_, args) => naive(instantOf(Number(toText(args.bind('timestamp')[0]))), true),
    now: () => now(false),
    utcnow: () => now(true),
  }),
);

/** The clock reading for a year, month, day, hour, minute, second and microsecond. Fails if there is no such time. */
export function clockOf(fields: readonly number[]): bigint {
  const [year = 1, month = 1, day = 1, hour = 0, minute = 0, second = 0, microsecond = 0] = fields;
  const wall = new Date(Date.UTC(2000, 0, 1, hour, minute, second));
  wall.setUTCFullYear(year, month - 1, day);
  const exists = fieldsOf(wall).join() === [year, month, day, hour, minute, second].join();
  if (exists && Number.isInteger(microsecond) && microsecond >= 0 && microsecond < 1e6) {
    return BigInt(wall.getTime()) * 1000n + BigInt(microsecond);
  }
  const time = fields.length > 3 ? ` ${[hour, minute, second].map((part) => pad(part, 2)).join(':')}` : '';
  throw new RunnerError('value-error', `${year}-${pad(month, 2)}-${pad(day, 2)}${time} is not a valid date`);
}

/** Seconds since the epoch as microseconds. */
export function instantOf(seconds: number): bigint {
  if (!(Math.abs(seconds) < 1e12)) throw new RunnerError('value-error', `${seconds} is not a time in seconds`);
  return BigInt(Math.round(seconds * 1e6));
}

/** The present as a naive datetime, as Ansible's `now()` gives it. */
export function now(utc = false): DateTime {
  const microseconds = byChance('now', () => BigInt(Date.now()) * 1000n + ((process.hrtime.bigint() / 1000n) % 1000n));
  return naive(microseconds, utc);
}

/** Those that were read from YAML or are a template's result, as against those that a running template has computed. */
export const STORED_MOMENTS = new WeakSet<Moment>();

export function strftime(
  format: string,
  moment: Moment,
  how?: Partial<Pick<ClockReading, 'zoneName' | 'portable'>>,
): string {
  const { wall, microsecond, offset } = moment;
  // C's `%s` takes the clock reading as local time, whatever its offset. A local offset still tells a repeated hour apart.
  const isLocal = DateTime.fromInstant(moment.instant, false).clock === moment.clock;
  const epochSeconds = Number(floorDivide((isLocal ? moment : new DateTime(moment.clock)).instant, SECOND));
  return formatTime(format, { wall, microsecond, offset, zoneName: () => zoneName(offset), epochSeconds, ...how });
}

const DATE = /^(\d{4})-(\d\d)-(\d\d)$/;
const DATE_AND_TIME =
  /^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.(\d*))?(?:[ \t]*(Z|([-+])(\d\d?)(?::(\d\d))?))?$/;

/** A plain scalar that YAML 1.1 reads as a date or a time. One such as `2024-02-30` is an error, as in Ansible. */
export function parseTimestamp(text: string): Value | undefined {
  const date = DATE.exec(text);
  if (date) return new PlainDate(clockOf(date.slice(1).map(Number)));
  const found = DATE_AND_TIME.exec(text);
  if (!found) return undefined;
  const [fraction = '', zone, sign, hours = 0, minutes = 0] = found.slice(7);
  const clock = clockOf([...found.slice(1, 7), fraction.slice(0, 6).padEnd(6, '0')].map(Number));
  const offset = (sign === '-' ? -60 : 60) * (Number(hours) * 60 + Number(minutes)) || 0;
  return new DateTime(clock, zone === undefined ? undefined : offset);
}

function timeTuple(wall: Date, isDst: number): Value {
  const names = ['year', 'mon', 'mday', 'hour', 'min', 'sec', 'wday', 'yday', 'isdst'].map((name) => `tm_${name}`);
  return namedTuple(names, [...fieldsOf(wall), isoWeek(wall).weekday - 1, dayOfYear(wall), isDst].map(BigInt));
}

function naive(instant: bigint, utc: boolean): DateTime {
  return new DateTime(DateTime.fromInstant(instant, utc).clock);
}

function zoneName(offset: number | undefined): string {
  if (offset === undefined) return '';
  return offset === 0 ? 'UTC' : `UTC${formatOffset(offset, ':')}`;
}

function fieldsOf(wall: Date): number[] {
  const date = [wall.getUTCFullYear(), wall.getUTCMonth() + 1, wall.getUTCDate()];
  return [...date, wall.getUTCHours(), wall.getUTCMinutes(), wall.getUTCSeconds()];
}
