// ansible-runner and ARA record the same playbook under Ansible and under runner.
import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { example } from '../../support/manual.ts';
import { RUNNER } from '../../support/process.ts';
import { installShims } from '../../support/shims.ts';
import { playbook, scratchProject, type LabProject } from '../support/lab.ts';

const HOSTS = 'a\nb\n[all:vars]\nansible_connection=local\nansible_python_interpreter=/usr/bin/python3\n';

const SITE = `
  - name: Site
    hosts: all
    gather_facts: false
    vars: { env: test }
    roles: [web]
    tasks:
      - { name: items, debug: { msg: '{{ item }}' }, loop: [x, y], when: item == 'x', changed_when: true, notify: restart }
      - { name: skip, debug: msg=no, when: false }
      - { name: bad, fail: msg=oops, ignore_errors: true }
      - { name: hidden, debug: { msg: '{{ "hunter" ~ 2 }}' }, no_log: true }
      - include_tasks: more.yml
      - block: [{ name: inner, fail: msg=inner }]
        rescue: [{ name: saved, debug: msg=saved }]
      - { name: last, fail: msg=last, when: inventory_hostname == 'b' }
    handlers:
      - { name: restart, set_stats: { data: { n: 1 } } }
`;

const filesIn = (folder: string) => ({
  [`${folder}site.yml`]: SITE,
  [`${folder}more.yml`]: '- { name: more, debug: msg=more }',
  [`${folder}roles/web/tasks/main.yml`]: "- { name: greet, debug: { msg: '{{ env }}' }, tags: [t] }",
});

interface JobEvent {
  event: string;
  counter: number;
  stdout: string;
  event_data: Record<string, unknown> & { res?: Record<string, unknown> };
}

/** Those of the latest job, which is then removed. */
function takeEvents(project: LabProject): JobEvent[] {
  const folder = `artifacts/${fs.readdirSync(project.path('artifacts'))[0]}/job_events`;
  const events = fs.readdirSync(project.path(folder)).map((name) => JSON.parse(project.read(`${folder}/${name}`)));
  fs.rmSync(project.path('artifacts'), { recursive: true });
  return (events as JobEvent[]).sort((one, other) => one.counter - other.counter);
}

test('ansible-runner gets the events and stats that it gets from Ansible', async () => {
  const project = scratchProject({ ...filesIn('project/'), 'inventory/hosts': HOSTS });
  // Ansible uses colours only on a terminal that it knows.
  project.env.TERM = 'xterm';
  const script = example('docs/tools.md', 'ansible-runner run');
  // The recipe's folder is empty the first time.
  const job = async () => ({ status: (await project.run(['bash', '-c', script])).status, events: takeEvents(project) });
  const real = await job();
  await installShims(project);
  const ours = await job();
  expect((await project.runner(['history', '--all'])).stdout).toContain('site.yml');

  // Hosts may answer in any order, and a handler is announced later than in Ansible.
  const seenBy = (host: string, events: JobEvent[]) =>
    events
      .filter(({ event, event_data: data }) => event !== 'playbook_on_notify' && (data.host ?? host) === host)
      .map(({ event, stdout, event_data: { play, task, task_action, task_path, role, res } }) => {
        const shown = event === 'playbook_on_stats' || event.includes('start') ? stdout : undefined;
        return { event, play, task, task_action, task_path, role, shown, msg: res?.msg, item: res?.item };
      });
  for (const host of ['a', 'b']) expect(seenBy(host, ours.events)).toEqual(seenBy(host, real.events));
  const stats = ({ events }: typeof real) => ({ ...events.at(-1)!.event_data, uuid: '', playbook_uuid: '' });
  expect(stats(ours)).toEqual(stats(real));
  expect(stats(ours)).toMatchObject({ failures: { b: 1 }, rescued: { a: 1, b: 1 }, artifact_data: { n: 1 } });
  expect([ours.status, real.status]).toEqual([2, 2]);
  expect(JSON.stringify(ours.events)).not.toContain('hunter2');
});

