import { describe, expect, test, vi } from 'vitest';
import { literalFromText } from '../../../../src/template/text-literal.ts';
import { Encrypted, OMIT } from '../../../../src/values/markers.ts';
import { repr } from '../../../../src/values/print.ts';
import { Dict, DictView, type Value } from '../../../../src/values/value.ts';
import { failure, setUp, template, yaml } from './harness.ts';

describe('render', () => {
  test('goes through lists and dicts, and drops omit from them', () => {
    const args = yaml('{ a: "{{ omit }}", b: ["{{ (1, (2,)) }}", "{{ omit }}"], c: { d: "{{ \'<\' | e }}" } }');
    expect(setUp().templar.render(args)).toEqual(Dict.of({ b: [[1n, [2n]]], c: Dict.of({ d: '&lt;' }) }));
    expect(setUp().render('{{ ghost | default(omit) }}')).toBe(OMIT);
  });

  test('never renders a plain string, nor what a render made', () => {
    const { templar, render } = setUp({ vars: Dict.of({ data: '{{ 1 }}', made: template("{{ '{{ 2 }}' }}") }) });
    expect([templar.render('{{ 0 }}'), render('{{ data }}'), render('{{ made }}')]).toEqual([
      '{{ 0 }}',
      '{{ 1 }}',
      '{{ 2 }}',
    ]);
  });

  test('opens a vaulted value only when it is read', () => {
    const open = vi.fn(() => 'hunter2');
    const { render } = setUp({ vars: Dict.of({ db: Dict.of({ user: 'u', password: new Encrypted('', open) }) }) });
    expect([render('{{ db.user }}'), open.mock.calls.length]).toEqual(['u', 0]);
    expect(render('{{ db.password.upper() }}')).toBe('HUNTER2');
  });

  test('lets an item refer to its neighbour, and a broken variable go unused', () => {
    const { render } = setUp({ vars: 'l: [a, "{{ l[0] }}b", "{{ 1 / 0 }}"]\nbroken: "{{ 1 / 0 }}"' });
    expect(render('{{ l[1] | default(broken) }}')).toBe('ab');
  });
});

describe('stored values', () => {
  const text = 'l: [2, 1]\nd: { l: [1], d: { a: 1 }, t: "{{ l }}" }\nll: [[1], { a: 1 }, "{{ 1 }}"]';
  test.each([
    ['l.append(3)', 'l', '[2, 1, 3]'],
    ['l.sort()', 'l', '[1, 2]'],
    ['d.l.clear()', 'd.l', '[]'],
    ['d.d.update(b=2)', 'd.d', "{'a': 1, 'b': 2}"],
    ["d.pop('l')", 'd', "{'d': {'a': 1}, 't': [2, 1]}"],
    ['d.t.append(3)', '[d.t, l]', '[[2, 1, 3], [2, 1]]'],
    ['ll[0].append(2)', 'll', "[[1, 2], {'a': 1}, 1]"],
    ['ll.reverse()', 'll', "[1, {'a': 1}, [1]]"],
    ['(ll | first).pop()', 'll[0]', '[]'],
    ['view.l.append(3)', 'view.l', '[2, 1]'],
  ])('%s changes only the copy in that template', (change, read, expected) => {
    const vars = yaml(text);
    const withView = new Dict(vars).set(
      'view',
      new DictView(
        () => ['l'],
        (name) => vars.get(name),
      ),
    );
    expect(repr(setUp({ vars: withView }).render(`{% set _ = ${change} %}{{ ${read} }}`))).toBe(expected);
    expect(repr(vars)).toBe(repr(yaml(text)));
  });

  test('are not shared with a result', () => {
    const { render } = setUp({ vars: text });
    ((render('{{ d }}') as Dict).get('l') as Value[]).push(9n);
    expect(render('{{ d.l }}')).toEqual([1n]);
  });

  test('are not walked to read one member', () => {
    const facts = new Dict(Array.from({ length: 1000 }, (_, index) => [`k${index}`, [BigInt(index)]]));
    const [get, keys] = [vi.spyOn(facts, 'get'), vi.spyOn(facts, 'keys')];
    expect(setUp({ vars: Dict.of({ facts }) }).render('{{ facts.k7[0] }}')).toBe(7n);
    expect([get.mock.calls.length, keys.mock.calls.length]).toEqual([1, 0]);
  });
});

