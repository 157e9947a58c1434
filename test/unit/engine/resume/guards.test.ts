import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { readCommandLine } from '../../../../src/engine/journal/command-line.ts';
import { playbook, scratchProject } from '../../../support/project.ts';
import { failAndFix, logOf, TWO_HOSTS } from './support.ts';

const say = (word: string) => `shell: echo ${word} >> log`;
const UPGRADE = 'shell: test -e fixed && echo upgrade-$(ls drained || echo live) >> log';

describe.concurrent('a block whose rescue or always has run starts again', () => {
  test('so a rollback is not left in place', async () => {
    const site = (check: string) =>
      playbook(`
        - ${say('before')}
        - block: [{ copy: { content: v2, dest: app } }, { command: ${check} }]
          rescue: [{ copy: { content: v1, dest: app } }, { fail: }]
      `);
    const project = scratchProject({ 'site.yml': site('/bin/false') });
    await failAndFix(project);
    project.write({ 'site.yml': site('/bin/true') });
    const resumed = (await project.play(['--resume'])).succeeded();
    expect([project.read('app'), logOf(project)]).toEqual(['v2', 'before']);
    expect(resumed.stdout).toContain('The block that failed on a starts again');
  });

  test.for([
    ['always', `- block: [{ shell: touch drained }, { ${UPGRADE} }]\n  always: [{ shell: rm drained }]`, {}],
    [
      'the always of a block further out',
      `- block: [{ shell: touch drained }, { block: [{ ${UPGRADE} }], always: [{ debug: }] }]\n  always: [{ shell: rm drained }]`,
      {},
    ],
    [
      'a forced handler',
      `- { shell: touch drained, notify: undrain }\n- ${UPGRADE}`,
      { force_handlers: true, handlers: [{ name: 'undrain', shell: 'rm drained' }] },
    ],
  ] as const)('so a host that %s has undrained is drained again', async ([, tasks, keywords]) => {
    const project = scratchProject({ 'site.yml': playbook(tasks, keywords) });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect([logOf(project), project.exists('drained')]).toEqual(['upgrade-drained', false]);
  });

  test('and a change that it made the first time still counts as one', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - block:
            - { copy: { content: new, dest: conf }, register: conf }
            - command: test -e fixed
            - { ${say('restart')}, when: conf is changed }
          always: [{ ${say('always')} }]
      `),
    });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('always restart always');
  });

  test('but not one that had been got over, or whose rescue only spoke', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - block: [{ shell: echo try1 >> log; exit 1 }]
          rescue: [{ ${say('rescue')} }]
        - block: [{ ${say('step')} }, { command: test -e fixed }]
          rescue: [{ debug: }, { fail: }]
      `),
    });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('try1 rescue step');
  });
});

describe.concurrent('a step is refused where its guard has been lifted and cannot be set again', () => {
  const onB = `{ ${UPGRADE}, when: inventory_hostname == 'b' }`;
  const play = (hosts: string, task: string) => playbook(`- ${task}`, { hosts });
  test.for([
    [
      'by an always, from outside its block',
      playbook(`- shell: touch drained\n- block: [${onB}]\n  always: [{ file: { path: drained, state: absent } }]`, {
        hosts: 'b',
      }),
    ],
    [
      'by a run_once step',
      playbook(`- { shell: touch drained, run_once: true }\n- ${onB}\n- { shell: rm drained, run_once: true }`),
    ],
    [
      'by another play',
      play('a', 'shell: touch drained') + '\n' + play('b:c', onB) + '\n' + play('a', 'shell: rm drained'),
    ],
    [
      'by another play that broke off',
      [play('a', 'shell: touch drained'), play('b:c', onB), play('a', 'shell: rm drained; test -e fixed')].join('\n'),
    ],
    [
      'by another host of the play',
      playbook(
        `- { shell: touch drained, when: inventory_hostname == 'a' }\n- ${onB}\n- { shell: rm drained, when: inventory_hostname == 'a' }`,
      ),
    ],
    [
      'by a later item',
      playbook(`- shell: "{{ item }}"\n  loop: [touch drained, "${UPGRADE.slice(7)}", rm drained]`, { hosts: 'b' }),
    ],
  ])('%s', async ([, site]) => {
    const project = scratchProject({ inventory: `${TWO_HOSTS}c ansible_connection=local\n`, 'site.yml': site! });
    await failAndFix(project);
    const refused = await project.play(['--resume']);
    expect([refused.status, logOf(project)]).toEqual([2, '']);
    expect(refused.stderr).toMatch(/may have undone[^]*--start-over/);
  });

  test.for(['kill -9 $(cat pid)', 'false'])('by the step that broke off with %s, before an edit', async (ending) => {
    const site = (content: string) =>
      playbook(`
        - shell: touch drained
        - copy: { content: ${content}, dest: conf }
        - shell: rm -f drained; test -e fixed || ${ending}
      `);
    const project = scratchProject({ conf: 'old', 'site.yml': site('old') });
    const child = project.start(['play', 'site.yml', '-i', 'inventory']);
    project.write({ pid: String(child.pid) });
    await once(child, 'exit');
    project.write({ fixed: '', 'site.yml': site('new') });
    for (const attempt of ['first', 'second']) {
      const resumed = await project.play(['--resume']);
      expect([resumed.status, project.read('conf')], attempt).toEqual([2, 'old']);
      expect(resumed.stderr).toContain('has been edited since it ran');
    }
  });

  test('but not where other plays have only gone on with their own hosts', async () => {
    const project = scratchProject({
      inventory: `${TWO_HOSTS}c ansible_connection=local\n`,
      'site.yml': [play('all', say('common')), play('b:c', onB), play('a', say('own'))].join('\n'),
    });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('common common common own upgrade-live');
  });
});