test("ansible-runner answers AWX's prompts, gets a warning in its place, and runs one task", async () => {
  const project = scratchProject({
    'inventory/hosts': 'a ansible_connection=local',
    'project/secret.yml': 'word: swordfish',
    'project/site.yml': `${playbook(`- assert: { that: "word | length == 9" }`, { vars_files: ['secret.yml'] })}\n- hosts: nobody`,
    password: 'of-the-vault',
    'env/cmdline': '--ask-pass --ask-become-pass --ask-vault-pass',
    'env/passwords': JSON.stringify({
      'SSH password:\\s*?$': 'of-ssh',
      'BECOME password.*:\\s*?$': 'of-sudo',
      'Vault password:\\s*?$': 'of-the-vault',
    }),
  });
  await installShims(project);
  (await project.run(['ansible-vault', 'encrypt', 'project/secret.yml', '--vault-password-file=password'])).succeeded();
  (await project.run(['ansible-runner', 'run', '.', '-p', 'site.yml'])).succeeded();
  const events = takeEvents(project);
  expect(JSON.stringify(events)).not.toMatch(/of-(ssh|sudo|the-vault)/);
  const warning = events.findIndex(({ stdout }) => stdout.includes('[WARNING]'));
  expect(events.slice(warning - 1, warning + 1).map(({ event }) => event)).toEqual(['runner_on_ok', 'verbose']);

  project.write({ 'env/cmdline': '' });
  (await project.run(['ansible-runner', 'run', '.', '-m', 'ping', '--hosts', 'all'])).succeeded();
  expect(takeEvents(project).find(({ event }) => event === 'runner_on_ok')?.event_data.res?.ping).toBe('pong');
});

test("ARA's API shows the run as it shows Ansible's", async () => {
  const project = scratchProject({ ...filesIn(''), inventory: HOSTS });
  // The lab's loopback is its own, so the port is free.
  const address = '127.0.0.1:8123';
  Object.assign(project.env, { ARA_API_CLIENT: 'http', ARA_API_SERVER: `http://${address}` });
  project.env.PATH = `/usr/bin:${project.env.PATH}`;
  (await project.run(['ara-manage', 'migrate'])).succeeded();
  const server = spawn('ara-manage', ['runserver', '--noreload', address], { env: project.env, stdio: 'ignore' });
  onTestFinished(() => void server.kill());
  type Row = Record<string, any>; // oxlint-disable-line typescript/no-explicit-any
  const get = async (path: string) => (await (await fetch(`http://${address}/api/v1/${path}`)).json()) as Row;
  await expect.poll(() => get('playbooks'), { timeout: 200_000, interval: 200 }).toMatchObject({ count: 0 });

  const recipe = example('docs/tools.md', 'ara.setup');
  for (const runner of ['shift; ansible-playbook', RUNNER.join(' ')])
    expect((await project.run(['bash', '-c', `runner() { ${runner} "$@"; }\n${recipe}`])).status).toBe(2);

  async function record(id: number) {
    const rows = async (kind: string) => (await get(`${kind}?playbook=${id}&order=id`)).results as Row[];
    const [{ status, path }, plays, tasks, hosts, results] = await Promise.all([
      get(`playbooks/${id}`),
      rows('plays'),
      rows('tasks'),
      rows('hosts'),
      rows('results'),
    ]);
    const nameIn = (list: Row[], wanted: number): string => list.find((row) => row.id === wanted)!.name;
    const outcomes = results.map(async (row) => {
      const { content } = await get(`results/${row.id}`);
      return [nameIn(tasks, row.task), nameIn(hosts, row.host), row.status, row.changed, content.msg].join(' ');
    });
    return {
      status,
      path,
      plays: plays.map((row) => [row.name, row.status]),
      tasks: tasks.map((row) => [row.name, row.action, row.path, row.lineno, row.handler, row.tags, row.status]),
      hosts: hosts.map((row) => [row.name, row.ok, row.changed, row.failed, row.skipped].join(' ')).sort(),
      results: (await Promise.all(outcomes)).sort(),
    };
  }
  const ours = await record(2);
  expect(ours).toEqual(await record(1));
  expect(ours.results).toContain('last b failed false last');
});

test('ara_record and ara_playbook reach the playbook that ARA is recording', async () => {
  const project = scratchProject({
    inventory: HOSTS,
    'site.yml': playbook(`
      - { ara_record: { key: "{{ inventory_hostname }}", value: { n: [1, x] }, type: dict }, register: first }
      - { ara_record: { key: "{{ inventory_hostname }}", value: { n: [1, x] }, type: dict }, register: again }
      - { ara_playbook: {}, register: found }
      - assert:
          that:
            - first is changed and again is not changed
            - again.key == inventory_hostname and again.value.n == [1, 'x']
            - found.playbook.id == first.playbook_id and found.playbook.status == 'running'
            - found.playbook['items'].records == 2`),
  });
  project.env.PATH = `/usr/bin:${project.env.PATH}`;
  const folderOf = async (kind: string) => (await project.run(['python3', '-m', `ara.setup.${kind}`])).stdout.trim();
  project.env.ANSIBLE_ACTION_PLUGINS = await folderOf('action_plugins');
  const unrecorded = await project.play();
  expect([unrecorded.status, unrecorded.stdout]).toEqual([2, expect.stringContaining('ARA is not recording')]);
  project.env.ANSIBLE_CALLBACK_PLUGINS = await folderOf('callback_plugins');
  (await project.play()).succeeded();
});
