import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, test, vi } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';
import { serve } from '../../support/serve.ts';
import { isRunning } from '../host/support.ts';

const inventoryOf = (hosts) => hosts.map((host) => `${host} ansible_connection=local\n`).join('');
const PAIR = inventoryOf(['a', 'b']);

/** `meet PLACE HOST ANSWER` prints the answer only once both hosts have come to the place. */
const MEET = `#!/bin/sh
echo "$1 $2" >>calls
touch "$1.$2"
for i in $(seq 400); do [ -e "$1.a" ] && [ -e "$1.b" ] && exec echo "$3"; sleep .05; done
echo "$1" >>alone
exit 1
`;

const meet = (place, answer = 'yes', lookup = 'pipe') =>
  `lookup('${lookup}', './meet ${place} ' ~ inventory_hostname ~ ' ${answer}')`;

const OWN = `
  import { execSync } from 'node:child_process';
  import { writeFileSync } from 'node:fs';
  import { defineFilter, defineLookup } from 'playbook-runner';
  export const sh = defineLookup((command: string) => [execSync(command).toString().trim()]);
  export const read = defineFilter(function (name: string) { return this.variable(name); });
  export const spin = defineFilter(() => { writeFileSync('pid', process.pid + '\\n'); for (;;); });`;

async function expectMeetings(files) {
  const project = scratchProject({ inventory: PAIR, meet: MEET, ...files });
  const run = (await project.play()).succeeded();
  const places = [...JSON.stringify(files).matchAll(/meet (\w+) /g)].map(([, place]) => place);
  expect(project.exists('alone')).toBe(false);
  expect(project.read('calls').trim().split('\n').sort()).toEqual(
    places.flatMap((place) => [`${place} a`, `${place} b`]).sort(),
  );
  return { project, run };
}

describe("hosts' lookups run side by side, once each", () => {
  test('in arguments, conditions and loops', async () => {
    const { project } = await expectMeetings({
      'site.yml': playbook(`
        - shell: echo {{ ${meet('argument')} }} {{ item }} >>ran.{{ inventory_hostname }}
          when: ${meet('when', 'yes', 'lines')} == 'yes'
          loop: "{{ [${meet('loop', 'item')}] }}"
          loop_control:
            label: "{{ ${meet('label')} }}"
            break_when: ${meet('break')} == 'yes'
          until: ${meet('until')} == 'yes'
          changed_when: ${meet('changed')} == 'yes'
          failed_when: ${meet('failed')} == 'no'
        - debug: { msg: '{{ item }}' }
          with_lines: ./meet with {{ inventory_hostname }} yes
        - meta: end_host
          when: ${meet('meta')} == 'no'
        - block: [{ debug: }]
          loop: "{{ [${meet('block')}] }}"
      `),
    });
    expect([project.read('ran.a'), project.read('ran.b')]).toEqual(['yes item\n', 'yes item\n']);
  });

  test('in modules that render', async () => {
    const { project, run } = await expectMeetings({
      'page.j2': `{{ ${meet('template')} }}\n`,
      'site.yml': playbook(`
        - template: { src: page.j2, dest: '{{ playbook_dir }}/page.{{ inventory_hostname }}' }
        - { name: show, debug: { var: slow }, vars: { slow: "{{ ${meet('debug')} }}" } }
        - assert: { that: "${meet('assert')} == 'yes'" }
      `),
    });
    expect(project.read('page.b')).toBe('yes\n');
    expect(run.task('show', 'b').result).toMatchObject({ slow: 'yes' });
  });

  test('in keywords, the environment and connection variables', async () => {
    const { project } = await expectMeetings({
      'site.yml': playbook(`
        - shell: echo $WORD >ran.{{ inventory_hostname }}; false
          environment: { WORD: "{{ ${meet('environment')} }}" }
          vars: { ansible_remote_tmp: "{{ playbook_dir }}/{{ ${meet('connection')} }}" }
          become: "{{ ${meet('become', 'no')} }}"
          check_mode: "{{ ${meet('check', 'no')} }}"
          no_log: "{{ ${meet('hide', 'no')} }}"
          ignore_errors: "{{ ${meet('ignore')} }}"
          timeout: "{{ ${meet('timeout', '60')} }}"
          notify: "{{ [] if ${meet('notify')} }}"
        - debug:
          delegate_to: "{{ ${meet('delegate', 'a')} }}"
      `),
    });
    expect(project.read('ran.b')).toBe('yes\n');
  });

  test('in includes, vars_files and names', async () => {
    const { run } = await expectMeetings({
      'yes.yml': 'word: found',
      'tasks.yml': '- { name: included, debug: { var: word } }',
      'site.yml': playbook(
        `
        - include_tasks: "{{ ${meet('include', 'tasks')} }}.yml"
        - { name: "{{ ${meet('name')} }}", debug: }
        `,
        { strategy: 'free', vars_files: [`{{ ${meet('files')} }}.yml`] },
      ),
    });
    expect(run.stdout.match(/"word": "found"/g)).toHaveLength(2);
  });

  test('in the imports of an included file', async () => {
    const tasks = (host) => `
      - import_role: { name: first }
      - import_tasks: "{{ lookup('pipe', './meet import ${host} last') }}.yml"`;
    const project = scratchProject({
      inventory: PAIR,
      meet: MEET,
      'a.yml': tasks('a'),
      'b.yml': tasks('b'),
      'last.yml': '- debug:',
      'roles/first/tasks/main.yml': '- debug:',
      'site.yml': playbook(`- include_tasks: '{{ inventory_hostname }}.yml'`, { strategy: 'free' }),
    });
    (await project.play()).succeeded();
    expect([project.exists('alone'), project.read('calls').length]).toEqual([false, 18]);
  });

  test('in a queue of TypeScript calls, none of which is slow by itself', async () => {
    const project = scratchProject({
      inventory: 'h[1:20] ansible_connection=local',
      'filter_plugins/own.ts': `
        import { threadId } from 'node:worker_threads';
        import { defineFilter } from 'playbook-runner';
        const nap = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
        export const thread = defineFilter(() => (nap(), 'thread-' + threadId));`,
      'site.yml': playbook(`- debug: { msg: '{{ 0 | thread }}' }`),
    });
    expect(new Set((await project.play()).succeeded().stdout.match(/thread-\d+/g)).size).toBeGreaterThan(1);
  });

  test('in TypeScript plugins, and in the variables that they read', async () => {
    const { run } = await expectMeetings({
      'lookup_plugins/own.ts': OWN,
      'site.yml': playbook(`
        - assert: { that: "${meet('plugin', 'yes', 'sh')} == 'yes'" }
        - { name: read, debug: { msg: "{{ 'slow' | read }}" }, vars: { slow: "{{ ${meet('inner', 'yes', 'sh')} }}" } }
      `),
    });
    expect(run.task('read', 'b').result).toEqual({ msg: 'yes' });
  });

  test('in the url lookup', async () => {
    const waiting: (() => void)[] = [];
    const url = await serve((_, response) => {
      if (waiting.push(() => response.end('met')) === 2) for (const answer of waiting) answer();
    });
    const project = scratchProject({
      inventory: PAIR,
      'site.yml': playbook(`- assert: { that: "lookup('url', '${url}', timeout=20) == 'met'" }`),
    });
    (await project.play()).succeeded();
    expect(waiting).toHaveLength(2);
  });

  test("in the file lookup of a pipe, which another host's lookup fills", async () => {
    const project = scratchProject({
      inventory: PAIR,
      'site.yml': playbook(`
        - name: read
          debug: { msg: "{{ lookup('file', 'fifo') if inventory_hostname == 'a' else lookup('pipe', 'echo sent >fifo') }}" }
      `),
    });
    execFileSync('mkfifo', [project.path('fifo')]);
    expect((await project.play()).task('read', 'a').result).toMatchObject({ msg: 'sent' });
  });
});

