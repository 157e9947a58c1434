import { expect, test } from 'vitest';
import { DiffWriter } from '../../../src/report/safe/diff.ts';
import { safeValue } from '../../../src/report/safe/values.ts';
import { toJson } from '../../../src/values/json.ts';
import { dict, maskerOf } from '../report/events.ts';

const masker = maskerOf('new-secret');
const NONE = { subject: '', before: undefined, after: undefined, note: undefined };

function removed(sides: object): string[] {
  const text = new DiffWriter(1).write({ ...NONE, ...sides }, masker);
  return text.replaceAll('********', '*').match(/^-(?!--).*/gm) ?? [];
}

test.each([
  ['the value of a key', 'pw = "old";\n', 'pw = "new-secret";\n', ['-pw = "*";']],
  ['a line of another shape', 'old\n', 'pw: new-secret\n', ['-*']],
  ['a line that changes elsewhere too', 'url = a:old@h1\n', 'url = b:new-secret@h2\n', ['-url = *']],
  ['a line that has moved', 'pw=old\n1\n2\n3\n4\n5\n', '1\n2\n3\n4\n5\npw=new-secret\n', ['-pw=*']],
  ['one of two lines with one key', 'user a old\n', 'user b\nuser a new-secret\n', ['-user a *']],
  ['no plain neighbour', 'port=1\npw=old\n', 'port=2\npw=new-secret\n', ['-port=1', '-pw=*']],
  ['nothing in another change', 'a\nsame\npw=old', 'b\nsame\npw=new-secret', ['-a', '-pw=*']],
  ['nothing where no secret is new', 'x=1\npw=new-secret\n', 'x=2\npw=new-secret\n', ['-x=1']],
])('a new secret hides %s', (_, before, after, expected) => {
  expect(removed({ before, after })).toEqual(expected);
});

test('a new secret hides what it replaces in structured and prepared diffs', () => {
  const sides = { before: { n: 1, pw: 'old', all: ['old'] }, after: { n: 2, pw: 'new-secret', all: ['new-secret'] } };
  const note = '--- a\n+++ b\n@@ -1 +1 @@\n-pw old\n+pw new-secret\n';
  expect(removed({ before: dict(sides.before), after: dict(sides.after) }).join()).toMatch(/^(?!.*old).*"n": 1/);
  expect(removed({ note })).toEqual(['-pw *']);
  expect(toJson(safeValue(dict({ ...sides, prepared: note }), masker))).toMatch(/^(?!.*old).*"n": 1/);
});
