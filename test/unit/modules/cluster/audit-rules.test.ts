import { expect, test } from 'vitest';
import { canonical, checkRules, lacking } from '../../../../modules/cluster/audit/rules.ts';

test.each([
  ['-w /x', '-w /x -p rwxa'],
  ['-w /x/ -p aw', '-w /x -p wa'],
  ['-w /x -k name', '-w /x -F key=name'],
  ['-a exit,always -S a', '-A always,exit -S a'],
  ['-a always,exit -S b -S a', '-a always,exit -S a,b'],
  ['-a always,exit -F uid=0', '-a always,exit -S all -F uid=0'],
  ['-a always,exit -F auid!=unset', '-a always,exit -F auid!=-1'],
  ['-a always,exit -F auid!=4294967295', '-a always,exit -Fauid!=-1'],
  ['-a always,exit -F uid=0 -F auid>=1000', '-a always,exit -F auid>=1000  -F uid=0'],
  ['-a always,exit -F path=/x -F perm=xw -k a', '-w /x -p wx -k a'],
])('%s is %s', (written, listed) => {
  expect(lacking([written], [])).toEqual([written]);
  expect(lacking([written], [listed])).toEqual([]);
});

test.each([
  ['-w /x -k a', '-w /x -p r -k a'],
  ['-w /x -k a', '-w /x -k b'],
  ['-w /x', '-w /x/y'],
  ['-a always,exit -S a', '-a never,exit -S a'],
  ['-a always,exit -S a,b', '-a always,exit -S a'],
  ['-a always,exit -F auid>=1000', '-a always,exit -F auid>1000'],
  ['-a always,exit -F arch=b32 -S a', '-a always,exit -F arch=b64 -S a'],
  ['-a always,exit -F auid=unset', '-a always,exit -F auid!=unset'],
])('%s is not %s', (written, listed) => {
  expect(lacking([written], [listed])).toEqual([written]);
});

test('settings and comments are never missing, and may repeat', () => {
  const lines = [
    '-D',
    '-b 8192',
    '-f 1',
    '-e 2',
    '-r 0',
    '-c',
    '-i',
    '--backlog_wait_time 0',
    '--loginuid-immutable',
    '# -w /x',
    '',
  ];
  expect(lines.map(canonical).filter(Boolean)).toEqual([]);
  expect(checkRules([...lines, ...lines])).toHaveLength(lines.length * 2);
});

test.each([
  ['w /x', 'starts with -'],
  ['-w /x\t-k a', 'control characters'],
  ['-w x', 'absolute path'],
  ['-w /', 'absolute path'],
  ['-w /etc/*.conf', 'wildcard'],
  ['-w /x -p rz', 'only the letters'],
  ['-w /first/', 'repeats item 1'],
])('%j is refused, with its position', (item, fault) => {
  expect(() => checkRules(['-w /first', item])).toThrow(new RegExp(`item 2 .*${fault}`));
});
