// The debugger, at a real prompt.
import { expect, test } from 'vitest';
import { example } from '../../support/manual.ts';
import { playbook, scratchProject, type ProjectFolder } from '../../support/project.ts';
import { openTerminal } from './terminal.ts';

const TWO_HOSTS = 'a ansible_connection=local\nb ansible_connection=local\n';

async function openDebugger(project: ProjectFolder, environment = '', flags = '--output plain') {
  const terminal = await openTerminal(project, environment, flags);
  let asked = 1;
  const atPrompt = () => terminal.shows(new RegExp(`(?:\\(debug\\)>[^]*?){${asked - 1}}\\(debug\\)>$|exit \\d+$`));
  const opening = await atPrompt();
  return {
    ...terminal,
    opening,
    /** Types a line, and gives what is printed before the next prompt or the end. */
    async ask(line: string) {
      await terminal.type('-l', line);
      await terminal.type('Enter');
      asked++;
      const parts = (await atPrompt()).split(/^.*\(debug\)>.*$/m);
      return parts[asked - 1]!.trim();
    },
  };
}

test("the manual's session, under the live view", async () => {
  const project = scratchProject({
    'site.yml': example('docs/debugging.md', 'debugger: on_failed'),
    inventory: 'web1 ansible_connection=local\n',
    'group_vars/all.yml': 'release: v2\n',
    'releases/v1/VERSION': '1.0\n',
  });
  const debugging = await openDebugger(project, '', '');
  expect(debugging.opening).toMatch(/failed: \[web1\]\n[^]*File not found: releases\/v2\/VERSION[^]*site.yml:\d+/);
  const [, ...exchanges] = example('docs/debugging.md', '(debug)> explain').split(/^.*\(debug\)> /m);
  for (const exchange of exchanges.slice(0, -1)) {
    const [line, ...reply] = exchange.split('\n');
    const words = (text: string) => text.split(/\s+/).filter(Boolean);
    expect(words(await debugging.ask(line!))).toEqual(words(reply.join('\n')));
  }
  expect(await debugging.ask(exchanges.at(-1)!.trim())).toMatch(/web1 +1 ok +0 changed\n[^]*exit 0/);
});

test('hosts stop one by one; an edit is for one host and task; mistakes at the prompt end nothing', async () => {
  const project = scratchProject({
    inventory: TWO_HOSTS,
    'site.yml': playbook(
      `
      - name: Write
        copy: { content: '{{ word }}-{{ item }}', dest: 'none/{{ inventory_hostname }}-{{ item }}', mode: '0600' }
        loop: [1, 2]
        register: { written: _task.loop_result.results | length }
      - { name: After, debug: { msg: '{{ word }} {{ written }}' } }
      `,
      { debugger: 'on_failed', vars: { word: 'old' } },
    ),
  });
  const debugging = await openDebugger(project);
  expect(debugging.opening).toMatch(/failed: \[b\] \(item=2\)[^]*failed: \[a\] \(item=1\)[^]*\[a\] TASK: Write/);
  expect(await debugging.ask('item + result._result.results | length')).toBe('3');
  expect(await debugging.ask('p wrod')).toMatch(/'wrod' is undefined/);
  expect(await debugging.ask('word = 1 +')).toMatch(/^error\[template-syntax\]/);
  expect(await debugging.ask('explain a b')).toMatch(/the name of one variable/);
  expect(await debugging.ask('help')).toMatch(/Change an argument/);
  await debugging.ask(`task.args['dest'] = '{{ playbook_dir }}/out-{{ item }}'`);
  await debugging.ask(`del(task.args['mode'])`);
  await debugging.ask(`task_vars['word'] = word | replace('old', 'new')`);
  expect(await debugging.ask('task.args.content')).toBe('"new-1"');
  expect(await debugging.ask('r')).toMatch(/changed: \[a\] => \(item=2\)[^]*failed: \[b\] \(item=1\)/);
  expect(await debugging.ask('task.args.dest ~ word')).toBe('"none/b-1old"');
  const end = await debugging.ask('c');
  expect(end).toMatch(
    /"msg": "old 2"[^]*a +: ok=2 +changed=1 +unreachable=0 +failed=0[^]*b +: ok=0 .*failed=1[^]*exit 2/,
  );
  expect([project.read('out-1'), project.read('out-2')]).toEqual(['new-1', 'new-2']);
  expect(project.mode('out-1')).not.toBe(0o600);
});