test.each([
  [[], 5],
  [['--forks', '2'], 2],
])('with %j, %d lookups run at once', async (args, width) => {
  const project = scratchProject({
    inventory: inventoryOf(Array.from({ length: width * 2 }, (_, index) => `h${index}`)),
    // The first ones stay until their number is full, and a little longer for any that should not be there.
    count: `#!/bin/sh
echo in >>log
for i in $(seq 400); do [ "$(grep -c in log)" -ge ${width} ] && break; sleep .05; done
sleep .2; echo out >>log`,
    'site.yml': playbook(`- debug: { msg: "{{ lookup('pipe', './count') }}" }`),
  });
  (await project.play(args)).succeeded();
  let running = 0;
  const counts = project
    .read('log')
    .match(/\w+/g)!
    .map((line) => (running += line === 'in' ? 1 : -1));
  expect(Math.max(...counts)).toBe(width);
});

test('a render that has waited gives what one pass would have', async () => {
  const project = scratchProject({
    note: 'old',
    'lookup_plugins/count.js': `
      import { defineLookup } from 'playbook-runner';
      let calls = 0;
      export const count = defineLookup(function () { return [[++calls, this.variable('slow')]]; });
    `,
    'page.j2': `
      {% set drawn = [10**9 | random, now().isoformat(), lookup('password', '/dev/null chars=digits'), range(9) | shuffle | join] | join('-') %}
      {% set counted = lookup('count') %}{% set _ = counted.append('more') %}
      {{ lookup('file', 'note') }} {{ (playbook_dir ~ '/made') is exists }}
      {{ lookup('pipe', 'echo new >note; touch made; echo ' ~ drawn) == drawn }}
      {{ lookup('file', 'note') }} {{ counted }} {{ lookup('count') }}
      {% for _ in range(40) %}{{ lookup('pipe', 'echo >>calls; wc -l <calls') | trim }},{% endfor %}
    `.replace('10**9', '1000000000'),
    'site.yml': playbook(`
      - template: { src: page.j2, dest: '{{ playbook_dir }}/page' }
        vars: { slow: "{{ lookup('pipe', 'echo >>reads; wc -l <reads') | int }}" }
    `),
  });
  (await project.play()).succeeded();
  const numbers = Array.from({ length: 40 }, (_, index) => `${index + 1},`).join('');
  expect(project.read('page').trim()).toBe(`old False\nTrue\nnew [1, 1, 'more'] [2, 2]\n${numbers}`);
  expect(project.read('reads')).toBe('\n\n');
});

