import { describe, expect, test } from 'vitest';
import { locate } from '../../../../src/errors/source.ts';
import { failure, marked, setUp, yaml } from './harness.ts';

const vars = `
port: 80
conf: { host: db, items: 2 }
names: [a, b]
broken: "{{ 1 / 0 }}"
ping: "{{ pong }}"
pong: "{{ ping }}"
indirect: "x{{ ghost }}"
listy: "[{{ port }}]"
`;

describe('an error has its code, marks the cause and gives a hint', () => {
  test.each([
    ['a {{ prot }}', 'undefined-variable', 'prot', "'prot' is undefined", 'Did you mean "port"?'],
    ['{{ conf.hots.x }}', 'undefined-variable', 'conf.hots', "'conf.hots' is undefined", 'Did you mean "host"?'],
    ['{{ names[5] }}', 'undefined-variable', 'names[5]', 'has no element 5', undefined],
    ['{{ indirect | upper }}', 'undefined-variable', 'ghost', "'ghost' is undefined", undefined],
    ['{{ listy.a }}', 'undefined-variable', 'listy.a', 'is undefined', 'from_yaml'],
    ["{{ undef('set me') }}", 'undefined-variable', "{{ undef('set me') }}", 'set me', undefined],
    ['{{ broken | default(1) }}', 'division-by-zero', '1 / 0', 'division by zero', undefined],
    ['{{ ping }}', 'template-cycle', '"{{ pong }}"', 'recursive loop', 'another name'],
    ["{{ 'a' + port }}", 'type-error', "'a' + port", 'str and int', '"~"'],
    ["{{ port > '1' }}", 'type-error', '>', 'cannot compare', '| int'],
    ['{{ conf.items }}', 'type-error', '{{ conf.items }}', 'function "items"', '["name"]'],
    ['{{ port() }}', 'type-error', 'port()', 'cannot be called', undefined],
    ['{% for x in port %}{% endfor %}', 'type-error', 'port', 'looped over', undefined],
    ['{% for k, v in conf %}{% endfor %}', 'value-error', 'k, v', 'cannot unpack', '.items()'],
    ['{% set conf.a = 1 %}', 'type-error', 'conf.a', 'cannot set', 'namespace()'],
    ['{{ port | uper }}', 'unknown-filter', 'uper', 'no filter named', 'Did you mean "upper"?'],
    ['{{ port | defined }}', 'unknown-filter', 'defined', 'no filter named', 'is defined'],
    ['{{ port is nubmer }}', 'unknown-test', 'nubmer', 'no test named', 'Did you mean "number"?'],
    ["{{ q('itmes', errors='ignore') }}", 'unknown-lookup', "q('itmes', errors='ignore')", 'no lookup', '"items"'],
    ['{% macro m(name) %}{% endmacro %}{{ m(nmae=1) }}', 'bad-call', 'm(nmae=1)', 'no argument', '"name"'],
    ["{% include 'none.j2' %}", 'template-not-found', "'none.j2'", 'cannot find', undefined],
    ['#jinja2: trim_block: False\n{{ 1 }}', 'template-option', '#jinja2: trim_block: False', 'not a', '"trim_blocks"'],
    ['a {{ port', 'template-syntax', '{{', 'never closed', undefined],
    ['{# note', 'template-syntax', '{#', 'never closed', undefined],
    ['{% raw %}a', 'template-syntax', '{%', 'never closed', undefined],
    ["{{ 'a }}", 'template-syntax', "'", 'never closed', undefined],
    ['{{ (port }}', 'template-syntax', '}', 'expected ")"', undefined],
    ['{{ port port }}', 'template-syntax', 'port', 'expected the end', undefined],
    ['{{ port | }}', 'template-syntax', '}}', 'expected a name', undefined],
    ['{{ a && b }}', 'template-syntax', '&', 'unexpected', '"and"'],
    ['{{ conf[{{ a }}] }}', 'template-syntax', '{', 'expected an expression', 'without {{ }}'],
    ['{% if port = 1 %}{% endif %}', 'template-syntax', '=', 'expected the end', '"=="'],
    ['{% if 1 %}{% for a in b %}{% endfor %}', 'template-syntax', 'if', 'never closed', 'endif'],
    ['{% for a in b %}{% endif %}', 'template-syntax', 'endif', 'unexpected', 'endfor'],
    ['{% if 1 %}{% elseif 2 %}{% endif %}', 'template-syntax', 'elseif', 'no "elseif"', '"elif"'],
    ['{% switch port %}', 'template-syntax', 'switch', 'no "switch"', undefined],
    ['{% inclde "a" %}', 'template-syntax', 'inclde', 'no "inclde"', '"include"'],
    ['{% call port %}{% endcall %}', 'template-syntax', 'port', 'a call of a macro', undefined],
    ["{% from 'a' import 1 %}", 'template-syntax', '1', 'expected a name', undefined],
    ['{% macro m(1) %}{% endmacro %}', 'template-syntax', '1', 'expected a name', undefined],
    ['{% do names.append(1) %}', 'template-syntax', 'do', 'switched off', 'jinja2.ext.do'],
  ])('%s', (source, code, cause, message, hint) => {
    const error = failure(() => setUp({ vars }).render(source));
    expect([error.code, marked(error)]).toEqual([code, cause]);
    expect(error.message).toContain(message);
    if (hint) expect(error.hint).toContain(hint);
  });
});

describe('a position in YAML', () => {
  test.each([
    ['quoted', 'a: 1\nv: "x {{ ghost }}"', 'ghost', { line: 2, column: 10 }],
    ['in a block', 'v: |\n  {{ ghost | d }}\n  b {{ ghost }}\n', 'ghost', { line: 3, column: 8 }],
    ['with doubled quotes', "v: '{{ ''a'' ~ ghost }}'", 'ghost', { line: 1, column: 16 }],
    ['hidden by an escape', 'v: "{{ \\x67host }}"', '"{{ \\x67host }}"', { line: 1, column: 4 }],
  ])('%s', (_, text, cause, place) => {
    const error = failure(() => setUp().templar.render(yaml(text)));
    expect([marked(error), locate(error.at!)]).toEqual([cause, place]);
  });

  test('is its own for each use of the same text', () => {
    const data = yaml('a: "{{ ghost }}"\nb: "{{ ghost }}"');
    const lines = data.values().map((value) => locate(failure(() => setUp().templar.render(value)).at!).line);
    expect(lines).toEqual([1, 2]);
  });
});
