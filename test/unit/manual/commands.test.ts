// The manual's commands that need no other host, run as they are written.
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { example, ROOT } from '../../support/manual.ts';
import { RUNNER } from '../../support/process.ts';
import { playbook, scratchProject, type ProjectFolder } from '../../support/project.ts';

/** `more` is added to each command of runner's. */
async function shell(project: ProjectFolder, script: string, more = '') {
  const runner = `runner() { "$node" "$bundle" "$@" ${more}; }`;
  const env = { node: RUNNER[0], bundle: RUNNER[1] };
  return (await project.run(['bash', '-ec', `${runner}\n${script}`], { env })).succeeded();
}

test.concurrent('completion', async () => {
  await shell(scratchProject(), `${example('docs/install.md', 'runner completion')}complete -p runner`);
});

test.concurrent('the inventory', async () => {
  const project = scratchProject({ inventory: '[web]\nweb1 ansible_connection=local port=80\n' });
  const run = await shell(project, example('docs/inventory.md', '--graph'));
  expect(run.stdout).toMatch(/\|--web1[^]*port: 80[^]*"hostvars"/);
});

test.concurrent('going on after a failure', async () => {
  const project = scratchProject({ 'site.yml': playbook('- shell: echo once >>log\n- command: cat needed') });
  expect((await project.play()).status).toBe(2);
  project.write({ needed: '' });
  await shell(project, example('docs/resume.md', '--resume'));
  expect(project.read('log')).toBe('once\n');
});

test.concurrent('slices, the history and reports', async () => {
  const inventory = 'web[1:4] ansible_connection=local\n';
  const project = scratchProject({ inventory, 'site.yml': playbook('- ping:') });
  const inProject = (script: string) => script.replaceAll('/shared/', 'shared/');
  project.env.RUNNER_STATE_DIR = project.path('shared');
  for (const share of [2, 3, 4]) (await project.play(['--slice', `${share}/4`, '--rollout=1482'])).succeeded();
  const { recap } = await shell(project, inProject(example('docs/performance.md', '--slice')));
  expect(Object.keys(recap).sort()).toEqual(['web1', 'web2', 'web3', 'web4']);
  project.env.RUNNER_STATE_DIR = project.path('own');
  (await project.play()).succeeded();
  const [id] = fs.readdirSync(project.path('own/runs'));
  await shell(project, inProject(example('docs/output.md', 'runner history')).replace(/\d{8}-\d+/, id!));
  expect(project.read('run.html')).toContain('<html');
});

test.concurrent("the editor's comment names the schema that the command writes", async () => {
  const project = scratchProject();
  await shell(project, example('docs/check.md', 'runner schema'));
  const [, name] = example('docs/check.md', 'yaml-language-server').trim().split('$schema=');
  expect(JSON.parse(project.read(name!))).toMatchObject({ title: expect.stringContaining('playbook') });
});

test.concurrent('the cluster commands name playbooks that load with their inventory', async () => {
  const project = scratchProject();
  fs.cpSync(`${ROOT}playbooks`, project.path('playbook-runner/playbooks'), { recursive: true });
  const script = [
    'npm() { pwd; }',
    // A plan would reach for the hosts.
    example('docs/cluster.md', 'cp -r').replace('runner plan', 'runner play'),
    example('docs/cluster.md', 'add-node.yml'),
    example('docs/cluster.md', 'upgrade.yml'),
    'cd ../playbook-runner/playbooks/capacity',
    example('docs/cluster.md', 'reserve.yml'),
  ].join('\n');
  const { stdout, stderr } = await shell(project, script, '--syntax-check');
  expect([stdout.match(/^playbook: /gm)!.length, stderr]).toEqual([script.match(/^runner /gm)!.length, '']);
});

test.concurrent('what "check" prints', async () => {
  const project = scratchProject({ 'site.yml': playbook('- pign:\n') });
  const json = await project.runner(['check', 'site.yml', '--format', 'json']);
  expect(JSON.parse(json.stdout)).toEqual(parse(example('docs/check.md', '"problems"')));
});

test.concurrent('what "explain" prints', async () => {
  const project = scratchProject({
    inventory: '[web]\nweb1\n',
    'group_vars/web.yml': 'base: 8000\nport: "{{ base + offset }}"\n',
    'host_vars/web1.yml': 'offset: 80\n',
    'roles/web/defaults/main.yml': 'port: 80\n',
    'roles/web/tasks/main.yml': `- { name: Install nginx, ping: }\n${'- ping:\n'.repeat(11)}`,
    'site.yml': `
      - name: Web
        hosts: web
        gather_facts: false
        roles: [web]
        pre_tasks:
          - when: ansible_facts.os_family == 'Debian'
            set_fact: { port: 3 }
    `,
  });
  const [command, ...shown] = example('docs/check.md', '$ runner explain').split('\n');
  expect((await shell(project, command!.slice(2))).stdout).toContain(shown.join('\n').replace('…\n', ''));
});