describe('view', () => {
  const other = setUp({ vars: 'name: b\nurl: "//{{ name }}"\nbad: "{{ ghost }}"\nraw: !unsafe "{{ name }}"' }).templar;
  const vars = Dict.of({
    name: 'a',
    hostvars: new DictView(
      () => ['b'],
      (host) => (host === 'b' ? other.view() : undefined),
    ),
  });

  test.each([
    ['{{ hostvars.b.url }}', '//b'],
    ['{{ hostvars.b.raw }}', '{{ name }}'],
    ['{{ hostvars.b.bad | default(1) }}', 1n],
    ['{{ hostvars.c is defined }}', false],
    ['{{ hostvars.b | list }}', ['name', 'url', 'bad', 'raw']],
  ])('%s', (source, expected) => {
    const { render, templar } = setUp({ vars });
    expect([render(source), templar.tainted]).toEqual([expected, true]);
  });
});

test.each([
  ['{{ own }}', false],
  ['{{ own or fact }}', false],
  ['{{ held.a }}', false],
  ['{{ fact }}', true],
  ['{{ held.b }}', true],
  ["{{ lookup('list', 1) }}", true],
])('%s is tainted: %s', (source, expected) => {
  const { render, templar } = setUp({ vars: 'own: 1\nfact: 2\nheld: { a: 1, b: "{{ fact }}" }', tainted: ['fact'] });
  render(source);
  expect(templar.tainted).toBe(expected);
});

describe('loopLookup', () => {
  const vars = 'l: [1, [2]]\nfact: 3';
  test.each([
    ['items', '"{{ l }}"', '[1, 2]', false],
    ['items', '[a, "{{ l }}", "{{ omit }}"]', "['a', 1, [2]]", false],
    ['items', '"{{ range(2) }}"', '[0, 1]', false],
    ['items', '"{{ fact }}"', '[3]', true],
    ['dict', '{ a: "{{ l[0] }}" }', "[{'key': 'a', 'value': 1}]", false],
    ['first_found', `["{{ ghost }}", ${import.meta.filename}]`, `['${import.meta.filename}']`, true],
  ])('with_%s: %s', (name, terms, expected, tainted) => {
    const { templar } = setUp({ vars, tainted: ['fact'] });
    const items = templar.loopLookup(name, yaml(`t: ${terms}`).get('t')!, 'files');
    expect([repr(items), templar.tainted]).toEqual([expected, tainted]);
  });

  test('a term that failed is not skipped like an undefined one', () => {
    const terms = [template('{{ 1 / 0 }}'), import.meta.filename];
    expect(failure(() => setUp().templar.loopLookup('first_found', terms, 'files')).code).toBe('division-by-zero');
  });

  test('an undefined term is an error', () => {
    expect(failure(() => setUp().templar.loopLookup('items', template('{{ ghost }}'), 'files')).code).toBe(
      'undefined-variable',
    );
  });
});

describe('what ansible-core 2.19 stopped accepting works, with a warning', () => {
  const vars = `listy: "[{% for n in [1, 2] %}{{ n }},{% endfor %}]"\ndicty: '{"a": {{ 1 }} }'\nname: listy`;
  test.each([
    ['{{ listy + [3] }}', '[1, 2, 3]', 'text-as-data'],
    ["{{ dicty | combine({'b': 2}) }}", "{'a': 1, 'b': 2}", 'text-as-data'],
    ['{{ range(2) }}', '[0, 1]', 'unstorable-result'],
    ['{{ 1 if false }}', "''", 'unstorable-result'],
    ["{{ lookup('vars', '{{ name }}') }}", "'[1,2,]'", 'nested-template'],
  ])('%s', (source, expected, code) => {
    const { render, warnings } = setUp({ vars });
    expect([repr(render(source)), warnings.map((warning) => warning.code)]).toEqual([expected, [code]]);
  });

  test('text is read as a literal, never evaluated', () => {
    const warn = vi.fn();
    const texts = ['[1 + 1]', "[lookup('pipe', 'id')]", '5', 'plain'];
    expect(texts.map((text) => literalFromText(text, warn))).toEqual(texts.map(() => undefined));
    expect(warn).not.toHaveBeenCalled();
  });
});

test('do, break and continue work once their extensions are on', () => {
  const { render } = setUp({ settings: { DEFAULT_JINJA2_EXTENSIONS: ['jinja2.ext.do', 'jinja2.ext.loopcontrols'] } });
  const body = '{% if n == 1 %}{% continue %}{% elif n == 3 %}{% break %}{% endif %}{% do l.append(n) %}';
  expect(render(`{% set l = [] %}{% for n in range(9) %}${body}{% endfor %}{{ l }}`)).toEqual([0n, 2n]);
  expect(failure(() => render('{% break %}')).code).toBe('template-syntax');
});
