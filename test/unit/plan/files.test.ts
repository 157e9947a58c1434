// Each task's name ends in the status that the plan must give it. `@` stands for the folder that plays the host.
import { afterAll, describe, expect, test } from 'vitest';
import { playbook, scratchProject, type Files } from '../../support/project.ts';
import { startWebServer } from '../../support/web-server.ts';
import { resultsOf, snapshot } from './support.ts';

interface Options {
  files?: Files;
  /** Shell code that prepares the project. */
  prepare?: string;
  /** Whether the run is to bear the plan out. */
  run?: boolean;
}

async function expectPlan(lines: string[], { files = {}, prepare = ':', run = true }: Options = {}) {
  const project = scratchProject({ 'host/': '', ...files });
  const text = lines.map((task) => `- { ${task.replaceAll('@', project.path('host'))} }\n`).join('');
  project.write({ 'site.yml': playbook(text) });
  expect((await project.run(['sh', '-ec', prepare])).stderr).toBe('');
  const before = await snapshot(project, project.dir);
  const plan = await resultsOf(project, ['--diff', '-v']);
  expect(await snapshot(project, project.dir)).toBe(before);
  const names = lines.map((line) => /^name: ([^,]+)/.exec(line)![1]!);
  expect(plan.statuses, plan.run.stderr + plan.run.stdout).toEqual(
    Object.fromEntries(names.map((name) => [name, name.split(' ').at(-1)])),
  );
  if (run) {
    const { statuses } = await resultsOf(project, [], { command: 'play' });
    const claimed = Object.entries(plan.statuses).filter(([, status]) => status !== 'unknown');
    expect(statuses).toMatchObject(Object.fromEntries(claimed));
  }
  return { project, results: plan.results };
}

const PACKAGE = `
  import { arg, defineModule, defineOperation, foreseeFiles } from 'playbook-runner';
  const install = defineOperation({
    name: 'install',
    resources: () => ['package:app'],
    diff: () => [],
    apply: async () => {},
    async foresee({ top }, context) {
      if (!top) return;
      const brings = [
        { path: top + '/lib/app/app.conf', kind: 'file', mode: 0o640, content: async () => Buffer.from('port 80\\n') },
        { path: top + '/lib/app/blob', kind: 'file', mode: 0o644 },
        { path: top + '/default', kind: 'link', target: 'lib/app/app.conf' },
      ];
      await foreseeFiles(context, { brings, removes: [top + '/old'], mayMake: (path) => path.startsWith(top + '/var/') });
    },
  });
  export default defineModule({
    name: 'install', summary: 'Stands for a package.', args: { top: arg.string({ doc: 'Where it goes.' }) },
    read: () => undefined,
    plan: (args) => ({ changes: [install.plan(args)] }),
  });
`;

const server = await startWebServer({ files: { '/tool': 'one\n' } });
afterAll(() => server.close());

