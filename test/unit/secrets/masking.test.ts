import { describe, expect, test } from 'vitest';
import { playbook } from '../../support/project.ts';
import { inline, vault, vaultedProject } from './support.ts';

const MASK = '********';
const VAULT = vault(`
  db_password: Xq7-live-Zr9
  pin: 4827
  code: qzjx
  phrase: four words of it
  rate: 3.25
  born: 1984-02-03
  workers: 2
  many: [${'kvwq, '.repeat(100)}]
  smtp_host: localhost
  env: production
  login_password: sunshine
  secrets: { stage: production, keyboard: german }
  nested: { door: '9154', list: [plain, kvwq] }
`);

/** What `debug` shows for each expression, by the expression. */
async function shown(expressions: string[], files = {}, args: string[] = []) {
  const tasks = expressions.map((text, index) => `- { name: t${index}, debug: { msg: ${JSON.stringify(text)} } }`);
  const project = vaultedProject({
    'group_vars/all/vault.yml': VAULT,
    'site.yml': playbook(tasks.join('\n')),
    ...files,
  });
  const run = (await project.play(args)).succeeded();
  return Object.fromEntries(expressions.map((text, index) => [text, run.task(`t${index}`).result.msg]));
}

describe('a secret stays masked', () => {
  test.each(['db_password', 'pin', 'code', 'env', 'inline_pin', 'nested.door'])(
    '%s, whatever is made of it',
    async (name) => {
      const forms = [
        'X',
        'X | b64encode',
        'X | upper',
        'X | string | reverse',
        "X | hash('sha1')",
        "X | string | password_hash('sha512', 'saltsalt')",
        '(X | string)[1:]',
        '(X | string)[0]',
        '(X | string).upper()',
        '(X | string).encode().hex()',
        "('user:' ~ X) | b64encode",
        "[X] | map('string') | map('b64encode') | first",
        '{"k": X} | to_json | b64encode',
        "X | b64encode | hash('md5') | truncate(9, true, '')",
        "'%s' | format(X) | regex_replace('^.', '_')",
        'hostvars[inventory_hostname].X | b64encode',
        "lookup('vars', 'X'.split('.')[0]) | string | b64encode",
      ].map((form) => `{{ ${form.replaceAll('X', name)} }}`);
      const results = await shown(forms, { 'host_vars/a.yml': inline('inline_pin', '7319') });
      expect(results).toEqual(Object.fromEntries(forms.map((form) => [form, MASK])));
    },
  );

  test('and the text around it stays readable', async () => {
    const expected = {
      'pin{{ pin }}!': `pin${MASK}!`,
      '{{ pin + 1 }}': MASK,
      "{{ {'user': 'bob', 'pin': code, 'on': true} | to_json }}": `{"user": "bob", "pin": "${MASK}", "on": true}`,
      "{{ ('bob:' ~ db_password).split(':') }}": ['bob', MASK],
      "{{ ['a', code] | join('-') }}": `a-${MASK}`,
      "{{ 'a\\nb=' ~ db_password | quote }}": `a\\nb=${MASK}`,
      '{{ db_password | length }} {{ code == "x" }}': '12 False',
      "{{ code }} {{ 'other' | upper }}": `${MASK} OTHER`,
      "{{ env | ternary('yes', 'no') }}": 'yes',
      '{% for c in code %}{{ c }}.{% endfor %}': `${MASK}.`.repeat(4),
      '{{ [rate, born] }}': [MASK, MASK],
      '{{ rate * 2 }} {{ born }}': `${MASK} ${MASK}`,
      '{{ many | hash }}': MASK,
      '{{ nested }}': { door: MASK, list: [MASK, MASK] },
    };
    expect(await shown(Object.keys(expected))).toEqual(expected);
  });

  test('wherever the vault is', async () => {
    const files = {
      'extra.yml': vault('from_extra: 1111'),
      'hosts.yml': vault(
        'all: { hosts: { a: { from_yaml: 2222 } }, vars: { of_group: 3333, ansible_group_priority: 2 } }',
      ),
      'hosts.ini': vault('a from_ini=4444\n'),
      'files/word': vault('5555\n'),
      'host_vars/a.yml': vault('built: "66{{ 33 * 2 }}"'),
    };
    const forms = ['from_extra', 'from_yaml', 'of_group', 'from_ini', "lookup('file', 'word')", 'built'];
    const args = ['-e', '@extra.yml', '-i', 'hosts.yml', '-i', 'hosts.ini'];
    const results = await shown(
      forms.map((form) => `{{ ${form} }}`),
      files,
      args,
    );
    expect(Object.values(results)).toEqual(forms.map(() => MASK));
  });

  test.each([[], ['--output', 'json'], ['--output', 'ndjson']])('from task to task %j', async (...format) => {
    const project = vaultedProject({
      'group_vars/all/vault.yml': VAULT,
      'more.yml': vault('loaded: 6083'),
      'inner.yml': '- debug: { msg: "{{ item }} {{ handed }}" }',
      'secret-tasks.yml': vault('- { debug: { msg: "{{ own }}" }, vars: { own: 3391 } }'),
      'site.yml': playbook(
        `
        - set_fact: { kept: "x{{ pin }}", big: "{{ code | upper }}", cacheable: true }
        - { name: "Use {{ kept }}", shell: "echo {{ kept }} {{ big }}", register: echoed }
        - debug: { msg: "{{ echoed.stdout }} {{ echoed.stdout_lines[0] | lower }} {{ ansible_facts.kept }}" }
        - debug: { var: echoed }
        - { set_fact: { all: "{{ all | default([]) + [{'n': item, 'p': pin}] }}" }, loop: [a, b, c] }
        - debug: { var: 'all[0]' }
        - include_vars: more.yml
        - debug: { var: loaded }
        - { include_tasks: inner.yml, loop: "{{ nested.list }}", vars: { handed: "{{ nested.door }}" } }
        - include_tasks: secret-tasks.yml
        - add_host: { name: b, given: "{{ pin }}" }
        - debug: { var: hostvars.b.given }
        - set_stats: { data: { counted: "{{ code }}" } }
        - block: [{ fail: { msg: "bad {{ code }}" } }]
          rescue: [{ debug: { var: ansible_failed_result.msg } }]
        - { file: { path: /, state: "{{ code }}" }, ignore_errors: true }
      `,
        { name: 'Play {{ own }}', vars_files: ['more.yml'], vars: { own: '{{ loaded }}' } },
      ),
    });
    const run = (
      await project.play(['-v', '--stream', ...format], { env: { ANSIBLE_SHOW_CUSTOM_STATS: '1' } })
    ).succeeded();
    // Times and temporary names have digits of their own.
    const text = (run.stdout + run.stderr).replace(/"time":\d+|\d\d:\d\d\.\d+|runner-test-\w+|"id": ?"[^"]*"/g, '');
    expect(text).toContain(`x${MASK} ${MASK}`);
    expect(text.match(/.{0,40}(?:4827|qzjx|6083|kvwq|9154|3391)/gi)).toBeNull();
  });

  test('and hosts get the real values, of their own types', async () => {
    const project = vaultedProject({
      'group_vars/all/vault.yml': VAULT,
      'site.yml': playbook(`
        - set_fact: { kept: "{{ [pin, nested] }}" }
        - { command: "echo {{ item }}", loop: ["{{ pin }}"], register: echoed }
        - copy: { dest: out, content: "{{ kept | to_json }} {{ echoed.results[0].item + 1 }} {{ kept[0] is integer }}" }
      `),
    });
    (await project.play()).succeeded();
    expect(project.read('out')).toBe('[4827, {"door": "9154", "list": ["plain", "kvwq"]}] 4828 True');
  });

  test("in a command's words, but not in its exit code and times", async () => {
    const project = vaultedProject({
      'group_vars/all/vault.yml': VAULT,
      'site.yml': playbook(`
        - command: echo {{ phrase }} -j{{ workers }}
        - { shell: 'exit {{ workers }}', failed_when: false }
      `),
    });
    const run = (await project.play(['-v'])).succeeded();
    expect(run.task('command').result.cmd).toEqual(['echo', MASK, MASK, MASK, MASK, `-j${MASK}`]);
    expect(run.task('shell').result).toMatchObject({ rc: 2, start: expect.stringMatching(/^2[^*]+$/) });
  });

  test('unless it is asked for', async () => {
    expect(await shown(['{{ pin }} {{ code | upper }}'], {}, ['--show-secrets'])).toEqual({
      '{{ pin }} {{ code | upper }}': '4827 QZJX',
    });
  });
});

