import fs from 'node:fs';
import { expect, test } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import { playbook, type ProjectFolder } from '../../support/project.ts';
import { describeTree } from '../../support/tree.ts';
import { apply, savePlan, site } from './support.ts';

const VAULT = ['--vault-password-file', 'password'];

const SITE = playbook(
  `
  - name: first
    command: touch host/{{ inventory_hostname }}.ran
  - name: configure
    template: { src: app.j2, dest: 'host/{{ inventory_hostname }}.conf' }
  - name: settled
    copy: { content: settled, dest: 'host/{{ inventory_hostname }}.settled' }
  - name: binary
    copy: { src: logo, dest: 'host/{{ inventory_hostname }}.logo' }
  - name: from the environment
    command: echo {{ lookup('env', 'RELEASE') }}
  `,
  { vars_files: ['secrets.yml'] },
);

async function writeVault(project: ProjectFolder, token: string) {
  project.write({ 'secrets.yml': `token: ${token}\n` });
  (await project.runner(['vault', 'encrypt', ...VAULT, 'secrets.yml'])).succeeded();
}

test('apply changes nothing after any edit, and applies once that is taken back', async () => {
  const project = site({
    'site.yml': SITE,
    inventory: '#!/bin/sh\ncat hosts.json',
    'hosts.json': JSON.stringify({
      all: { hosts: ['a', 'b'], vars: { ansible_connection: 'local', colour: 'red', seen: 1 } },
      _meta: { hostvars: {} },
    }),
    '.gitignore': 'host/\nhosts.json\nhost_vars/\n',
    'group_vars/all.yml': 'port: 80\n',
    'extra.yml': 'size: 1\n',
    'app.j2': '{{ port }} {{ token }} {{ colour }} {{ size }} {{ word }}\n',
    logo: '\0new',
    password: 'sesame',
    'host/a.conf': 'old\n',
    'host/a.logo': '\0old',
    'host/a.settled': 'settled',
    'host/b.settled': 'settled',
  });
  await writeVault(project, 'first-token');
  await savePlan(project, ...VAULT, '-e', '@extra.yml', '-e', 'word=hi');

  const refuses = async (file: string, edit: (text: string) => unknown, ...said: string[]) => {
    const original = project.exists(file) ? project.read(file) : undefined;
    const edited = await edit(original ?? '');
    if (typeof edited === 'string') project.write({ [file]: edited });
    const before = describeTree(project.path('host'));
    const run = await apply(project);
    for (const text of said) expect(run.stderr).toContain(text);
    expect(run).toMatchObject({ status: 1, stderr: expect.stringContaining('nothing was changed') });
    expect(run.stderr).not.toMatch(/first-token|other-token/);
    expect(describeTree(project.path('host'))).toEqual(before);
    if (original === undefined) fs.rmSync(project.path(file));
    else project.write({ [file]: original });
  };
  await refuses('host/b.settled', () => 'drifted', 'b: "settled" was ok in the plan, and is now changed (file:');
  await refuses('host/a.conf', () => 'edited by hand\n', '"configure" would not do what the plan showed');
  await refuses('host/a.logo', () => '\0other', '"binary" would not do what the plan showed');
  await refuses('site.yml', (text) => text.replace('touch', 'rm'), 'site.yml has changed');
  await refuses('logo', () => '\0newer', 'logo has changed');
  await refuses('group_vars/all.yml', () => 'port: 81\n', 'group_vars/all.yml has changed');
  await refuses('host_vars/a.yml', () => 'unused: 1\n', 'host_vars/a.yml was not read by the plan');
  await refuses('extra.yml', () => 'size: 2\n', 'extra.yml has changed');
  await refuses('secrets.yml', () => writeVault(project, 'other-token'), 'secrets.yml has changed');
  await refuses('hosts.json', (text) => text.replace('colour', 'other'), 'a, b: "configure" would fail');
  await refuses('hosts.json', (text) => text.replace('red', 'blue'), 'a, b: the variable colour has another value');
  await refuses(
    'hosts.json',
    (text) => text.replace('"b"', '"c"'),
    'b: is no longer in the run',
    'c: is not in the plan',
  );
  await refuses('app.j2', () => '{{ nowhere }}', 'app.j2 has changed');
  const otherEnvironment = await project.runner(['apply', 'release.plan'], { env: { RELEASE: '2' } });
  expect(otherEnvironment.stderr).toContain('"from the environment" would not do what the plan showed');

  project.write({ 'hosts.json': project.read('hosts.json').replace('"seen":1', '"seen":2') });
  expect((await apply(project)).succeeded().recap.b).toMatchObject({ changed: 4 });
  expect(project.read('host/b.conf')).toBe('80 first-token red 1 hi\n');
  expect((await apply(project)).stderr).toContain('"configure" was changed in the plan, and is now ok');
});

