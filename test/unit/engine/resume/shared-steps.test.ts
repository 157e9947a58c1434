// Steps that one host runs for others, which go on when one of those has failed.
import { describe, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../../support/project.ts';
import { failAndFix, logOf } from './support.ts';

const inventory = '[web]\na\nb\n[balancer]\nlb\n[all:vars]\nansible_connection=local\n';
const onWeb = (tasks: string, keywords = {}) => playbook(tasks, { hosts: 'web', ...keywords });
const failOn = (host: string) => `command: test -e fixed -o {{ inventory_hostname }} != ${host}`;
const UPGRADE =
  'shell: echo >> tried-{{ inventory_hostname }}; test -e fixed -o {{ inventory_hostname }} = a && echo up-{{ inventory_hostname }} >> log';

describe.concurrent('a guard that each host sets on a delegate', () => {
  const site = (on: string, off: string, delegate: string, keywords = {}) =>
    onWeb(`- { ${on}, delegate_to: ${delegate} }\n- ${UPGRADE}\n- { ${off}, delegate_to: ${delegate} }`, keywords);
  const scripts = { on: '#!/bin/sh\n', off: '#!/bin/sh\n' };

  test.for([
    ['by commands with no word in common', site('command: ./on', 'command: ./off', 'lb', { serial: 2 })],
    [
      'with no lockstep',
      site('command: ./on', 'shell: "until [ -e tried-b ]; do sleep 0.05; done; ./off"', 'lb', { strategy: 'free' }),
    ],
    ['by a file', site('copy: { content: x, dest: flag }', 'file: { path: flag, state: absent }', 'lb')],
    ['on the controller', site('command: ./on maintenance', 'command: ./off maintenance', 'localhost')],
  ])('is missed once another host has lifted it: %s', async ([, site]) => {
    const project = scratchProject({ inventory, ...scripts, 'site.yml': site! });
    await failAndFix(project);
    const refused = await project.play(['--resume']);
    expect([refused.status, logOf(project)]).toEqual([2, 'up-a']);
    expect(refused.stderr).toMatch(/at site.yml:\d+ has run since the failure, and may have undone .* at site.yml:\d+/);
  });

  test.for([
    ['is its own', site('command: "./on {{ inventory_hostname }}"', 'command: "./off {{ inventory_hostname }}"', 'lb')],
    ['is unrelated work on the controller', site('command: mkdir -p out', 'command: ./off', 'localhost')],
  ])('stops no host if it %s', async ([, site]) => {
    const project = scratchProject({ inventory, ...scripts, 'site.yml': site! });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('up-a up-b');
  });
});

test.concurrent('run_once commands that only read or log guard nothing', async () => {
  const once = ['command: /bin/true', 'shell: echo once >> said', 'command: id -u, register: id, changed_when: false'];
  const idle = once.map((task) => `- { ${task}, run_once: true }`).join('\n');
  const project = scratchProject({ inventory, 'site.yml': onWeb(`${idle}\n- ${UPGRADE}\n${idle}`) });
  await failAndFix(project);
  (await project.play(['--resume'])).succeeded();
  expect([logOf(project), logOf(project, 'said')]).toEqual(['up-a up-b', 'once once']);
});

describe.concurrent('a step that gathered from all hosts while one was missing', () => {
  const PART = 'copy: { content: "{{ inventory_hostname }}\\n", dest: "parts/{{ inventory_hostname }}" }';
  const ASSEMBLE = 'assemble: { src: parts, dest: whole }';
  const ONCE = 'run_once: true, delegate_to: lb';
  const reload = { name: 'reload', shell: 'echo $(cat whole) >> log' };
  const parts = (host: string) => `- ${failOn(host)}\n- { ${PART}, delegate_to: lb }`;

  test.for([
    ['the first host', onWeb(`${parts('a')}\n- { ${ASSEMBLE}, ${ONCE} }`), ''],
    ['the last host', onWeb(`${parts('b')}\n- { ${ASSEMBLE}, ${ONCE} }\n- shell: echo end >> log`), 'end end'],
    [
      'another play, with its handler',
      `${onWeb(parts('b'))}\n${playbook(`- { ${ASSEMBLE}, notify: reload }`, { hosts: 'lb', handlers: [reload] })}`,
      'a a b',
    ],
    [
      'fetch',
      onWeb(`
        - ${failOn('b')}
        - copy: { content: "{{ inventory_hostname }}\\n", dest: "own-{{ inventory_hostname }}" }
        - fetch: { src: "own-{{ inventory_hostname }}", dest: "parts/{{ inventory_hostname }}", flat: true }
        - { ${ASSEMBLE}, run_once: true, delegate_to: localhost }
      `),
      '',
    ],
  ])('is done again: %s', async ([, site, log]) => {
    const project = scratchProject({ inventory, 'parts/': '', 'site.yml': site! });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect([logOf(project, 'whole'), logOf(project)]).toEqual(['a b', log]);
  });

  test('also by a second resume, if the first ended before it', async () => {
    const gate = '- { command: test ! -e closed, any_errors_fatal: true, when: inventory_hostname == "b" }';
    const site = onWeb(`${parts('b')}\n${gate}\n- { ${ASSEMBLE}, ${ONCE} }`);
    const project = scratchProject({ inventory, 'parts/': '', closed: '', 'site.yml': site });
    await failAndFix(project);
    await failAndFix(project, ['--resume']);
    await project.run(['rm', 'closed']);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project, 'whole')).toBe('a b');
  });

  test.for([
    ['a command', `- { shell: cat parts/* > whole, ${ONCE} }`],
    ['followed by other changes', `- { ${ASSEMBLE}, ${ONCE} }\n- { copy: { content: x, dest: other }, ${ONCE} }`],
  ])('is refused if it is %s', async ([, tasks]) => {
    const project = scratchProject({ inventory, 'parts/': '', 'site.yml': onWeb(`${parts('b')}\n${tasks}`) });
    await failAndFix(project);
    const refused = await project.play(['--resume']);
    expect([refused.status, logOf(project, 'whole')]).toEqual([2, 'a']);
    expect(refused.stderr).toMatch(/ran before b had caught up[^]*--start-over/);
  });

  test.for(['a', 'b'])('is done again if it is a run_once handler, and %s failed', async (host) => {
    const handlers = [{ name: 'reload', shell: 'echo $(ls parts) >> log', run_once: true, delegate_to: 'lb' }];
    const site = onWeb(`- ${failOn(host)}\n- { ${PART}, notify: reload }`, { handlers });
    const project = scratchProject({ inventory, 'parts/': '', 'site.yml': site });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe(`${host === 'a' ? 'b' : 'a'} a b`);
  });
});