describe.concurrent('a block that may have undone what came before it', () => {
  const scripts = Object.fromEntries(
    ['deploy', 'revert', 'health', 'drain', 'undrain'].map((name) => [name, '#!/bin/sh\ntest -d .']),
  );
  const CHECK = '{ command: test -e fixed }';
  const WORK = '{ command: touch work }';
  const rescued = (before: string, body: string, rescue: string) =>
    `- ${before}\n- block: [${body}]\n  rescue: [${rescue}, { fail: }]`;

  test.for([
    [
      'a rescue names the same file from another folder',
      rescued('copy: { content: v2, dest: app/v }', `${WORK}, ${CHECK}`, '{ shell: { cmd: echo v1 > v, chdir: app } }'),
    ],
    ['a rescue goes there by cd', rescued('command: touch app/v', `${WORK}, ${CHECK}`, '{ shell: cd app && rm v }')],
    [
      'a rescue replaces the folder',
      rescued('copy: { content: v2, dest: app/v }', `${WORK}, ${CHECK}`, '{ file: { path: app, state: absent } }'),
    ],
    [
      'a rescue is named after a command before its block',
      rescued('command: ./drain', '{ shell: test -e fixed && ./deploy }', '{ command: ./undrain }'),
    ],
    [
      'nothing tells what a rescue and a command before its block do',
      rescued('command: ./drain', '{ shell: test -e fixed && ./deploy }', '{ command: ./revert }'),
    ],
    ['the body only checks', rescued('command: ./deploy', CHECK, '{ command: ./revert }')],
    [
      'the body is called a check',
      rescued('command: ./deploy', '{ shell: ./health && test -e fixed }', '{ command: ./revert }'),
    ],
    [
      'an always has nothing in the block to undo',
      '- command: ./deploy\n- block: [{ shell: test -e fixed && touch work }]\n  always: [{ command: ./revert }]',
    ],
    [
      'an always runs a command that nothing in its block accounts for',
      `- command: ./deploy\n- block: [${WORK}, ${CHECK}]\n  always: [{ command: ./revert }]`,
    ],
    [
      'an always is named after a command before its block, and names its block too',
      `- command: ./drain\n- block: [${WORK}, ${CHECK}]\n  always: [{ command: ./undrain work }]`,
    ],
  ])('is refused where %s', async ([, tasks]) => {
    const project = scratchProject({ ...scripts, 'app/': '', 'site.yml': playbook(`${tasks}\n- command: touch last`) });
    await failAndFix(project);
    const refused = await project.play(['--resume']);
    expect([refused.status, project.exists('last')]).toEqual([2, false]);
    expect(refused.stderr).toContain('may have undone');
  });

  const DEPLOY = 'shell: test -e fixed && touch deployed';
  test.for([
    ['is retried', `{ ${DEPLOY}, register: r, until: r is success, retries: 1, delay: 0 }`],
    ['is named like a check', `${CHECK}, { ${DEPLOY}, name: Deploy and wait }`],
    ['only appends', '{ shell: test -e fixed && echo line >> deployed }'],
  ])('does not run a change without its guard because it %s', async ([, body]) => {
    const tasks = rescued('command: touch drained', body!, '{ file: { path: drained, state: absent } }');
    const project = scratchProject({ 'site.yml': playbook(tasks) });
    await failAndFix(project);
    const refused = await project.play(['--resume']);
    expect([refused.status, project.exists('deployed')]).toEqual([2, false]);
    expect(refused.stderr).toContain('may have undone');
  });

  test.for([
    ['the body makes the change', rescued(WORK, '{ shell: test -e fixed && ./deploy }', '{ command: ./revert }')],
    [
      'the always answers a command in its block',
      `- ${WORK}\n- block: [{ command: ./deploy }, ${CHECK}]\n  always: [{ command: ./deploy back }]`,
    ],
    ['the names differ by a number', rescued('command: touch node1', `${WORK}, ${CHECK}`, '{ command: touch node15 }')],
    ['nothing came before', rescued('command: echo', CHECK, '{ command: ./revert }')],
    ['the rescue only logs', rescued('command: ./deploy', CHECK, `{ ${say('failed')} }`)],
    [
      'the rescue is a repair, and runs again',
      `- ${WORK}\n- block: [{ command: test -e installed }]\n  rescue: [{ shell: test -e fixed && touch installed }]`,
    ],
  ])('goes on where %s', async ([, tasks]) => {
    const project = scratchProject({ ...scripts, 'site.yml': playbook(`${tasks}\n- command: touch last`) });
    await failAndFix(project);
    (await project.play(['--resume'])).succeeded();
    expect(project.exists('last')).toBe(true);
  });
});