test('a password is masked where a host says it unasked, and an everyday word is not', async () => {
  const project = vaultedProject({
    'group_vars/all/vault.yml': VAULT,
    'host_vars/a.yml': `${inline('api_token', 'moonlight')}stage: production\nansible_user: "{{ env }}"`,
    config: 'listen here\npassword Xq7-live-Zr9\n',
    hosts: '127.0.0.1 localhost\n',
    'site.yml': playbook(`
      - debug: { msg: "{{ smtp_host }} {{ env }} {{ api_token }}" }
      - { name: echo, command: echo Xq7-live-Zr9 sunshine moonlight production german, register: said }
      - { name: upper, debug: { msg: "{{ said.stdout | upper }}" } }
      - { slurp: { src: config }, register: slurped }
      - { name: decode, debug: { msg: "{{ slurped.content | b64decode }}" } }
      - { name: plain, debug: { msg: "{{ stage }}" } }
      - lineinfile: { path: hosts, line: 127.0.0.1 localhost web1, regexp: ^127 }
    `),
  });
  const run = (await project.play(['-v', '--diff'])).succeeded();
  expect(run.task('debug').result.msg).toBe(`${MASK} ${MASK} ${MASK}`);
  expect(run.task('echo').result.stdout).toBe(`${MASK} ${MASK} ${MASK} production german`);
  expect(run.task('upper').result.msg).toBe(MASK);
  expect(run.task('slurp').result.content).toContain(MASK);
  expect(run.task('decode').result.msg).toBe(`listen here\npassword ${MASK}\n`);
  expect(run.task('plain').result.msg).toBe('production');
  expect(run.stdout).toContain('-127.0.0.1 localhost\n+127.0.0.1 localhost web1\n');

  const explain = async (name: string) =>
    (await project.runner(['explain', name, 'site.yml', '-i', 'inventory'])).stdout;
  expect(await explain('stage')).toContain('"production"');
  expect(await explain('env')).not.toContain('production');
});

