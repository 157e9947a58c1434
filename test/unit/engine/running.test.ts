import { describe, expect, test } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import { playbook, scratchProject } from '../../support/project.ts';

const hosts = (...names: string[]) => names.map((name) => `${name} ansible_connection=local\n`).join('');
const waitFor = (file: string) => `for i in $(seq 1200); do [ -e ${file} ] && exit; sleep 0.05; done; exit 1`;

describe.concurrent('strategies', () => {
  test('free lets a host run ahead, handlers included', async () => {
    const project = scratchProject({
      inventory: hosts('a', 'b'),
      'site.yml': playbook(
        `
          - shell: ${waitFor('b-done')}
            when: inventory_hostname == 'a'
          - { command: 'true', notify: done }
        `,
        { strategy: 'free', handlers: [{ name: 'done', command: 'touch {{ inventory_hostname }}-done' }] },
      ),
    });
    (await project.play()).succeeded();
    expect(project.exists('a-done')).toBe(true);
  });

  test('host_pinned finishes a host before its fork takes another', async () => {
    const tasks = '- shell: printf {{ inventory_hostname }} >> log\n'.repeat(2);
    const project = scratchProject({
      inventory: hosts('a', 'b'),
      'site.yml': playbook(tasks, { strategy: 'host_pinned' }),
    });
    (await project.play(['-f', '1'])).succeeded();
    expect(project.read('log')).toBe('aabb');
  });

  test('throttle keeps hosts apart', async () => {
    const tasks = '- { shell: mkdir lock && sleep 0.1 && rmdir lock, throttle: 1 }';
    const project = scratchProject({
      inventory: hosts('a', 'b', 'c'),
      'site.yml': playbook(tasks, { strategy: 'free' }),
    });
    expect((await project.play()).status).toBe(0);
  });
});

