import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { locate } from '../../../../src/errors/source.ts';
import type { FileOptions } from '../../../../src/template/plugins.ts';
import { Dict, type Value } from '../../../../src/values/value.ts';
import { failure, marked, type Setup, setUp } from './harness.ts';

const root = mkdtempSync(join(tmpdir(), 'runner-templates-'));
afterAll(() => rmSync(root, { recursive: true }));

function write(name: string, text: string): string {
  const path = join(root, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  return path;
}

write('role/templates/part.j2', "<{{ x }}{{ y | default('-') }}>\n");
write('play/templates/part.j2', 'hidden by the role');
write('play/shared.j2', 'shared');
write('own/beside.j2', 'beside');
write('outside.j2', 'outside');
write(
  'role/templates/macros.j2',
  "{% macro m(a) %}{{ a }}{{ x | d('?') }}{% endmacro %}{% set v = 5 %}{% set _h = 1 %}",
);
write('role/templates/base.j2', "<{% block a %}A{{ y | d('') }}{% endblock %}|{% block b %}B{% endblock %}>\n");
write('role/templates/middle.j2', "{% extends 'base.j2' %}{% block b %}m{{ super() }}{% endblock %}");
write('role/templates/strict.j2', '{% block a required %}{% endblock %}');
write('role/templates/again.j2', "{% include 'again.j2' %}");
write('role/templates/heir.j2', "{% extends 'heir.j2' %}");
write('role/templates/faulty.j2', '{% macro m() %}\r\n  {{ 1 / 0 }}{% endmacro %}');

function render(text: string, options?: FileOptions, setup?: Setup): Value {
  const searchPath = [join(root, 'role'), join(root, 'play')];
  return setUp({ vars: 'x: 1', searchPath, ...setup }).templar.renderFile(write('own/main.j2', text), options);
}

test.each([
  ["{% include 'part.j2' %} {% include 'shared.j2' %} {% include 'beside.j2' %}\n", '<1-> shared beside\n'],
  ["{% for y in 'ab' %}{% include 'part.j2' %}{% endfor %}", '<1a><1b>'],
  ["{% include ['none.j2', 'part.j2'] %}{% include 'none.j2' ignore missing %}", '<1->'],
  ["{% import 'macros.j2' as lib %}{{ lib.m(0) }}{{ lib.v }}{{ lib._h is defined }}", '0?5False'],
  ["{% from 'macros.j2' import m as n, v with context %}{{ n(v) }}", '51'],
  [
    "a{% extends 'base.j2' %}{{ ghost }}{% set y = 3 %}{% block b %}{{ super() }}{{ self.a() }}{% endblock %}",
    'a<A3|BA3>',
  ],
  ["{% extends 'middle.j2' %}{% block b %}c{{ super() }}{{ super.super() }}{% endblock %}", '<A|cmBB>'],
  [
    "{% for n in 'ab' %}{% block a scoped %}{{ n }}{% endblock %}{% block b %}{{ n | d('-') }}{% endblock %}{% endfor %}",
    'a-b-',
  ],
  ["{{ 'a\\tb' }}", 'a\tb'],
  ['no marks\r\n', 'no marks\r\n'],
  [
    "#jinja2:line_statement_prefix:'%',line_comment_prefix:'##'\n% for n in 'ab':\n{{ n }} ## note\n% endfor\n",
    'a\nb\n',
  ],
  ['#jinja2: lstrip_blocks: "True"\n  {% if x %}a{% endif %}', 'a'],
])('%j', (text, expected) => {
  expect(render(text)).toBe(expected);
});

test.each([
  ["{% include '../outside.j2' %}", 'template-not-found'],
  [`{% include '${join(root, 'outside.j2')}' %}`, 'template-not-found'],
  ["{% include 'part.j2' without context %}", 'undefined-variable'],
  ["{% include 'again.j2' %}", 'template-limit'],
  ["{% extends 'heir.j2' %}", 'template-limit'],
  ["{% extends 'strict.j2' %}", 'value-error'],
  ["{% extends 'base.j2' %}{% extends 'base.j2' %}", 'template-extends'],
  ['{% block a %}{% endblock %}{% block a %}{% endblock %}', 'template-syntax'],
])('%s fails', (text, code) => {
  expect(failure(() => render(text)).code).toBe(code);
});

test('an error in an imported macro is placed in its own file', () => {
  const error = failure(() => render("{% from 'faulty.j2' import m %}{{ m() }}"));
  expect([basename(error.at!.file.path), locate(error.at!), marked(error)]).toEqual([
    'faulty.j2',
    { line: 2, column: 6 },
    '1 / 0',
  ]);
});

test('options apply to the file and to those it includes, and a header overrides them', () => {
  const jinja = new Map<string, Value>(
    Object.entries({ newline_sequence: '\r\n', variable_start_string: '<<', trim_blocks: false }),
  );
  expect(render("{% if x %}\n<< x }}{% endif %}{% include 'part.j2' %}\n", { jinja })).toBe(
    "\r\n1<{{ x }}{{ y | default('-') }}>\r\n",
  );
  expect(render('#jinja2: trim_blocks: True\n{% if x %}\na{% endif %}', { jinja })).toBe('a');
});

describe('the variables of a file', () => {
  test('describe it', () => {
    const text =
      '{{ template_fullpath }} {{ template_host }} {{ template_run_date.year > 2000 }} {{ ansible_managed }}';
    expect(render(text)).toBe(`${join(root, 'own/main.j2')} ${hostname()} True Ansible managed`);
  });

  test("include the caller's, which other variables see too", () => {
    expect(render('{{ v }}!', { variables: Dict.of({ x: 2n }) }, { vars: 'x: 1\nv: "{{ x }}"' })).toBe('2!');
  });

  test('take ansible_managed from a variable before the setting', () => {
    const settings = { DEFAULT_MANAGED_STR: '{file} of %Y on {host}' };
    expect(render('{{ ansible_managed }}', {}, { vars: 'ansible_managed: mine', settings })).toBe('mine');
    const path = write('own/{{ 1 }}.j2', '{{ ansible_managed }}');
    utimesSync(path, 1e9, 1e9);
    expect(setUp({ settings }).templar.renderFile(path)).toBe(`${path} of 2001 on ${hostname()}`);
  });
});
