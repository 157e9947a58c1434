import { expect, test } from 'vitest';
import { analyse, type Use } from '../../../../src/template/analyse.ts';
import { failure, marked, template } from './harness.ts';

/** A guarded name ends in a question mark. */
function listed(uses: Use[]): string {
  return uses.map(({ name, guarded }) => name + (guarded ? '?' : '')).join(' ');
}

test.each([
  ['{{ a.b[c] + f(k=d) }}', 'a c f d'],
  ['{{ a.b | upper | default(b) }} {{ c is defined }} {{ d | ternary(e, 1) }}', 'a? b? c? d e?'],
  ['{% if a %}{{ b }}{% elif c %}{% endif %}{{ d or e }}{{ f if g }}', 'a b? c? d e? g f?'],
  ['{% set a = a %}{{ a }}{% with b = c %}{{ b }}{% endwith %}{{ b }}', 'a c b'],
  ['{% for k, v in d.items() if v %}{{ k }}{{ loop.index }}{{ e }}{% endfor %}{{ k }}', 'd e? k'],
  ['{% macro m(a, b=c) %}{{ a }}{{ b }}{{ later }}{{ caller() }}{% endmacro %}{% set later = 1 %}{{ m() }}', 'c?'],
  ['{% call(a) m(b) %}{{ a }}{% endcall %}', 'm b'],
  ["{% import 'a' as a %}{% from b import c, d as e %}{{ a.x(c, d, e) }}", 'b d'],
  ['{% set ns = namespace(a=1) %}{% set ns.a = range(b) %}{{ omit }}{{ namespace }}', 'b namespace?'],
  ["{{ lookup('file', '{{ folder }}/a') }}", 'folder'],
])('the variables of %s', (source, expected) => {
  expect(listed(analyse(template(source), 'value').variables)).toBe(expected);
});

test('plugins and includes, with their places', () => {
  const text = `{{ q('env', 'A') | map('a.b.c') | selectattr('x', 'match', 'y') is odd }}{{ ansible_managed }}
{% include 'one' %}{% include 'two' ignore missing %}{% if x %}{{ 1 | dead }}{% endif %}`;
  const found = analyse({ path: '/a.j2', text }, 'file');
  expect(Object.values(found).map(listed)).toEqual([
    'ansible_managed? x',
    'map a.b.c selectattr dead?',
    'match odd',
    'env',
    'one two?',
  ]);
  expect(found.filters.map(marked)).toEqual(['map', "'a.b.c'", 'selectattr', 'dead']);
});

test.each([
  ['a > 1', 'a'],
  ["'{{ a }}' in b", 'a b'],
  ['{{ a }} > 1', 'a'],
])('the conditional %s', (source, expected) => {
  expect(listed(analyse(template(source), 'expression').variables)).toBe(expected);
});

test('a syntax error is thrown with its place', () => {
  const error = failure(() => analyse(template('a == == 1'), 'expression'));
  expect([error.code, error.at?.start]).toEqual(['template-syntax', 5]);
});
