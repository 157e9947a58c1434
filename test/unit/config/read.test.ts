import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { expect, test, vi } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import { playbook, scratchProject } from '../../support/project.ts';

function withHugeFile(files) {
  const project = scratchProject({ 'huge.yml': '', ...files });
  fs.truncateSync(project.path('huge.yml'), 700e6);
  return project;
}

test('a task that reads too large a file fails, and names the limit', async () => {
  const tasks = {
    file: [`debug: { msg: "{{ lookup('file', 'huge.yml') }}" }`, 256],
    csvfile: [`debug: { msg: "{{ lookup('csvfile', 'key file=huge.yml') }}" }`, 256],
    password: [`debug: { msg: "{{ lookup('password', 'huge.yml') }}" }`, 256],
    template: ['template: { src: huge.yml, dest: out }', 64],
    endless: [`debug: { msg: "{{ lookup('file', '/dev/zero') }}" }`, 256],
    include_vars: ['include_vars: huge.yml', 64],
  } as const;
  const list = Object.entries(tasks).map(([name, [task]]) => `- { name: ${name}, ${task}, ignore_errors: true }`);
  const project = withHugeFile({
    'site.yml': playbook([...list, `- assert: { that: "'huge.yml' is not vaulted_file" }`].join('\n')),
  });
  const run = (await project.play()).succeeded();
  for (const [name, [, limit]] of Object.entries(tasks))
    expect(run.task(name).result.msg, name).toContain(`it is larger than ${limit} MiB`);
});

test.each([
  ['play huge.yml -i inventory', 64],
  ['play site.yml -i huge.yml', 64],
  ['play site.yml -i inventory -e @huge.yml', 64],
  ['play site.yml -i inventory --vault-password-file huge.yml', 64],
  ['play files.yml -i inventory', 64],
  ['vault view huge.yml --vault-password-file inventory', 511],
])('runner %s is refused', async (command, limit) => {
  const project = withHugeFile({
    'site.yml': playbook('- debug:'),
    'files.yml': playbook('- debug:', { vars_files: ['huge.yml'] }),
  });
  const run = await project.runner(command.split(' '));
  expect(run.status).not.toBe(0);
  expect(run.stdout + run.stderr).toMatch(new RegExp(`file-too-large.*huge.yml: it is larger than ${limit} MiB`));
});

test('standard input and process substitution are read', async () => {
  const project = scratchProject({
    'site.yml': playbook(`- assert: { that: "[one, two, three, lookup('file', path)] == [1, 2, 3, '4']" }`, {
      vars_files: ['/dev/fd/8'],
    }),
  });
  const script = `echo 'one: 1' | "$@" play site.yml -i <(cat inventory) -e @/dev/stdin -e @<(echo 'two: 2') -e path=/dev/fd/9 8< <(echo 'three: 3') 9< <(echo 4)`;
  expect((await project.run(['bash', '-c', script, 'bash', ...RUNNER])).succeeded().recap.a.ok).toBe(1);
});

test.each([
  ['a lookup', `- debug: { msg: "{{ lookup('file', 'fifo') }}" }`],
  ['include_vars', '- include_vars: fifo'],
  ['include_tasks', "- include_tasks: '{{ playbook_dir }}/fifo'"],
])('SIGTERM ends a run in which %s waits for a pipe', async (_, task) => {
  const project = scratchProject({ 'site.yml': playbook(task) });
  execFileSync('mkfifo', [project.path('fifo')]);
  const child = project.start(['play', 'site.yml', '-i', 'inventory']);
  // This succeeds only once there is a reader, which then waits for what is never written.
  const open = () => fs.openSync(project.path('fifo'), fs.constants.O_WRONLY | fs.constants.O_NONBLOCK);
  const writer = await vi.waitFor(open, 20_000);
  child.kill('SIGTERM');
  const [status] = await once(child, 'exit');
  fs.closeSync(writer);
  expect(status).not.toBe(0);
});