test('secrets stay masked, no_log shows nothing, and Ctrl-D ends the run', async () => {
  const project = scratchProject({
    password: 'vault-password\n',
    'group_vars/all.yml': 'token: s3cret-t0ken\npin: 4711\n',
    'site.yml': playbook(`
      - { name: Ignored, fail: , ignore_errors: true }
      - { name: Never, fail: , debugger: never, ignore_errors: true }
      - { name: Open, fail: { msg: 'bad {{ token }}' }, vars: { url: 'pin={{ pin }}' }, debugger: always, ignore_errors: true }
      - { name: Closed, fail: { msg: private-words }, no_log: true }
    `),
  });
  (await project.runner(['vault', 'encrypt', '--vault-password-file', 'password', 'group_vars/all.yml'])).succeeded();
  const debugging = await openDebugger(project, 'ANSIBLE_STRATEGY=debug', '--vault-password-file password');
  expect(debugging.opening).toMatch(/TASK: Open \(debug\)>$/);
  expect(await debugging.ask('result.msg')).toBe('"bad ********"');
  expect(await debugging.ask('url')).toBe('"pin=********"');
  expect(await debugging.ask('token | upper')).toBe('"********"');
  expect(await debugging.ask('explain url')).toMatch(/built from +pin = \*{8}/);
  expect(await debugging.ask('task_vars')).toMatch(/"token": "\*{8}"/);
  await debugging.ask('c');
  expect(await debugging.ask('task.args')).toMatch(/no_log/);
  await debugging.type('C-d');
  expect(await debugging.shows(/exit 99/)).not.toMatch(/s3cret|4711|private-words/i);
});

test('a redo sees a repaired template and keeps due handlers, and a resume repeats neither try', async () => {
  const project = scratchProject({
    'motd.j2': '{{ nothing }}',
    'site.yml': playbook(
      `
      - { name: Count, shell: 'echo x >> log', debugger: always }
      - name: Render
        template: { src: '{{ item }}.j2', dest: '{{ playbook_dir }}/{{ item }}' }
        loop: [first, motd]
        notify: Restart
      - { name: Same, copy: { content: same, dest: '{{ playbook_dir }}/same' }, notify: Reload, debugger: always }
      - meta: flush_handlers
      - { name: Gate, command: test -e fixed, debugger: never }
      `,
      {
        handlers: [
          { name: 'Restart', shell: 'echo restart >> log' },
          { name: 'Reload', shell: 'echo reload >> log' },
        ],
      },
    ),
    'first.j2': 'first',
  });
  const debugging = await openDebugger(project, 'ANSIBLE_ENABLE_TASK_DEBUGGER=1');
  await debugging.ask('redo');
  expect(await debugging.ask('continue')).toMatch(/'nothing' is undefined/);
  project.write({ 'motd.j2': 'repaired' });
  expect(await debugging.ask('r')).toMatch(/^changed: \[a\]$/m);
  expect(await debugging.ask('r')).toMatch(/^changed: \[a\]$/m);
  expect(await debugging.ask('c')).toMatch(/exit 2/);
  expect([project.read('motd'), project.read('log')]).toEqual(['repaired', 'x\nx\nrestart\nreload\n']);
  project.write({ fixed: '' });
  expect((await project.play(['--resume'])).succeeded().statuses()).toMatchObject({ Gate: 'changed' });
  expect(project.read('log')).toBe('x\nx\nrestart\nreload\n');
});

test('on_skipped and on_unreachable, and task_debugger_ignore_errors', async () => {
  const project = scratchProject({
    'site.yml': playbook(`
      - { name: Skipped, debug: { msg: it ran }, when: wanted | default(false), debugger: on_skipped }
      - { name: Lost, ping: , debugger: on_unreachable, vars: { ansible_connection: ssh, ansible_host: 127.0.0.1, ansible_port: 1 } }
      - { name: Ignored, fail: , ignore_errors: true, debugger: on_failed }
    `),
  });
  const debugging = await openDebugger(project, 'ANSIBLE_TASK_DEBUGGER_IGNORE_ERRORS=no');
  await debugging.ask('wanted = true');
  expect(await debugging.ask('r')).toMatch(/it ran[^]*unreachable: \[a\]/);
  await debugging.ask(`ansible_connection = 'local'`);
  expect(await debugging.ask('r')).toMatch(/ok: \[a\][^]*failed: \[a\]/);
  expect(await debugging.ask('q')).toMatch(/unreachable=0[^]*exit 99/);
});
