import fs from 'node:fs';
import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../../support/project.ts';

/** The message of each task, which is named by its own text. `@` stands for the project's folder. */
async function messagesOf(project, tasks: string[]) {
  const named = tasks.map((task) => `- name: '${task}'\n  ${task.replaceAll('@', project.dir)}`);
  project.write({ 'site.yml': playbook(named.join('\n'), { ignore_errors: true }) });
  const run = await project.play(['-v']);
  return tasks.map((task) => run.task(task).result?.msg);
}

test('a pipe or a device is refused, and /dev/null reads as empty', async () => {
  const project = scratchProject({ 'parts/a': 'a' });
  (await project.run(['mkfifo', 'pipe', 'parts/pipe'])).succeeded();
  const refused = ['@/pipe', '/dev/zero'].flatMap((path) => [
    `copy: src=${path} dest=@/out`,
    `copy: src=${path} dest=@/out remote_src=true`,
    `template: src=${path} dest=@/out`,
    `script: ${path}`,
    `assemble: src=${path} dest=@/out`,
    `assemble: src=${path} dest=@/out remote_src=false`,
    `slurp: src=${path}`,
    `fetch: src=${path} dest=@/out`,
    `lineinfile: path=${path} line=a`,
  ]);
  refused.push('fetch: src=@/parts/a dest=@/pipe flat=true');
  for (const msg of await messagesOf(project, refused)) expect(msg).toMatch(/not a (regular file|file|directory)$/);
  const taken = ['copy: src=/dev/null dest=@/empty', 'slurp: src=/dev/null', 'assemble: src=@/parts dest=@/whole'];
  expect(await messagesOf(project, taken)).toEqual([undefined, undefined, 'OK']);
  expect([project.read('empty'), project.read('whole'), project.exists('out')]).toEqual(['', 'a', false]);
});

test('a file that is too large to edit is named, with the limit', async () => {
  const project = scratchProject({ huge: '' });
  fs.truncateSync(project.path('huge'), 65 * 2 ** 20);
  for (const msg of await messagesOf(project, ['lineinfile: path=@/huge line=a', 'slurp: src=@/huge']))
    expect(msg).toContain(`${project.path('huge')} is larger than 64 MiB`);
});
