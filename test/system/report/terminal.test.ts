// The live view and prompts, in a real terminal.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';
import { openTerminal } from './terminal.ts';

const WAIT = `'cd {{ playbook_dir }}; echo working; while [ -e site.yml -a ! -e go ]; do sleep 0.1; done'`;

test('200 hosts: it names those it waits for, then leaves a line a task and grouped failures', async () => {
  const project = scratchProject({
    inventory: 'web[001:200] ansible_connection=local\n',
    'site.yml': playbook(
      `
      - { name: Greet, debug: { msg: "\\e]0;title\\ahello" } }
      - { name: Wait, shell: ${WAIT}, when: inventory_hostname == 'web007' }
      - { name: Check, fail: { msg: disk full }, when: inventory_hostname > 'web195' }
      `,
      { name: 'Web' },
    ),
  });
  const terminal = await openTerminal(project);
  await terminal.shows(/Wait +199\/200 .*\n +web007 +[\d.]+s +working/);
  project.write({ go: '' });
  expect((await terminal.shows(/exit 2/)).split('\n').filter((line) => !/^ +\d* +\|/.test(line))).toEqual([
    'Web  200 hosts: web[001:200]',
    '  ✓ Greet  200 ok',
    '      web[001:200]  hello',
    '  ● Wait  1 changed  199 skipped',
    '  ✗ Check  5 failed  195 skipped',
    '      web[196:200]  disk full',
    expect.stringMatching(/--> site\.yml:7:/),
    '',
    'Recap',
    '  ✓ web[001:006], web[008:195]  1 ok  0 changed  0 failed  2 skipped',
    '  ● web007  2 ok  1 changed  0 failed  1 skipped',
    '  ✗ web[196:200]  1 ok  0 changed  1 failed  1 skipped',
    '',
    '5 of 200 hosts failed',
    'To go on from here, give the same command with --resume',
    'exit 2',
  ]);
  expect(await terminal.screen('-e')).toContain('\x1b[31m');
});

test('a rolling update names each batch, and says when it stops before the last', async () => {
  const project = scratchProject({
    inventory: 'h[1:3] ansible_connection=local\n',
    'site.yml': playbook(`- assert: { that: inventory_hostname == 'h1' }`, { name: 'Roll', serial: 1 }),
  });
  const screen = await (await openTerminal(project)).shows(/exit 2/);
  expect(screen.match(/^Roll.*|The play.*/gm)).toEqual([
    'Roll  batch 1 of 3, 1 host: h1',
    'Roll  batch 2 of 3, 1 host: h2',
    'The play stopped in batch 2 of 3. The hosts of later batches were not started.',
  ]);
});

test('under strategy: free two tasks run at once, Ctrl-C names them, and NO_COLOR is honoured', async () => {
  const project = scratchProject({
    inventory: 'h[1:3] ansible_connection=local\n',
    'site.yml': playbook(
      `
      - { name: First, shell: ${WAIT}, when: inventory_hostname == 'h1' }
      - { name: Second, shell: ${WAIT} }
      `,
      { strategy: 'free' },
    ),
  });
  const terminal = await openTerminal(project, 'NO_COLOR=1');
  await terminal.shows(/First +2\/3.*\n +h1 .*working\n.*Second +0\/2.*\n +h[23] .*working\n +h[23] .*working/);
  expect(await terminal.screen('-e')).not.toContain('\x1b');
  await terminal.type('C-c');
  await terminal.shows(/nothing new will start/);
  // Sooner than this, it would be taken for an echo of the first.
  await sleep(250);
  await terminal.type('C-c');
  expect(await terminal.shows(/exit \d+/)).toMatch(
    /■ Second {2}cut short on 2 hosts\n +h2, h3\n.*Interrupted.*--resume/s,
  );
  expect(await terminal.screen('-e')).not.toContain('\x1b');
});

test('the view stands aside for prompts, and a private answer is not echoed', async () => {
  const prompts = [
    { name: 'who', prompt: 'Name', private: false },
    { name: 'word', prompt: 'Password' },
  ];
  const project = scratchProject({
    'site.yml': playbook(
      `
      - { pause: { prompt: Sure }, register: sure }
      - debug: { msg: '{{ who }} {{ word | length }} {{ word | upper }} {{ sure.user_input }}' }
      `,
      { vars_prompt: prompts },
    ),
  });
  const terminal = await openTerminal(project);
  await terminal.shows(/Name:/);
  await terminal.type('bob', 'Enter');
  await terminal.shows(/Password:/);
  await terminal.type('abcd', 'Enter');
  await terminal.shows(/Sure:/);
  await terminal.type('yes', 'Enter');
  expect(await terminal.shows(/exit 0/)).toMatch(/^Name: bob\nPassword:\n.*Sure: yes\n.* a {2}bob 4 \*{8} yes\n/s);
});

test('--step asks before each task, until it is told to continue', async () => {
  const names = ['one', 'two', 'three', 'four'];
  const tasks = names.map((name) => `- { name: ${name}, command: touch ${name} }`).join('\n');
  const project = scratchProject({ 'site.yml': playbook(tasks) });
  const terminal = await openTerminal(project, '', '--step');
  for (const [name, answer] of Object.entries({ one: 'y', two: 'n', three: 'c' })) {
    await terminal.shows(new RegExp(`TASK: ${name} .*ontinue:$`));
    await terminal.type(answer, 'Enter');
  }
  await terminal.shows(/exit 0/);
  expect(names.filter((name) => project.exists(name))).toEqual(['one', 'three', 'four']);
});

test('a narrower window leaves no stale lines, and loses no finished ones', async () => {
  const project = scratchProject({
    inventory: 'h[1:3] ansible_connection=local\n',
    'site.yml': playbook(`
      - { name: Greet, ping: }
      - { name: Wait, shell: ${WAIT.replace('working', 'working '.repeat(9))} }
    `),
  });
  const terminal = await openTerminal(project);
  await terminal.shows(/h3 .*working/);
  await terminal.resize(74);
  await terminal.shows(/h3 .*…/);
  project.write({ go: '' });
  expect(await terminal.shows(/exit 0/)).toMatch(/^all .*\n {2}✓ Greet {2}3 ok\n {2}● Wait {2}3 changed\n\nRecap/);
});

test.for([
  ['ANSIBLE_CALLBACK_RESULT_FORMAT=yaml', '', true],
  ['', '--output plain', false],
  ['', '--output json', false],
  ['', '--check', false],
  ['', '--rollback', false],
  ['CI=1', '', false],
] as const)('whether a failed run with "%s" "%s" offers --resume: %s', async ([environment, flags, isOffered]) => {
  const project = scratchProject({ 'site.yml': playbook('- fail:') });
  const screen = await (await openTerminal(project, environment, flags)).shows(/exit 2/);
  expect(screen.includes('with --resume')).toBe(isOffered);
});

test('a shim does not offer --resume', async () => {
  const project = scratchProject({ 'site.yml': playbook('- fail:') });
  const screen = await (await openTerminal(project, '', '', 'ansible-playbook')).shows(/exit 2/);
  expect(screen).toContain('failed=1');
  expect(screen).not.toContain('--resume');
});
