import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatList, parseList, strikeOff } from '../../../../modules/cluster/kube-upgrade-state/list-format.ts';
import { namesOf, pendingRows, sortedByName } from '../../../../modules/cluster/kube-upgrade-state/rows.ts';
import { compareVersions, parseVersion } from '../../../../modules/cluster/kube-upgrade-state/versions.ts';

const target = parseVersion('1.34.3')!;
const seeded = { seed: 1, numRuns: 200 };

const row = fc.record({
  version: fc.constantFrom('v1.33.4', 'v1.34.3', 'v1.34.3+k3s1', 'v1.34.3-rc.1', '<none>'),
  name: fc.stringMatching(/^w[-.01]{0,3}$/),
  status: fc.constantFrom('Ready', 'NotReady', 'Ready,SchedulingDisabled', 'NotReady,SchedulingDisabled'),
});
const pendingLists = fc
  .uniqueArray(row, { selector: ({ name }) => name })
  .map((rows) => sortedByName(pendingRows(rows, target)));

test('versions are ordered as numbers, with pre-releases below the release', () => {
  const ordered = [
    'v1.9.0',
    'v1.34.2',
    'v1.34.3-alpha.2',
    'v1.34.3-beta.0',
    'v1.34.3-rc.2',
    'v1.34.3-rc.10',
    'v1.34.3',
    'v1.34.10',
  ];
  const sorted = ordered.toReversed().map((text) => parseVersion(text)!);
  expect(sorted.sort(compareVersions).map(({ text }) => text)).toEqual(ordered);
  for (const text of ['v1.34.3+k3s1', 'v1.34.3-eks-1a2b', 'v1.34.3-gke.100', 'v1.34.3-rcloud']) {
    expect(compareVersions(parseVersion(text)!, target)).toBe(0);
  }
  expect(['', '<none>', 'v1.34', 'latest'].map(parseVersion)).toEqual(Array(4).fill(undefined));
});

test('KubeMarine v0.30.0, which is the stricter reader, finds the same nodes pending in our file', () => {
  const agrees = fc.property(pendingLists, (rows) => {
    const lines = formatList(rows, target).replace(/\n$/, '').split('\n');
    const theirs = lines.filter((line) => !line.startsWith('#')).map((line) => line.split(' '));
    expect(theirs.filter((fields) => fields.length !== 3)).toEqual([]);
    const pending = theirs.filter(([version, , status]) => version !== 'v1.34.3' || status !== 'Ready');
    expect(pending.map(([, name]) => name)).toEqual(namesOf(rows));
  });
  fc.assert(agrees, seeded);
});

test('a file that is cut anywhere gives only whole rows, and is damaged unless the cut is at a line end', () => {
  const holds = fc.property(pendingLists, fc.nat(), (rows, cut) => {
    const whole = formatList(rows, target);
    expect(parseList(whole)).toEqual({ rows, target, format: '1', damage: undefined });
    const text = whole.slice(0, cut % whole.length);
    const list = parseList(text);
    expect(list.rows).toEqual(rows.slice(0, list.rows.length));
    expect(list.damage === undefined).toBe(text.endsWith('\n'));
  });
  fc.assert(holds, seeded);
});

test('striking a node off leaves every other', () => {
  const holds = fc.property(pendingLists, row, (rows, { name }) => {
    const others = rows.filter((other) => other.name !== name);
    expect(strikeOff(formatList(rows, target), name, target)).toBe(formatList(others, target));
  });
  fc.assert(holds, seeded);
});