describe.concurrent('a finished step that would now be another', () => {
  const rollout = (deploy = '{{ v }}') =>
    playbook(
      `
        - ${say('drain-{{ inventory_hostname }}')}
        - shell: test {{ inventory_hostname }} = a -o -e fixed && echo deploy-${deploy} >> log
        - ${say('enable')}
      `,
      { serial: 1 },
    );
  const FIRST = 'drain-a deploy-1 enable drain-b';

  test('stops the rollout if a variable has changed', async () => {
    const project = scratchProject({ inventory: TWO_HOSTS, 'group_vars/all.yml': 'v: 1', 'site.yml': rollout() });
    await failAndFix(project);
    project.write({ 'group_vars/all.yml': 'v: 2' });
    const refused = await project.play(['--resume']);
    expect([refused.status, logOf(project)]).toEqual([2, FIRST]);
    expect(refused.stderr).toContain('other values in its arguments');
  });

  test('leaves its host alone, and says so, if the task was mended for another', async () => {
    const project = scratchProject({ inventory: TWO_HOSTS, 'site.yml': rollout('1') });
    await failAndFix(project);
    project.write({ 'site.yml': rollout('2') });
    const resumed = await project.play(['--resume']);
    expect([resumed.status, logOf(project)]).toEqual([2, `${FIRST} deploy-2 enable`]);
    expect(resumed.stderr).toContain('a: left as it was');
  });

  test.for([
    ['ansible_connection=ssh ansible_host=127.0.0.1 ansible_port=1', 'another address'],
    ['ansible_connection=local ansible_become=true ansible_become_user=nobody', 'another "become" user'],
  ])('is not taken for done with %s, until that is restored', async ([variables, difference]) => {
    const project = scratchProject({
      'site.yml': playbook(`- ${say('first')}\n- command: test -e fixed\n- ${say('last')}`),
    });
    await failAndFix(project);
    project.write({ inventory: `a ${variables}\n` });
    const refused = await project.play(['--resume']);
    expect([refused.status, logOf(project)]).toEqual([2, 'first']);
    expect(refused.stderr).toMatch(new RegExp(`${difference}[^]*Restore that and resume`));
    project.write({ inventory: 'a ansible_connection=local\n' });
    (await project.play(['--resume'])).succeeded();
    expect(logOf(project)).toBe('first last');
  });

  test('starts no rescue, whatever ignore_errors and any_errors_fatal say', async () => {
    const project = scratchProject({
      inventory: TWO_HOSTS,
      'host_vars/a.yml': 'v: 1',
      'site.yml': playbook(
        `
          - block:
              - { shell: "echo {{ v | default(0) }} >> {{ inventory_hostname }}", ignore_errors: true, no_log: true }
            rescue: [{ ${say('rollback')} }]
            always: [{ debug: }]
          - command: test -e fixed
        `,
        { any_errors_fatal: true },
      ),
    });
    await failAndFix(project);
    project.write({ 'host_vars/a.yml': 'v: 2' });
    const refused = await project.play(['--resume']);
    expect([refused.status, logOf(project), logOf(project, 'a')]).toEqual([2, '', '1']);
    expect(refused.stderr).toContain('cannot go on safely');
  });
});

test.for([
  ['rm -f /run/drained', ['/run/drained']],
  ['systemctl stop app && echo stopped >> log 2>/dev/null', ['app']],
  ['/opt/lb drain "web1"', ['/opt/lb', 'web1']],
  ['test -e flag; echo 1 > /etc/flag', ['/etc/flag']],
  ['if ! grep -q x /a 2>&1; then /bin/cat /b; fi', []],
  ['echo $(rm /a) `rm /b`', ['/a', '/b']],
  ['cd /srv && rm old', ['old', '/srv/old']],
] as const)('%s works on %j', ([command, operands]) => {
  expect(readCommandLine(command).operands).toEqual(operands);
});