test.each([[], ['--output', 'json'], ['--output', 'ndjson']])(
  'a rotated secret hides its old value %j',
  async (...format) => {
    const project = vaultedProject({
      'group_vars/all/vault.yml': VAULT,
      'app.j2': 'port=81\npassword={{ db_password }}\nkeep=1\npin: {{ pin }}\nkeep=2\nauth {{ code | b64encode }}\n',
      app: 'port=80\npassword=OLD-one\nkeep=1\npin: OLD2\nkeep=2\nauth OLD3\n',
      two: 'first_password = OLD4\nsecond_password = OLD5\n',
      'files/key': vault('BEGIN\nnew+key+line\n\nEND\n'),
      key: 'BEGIN\nOLD6\n\nOLD7\nEND\n',
      'site.yml': playbook(`
      - { template: { src: app.j2, dest: ./app }, register: written }
      - { lineinfile: { path: two, regexp: ^first, line: "first_password = {{ db_password }}" }, register: edited }
      - debug: { msg: ["{{ written }}", "{{ edited }}"] }
      - copy: { src: key, dest: ./key }
    `),
    });
    const env = { ANSIBLE_LOG_PATH: 'log', RUNNER_HISTORY_DETAILS: 'yes' };
    const run = (await project.play(['--check', '--diff', '-v', ...format], { env })).succeeded();
    (await project.runner(['report', '--html', 'page.html'])).succeeded();
    for (const text of [run.stdout, project.read('log'), project.read('page.html')]) {
      expect(text.match(/.{0,40}OLD/g)).toBeNull();
      expect(text).toContain('port=80');
      expect(text).toContain(`password=${MASK}`);
    }
  },
);

test('what a TypeScript lookup makes of a secret is masked', async () => {
  const plugins = `
    import { defineLookup } from 'playbook-runner';
    export const letters = defineLookup((text) => [...text]);
    export const loud = defineLookup(function (name) { return [this.variable(name).toUpperCase()]; });
  `;
  const calls = [
    "lookup('letters', db_password)",
    "lookup('loud', 'db_password')",
    "lookup('loud', 'inventory_hostname')",
  ];
  const tasks = calls.map((call, index) => `- { name: t${index}, debug: { msg: "{{ ${call} }}" } }`);
  const project = vaultedProject({
    'group_vars/all/vault.yml': VAULT,
    'lookup_plugins/own.js': plugins,
    'site.yml': playbook(tasks.join('\n')),
  });
  const run = (await project.play()).succeeded();
  expect(run.task('t0').result.msg).toMatch(/^[*,]+$/);
  expect(['t1', 't2'].map((name) => run.task(name).result.msg)).toEqual([MASK, 'A']);
});
