// Ansible starts a login shell and sudo for each task, and leaves no process behind. Lasting shells must not show.
import { beforeAll, expect, test } from 'vitest';
import { bootHost, playbook, scratchProject, type LabHost } from '../support/lab.ts';
import { addUser } from './support.ts';

let lab: LabHost;

beforeAll(async () => {
  lab = await bootHost();
  await lab.sh(`set -e; ${addUser('coder', '-s /bin/bash')}; ${addUser('hurried')}; useradd -m app; useradd -m old
    printf '%s\\n' 'Defaults:hurried command_timeout=4' 'hurried ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/hurried`);
});

function projectFor(user: string, tasks: string, keywords = {}) {
  const inventory = `a ansible_host=${lab.address} ansible_user=${user}\n`;
  return scratchProject({ inventory, 'site.yml': playbook(tasks, keywords), 'retire.sh': '#!/bin/sh\nuserdel old\n' });
}

test("a task sees what an earlier one added to the login's .bashrc, in a run that locks the host too", async () => {
  const project = projectFor(
    'coder',
    `
      - lineinfile: { path: ~/.bashrc, line: 'PATH=/opt/{{ tool }}:$PATH', regexp: ^PATH=/opt, insertbefore: BOF }
      - { name: look, shell: 'echo "\${PATH%%:*}"; for f in /*/.runner-lock.* /*/*/.runner-lock.*; do [ ! -f $f ] || { read p _ <$f; kill -0 $p && echo locked; }; done' }
    `,
  );
  const played = await project.play(['-v', '-e', 'tool=one']);
  expect(played.succeeded().task('look').result).toMatchObject({ stdout: '/opt/one' });
  await project.runner(['plan', 'site.yml', '-i', 'inventory', '-e', 'tool=two', '--out', 'site.plan']);
  const applied = await project.runner(['apply', 'site.plan', '-v']);
  expect(applied.succeeded().task('look').result?.stdout).toMatch(/^\/opt\/two\nlocked/);
});

test('an idle become shell does not keep its account from being changed by a command or a script', async () => {
  const tasks = `
    - { command: 'true', become_user: app }
    - command: usermod -u 2346 app
    - { name: look, command: id -u, become_user: app }
    - { command: 'true', become_user: old }
    - script: retire.sh
  `;
  const run = await projectFor('deploy', tasks, { become: true }).play(['-v']);
  expect(run.succeeded().task('look').result).toMatchObject({ stdout: '2346' });
});

test("sudo's command_timeout counts for each task, and is named when it ends one", async () => {
  const tasks = `
    - { name: in time, command: sleep 1.5, loop: [1, 2, 3] }
    - { name: too long, command: sleep 20, ignore_errors: true }
    - { name: afterwards, command: id -u }
  `;
  const run = await projectFor('hurried', tasks, { become: true }).play();
  expect(run.succeeded().statuses()).toEqual({ 'in time': 'changed', 'too long': 'failed', afterwards: 'changed' });
  expect(run.task('too long').result?.msg).toContain('sudoers sets a command_timeout');
});
