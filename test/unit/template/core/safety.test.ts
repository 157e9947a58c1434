import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { RunnerError } from '../../../../src/errors/error.ts';
import { analyse } from '../../../../src/template/analyse.ts';
import { Dict, DictView } from '../../../../src/values/value.ts';
import { failure, setUp, template } from './harness.ts';

describe('there is no way into JavaScript', () => {
  const owners = [
    "''",
    '[]',
    '{}',
    '()',
    '(1)',
    '1.5',
    'true',
    'none',
    'range',
    'range(1)',
    'lookup',
    "''.upper",
    'omit',
  ].concat(['namespace()', 'cycler(1)', 'now()', "''.encode()", "('a' | e)", 'loop', 'm', 'stored', 'self', 'super']);
  const members = [
    'constructor',
    '__proto__',
    'prototype',
    'call',
    'apply',
    'toString',
    'valueOf',
    'typeName',
    'member',
  ].concat(['buffer', 'content', 'slots', 'reader', 'code', '__class__', '__globals__', 'hasOwnProperty']);

  test.each(owners)('through a member of %s', (owner) => {
    const probes = members.flatMap((name) => [`${owner}.${name}`, `${owner}['${name}']`, `${owner} | attr('${name}')`]);
    const source = `{% block b %}{% macro m() %}{% endmacro %}{% for _ in [1] %}
      {{- [${probes.join(', ')}] | select('defined') | length -}}
    {% endfor %}{% endblock %}`;
    expect(setUp({ vars: 'stored: { a: 1 }' }).render(source)).toBe(0n);
  });

  test.each([
    "{{ ''.constructor.constructor('return process.pid')() }}",
    "{{ range.constructor('return process.pid')() }}",
    "{{ '{0.constructor}'.format([]) }}",
    ...['process', 'globalThis', 'this', 'arguments', 'require', 'r', 'f', 'o', 's', 't', '__proto__'].map(
      (name) => `{{ ${name} }}`,
    ),
  ])('%s is undefined', (source) => {
    expect(failure(() => setUp().render(source)).code).toBe('undefined-variable');
  });

  test('a name that JavaScript treats specially is an ordinary name', () => {
    const source = "{% set __proto__ = {'__proto__': 1} %}{% set ns = namespace() %}{% set ns.__proto__ = 2 %}";
    expect(setUp().render(`${source}{{ __proto__.__proto__ }}{{ ns.__proto__ }}{{ polluted is defined }}`)).toBe(
      '12False',
    );
  });

  test('text and constants are never code', () => {
    const nasty = '");throw 1;//`${1}`*/\u2028\\u0022';
    expect(setUp().render(`${nasty}{{ '${nasty}' }}`)).toBe(nasty + nasty);
  });
});

describe('a limit is a clear refusal', () => {
  test.each([
    ['a range', '{{ range(10 ** 12) | list }}'],
    ['a repeated text', "{{ 'a' * 10 ** 12 }}"],
    ['a repeated list', '{{ [1] * 10 ** 12 }}'],
    ['padding', "{{ 'a'.center(10 ** 12) }}"],
    ['a format width', "{{ '%999999999999d' % 1 }}"],
    ['a format precision', "{{ '{:.999999999f}'.format(1) }}"],
    ['a power', '{{ 9 ** (9 ** 9) }}'],
    ['a macro that calls itself', '{% macro m() %}{{ m() }}{{ m() }}{% endmacro %}{{ m() }}'],
    ['a loop that calls itself', '{% for a in [1, 2] recursive %}{{ loop([1, 2]) }}{% endfor %}'],
    ['a list that holds itself', '{% set l = [] %}{% set _ = l.append(l) %}{{ l ~ 1 }}'],
    [
      'a text that doubles',
      "{% set n = namespace(s='a') %}{% for _ in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
    ],
    ['brackets', `{{ ${'['.repeat(5000)}${']'.repeat(5000)} }}`],
    ['statements', '{% if 1 %}'.repeat(5000)],
    ['signs', `{{ ${'- '.repeat(50_000)}1 }}`],
    ['a sum', `{{ ${'1 + '.repeat(20_000)}1 }}`],
  ])('%s', (_, source) => {
    expect(failure(() => setUp().render(source)).code).toBe('template-limit');
  });

  test('a variable that holds itself', () => {
    expect(failure(() => setUp({ vars: 'm: { a: "{{ m }}" }' }).render('{{ m }}')).code).toBe('too-deep');
  });

  test('a cycle through other hosts', () => {
    const vars = Dict.of({ a: template('{{ hostvars.h.a }}{{ hostvars.h.a }}') });
    vars.set(
      'hostvars',
      new DictView(
        () => ['h'],
        () => setUp({ vars }).templar.view(),
      ),
    );
    expect(failure(() => setUp({ vars }).render('{{ a }}')).code).toBe('template-limit');
  });

  test('a chain too long for the stack has a place, whether it is rendered or only checked', () => {
    const chain = template(`{{ ${'not '.repeat(50_000)}1 }}`);
    for (const work of [() => setUp().templar.render(chain), () => analyse(chain, 'value')]) {
      expect(failure(work)).toMatchObject({ code: 'template-limit', at: chain.at });
    }
  });

  test('real use is well inside them', () => {
    const { render } = setUp();
    expect(render('{% macro m(n) %}{{ m(n - 1) + 1 if n else 0 }}{% endmacro %}{{ m(200) }}')).toBe(200n);
    expect(render('{{ [range(10 ** 12)[-1], 5 in range(10 ** 12)] }}')).toEqual([999_999_999_999n, true]);
    expect(render(`{% if 0 %}${'{% elif 0 %}'.repeat(500)}{% else %}last{% endif %}`)).toBe('last');
  });
});

test('whatever is written, a failure is one of our errors', () => {
  const words = "( ) [ ] { } , : . | ~ - * ** = < a l 1 'x' if else not in is as import with context scoped none".split(
    ' ',
  );
  const tags =
    'if elif else for set with macro call filter block include import from extends raw print autoescape'.split(' ');
  const inside = fc.array(fc.constantFrom(...words), { maxLength: 5 }).map((picked) => picked.join(' '));
  const statement = fc
    .tuple(fc.constantFrom(...tags), inside, fc.boolean())
    .map(([tag, rest, closed]) => `{% ${tag} ${rest} %}${closed ? `{% end${tag} %}` : ''}`);
  const source = fc.array(
    fc.oneof(
      statement,
      inside.map((text) => `{{ ${text} }}`),
    ),
    { minLength: 1, maxLength: 2 },
  );
  const { render } = setUp({ vars: 'a: 1\nl: [1]' });
  const property = fc.property(source, (parts) => {
    try {
      render(parts.join(''));
    } catch (error) {
      expect(error).toBeInstanceOf(RunnerError);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});