test('apply notices an edit to a file that only an unknown task will read', async () => {
  const files = {
    'logo.png': '1',
    'conf/4.conf': '1',
    'templates/part.j2': '1',
    'roles/app/files/4': '1',
    'steps/4.yml': '- debug: {}\n',
  };
  const project = site({
    ...files,
    '.gitignore': '*',
    'notes.txt': '',
    'whole.j2': '{{ r.stdout }}{% include "part.j2" %}',
    'roles/app/tasks/main.yml': '- copy: { src: "{{ r.stdout }}", dest: host/of-role }',
    'site.yml': playbook(`
      - { command: echo 4, register: r }
      - copy: { src: logo.png, dest: 'host/{{ r.stdout }}' }
      - copy: { src: 'conf/{{ r.stdout }}.conf', dest: host/conf }
      - template: { src: whole.j2, dest: host/whole }
      - import_role: { name: app }
      - include_tasks: 'steps/{{ r.stdout }}.yml'
    `),
  });
  await savePlan(project);
  project.write(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, `${text}#`])));
  const { status, stderr } = await apply(project);
  expect([status, stderr.match(/\S+(?= has changed)/g)]).toEqual([1, Object.keys(files).sort()]);
  project.write({ ...files, 'notes.txt': 'edited' });
  (await apply(project)).succeeded();
});

test.concurrent.each([
  ['a lookup that names it', `copy: { content: "{{ r.stdout ~ lookup('file', 'data/4') }}", dest: host/out }`, false],
  ['a lookup', `copy: { content: "{{ lookup('file', r.stdout, errors='ignore') }}", dest: host/out }`, true],
  ['a name that is wholly unknown', "copy: { src: '{{ r.stdout }}', dest: host/out }", true],
  ['its folder', "copy: { src: '{{ r.stdout | dirname }}/', dest: host/out }", true],
  ['a script', "script: '{{ r.stdout }}'", true],
  ['a condition', `{ command: touch host/out, when: "'edited' not in lookup('file', r.stdout)" }`, true],
])('apply does not use an edited file elsewhere, which a task finds by %s', async (_, task, starts) => {
  const text = 'touch host/out\n';
  const project = site({
    '.gitignore': 'host/\ndata/\n',
    'data/4': text,
    'site.yml': playbook(`- { command: echo data/4, register: r }\n- ${task}`),
  });
  await savePlan(project);
  project.write({ 'data/4': `${text}# edited\n` });
  const { status, stdout, stderr } = await apply(project);
  expect(stderr).toMatch(/data\/4(, which)? has changed/);
  expect([status === 0, stdout.includes('changed: [a]'), project.exists('host/out')]).toEqual([false, starts, false]);
  project.write({ 'data/4': text });
  (await apply(project)).succeeded();
  expect(project.exists('host/out')).toBe(true);
});

test.concurrent.each(['in git', 'without git'])(
  'nothing runs after an edit to what a program may open, %s',
  async (how) => {
    const files = {
      'deploy.sh': '#!/bin/sh\n. lib/common.sh',
      'lib/common.sh': 'for step in steps/*; do . $step; done',
      'steps/1': 'touch host/out',
      'version.sh': '#!/bin/sh\necho 1',
      'site.yml': playbook(`- command: ./deploy.sh {{ lookup('pipe', './version.sh') }}`),
    };
    const project = site(files);
    if (how === 'without git') fs.rmSync(project.path('.git'), { recursive: true });
    const planning = 'mkdir out; "$@" plan site.yml -i inventory --out out/saved | tee out/plan.txt';
    await project.run(['sh', '-c', planning, 'sh', ...RUNNER]);
    const applying = () => project.run(['sh', '-c', '"$@" apply out/saved >out/apply.txt', 'sh', ...RUNNER]);

    const edit = '#!/bin/sh\ntouch unapproved; echo 1';
    project.write({ 'lib/common.sh': edit, 'version.sh': edit, 'steps/2': edit });
    fs.rmSync(project.path('steps/1'));
    const { status, stderr } = await applying();
    const said = ['lib/common.sh has changed', 'steps/1 is gone', 'steps/2 is new', 'version.sh has changed'];
    expect([status, stderr.match(/(?<=^ {2})\S.*/gm), project.exists('unapproved')]).toEqual([1, said, false]);

    fs.rmSync(project.path('steps/2'));
    project.write({ ...files, 'plan.md': 'a report', password: 'of this job' });
    (await applying()).succeeded();
    expect(project.exists('host/out')).toBe(true);
  },
);