describe.concurrent('a plan', () => {
  test('reads what a package brings, and does not call absent what it may make', async () => {
    const { results } = await expectPlan(
      [
        'name: install changed, install: { top: @ }',
        'name: same line ok, lineinfile: { path: @/usr/lib/app/app.conf, line: port 80, mode: "0640" }',
        'name: edit changed, lineinfile: { path: @/default, regexp: ^port, line: port 81 }',
        'name: remove changed, file: { path: @/default, state: absent }',
        'name: removed ok, file: { path: @/old/file, state: absent }',
        'name: edit blob unknown, lineinfile: { path: @/lib/app/blob, line: x }',
        'name: blob exists ok, command: { cmd: "false", creates: @/lib/app/b* }',
        'name: made by script unknown, file: { path: @/var/a, state: absent }',
        'name: removed again ok, file: { path: @/var/a, state: absent }',
        'name: write unknown, copy: { dest: @/var/b/c, content: "one\\n", mode: "0600" }',
        'name: write again ok, copy: { dest: @/var/b/c, content: "one\\n", mode: "0600" }',
        'name: its folder ok, file: { path: @/var/b, state: directory }',
        'name: managed changed, copy: { dest: @/var/d, content: "# Ansible managed\\n" }',
        'name: list unknown, find: { paths: @/var }',
        'name: its account changed, file: { path: @/new, state: directory, owner: no-such-user }',
        'name: same account ok, file: { path: @/new, state: directory, owner: no-such-user }',
      ],
      {
        files: { 'modules/install.ts': PACKAGE, 'host/usr/lib/': '', 'host/var/': '', 'host/old/file': '' },
        prepare: 'ln -s usr/lib host/lib',
        run: false,
      },
    );
    expect(results['edit changed']!.diff).toContain('-port 80\n+port 81');
    expect(results['write unknown']!.diff).toContain('+one');
  });

  test('takes a package that tells nothing to bring any missing path outside homes and /tmp', async () => {
    await expectPlan(
      [
        'name: install changed, install: {}',
        'name: missing unknown, stat: { path: /etc/no-such-app.conf }',
        'name: there ok, stat: { path: /etc/passwd }',
        'name: temporary ok, stat: { path: /tmp/no-such-app.conf }',
      ],
      { files: { 'modules/install.ts': PACKAGE }, run: false },
    );
  });

  test('fails only where validate would in the run', async () => {
    const files = { 'host/old': 'good\n', 'modules/install.ts': PACKAGE };
    const write = (name: string, path: string, text: string, validate = 'grep -q good %s') =>
      `name: ${name}, copy: { dest: @/${path}, content: ${text}, validate: "${validate}" }`;
    await expectPlan([write('valid changed', 'old', 'good'), write('invalid failed', 'old', 'bad')], { files });
    await expectPlan(
      [
        write('valid changed', 'other', 'good'),
        write('needs the other unknown', 'old', 'good', 'cmp %s @/other'),
        'name: install changed, install: { top: @ }',
        write('program to come changed', 'new', 'good', 'no-such-program %s'),
      ],
      { files, run: false },
    );
  });

  test('gives a module that plans what the run will give it for ansible_check_mode, but no lookup that may act', async () => {
    const dry = `('true' if ansible_check_mode else 'touch @/wet')`;
    await expectPlan([
      'name: link changed, file: { src: /etc, dest: @/link, state: link, force: "{{ ansible_check_mode }}" }',
      'name: write changed, copy: { dest: @/mode, content: "is {{ ansible_check_mode }}" }',
      'name: same ok, copy: { dest: @/mode, content: is False }',
      `name: look up unknown, copy: { dest: @/piped, content: "{{ lookup('pipe', ${dry}) }}" }`,
    ]);
  });

  test('does not excuse a failure by an unknown edit of another file', async () => {
    await expectPlan([
      'name: write unknown, copy: { dest: @/stamp, content: "{{ now() }}" }',
      'name: edit unknown, lineinfile: { path: @/stamp, line: "{{ now().nosuch }}" }, ignore_errors: true',
      'name: broken failed, file: { path: @/nosuch }',
    ]);
  });

  test('does not ignore a failure that only check mode ignores', async () => {
    const site = playbook(`- { file: { path: nosuch }, ignore_errors: "{{ ansible_check_mode }}" }`);
    expect((await resultsOf(scratchProject({ 'site.yml': site }))).run.status).toBe(2);
  });

  test('knows that a template makes a missing file, whatever it will say', async () => {
    const files = { 'answer.j2': '{{ asked.stdout }}', 'host/old': '4' };
    await expectPlan(
      [
        'name: ask changed, command: echo 4, register: asked',
        'name: new changed, template: { src: answer.j2, dest: @/new, validate: grep -q 4 %s }',
        'name: old unknown, template: { src: answer.j2, dest: @/old }',
        'name: its content unknown, lineinfile: { path: @/new, line: (not known before the run) }',
      ],
      { files },
    );
  });

  test('knows that a download is there, but not what it holds', async () => {
    const get = (name: string, path: string) =>
      `name: ${name}, get_url: { url: "${server.url}/tool", dest: @/${path}, mode: "0755", tmp_dest: @ }`;
    await expectPlan(
      [
        get('current ok', 'current'),
        'name: folder changed, file: { path: @/bin, state: directory }',
        get('download changed', 'bin/tool'),
        'name: mode ok, file: { path: @/bin/tool, mode: "0755" }',
        'name: look ok, stat: { path: @/bin/tool }, register: tool',
        'name: exists ok, assert: { that: tool.stat.exists }',
        'name: size unknown, assert: { that: tool.stat.size == 4 }',
        'name: read unknown, slurp: { src: @/bin/tool }',
        'name: install changed, copy: { src: @/bin/tool, dest: @/copy, remote_src: true }',
        'name: edit unknown, lineinfile: { path: @/copy, line: one }',
      ],
      { files: { 'host/current': 'one\n' }, prepare: 'chmod 755 host/current' },
    );
  });

  test('looks into archives, and knows that a clone has files', async () => {
    const git = 'git -c user.name=a -c user.email=a@example.com';
    await expectPlan(
      [
        'name: current clone ok, git: { repo: @/origin, dest: @/old }',
        'name: folder changed, file: { path: @/app, state: directory }',
        'name: send changed, copy: { src: app.tgz, dest: @/ }',
        'name: unpack changed, unarchive: { src: @/app.tgz, dest: @/app, remote_src: true, extra_opts: [--strip-components=1] }',
        'name: member ok, lineinfile: { path: @/app/etc/conf, line: one }',
        'name: no member ok, file: { path: @/app/etc/other, state: absent }',
        'name: clone changed, git: { repo: @/origin, dest: @/deep/new }',
        'name: cloned ok, command: { cmd: "false", creates: @/deep/new/.git }',
        'name: in clone unknown, file: { path: @/deep/new/readme, state: absent }',
        'name: odd option unknown, unarchive: { src: app.tgz, dest: @/app, extra_opts: [--index-file=@/index] }',
      ],
      {
        files: { 'app-1/etc/conf': 'one\n', 'host/origin/readme': '' },
        prepare: `tar czf app.tgz app-1; cd host/origin; git init -q -b main; git add .; ${git} commit -qm one; git clone -q "file://$PWD" ../old`,
      },
    );
  });

  test('follows a temporary folder, and files that reach the controller', async () => {
    await expectPlan(
      [
        'name: make changed, tempfile: { state: directory, path: @ }, register: made',
        'name: write changed, copy: { dest: "{{ made.path }}/f", content: one }',
        'name: checked there changed, copy: { dest: @/new, content: one, validate: "cmp %s {{ made.path }}/f" }',
        'name: checked there again ok, copy: { dest: @/new, content: one, validate: "cmp %s {{ made.path }}/f" }',
        'name: remove changed, file: { path: "{{ made.path }}", state: absent }',
        'name: source changed, copy: { dest: @/key, content: one }',
        'name: fetch changed, fetch: { src: @/key, dest: fetched/, flat: true }',
        'name: send unknown, copy: { src: fetched/key, dest: @/sent }',
        'name: sent unknown, stat: { path: @/sent }',
        `name: look up unknown, debug: { msg: "{{ lookup('file', 'fetched/key') }}" }`,
        'name: stale source changed, copy: { dest: @/old, content: new }',
        'name: stale unknown, copy: { src: @/old, dest: @/old-copy }',
      ],
      { files: { 'host/old': 'old', 'host/old-copy': 'old' } },
    );
  });

  test('shows actions and waits for none', async () => {
    const requests = server.log.filter((line) => line.includes('/echo')).length;
    await expectPlan(
      [
        'name: raw changed, raw: touch @/raw',
        'name: script changed, script: { cmd: run.sh, creates: @/made }',
        'name: guarded skipped, script: { cmd: run.sh, creates: @ }',
        'name: pause ok, pause: { minutes: 10 }',
        'name: connect ok, wait_for_connection: { delay: 600 }',
        `name: get ok, uri: { url: "${server.url}/echo" }`,
        `name: post unknown, uri: { url: "${server.url}/echo", method: POST }`,
        'name: job changed, file: { path: @, state: directory }, async: 60, poll: 0, register: job',
        'name: job status unknown, async_status: { jid: "{{ job.ansible_job_id }}" }',
      ],
      { files: { 'run.sh': 'touch ran\n' }, run: false },
    );
    expect(server.log.filter((line) => line.includes('/echo'))).toHaveLength(requests);
  });

  test('lets hosts on one machine see each other’s changes', async () => {
    const project = scratchProject({
      inventory: 'a ansible_connection=local\nb ansible_connection=local\n',
      'site.yml': playbook(`
        - { name: folder, file: { path: "{{ playbook_dir }}/d", state: directory } }
        - { lineinfile: { path: "{{ playbook_dir }}/d/f", line: "{{ inventory_hostname }}", create: true } }
        - { slurp: { src: "{{ playbook_dir }}/d/f" }, register: f }
        - { name: both, assert: { that: "(f.content | b64decode).split() | sort == ['a', 'b']" } }
      `),
    });
    const { events, statuses } = await resultsOf(project);
    const all = events.filter(({ event }) => event === 'result').map(({ status }) => status);
    expect(new Set(all.slice(0, 2))).toEqual(new Set(['changed', 'ok']));
    expect(statuses.both).toBe('ok');
  });
});
