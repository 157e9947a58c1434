import { expect, test } from 'vitest';
import { duration, foldHosts } from '../../../src/report/wording.ts';

test.each([
  ['b a', 'a, b'],
  ['web1 web2 web3', 'web1, web2, web3'],
  ['web10 web8 web9 web11 web13 db', 'db, web[8:11], web13'],
  ['n08.eu n09.eu n10.eu n11.eu n12.us', 'n[08:11].eu, n12.us'],
  ['a1 a02 a3 a4 a5', 'a1, a02, a3, a4, a5'],
  ['10.0.0.1 10.0.0.2 10.0.0.3 10.0.0.4', '10.0.0.[1:4]'],
  ['a a1 a2 a3', 'a, a1, a2, a3'],
])('the hosts %s are written %s', (hosts, folded) => {
  expect(foldHosts(hosts.split(' '))).toBe(folded);
});

test('durations', () => {
  expect([40, 1240, 9960, 59_700, 3_725_000].map(duration)).toEqual(['40ms', '1.2s', '10s', '1m 00s', '1h 02m']);
});