test.concurrent("a job's logs, reports and caches do not count, and an edit with a later date does", async () => {
  const made = ['ci/plan.html', 'logs/job.log', 'logs/runs', 'cache/z', 'roles/r/meta/.galaxy_install_info'];
  const all = (text: string) => Object.fromEntries([...made, 'www/index.html', 'bin/go'].map((path) => [path, text]));
  const project = site({
    'ansible.cfg': '[defaults]\nfact_caching=jsonfile\nfact_caching_connection=cache\nlog_path=logs/runs',
    'site.yml': playbook('- ping:'),
    ...all('{}'),
  });
  fs.rmSync(project.path('.git'), { recursive: true });
  (await project.run([...RUNNER, 'plan', 'site.yml', '-i', 'inventory', '--out', 'ci/saved'])).succeeded();
  project.write(all('{ }'));
  fs.utimesSync(project.path('bin/go'), new Date(), new Date(Date.now() + 3_600_000));
  const { stderr } = await project.run([...RUNNER, 'apply', 'ci/saved']);
  expect(stderr.match(/(?<=^ {2})\S.*/gm)).toEqual(['bin/go has changed', 'www/index.html has changed']);
});

test.concurrent('the project is the whole work tree, with its nested repositories', async () => {
  const project = site({ 'ops/site.yml': playbook('- ping:'), '.ci/run': '1', 'vendor/kit/run': '1' });
  const runner = (args: string) => project.run(['sh', '-c', `cd ops; "$@" ${args}`, 'sh', ...RUNNER]);
  (await project.run(['git', 'init', '-q', 'vendor/kit'])).succeeded();
  (await runner('plan site.yml -i ../inventory --out saved')).succeeded();
  project.write({ '.ci/run': '2', 'vendor/kit/run': '2', 'ops/main.tf': '1' });
  (await project.run(['git', 'add', 'ops/main.tf'])).succeeded();
  const said = ['../.ci/run has changed', '../vendor/kit/run has changed', 'main.tf is new'];
  expect((await runner('apply saved')).stderr.match(/(?<=^ {2})\S.*/gm)).toEqual(said);
});

test('a file outside the checkout goes by its time, and one that the run has written is its own', async () => {
  const outside = site({ note: 'old' });
  const project = site({
    'site.yml': playbook(`
      - { shell: date +%N >made; echo ${outside.dir}, register: r }
      - copy: { src: '{{ r.stdout[:0] }}{{ "mad" ~ "e" }}', dest: host/made }
      - copy: { src: '{{ r.stdout }}/note', dest: host/note }`),
  });
  await savePlan(project);
  (await apply(project)).succeeded();
  await savePlan(project);
  outside.write({ note: 'new' });
  expect((await apply(project)).stderr).toContain('/note, which has changed');
  expect(project.read('host/note')).toBe('old');
});

test('what differs every time does not make it refuse', async () => {
  const project = site({
    inventory: 'h[1:4] ansible_connection=local\n',
    'host/old': '',
    'site.yml': playbook(
      `
      - copy: { content: '{{ now().isoformat() }} {{ 99999 | random }}', dest: 'host/{{ inventory_hostname }}.now' }
      - copy: { content: '{{ ansible_date_time.iso8601_micro }}', dest: 'host/{{ inventory_hostname }}.fact' }
      - copy: { content: '{{ ansible_memory_mb.real | default({}) }}', dest: 'host/{{ inventory_hostname }}.memory' }
      - file: { path: "host/{{ lookup('pipe', 'date +%N') }}", state: directory }
      - { command: date +%N, check_mode: false, changed_when: false, register: stamp }
      - command: echo {{ stamp.stdout }}
      - command: echo {{ now() }}
      - file: { path: host/old, state: touch }
      - { tempfile: { path: host }, register: temporary }
      - copy: { content: x, dest: '{{ temporary.path }}' }
      - copy: { content: '{{ temporary.path }}', dest: 'host/{{ inventory_hostname }}.named' }
      - command: rm {{ temporary.path }}
      - copy: { content: "{{ lookup('password', 'stored') }}", dest: 'host/{{ inventory_hostname }}.password' }
      - known_hosts: { path: 'host/{{ inventory_hostname }}.known', name: git, key: git ssh-ed25519 AAAA, hash_host: true }
      - { command: 'touch host/{{ inventory_hostname }}.once', run_once: true }
      `,
      { gather_facts: true, gather_subset: ['hardware'], order: 'shuffle', serial: 2 },
    ),
  });
  await savePlan(project);
  fs.utimesSync(project.path('host/old'), 1, 1);
  (await apply(project)).succeeded();
  expect(fs.readdirSync(project.path('host')).filter((name) => name.endsWith('.once'))).toHaveLength(2);
});