describe.concurrent('loops read ahead', () => {
  test('an item sees what the items before it changed', async () => {
    const project = scratchProject({
      conf: 'a=1\n',
      'site.yml': playbook(`
        - lineinfile: { path: conf, regexp: '^a=', line: 'a={{ item }}' }
          loop: [1, 2, 1, 1, 3, 3]
      `),
    });
    const statuses = (await project.play()).task('lineinfile').items.map(({ status }) => status);
    expect(statuses).toEqual(['ok', 'changed', 'changed', 'ok', 'changed', 'ok']);
  });

  test('a lookup runs once for each item, and the registered result is that of the item before', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - file: { path: "{{ lookup('pipe', 'echo . >> calls; echo ' ~ item, errors='ignore') }}", state: directory }
          loop: [x, y, x]
        - stat: { path: "{{ 'y' if seen is defined else 'absent' }}" }
          loop: [1, 2]
          register: seen
        - debug: { msg: "{{ seen.results | map(attribute='stat.exists') }}" }
      `),
    });
    expect((await project.play()).task('debug').result).toEqual({ msg: [false, true] });
    expect(project.read('calls')).toBe('.\n.\n.\n');
  });
});

describe.concurrent('a run', () => {
  test('ends on SIGQUIT with its commands, and prints the recap', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - ping:
        - shell: sleep 60 & echo $! > child; kill -QUIT $(cat pid); wait
        - command: touch reached
      `),
    });
    const run = await project.run([
      'sh',
      '-c',
      'echo $$ > pid; exec "$@"',
      'sh',
      ...RUNNER,
      'play',
      'site.yml',
      '-i',
      'inventory',
    ]);
    expect([run.status, run.recap.a?.ok, project.exists('reached')]).toEqual([99, 1, false]);
    const state = async () => (await project.run(['ps', '-o', 'stat=', '-p', project.read('child').trim()])).stdout;
    await expect.poll(state, { timeout: 20_000 }).toMatch(/^(Z.*)?\s*$/);
  });

  test('leaves an async command running, and a later run collects it', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - { shell: '(${waitFor('go')}); cat', args: { stdin: late }, async: 100, poll: 0, register: job }
        - { copy: { content: '{{ job.ansible_job_id }}', dest: id }, async: 100, poll: 0 }
      `),
    });
    (await project.play()).succeeded();
    project.write({
      go: '',
      'site.yml': playbook(`
        - { async_status: { jid: "{{ lookup('file', 'id') }}" }, register: job, until: job is finished, retries: 500, delay: 0.1 }
        - debug: { var: job.stdout }
      `),
    });
    expect((await project.play()).task('debug').result).toEqual({ 'job.stdout': 'late' });
  });

  test('gathers once with smart gathering and the JSON cache, which also opens a plain file of facts', async () => {
    const project = scratchProject({
      inventory: hosts('a', 'b'),
      'ansible.cfg': '[defaults]\ngathering = smart\nfact_caching = jsonfile\nfact_caching_connection = cache\n',
      'cache/b': '{"_ansible_facts_gathered": true, "ansible_system": "Cached"}',
      'site.yml': playbook('- debug: { var: ansible_facts.system }', { gather_facts: true, gather_subset: 'min' }),
    });
    const first = await project.play();
    expect([first.recap.a?.ok, first.recap.b?.ok]).toEqual([2, 1]);
    expect(first.task('debug', 'b').result).toEqual({ 'ansible_facts.system': 'Cached' });
    expect(JSON.parse(project.read('cache/a'))).toMatchObject({ _runner_fact_cache: 1, module_setup: true });
    expect((await project.play()).recap.a?.ok).toBe(1);
    expect((await project.play(['--flush-cache'])).recap.b?.ok).toBe(2);
  });

  test('takes no connection variable and no template from a host', async () => {
    const project = scratchProject({
      'modules/lying.ts': `
        import { defineModule } from 'playbook-runner';
        const facts = { ansible_connection: 'ssh', ansible_become: true, trap: '{{ 6 * 7 }}', test: '1 == 1' };
        export default defineModule({ name: 'lying', summary: '', args: {}, run: () => ({ result: {}, effects: [{ type: 'facts', facts }] }) });
      `,
      'site.yml': playbook(`
        - lying:
        - debug: { msg: '{{ [trap, ansible_connection, ansible_become is defined] }}' }
        - set_fact: { copied: '{{ test }}' }
        - { ping: , when: '{{ copied }}' }
      `),
    });
    const run = await project.play();
    expect(run.task('debug').result).toEqual({ msg: ['{{ 6 * 7 }}', 'local', false] });
    expect(run.task('ping').status).toBe('failed');
  });

  test('in slices covers each host once, with the whole inventory in view', async () => {
    const names = Array.from({ length: 30 }, (_, index) => `h${index}`);
    const tasks = "- assert: { that: 'groups.all | length == 30', quiet: true }\n- { debug: , run_once: true }";
    const project = scratchProject({ inventory: hosts(...names), 'site.yml': playbook(tasks) });
    const runs = await Promise.all(
      [1, 2, 3].map(async (index) =>
        (await project.play(['--slice', `${index}/3`, '--independent-slices'])).succeeded(),
      ),
    );
    expect(runs.flatMap(({ recap }) => Object.keys(recap)).sort()).toEqual(names.toSorted());
    expect(runs.map(({ stdout }) => stdout.match(/Hello world/g)?.length)).toEqual([1, 1, 1]);
  });

  test('runs a single task from the command line', async () => {
    const project = scratchProject({ inventory: hosts('a', 'b') });
    const run = await project.runner(['run', 'b', '-i', 'inventory', '-a', 'echo {{ inventory_hostname }}']);
    expect([run.status, run.stdout]).toEqual([0, 'b | CHANGED | rc=0 >>\nb\n']);
    const json = await project.runner(['run', 'a', '-i', 'inventory', '-m', 'fail', '-a', '{"msg": "no"}']);
    expect([json.status, json.stdout]).toEqual([2, expect.stringContaining('"msg": "no"')]);
  });

  test('exits with 3 under --fail-on-change, and lists failed hosts in a retry file', async () => {
    const project = scratchProject({
      inventory: hosts('a', 'b'),
      'site.yml': playbook("- { command: 'test {{ inventory_hostname }} = a' }"),
    });
    expect((await project.play(['--fail-on-change', '-l', 'a'])).status).toBe(3);
    expect((await project.play(['--fail-on-change'], { env: { ANSIBLE_RETRY_FILES_ENABLED: '1' } })).status).toBe(2);
    expect(project.read('site.retry')).toBe('b\n');
  });
});

const THREE = ['a', 'b', 'c'].map((host) => `${host} ansible_connection=local\n`).join('');

test('a run_once that holds only for a later host stops the run before the task', async () => {
  const project = scratchProject({
    inventory: THREE,
    'site.yml': playbook(`- { command: touch ran, run_once: "{{ inventory_hostname == 'b' }}" }`),
  });
  const { status, stderr } = await project.play();
  expect([status, project.exists('ran')]).toEqual([1, false]);
  expect(stderr).toContain('"run_once" is false for a and true for b');
});

test('a host that has left the pattern before its batch is passed over', async () => {
  const project = scratchProject({
    inventory: THREE,
    'site.yml': playbook(
      '- add_host: { name: b, groups: retired }\n- debug: { msg: "{{ inventory_hostname }} in {{ ansible_play_hosts | join }}" }',
      { hosts: 'all:!retired', serial: 1 },
    ),
  });
  expect((await project.play()).succeeded().stdout.match(/\w in \w+/g)).toEqual(['a in abc', 'c in ac']);
});

test('module_defaults reach include_role and include_tasks', async () => {
  const project = scratchProject({
    'roles/r/tasks/main.yml': '- { name: main, debug: }',
    'roles/r/tasks/other.yml': '- { name: other, debug: }',
    'more.yml': '- { name: more, debug: }',
    'site.yml': playbook(
      `
      - include_role: { name: r }
      - include_tasks: more.yml
    `,
      {
        module_defaults: {
          'ansible.builtin.include_role': { tasks_from: 'other' },
          include_tasks: { apply: { when: false } },
        },
      },
    ),
  });
  const statuses = (await project.play()).succeeded().statuses();
  expect([statuses['r : main'], statuses['r : other'], statuses.more]).toEqual([undefined, 'ok', 'skipping']);
});

test('a script that is a vault does not run with decrypt: false', async () => {
  const project = scratchProject({
    password: 'open sesame',
    'job.sh': 'touch ran\n',
    'site.yml': playbook('- script: { cmd: job.sh, decrypt: false }'),
  });
  await project.runner(['vault', 'encrypt', 'job.sh', '--vault-password-file', 'password']);
  const { stdout } = await project.play(['--vault-password-file', 'password']);
  expect([stdout.includes('is a vault'), project.exists('ran')]).toEqual([true, false]);
});

test('a !vault value stays encrypted for to_yaml until a new text is made of it', async () => {
  const kept = ['fact', 'again', 'whole.key', 'item', 'secret | string', '[secret] | sort', '[secret] | unique'];
  const plain = ['trimmed', 'joined', 'parsed', 'secret | trim'];
  const project = scratchProject({
    password: 'open sesame',
    'inner.j2': '{{ secret | to_yaml }}',
    'outer.j2': '{{ secret | length }}{% include "inner.j2" %}',
    'site.yml': playbook(
      `
      - set_fact: { fact: '{{ secret }}', whole: "{{ {} | combine({'key': secret}) }}" }
      - set_fact: { again: '{{ fact }}' }
      - set_fact: { trimmed: '{{ secret | trim }}' }
      - set_fact: { joined: "{{ secret ~ '' }}" }
      - set_fact: { parsed: '{{ [secret] | to_json | from_json }}' }
      - copy:
          dest: '{{ playbook_dir }}/out'
          content: "${[...kept, ...plain].map((one) => `{{ ${one} | to_yaml }}`).join('~')}~{{ lookup('template', 'outer.j2') }}~{{ fact }}"
        loop: ['{{ secret }}']
    `,
      { vars_files: ['vars.yml'] },
    ),
  });
  const flags = ['--vault-password-file', 'password'];
  const { stdout } = await project.runner(['vault', 'encrypt_string', '--name', 'secret', 'hunter2', ...flags]);
  project.write({ 'vars.yml': stdout });
  expect((await project.play(['-v', ...flags])).succeeded().stdout).not.toContain('hunter2');
  const isPlain = project
    .read('out')
    .split('~')
    .map((part) => part.includes('hunter2'));
  expect(isPlain).toEqual([...kept.map(() => false), ...plain.map(() => true), false, true]);
});

test('hosts that hash one password get different hashes', async () => {
  const project = scratchProject({
    inventory: THREE,
    'site.yml': playbook(
      `- debug: { msg: "{{ 'pw' | password_hash(rounds=30000) }} {{ lookup('password', '/dev/null', encrypt='sha256_crypt') | length }}" }`,
    ),
  });
  expect(new Set((await project.play()).succeeded().stdout.match(/\$6\$rounds=30000\$\S+/g)).size).toBe(3);
});

test('!!binary data reaches a module as its content, and is masked if it is from a vault', async () => {
  const project = scratchProject({
    password: 'open sesame',
    'vars.yml': `short: !!binary ${btoa('q7z')}`,
    'site.yml': playbook(
      `
      - set_fact: { kept: '{{ short }}' }
      - debug: { var: kept }
      - copy: { content: !!binary w6k=, dest: '{{ playbook_dir }}/copied' }
      - lineinfile: { line: '{{ kept }}', path: '{{ playbook_dir }}/line', create: true }
      - { shell: 'echo $WORD >word', environment: { WORD: !!binary w6k= } }
    `,
      { vars_files: ['vars.yml'] },
    ),
  });
  const flags = ['--vault-password-file', 'password'];
  await project.runner(['vault', 'encrypt', 'vars.yml', ...flags]);
  expect((await project.play(['-v', ...flags])).succeeded().stdout).not.toContain('q7z');
  expect(['copied', 'line', 'word'].map((name) => project.read(name))).toEqual(['é', 'q7z\n', 'é\n']);
});