test('all hosts get the one password of a file', async () => {
  const project = scratchProject({
    inventory: inventoryOf('abcdefgh'.split('')),
    'site.yml': playbook(`
      - set_fact: { word: "{{ lookup('pipe', 'true') }}{{ lookup('password', 'kept') }}{{ lookup('pipe', 'true') }}" }
      - assert: { that: "word == lookup('file', 'kept')" }
    `),
  });
  expect((await project.play()).succeeded().recap.h.ok).toBe(2);
});

test.each([
  ['an argument', `- debug: { msg: "{{ lookup('pipe', './hang; true') }}" }`],
  ['a name', `- { name: "{{ lookup('pipe', './hang; true') }}", debug: }`],
])("a signal to runner alone ends the lookup in %s, with the command's children", async (_, task) => {
  const project = scratchProject({
    hang: '#!/bin/sh\necho $$ >draft; mv draft pid; exec sleep 600',
    'site.yml': playbook(`${task}\n- command: touch after`),
  });
  const child = project.start(['play', 'site.yml', '-i', 'inventory']);
  const pid = await vi.waitFor(() => project.read('pid').trim(), 20_000);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([99, null]);
  await vi.waitFor(() => expect(isRunning(pid)).toBe(false), 20_000);
  expect(project.exists('after')).toBe(false);
});

const STUCK = "{{ lookup('pipe', 'echo $$ >pid; exec sleep 600') }}";

test.for([
  ['a TypeScript plugin', `- debug: { msg: "${STUCK.replace('pipe', 'sh')}" }`, {}],
  ['a TypeScript plugin that computes', '- debug: { msg: "{{ 1 | spin }}" }', {}],
  ["a play's keyword", '- ping:', { serial: STUCK }],
  ['gather_facts', '- ping:', { gather_facts: STUCK }],
  ['a tag', `- { ping: , tags: "${STUCK}" }`, {}],
  ["a handler's name", '- { command: id, notify: x }', { handlers: [{ name: STUCK, ping: null }] }],
  ["a module's variable", '- shell: id', { vars: { ansible_async_dir: STUCK } }, '\n  async: 9'],
  ['the Python of a host', '- setup:', { vars: { ansible_python_interpreter: STUCK } }],
] as const)('Ctrl-C ends a lookup in %s', async ([name, task, keywords, more = '']) => {
  const project = scratchProject({ 'site.yml': playbook(task + more, keywords) });
  if (name.includes('TypeScript')) project.write({ 'lookup_plugins/own.ts': OWN });
  const child = project.start(['play', 'site.yml', '-i', 'inventory']);
  await vi.waitFor(() => expect(project.read('pid')).toMatch(/\n/), 20_000);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([99, null]);
  await vi.waitFor(() => expect(isRunning(Number(project.read('pid')))).toBe(false), 20_000);
});

const LOADING = {
  'an import': { 'tasks.yml': `- import_tasks: "${STUCK}"` },
  'a constructed inventory': {
    'more.yml': `{ plugin: constructed, compose: { slow: "lookup('pipe', './stuck')" } }`,
  },
  'an inventory script': { 'more.yml': '#!/bin/sh\n./stuck; echo {}' },
};

describe.for([
  ['at the start', 'touch armed', '- import_tasks: tasks.yml'],
  ['during the run', 'true', '- command: touch armed\n- meta: refresh_inventory\n- include_tasks: tasks.yml'],
])('a signal %s', ([, prepare, tasks]) => {
  test.for(Object.entries(LOADING))('ends what %s waits for', async ([, files]) => {
    const project = scratchProject({
      stuck: '#!/bin/sh\n[ -e armed ] || exit 0; echo $$ >pid; exec sleep 600',
      'tasks.yml': '[]',
      'more.yml': 'all:',
      'site.yml': playbook(tasks),
      ...files,
    });
    await project.run(['sh', '-c', prepare]);
    const child = project.start(['play', 'site.yml', '-i', 'inventory', '-i', 'more.yml', '--output', 'json']);
    await vi.waitFor(() => expect(project.read('pid')).toMatch(/\n/), 20_000);
    child.kill('SIGTERM');
    expect(await once(child, 'exit')).toEqual([99, null]);
    await vi.waitFor(() => expect(isRunning(Number(project.read('pid')))).toBe(false), 20_000);
  });
});

test('an included file that waits for the name of an import adds its roles once', async () => {
  const project = scratchProject({
    'tasks.yml': `- import_role: { name: first }\n- import_tasks: "{{ lookup('pipe', 'sleep .1; echo last') }}.yml"`,
    'last.yml': '- { name: roles, debug: { var: ansible_play_role_names } }',
    'roles/first/tasks/main.yml': '- debug:',
    'site.yml': playbook('- include_tasks: tasks.yml'),
  });
  expect((await project.play()).task('roles').result).toEqual({ ansible_play_role_names: ['first'] });
});
