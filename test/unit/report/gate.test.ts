import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { RunEvent } from '../../../src/engine/events.ts';
import { JsonDocument } from '../../../src/report/formats/json.ts';
import { eventLines } from '../../../src/report/formats/ndjson.ts';
import { AdHocPrinter } from '../../../src/report/plain/ad-hoc.ts';
import { PlaybookPrinter } from '../../../src/report/plain/playbook.ts';
import { ProblemPrinter } from '../../../src/report/plain/problems.ts';
import type { Listener } from '../../../src/report/safe/events.ts';
import { Masker } from '../../../src/report/safe/masker.ts';
import { OutputLines } from '../../../src/report/safe/output-lines.ts';
import { safeValue } from '../../../src/report/safe/values.ts';
import type { Screen } from '../../../src/report/terminal/screen.ts';
import { toJson } from '../../../src/values/json.ts';
import { repr } from '../../../src/values/print.ts';
import { Secrets } from '../../../src/values/secrets.ts';
import { dict, DISPLAY, during, item, maskerOf, play, printed, result, runEnd, span, task } from './events.ts';

const SEEDED = { seed: 8, numRuns: 300 };
const LOUD = { ...DISPLAY, verbosity: 3, stream: true, showStats: true };
const LISTENERS: [string, (screen: Screen) => Listener][] = [
  ['plain', (screen) => new PlaybookPrinter(screen, LOUD)],
  ['ad hoc', (screen) => new AdHocPrinter(screen, LOUD)],
  ['problems', (screen) => new ProblemPrinter(screen, false)],
  ['json', (screen) => new JsonDocument(screen)],
  ['ndjson', (screen) => eventLines(screen, {})],
];

/** A run with `text` in every place where an event can carry it. */
function runWith(text: string): RunEvent[] {
  const at = span(`a: ${text}\nb: ${text}`, 'b');
  const problem = { code: 'c', message: text, hint: text, at };
  const info = task(text, { at });
  const fields = dict({ stdout: text, stdout_lines: text.split('\n'), nested: { [text]: [text] } });
  const diffs = [
    { subject: text, before: `${text}\n1\n`, after: `${text}\n2\n`, note: undefined },
    { subject: text, before: dict({}), after: fields, note: undefined },
    { subject: text, before: undefined, after: undefined, note: text },
  ];
  const outcome = { result: fields, diffs, problem, delegate: text };
  return [
    play(text, ['a']),
    { type: 'warning', problem },
    { type: 'notice', text, verbosity: 0 },
    { type: 'included', source: text, hosts: ['a'], label: text },
    ...during(
      ...text
        .split('')
        .map((part) => ({ type: 'output', task: info, host: 'a', stream: 'stdout', text: part }) as const),
      { type: 'retry', task: info, host: 'a', delegate: undefined, retriesLeft: 1 },
      item(info, 'a', 'ok', { ...outcome, label: [text], shown: dict({ [text]: text }), result: dict({ [text]: 1 }) }),
      result(info, 'a', 'failed', outcome),
    ),
    runEnd({ a: {} }, dict({ a: { stat: text } })),
    { type: 'error', problem },
  ];
}

describe.each(LISTENERS)('%s output', (_, make) => {
  test.each(['hunter22', `it's "hunter22" é\\`, 'first hunter22\n  hunter22 second'])('never shows %j', (secret) => {
    expect(printed(make, runWith(secret))).toContain('hunter22');
    const masked = printed(make, runWith(secret), maskerOf(secret));
    expect(masked).not.toContain('hunter');
    expect(masked).toContain('********');
  });

  test('lets no control character through', () => {
    const text = printed(make, runWith('x\x1b]0;title\x07\x1b[2J\x1bc\x9b1m\r\b\0\x7f\u202e\x1bPy'));
    expect(text).toContain('y');
    expect(text).not.toMatch(/[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]/);
  });
});

test("runner's own words are left alone when a secret is one of them", () => {
  const events = [
    play('p', ['webserver']),
    ...during(result(task('t'), 'webserver', 'changed', { result: dict({ changed: true, r: { stdout: 'changed' } }) })),
    runEnd({ webserver: { changed: 1 } }),
  ];
  const make = (screen: Screen) => new PlaybookPrinter(screen, { ...DISPLAY, verbosity: 1 });
  expect(printed(make, events, maskerOf('changed', 'stdout', 'webserver', 'PLAY RECAP', 'true, "r'))).toBe(
    printed(make, events).replace('"stdout": "changed"', '"stdout": "********"'),
  );
});

