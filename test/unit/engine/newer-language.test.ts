// What ansible-core 2.21 and 2.22 added, under plan, resume, check and masking. conformance/cases/playbooks/newer has Ansible's answers.
import { describe, expect, test } from 'vitest';
import { example } from '../../support/manual.ts';
import { playbook, scratchProject } from '../../support/project.ts';
import { resultsOf } from '../plan/support.ts';
import { failAndFix, logOf } from './resume/support.ts';

const project = (tasks: string, files = {}, keywords = {}) =>
  scratchProject({ 'site.yml': playbook(tasks, keywords), ...files });

describe('register as a mapping', () => {
  test.for([
    ['{ 2nd: _task.result }', /"2nd" cannot be the name of a variable/],
    ['{ one: 5 }', /"one" in "register" must be an expression/],
    ["{ one: '{{ _task.result }}' }", /must be an expression, but is a template/],
  ])('refuses %s before anything runs', async ([register, message]) => {
    const run = await project(`- { debug: , register: ${register} }`).play();
    expect([run.status, run.stderr]).toEqual([4, expect.stringMatching(message!)]);
  });

  test('a loop whose expression fails says so, and is not excused', async () => {
    const run = await project(`- { debug: , loop: [1], register: { one: _task.result.nothing } }`).play();
    expect(run.status).toBe(2);
    expect(run.stdout + run.stderr).toMatch(/"one" in \\?"register\\?" failed/);
  });

  test("a project's own _task keeps its meaning", async () => {
    const run = await project(`
      - { name: own, debug: { msg: '{{ _task }}' }, vars: { _task: mine }, loop: [1], failed_when: _task != 'mine' }
      - { name: item, debug: { msg: '{{ _task }}' }, loop: [x], loop_control: { loop_var: _task }, failed_when: _task != 'x' }
    `).play();
    expect(run.statuses()).toEqual({ own: 'ok', item: 'ok' });
  });

  test('items that are read ahead still see the one before', async () => {
    const chained = project(
      `
      - copy: { content: "{{ _task.result.item | default('-') }}{{ before | default('-') }}", dest: '{{ playbook_dir }}/{{ item }}' }
        loop: [x, y]
        register: { before: _task.result.item }
    `,
      { x: '--', y: '--' },
    );
    (await chained.play()).succeeded();
    expect([chained.read('x'), chained.read('y')]).toEqual(['--', 'xx']);
  });

  test('check knows its names and reads its expressions', async () => {
    const run = await project(`
      - { command: 'true', register: { code: _task.result.rc + ofset, text: _task.result.stdout | trimm } }
      - { debug: { msg: '{{ code }} {{ text }}' } }
    `).runner(['check', 'site.yml', '-i', 'inventory']);
    const said = run.stdout + run.stderr;
    expect(said.match(/nothing defines "\w+"/g)).toEqual(['nothing defines "ofset"']);
    expect(said).toMatch(/filter.*trimm/);
  });

  test('a plan knows what follows from a reading, and not what needs a command or chance', async () => {
    const { statuses, run } = await resultsOf(
      project(`
        - { stat: { path: '{{ playbook_dir }}/site.yml' }, register: { found: _task.result.stat.exists } }
        - { command: date, register: { said: _task.result.stdout | default('none'), fixed: 1 + 1 } }
        - { debug: , register: { drawn: 1000 | random } }
        - { name: found, copy: { content: x, dest: '{{ playbook_dir }}/found' }, when: found and fixed == 2 }
        - { name: said, copy: { content: x, dest: '{{ playbook_dir }}/said' }, when: said == 'none' }
        - { name: drawn, copy: { content: x, dest: '{{ playbook_dir }}/drawn' }, when: drawn >= 0 }
        - { name: judged, command: date, changed_when: _task.result.rc == 0, loop: [1, 2], when: _task.result.rc | default(0) == 0 }
        - { name: wrong, debug: , register: { one: nothing } }
      `),
    );
    expect(statuses, run.stdout).toMatchObject({
      found: 'changed',
      said: 'unknown',
      drawn: 'unknown',
      judged: 'unknown',
      wrong: 'failed',
    });
  });

  test('a resume has the same values, also those that were drawn, and keeps them secret', async () => {
    const resumed = project(`
      - shell: echo once >> log; echo said
        register:
          said: _task.result.stdout
          drawn: 1000000000 | random
          same: drawn
          token: lookup('password', '/dev/null chars=digits')
      - shell: echo {{ said }}-{{ drawn }}-{{ same }}-{{ token }} >> before
      - shell: echo {{ item }}{{ _task.result.stdout | default('') }} | tee -a log; test {{ item }} = x -o -e fixed
        loop: [x, y]
      - shell: echo {{ said }}-{{ drawn }}-{{ same }}-{{ token }} | tee after
    `);
    await failAndFix(resumed);
    const run = (await resumed.play(['--resume', '-v'])).succeeded();
    expect(logOf(resumed)).toBe('once x yx yx');
    expect(logOf(resumed, 'before')).toMatch(/^said-(\d+)-\1-\d{20}$/);
    expect(logOf(resumed, 'after')).toBe(logOf(resumed, 'before'));
    expect(run.stdout).not.toContain(logOf(resumed, 'after').slice(-20));
  });

  test('a resume stops where a variable reads an earlier result that was not kept', async () => {
    const resumed = project(
      `- { shell: 'echo {{ item }}{{ before }} | tee -a log; test {{ item }} = x -o -e fixed', loop: [x, y] }`,
      { 'group_vars/all.yml': `before: "{{ _task.result.stdout | default('') }}"` },
    );
    await failAndFix(resumed);
    const run = await resumed.play(['--resume']);
    expect([run.status, logOf(resumed)]).toEqual([2, 'x yx']);
    expect(run.stdout).toMatch(/is not in the journal/);
  });

  test("the manual's example", async () => {
    const run = await project(example('docs/newer-ansible.md', 'register_secret')).play(['-v']);
    expect(run.succeeded().task('Show them').result).toMatchObject({ msg: 'release 4, token ********' });
  });
});

