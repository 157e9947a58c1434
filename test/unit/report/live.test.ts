import { expect, test } from 'vitest';
import { hostsOfPlay } from '../../../src/report/live/hosts.ts';
import { drawVerdict } from '../../../src/report/live/recap.ts';
import type { RunEnd } from '../../../src/report/safe/events.ts';
import { NO_COLOURS } from '../../../src/report/terminal/palette.ts';
import { runEnd } from './events.ts';

test.each([
  [[], 'no hosts matched'],
  [['web2'], '1 host: web2'],
  [['web1', 'web2', 'web3', 'web4'], '4 hosts: web[1:4]'],
  [['alpha', 'beta', 'gamma'], '3 hosts'],
])('a play on %j is headed "%s"', (hosts, heading) => {
  expect(hostsOfPlay(hosts, 20)).toBe(heading);
});

test.each([
  [{ a: { skipped: 2 } }, '2 tasks would run, with unknown effect'],
  [{ a: { changed: 1 } }, '1 of 1 host would change, and 2 tasks would run, with unknown effect'],
])('the verdict on %j with tasks that were not predicted is "%s"', (recap, verdict) => {
  const end = { ...(runEnd(recap) as RunEnd), unpredicted: 2 };
  expect(drawVerdict(end, { milliseconds: 5, check: true }, NO_COLOURS)).toBe(`\n${verdict}  5ms\n`);
});

test.each([
  [{}, 'No task ran'],
  [{ a: { ok: 1 } }, 'Nothing changed'],
  [{ a: { changed: 1 }, b: { unreachable: 1 } }, '1 of 2 hosts failed'],
])('the verdict on %j is "%s"', (recap, verdict) => {
  expect(drawVerdict(runEnd(recap) as RunEnd, { milliseconds: 5, check: false }, NO_COLOURS)).toBe(
    `\n${verdict}  5ms\n`,
  );
});
