import { describe, expect, test } from 'vitest';
import { RUNNER } from '../../support/process.ts';
import { playbook, scratchProject } from '../../support/project.ts';

const handlers = [{ name: 'restart', shell: 'echo restart >> log' }];
const configure = (name: string) => `- { copy: { content: new, dest: ${name} }, notify: restart }`;

describe.concurrent('handlers across --resume', () => {
  test('a change that runs again to no effect, after an edit above it, still gets its handler', async () => {
    const site = (word: string) =>
      playbook(`- command: echo ${word}\n${configure('conf')}\n- command: test -e fixed`, { handlers });
    const project = scratchProject({ 'site.yml': site('one') });
    expect((await project.play()).status).toBe(2);
    project.write({ 'site.yml': site('two') });
    expect((await project.play(['--resume'])).status).toBe(2);
    project.write({ 'site.yml': site('three'), fixed: '' });
    (await project.play(['--resume'])).succeeded();
    expect(project.read('log')).toBe('restart\n');

    // Now that the handler has run, it is no longer owed.
    project.write({ 'site.yml': site('four') });
    (await project.play(['--resume'])).succeeded();
    expect(project.read('log')).toBe('restart\n');
  });

  test('so does a change that was in flight when the run was stopped', async () => {
    const tasks = '- { shell: touch conf; kill $(cat pid); sleep 200, args: { creates: conf }, notify: restart }';
    const project = scratchProject({ 'site.yml': playbook(tasks, { handlers }) });
    const stopped = await project.run([
      'sh',
      '-c',
      'echo $$ > pid; exec "$@" play site.yml -i inventory',
      'sh',
      ...RUNNER,
    ]);
    expect(stopped.status).toBe(99);
    (await project.play(['--resume'])).succeeded();
    expect(project.read('log')).toBe('restart\n');
  });

  test.for([{ serial: 1 }, { strategy: 'free' }])('%o, through includes and async, resumed twice', async (keywords) => {
    const log = (word: string) => `shell: echo ${word} >> {{ inventory_hostname }}`;
    const project = scratchProject({
      inventory: 'a ansible_connection=local\nb ansible_connection=local\n',
      'inner.yml': `
        - { shell: "echo in{{ item }} >> {{ inventory_hostname }}", notify: restart }
        - command: test -e gate{{ item }} -o {{ inventory_hostname }} = a
      `,
      'site.yml': playbook(
        `
          - ${log('job')}
            async: 100
            poll: 0
            register: job
          - { async_status: { jid: '{{ job.ansible_job_id }}' }, register: it, until: it.finished, retries: 600, delay: 0.1 }
          - { include_tasks: inner.yml, loop: [1, 2] }
        `,
        { ...keywords, handlers: [{ name: 'restart', shell: 'echo restart >> {{ inventory_hostname }}' }] },
      ),
    });
    expect((await project.play()).status).toBe(2);
    project.write({ gate1: '' });
    expect((await project.play(['--resume'])).status).toBe(2);
    project.write({ gate2: '' });
    (await project.play(['--resume'])).succeeded();
    expect([project.read('a'), project.read('b')]).toEqual(Array(2).fill('job\nin1\nin2\nrestart\n'));
  });
});