describe('secrets', () => {
  test('register_secret masks from its own task on, also streamed output, items and short words', async () => {
    const run = await project(
      `
      - { command: 'cat {{ item }}', loop: [long, short], register: { last: _task.result.stdout | register_secret } }
      - { name: again, command: cat long short }
      - { name: inside, debug: { msg: "{{ 'xk9x2x' }} {{ ('a ' ~ last) | mask_secrets }}" } }
      `,
      { long: 'tok-123456\n', short: 'k9x2\n' },
    ).play(['-v', '--stream']);
    expect(run.succeeded().task('again').result).toMatchObject({ stdout: '********\n********' });
    expect(run.task('inside').result).toMatchObject({ msg: 'xk9x2x a $REDACTED$' });
    expect(run.stdout + run.stderr).not.toMatch(/tok-123456|\bk9x2/);
  });

  test('a short vaulted value stays masked through register', async () => {
    const vaulted = project(
      `
      - { command: 'echo {{ pin }}', register: { echoed: _task.result.stdout, next: (pin + 1) } }
      - { name: show, debug: { msg: '{{ echoed }} {{ next }}' } }
      `,
      { password: 'vault-password', 'group_vars/all.yml': 'pin: 4711' },
    );
    const flags = ['--vault-password-file', 'password'];
    (await vaulted.runner(['vault', 'encrypt', ...flags, 'group_vars/all.yml'])).succeeded();
    expect((await vaulted.play(flags)).task('show').result).toMatchObject({ msg: '******** ********' });
  });

  test('no_log in an argument specification masks the option, also in the complaint about it', async () => {
    const run = await project(
      `- { include_role: { name: db }, vars: { login: { word: hunter-22 }, port: hunter-33 } }`,
      {
        'roles/db/meta/argument_specs.yml': `
        argument_specs:
          main:
            options:
              login: { type: dict, options: { word: { no_log: true, choices: [other] } } }
              port: { type: int, no_log: true }
      `,
      },
    ).play(['-vvv']);
    expect(run.stdout).toMatch(/must be one of: other, got: \*{8}/);
    expect(run.stdout + run.stderr).not.toMatch(/hunter-/);
  });
});

