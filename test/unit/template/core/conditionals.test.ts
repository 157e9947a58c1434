import { describe, expect, test } from 'vitest';
import { authored } from '../../../../src/values/markers.ts';
import { failure, setUp, template } from './harness.ts';

const setup = {
  vars: `
n: 2
word: "false"
rule: n > 5
rules: [n == 2, n == 3]
empty: []
rc: 0
out: "lookup('pipe', 'exit 3')"
outs: [n == 2]
derived: "{{ out }}"
held: { a: "{{ out }}" }
`,
  tainted: ['rc', 'out', 'outs'],
};

describe('a conditional', () => {
  test.each([
    ['n == 2', true, []],
    ['n == 2\n', true, []],
    ["'a\\n' | length == 2", true, []],
    ['word', true, ['non-boolean-conditional']],
    ['empty', false, ['non-boolean-conditional']],
    ['', true, ['empty-conditional']],
    ['{{ n == 2 }}', true, []],
    ['{{ rule }}', false, []],
    ['{{ word }}', false, []],
    ['{{ empty }}', false, ['non-boolean-conditional']],
    ['{{ rc == 0 }}', true, []],
    ['{{ n }} > 1', true, ['spliced-conditional']],
    ['{{ rc }} == 0 and {{ rule }}', false, ['spliced-conditional']],
    ["'{{ out }}' == out", true, ['nested-template']],
  ])('%j is %s', (source, expected, codes) => {
    const { templar, warnings } = setUp(setup);
    expect(templar.firstFalse([authored(source)])).toBe(expected ? undefined : source);
    expect(warnings.map(({ code }) => code)).toEqual(codes);
  });

  test.each([
    '{{ out }}',
    '{{ derived }}',
    '{{ out }} == 1',
    '{{ held.a | length }} and {{ held.a }}',
    '{{ held }} == 1',
    '{% set x = out %}{{ n }} == {{ x }}',
    '{% for x in [out] %}{{ 1 }} and {{ x }}{% endfor %}',
    '{% macro m() %}{{ out }}{% endmacro %}{{ m() }}',
    '{% filter replace("a", out) %}a{% endfilter %}',
    "{{ lookup('list', 'true') }}",
    '{{ outs }}',
  ])('%s does not evaluate text from a host', (source) => {
    expect(failure(() => setUp(setup).templar.firstFalse(template(source))).code).toBe('untrusted-expression');
  });

  test('is not refused for what was read before it', () => {
    const { templar, render } = setUp(setup);
    render('{{ out }}');
    expect(templar.firstFalse(template('not {{ rule }}'))).toBeUndefined();
  });

  test('stops at the first that fails', () => {
    const { templar } = setUp(setup);
    expect(templar.firstFalse([true, 'ghost is defined', 'ghost > 1'])).toBe('ghost is defined');
    expect(templar.firstFalse(false)).toBe(false);
    expect(templar.firstFalse(template('{{ rules }}'))).toBe('n == 3');
  });

  test.each([
    ['ghost', 'undefined-variable'],
    ['{{ ghost }} > 1', 'undefined-variable'],
    ['n ==', 'template-syntax'],
    ['n == 2 }} {{ 1', 'template-syntax'],
  ])('%s fails', (source, code) => {
    expect(failure(() => setUp(setup).templar.firstFalse(authored(source))).code).toBe(code);
  });
});

describe('evaluate', () => {
  test.each([
    ['(n, out | length > 0)', [2n, true]],
    ['{{ rule }}', false],
    ['rules[{{ rc }}]', 'n == 2'],
  ])('%s', (source, expected) => {
    expect(setUp(setup).templar.evaluate(authored(source))).toEqual(expected);
  });

  test('refuses text from a host', () => {
    expect(failure(() => setUp(setup).templar.evaluate(template('{{ out }}'))).code).toBe('untrusted-expression');
  });
});

test.for(['[1]', '', '{{ 1 }} > 0'])('with allow_broken_conditionals off, %j is an error', (source) => {
  const { templar } = setUp({ settings: { ALLOW_BROKEN_CONDITIONALS: false } });
  expect(failure(() => templar.firstFalse([source.includes('{') ? template(source) : source])).code).toMatch(
    /-conditional$/,
  );
  expect(templar.firstFalse(['1 > 0'])).toBeUndefined();
});

test('a quoted template reaches a lookup through set and ternary, unless allow_embedded_templates is off', () => {
  const source = "{% set x = '{{ n }}' %}{% set y = x %}{{ lookup('items', y, true | ternary('{{ n }}', '')) }}";
  expect(setUp({ vars: 'n: v' }).render(`${source} {{ x }}`)).toBe('v,v {{ n }}');
  expect(setUp({ vars: 'n: v', settings: { ALLOW_EMBEDDED_TEMPLATES: false } }).render(source)).toBe('{{ n }},{{ n }}');
});