test('a secret that changes is still a changed line in a diff', () => {
  const diffs = [{ subject: 'f', before: 'pw=old-secret\n', after: 'pw=new-secret\n', note: undefined }];
  const events = during(result(task('t'), 'a', 'changed', { diffs }));
  expect(printed(LISTENERS[0]![1], events, maskerOf('old-secret', 'new-secret'))).toContain(
    '-pw=********\n+pw=********',
  );
});

describe('the masker', () => {
  const awkward = `p@ss 'w"o\\rd/é\t!`;

  test.each([
    ['JSON', toJson(awkward), '"********"'],
    ['ASCII JSON', toJson(awkward, { ascii: true }), '"********"'],
    ['JSON in JSON', toJson(toJson(awkward)), '"\\"********\\""'],
    ['repr', repr([awkward]), "['********']"],
    ['shell quotes', `'p@ss '"'"'w"o\\rd/é\t!'`, "'********'"],
    ['a URL', 'x:p%40ss%20%27w%22o%5Crd/%C3%A9%09%21@h', 'x:********@h'],
    ['a highlight', `p@\x1b[31mss\x1b[0m${awkward.slice(4)}.`, '********.'],
  ])('finds a secret in %s', (_, text, masked) => {
    expect(maskerOf(awkward).mask(text)).toBe(masked);
  });

  test('covers overlapping secrets, numbers, keys, and short lines of a longer secret', () => {
    const masker = maskerOf('abcdefgh', 'efghijkl', '123456', 'ab\ncd\nef', 'short');
    expect(masker.mask('-abcdefghijkl- short')).toBe('-********- short');
    expect(toJson(safeValue(dict({ abcdefgh: 123456, efghijkl: ['x', 'ab', 'cd', 'ef'] }), masker))).toBe(
      '{"********": "********", "******** (2)": ["x", "********", "********", "********"]}',
    );
  });

  test('learns secrets as the run goes on', () => {
    const secrets = new Secrets();
    const masker = new Masker(secrets);
    for (let n = 0; n < 3000; n++) {
      expect(masker.mask(`<token-${n}!>`)).toBe(`<token-${n}!>`);
      secrets.add(`token-${n}!`);
      expect(masker.mask(`<token-${n}!>`)).toBe('<********>');
    }
  });

  const word = (minLength: number, maxLength: number) =>
    fc.string({ unit: fc.constantFrom('a', 'b', 'é', '\n'), minLength, maxLength });
  const secretsAndText = fc
    .array(
      word(4, 9).map((middle) => `a${middle}b`),
      { minLength: 1, maxLength: 4 },
    )
    .chain((secrets) => fc.tuple(fc.constant(secrets), fc.array(fc.oneof(word(0, 5), fc.constantFrom(...secrets)))))
    .map(([secrets, parts]) => ({ secrets, text: parts.join('') }));

  test('leaves no secret in any text', () => {
    const property = fc.property(secretsAndText, ({ secrets, text }) => {
      const masked = maskerOf(...secrets).mask(text);
      for (const secret of secrets) expect(masked).not.toContain(secret);
    });
    fc.assert(property, SEEDED);
  });

  test('gives the same lines wherever output is cut', () => {
    const property = fc.property(secretsAndText, fc.integer({ min: 1, max: 9 }), ({ secrets, text }, size) => {
      const masker = maskerOf(...secrets);
      const output = new OutputLines(masker);
      const chunks = `${text}.`.replaceAll('\n', '\r\n').match(new RegExp(`.{1,${size}}`, 'gs'))!;
      const lines = [...chunks.flatMap((chunk) => output.push(chunk)), ...output.end()];
      expect(lines.join('\n')).toBe(masker.maskByLine(`${text}.`));
    });
    fc.assert(property, SEEDED);
  });

  test('passes a line on as soon as it is whole, and an endless one in pieces', () => {
    const output = new OutputLines(maskerOf('hunter22', 'BEGIN\nkey\nEND'));
    expect(output.push('one\ntwo hun')).toEqual(['one']);
    expect(output.push('ter22\nBEGIN\n')).toEqual(['two ********']);
    expect(output.push('other\n')).toEqual(['BEGIN', 'other']);
    const pieces = Array.from({ length: 30_000 }, () => output.push('er22 hunt')).flat();
    expect(pieces.length).toBeGreaterThan(2);
    expect(pieces.join('')).toMatch(/^er22 [ *]+$/);
  });
});