describe('the reported release', () => {
  const tasks = `
    - { debug: , loop: [1], register: looped }
    - { name: show, debug: { msg: "{{ ansible_version.full }} {{ ansible_version.minor }} {{ looped.skipped | default('-') }} {{ '%f' | strftime(0) }}" } }
  `;

  test.for([
    ['', '2.20.3 20 False %f'],
    ['ansible_version = 2.17.14', '2.17.14 17 False %f'],
    ['ansible_version = 2.22', '2.22.0 22 - 000000'],
  ])('%s', async ([line, msg]) => {
    const run = await project(tasks, { 'ansible.cfg': `[runner]\n${line}\n` }).play();
    expect(run.task('show').result).toEqual({ msg });
  });

  test('git keeps local commits since 2.22, warns before, and follows a branch that was rewritten', async () => {
    const cloning = project(
      `- { name: git, git: { repo: '{{ playbook_dir }}/origin', dest: '{{ playbook_dir }}/clone', version: main } }`,
    );
    const sh = async (script: string) => (await cloning.run(['sh', '-ec', script])).succeeded().stdout;
    const commit = 'git -c user.name=t -c user.email=t@localhost commit -q --allow-empty';
    const newest = { env: { RUNNER_ANSIBLE_VERSION: '2.22' } };
    await sh(
      `git init -q -b main origin; cd origin; ${commit} -m one; git clone -q . ../clone; ${commit} --amend -m two`,
    );
    expect((await cloning.play([], newest)).statuses()).toEqual({ git: 'changed' });
    await sh(`cd clone; ${commit} -m local`);
    expect((await cloning.play([], newest)).stdout).toMatch(/local commits will be lost/);
    expect(await sh('git -C clone log -1 --format=%s')).toBe('local\n');
    expect((await cloning.play()).succeeded().stderr).toMatch(/local commits of main leave the branch/);
    expect(await sh(`git -C clone for-each-ref --format='%(subject)' refs/runner/kept`)).toBe('local\n');
  });

  test('display_included_hosts', async () => {
    const including = project('- include_tasks: more.yml', { 'more.yml': '- debug:' });
    const run = await including.play([], { env: { ANSIBLE_DISPLAY_INCLUDED_HOSTS: 'no' } });
    expect(run.succeeded().stdout).not.toContain('included:');
  });
});

describe('-vvv', () => {
  const linesOf = ({ stdout }: { stdout: string }) => stdout.split('\n').filter((line) => line.startsWith('<'));

  test("the manual's example", async () => {
    const tasks = `- command: "test token={{ 'tok-123456' | register_secret }}"`;
    const verbose = project(tasks, { inventory: 'web1 ansible_connection=local' });
    expect(linesOf(await verbose.play(['-vvv']))).toEqual(example('docs/debugging.md', '<web1>').trim().split('\n'));
    expect(linesOf(await verbose.play(['-vv']))).toEqual([]);
  });

  test("leaves out the content of copy, and so does a loop's invocation", async () => {
    const copying = project(`
      - { copy: { content: private-words, dest: out }, loop: [1], register: copied }
      - debug: { var: 'copied.results[0].invocation' }`);
    const { stdout } = (await copying.play(['-vvv'])).succeeded();
    expect(stdout).toMatch(/arguments of copy: \{"content": "VALUE_SPECIFIED[^]*debug[^]*"content": "VALUE_SPECIFIED/);
    expect(stdout).not.toContain('private-words');
  });

  test('says how a host is reached, and keeps back what no module has judged', async () => {
    const vaulted = project(
      `
      - { command: echo private-words, no_log: true, delegate_to: localhost }
      - { uri: { url: 'http://me:url-password@127.0.0.1:1/' }, delegate_to: localhost, ignore_errors: true }
      - { user: { name: app, password: user-password }, become: true }
      `,
      {
        inventory: 'a ansible_host=127.0.0.1 ansible_port=1 ansible_password=ssh-password',
        password: 'vault-password',
        'group_vars/all.yml': 'ansible_user: alice',
      },
    );
    const flags = ['--vault-password-file', 'password'];
    (await vaulted.runner(['vault', 'encrypt', ...flags, 'group_vars/all.yml'])).succeeded();
    const lines = linesOf(await vaulted.play(['-vvv', ...flags]));
    expect(lines).toEqual([
      '<a -> localhost> connection: local',
      '<a -> localhost> arguments of command: hidden by no_log',
      '<a -> localhost> connection: local',
      '<a -> localhost> arguments of uri: {"url": "http://me:********@127.0.0.1:1/"}',
      expect.stringMatching(/^<a> connection: ssh to 127.0.0.1 as \*{8}, like: ssh .*-o Port=1 .*-l \*{8} /),
      expect.stringMatching(/^<a> become: sudo .*root/),
      '<a> arguments of user: name, password',
    ]);
  });
});

test('without a terminal the debugger warns, and the run goes on', async () => {
  const run = await project('- { fail: , debugger: on_failed }').play();
  expect([run.status, run.stderr]).toEqual([2, expect.stringMatching(/there is no terminal/)]);
});

test('a variable from outside the task reads the whole of its result', async () => {
  const project = scratchProject({
    'site.yml': playbook(
      `- { name: write, copy: { content: new, dest: '{{ playbook_dir }}/out' }, failed_when: lacks_diff }`,
      { vars: { lacks_diff: '{{ _task.result.diff is undefined }}' } },
    ),
  });
  expect((await project.play(['--diff'])).statuses()).toEqual({ write: 'changed' });
});
