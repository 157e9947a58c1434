import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

test.each([
  ['a sum of lists', "a | default([]) + [{'n': item}]", 'a[4321].n == 4321'],
  ['combine', "a | default({}) | combine({item: {'n': item}})", 'a[4321].n == 4321'],
])('%s over 6,000 items fits in a small heap', async (_, grown, check) => {
  const project = scratchProject({
    'site.yml': playbook(`
      - set_fact: { a: "{{ ${grown} }}" }
        loop: '{{ range(6000) | list }}'
      - assert: { that: [a | length == 6000, '${check}'] }
    `),
  });
  (await project.play([], { env: { NODE_OPTIONS: '--max-old-space-size=80' } })).succeeded();
});

test('variables that share their parts change apart', async () => {
  const project = scratchProject({
    'whole.j2': '{{ d }}',
    'site.yml': playbook(`
      - set_fact:
          a: "{{ a | default([]) + [{'n': [item]}] }}"
          d: "{{ d | default({}) | combine({item % 90: [item]}) }}"
        loop: '{{ range(120) | list }}'
      - set_fact: { b: '{{ a }}', e: "{{ d | combine({5: omit, 'x': 1}) }}" }
      - set_fact:
          changed_list: "{% set _ = b[0].n.append(7) %}{% set _ = b.append(8) %}{{ b }}"
          changed_dict: "{% set _ = d.update({0: 1}) %}{% set _ = d[1].append(2) %}{{ d }}"
          through_variable: "{% set _ = alias[1].n.clear() %}{{ alias[1] }}"
          through_host: "{% set own = hostvars.a.a %}{% set _ = own[2].n.pop() %}{{ own[2] }}"
          through_file: "{% set got = lookup('template', 'whole.j2') %}{% if got is mapping %}{{ got.clear() }}{% endif %}"
          by_name: "{% set change = a[3].n['app' ~ 'end'] %}{% set _ = change(1) %}{{ a[3] }}"
        vars: { alias: '{{ a }}' }
      - assert:
          that:
            - changed_list[0].n == [0, 7] and changed_list[-1] == 8
            - changed_dict[0] == 1 and changed_dict[1] == [91, 2]
            - through_variable.n == [] and through_host.n == [] and by_name.n == [3, 1]
            - a == b and a | map(attribute='n') | flatten == range(120) | list
            - d.keys() | list == range(90) | list and d[0] == [90] and d[1] == [91] and d[89] == [89]
            - 5 not in e and e | length == 90 and e.x == 1
            - "'&' not in [a, b] | to_yaml"
    `),
  });
  (await project.play()).succeeded();
});

test('a loop that fails takes back all that it has set, and a registered one keeps each stage', async () => {
  const project = scratchProject({
    'site.yml': playbook(`
      - set_fact: { a: [] }
      - set_fact: { a: '{{ a + [1 // (3 - item)] }}' }
        loop: [0, 1, 2, 3]
        ignore_errors: true
      - set_fact: { a: '{{ a + [item] }}' }
        loop: '{{ range(120) | list }}'
        register: stages
      - assert: { that: 'stages.results[110].ansible_facts.a == range(111) | list' }
    `),
  });
  (await project.play()).succeeded();
});

test('a loop cannot nest data without limit', async () => {
  const project = scratchProject({
    'site.yml': playbook(`- { set_fact: { a: '{{ [a | default(0)] }}' }, loop: '{{ range(210) | list }}' }`),
  });
  expect((await project.play()).stdout).toContain('nested more than 200 levels');
});
