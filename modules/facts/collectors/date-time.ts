import { sh } from 'playbook-runner';
import type { Collector } from '../collector.ts';

// A zone file ends with a rule such as `CET-1CEST,M3.5.0,M10.5.0/3`, which names its winter and summer time.
const ZONE_RULE = /\n<?([A-Za-z]+|[+-]\d+)>?[-+\d:]+(?:<?([A-Za-z]+|[+-]\d+)>?)?[^\n]*$/;

export const dateTime: Collector = {
  probe: () => ({
    files: ['/etc/localtime'],
    scripts: { date: sh`date '+%s|%N|%Y|%m|%d|%H|%M|%S|%A|%w|%W|%z|%Z|'"\${TZ+set}"` },
  }),
  facts(probed) {
    const fields = probed.output('date').trim().split('|');
    const [epoch, nanoseconds = '', year, month, day, hour, minute, second, ...rest] = fields;
    const [weekday, weekdayNumber, weekNumber, offset, zone, zoneOverridden] = rest;
    if (zone === undefined) return {};
    // Only GNU's date knows %N.
    const micro = /^\d{6}/.exec(nanoseconds)?.[0] ?? '000000';
    const utc = new Date(Number(epoch) * 1000).toISOString().slice(0, 19);
    const basic = `${year}${month}${day}T${hour}${minute}${second}`;
    const [, winter, summer] = (!zoneOverridden && ZONE_RULE.exec(probed.file('/etc/localtime') ?? '')) || [];
    return {
      date_time: {
        year,
        month,
        weekday,
        weekday_number: weekdayNumber,
        weeknumber: weekNumber,
        day,
        hour,
        minute,
        second,
        epoch,
        epoch_int: epoch,
        date: `${year}-${month}-${day}`,
        time: `${hour}:${minute}:${second}`,
        iso8601_micro: `${utc}.${micro}Z`,
        iso8601: `${utc}Z`,
        iso8601_basic: basic + micro,
        iso8601_basic_short: basic,
        tz: zone,
        tz_dst: summer ?? winter ?? zone,
        tz_offset: offset,
      },
    };
  },
};
