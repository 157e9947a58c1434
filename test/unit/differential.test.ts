// The list of deliberate differences from Ansible must not excuse a wrong answer beside a deliberate one.
import { expect, test } from 'vitest';
import type { Answer } from '../differential/answers.ts';
import type { Case } from '../differential/case.ts';
import { compare } from '../differential/compare.ts';
import { knownReason } from '../differential/known/index.ts';

function unexplained(given: Partial<Case>, ansible: Partial<Answer>, runner: Partial<Answer>): string[] {
  const one: Case = { module: 'lineinfile', id: 'id', dir: '/d', seed: 1, args: {}, keywords: {}, ...given };
  const blank = { result: {}, files: {}, observed: '' };
  const answers = { ansible: { ...blank, ...ansible }, runner: { ...blank, ...runner } };
  return compare(one, answers.ansible, answers.runner)
    .filter((found) => knownReason({ ...found, case: one, answers }) === undefined)
    .map(({ aspect }) => aspect);
}

const holding = (text: string, mode = 644): Partial<Answer> => ({
  files: { './t': `file ${mode} 0:0 1 new ${JSON.stringify(text)}` },
});

test('a missing final line break excuses nothing else about the file', () => {
  const given = { setup: "printf 'a' >t" };
  expect(unexplained(given, holding('a\n'), holding('a'))).toEqual([]);
  expect(unexplained(given, holding('a\n'), holding('b'))).toEqual(['host']);
  expect(unexplained(given, holding('a\n'), holding('a', 666))).toEqual(['host']);
});

test('a further field, another diff and another message are differences', () => {
  expect(unexplained({}, { result: { rc: 0 } }, { result: { rc: 0, more: 1 } })).toEqual(['more']);
  expect(unexplained({}, { result: { diff: { after: 'a' } } }, { result: { diff: { after: 'b' } } })).toEqual([
    'diff.after',
  ]);
  const failing = (msg: string, rc: number): Partial<Answer> => ({ result: { failed: true, msg, rc } });
  expect(unexplained({}, failing('it is missing', 257), failing('it is full', 1))).toEqual(['wording', 'rc']);
});

test("a unit's state is compared, and its counters are not", () => {
  const unit = (ActiveState: string, MainPID: string): Partial<Answer> => ({
    result: { status: { ActiveState, MainPID } },
  });
  expect(unexplained({ module: 'service' }, unit('active', '1'), unit('failed', '2'))).toEqual(['status.ActiveState']);
});
