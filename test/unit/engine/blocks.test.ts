import { describe, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

const words = (text: string) => text.trim().split('\n').join(' ');

describe.concurrent('loop and until on a block', () => {
  test("each item goes through body, rescue and always, with each host's own list", async () => {
    const project = scratchProject({
      inventory: 'a ansible_connection=local things="[1, 2]"\nb ansible_connection=local things="[3]"\n',
      'site.yml': playbook(
        `
          - block:
              - shell: echo body{{ thing }}-{{ item }} >> {{ inventory_hostname }}
                loop: [x]
                notify: done
              - fail:
                when: thing == 1
            rescue:
              - shell: echo rescue{{ thing }} >> {{ inventory_hostname }}
            always:
              - include_tasks: always.yml
            loop: '{{ things }}'
            loop_control: { loop_var: thing, index_var: index }
        `,
        { handlers: [{ name: 'done', shell: 'echo handler-{{ thing is defined }} >> {{ inventory_hostname }}' }] },
      ),
      'always.yml': '- shell: echo always{{ index }} >> {{ inventory_hostname }}\n',
    });
    const run = (await project.play()).succeeded();
    expect(words(project.read('a'))).toBe('body1-x rescue1 always0 body2-x always1 handler-False');
    expect(words(project.read('b'))).toBe('body3-x always0 handler-False');
    expect([run.recap.a!.rescued, run.recap.b!.rescued]).toEqual([1, 0]);
  });

  test('a failed item ends the loop, break_when does too, and a bad list fails the block', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - block: [{ shell: "echo {{ item }} >> log" }]
          with_items: [1, 2, 3]
          loop_control: { break_when: item == 2 }
        - block: [{ fail: }]
          loop: '{{ missing }}'
          when: missing is defined
        - block:
            - name: bad list
              block: [{ debug: }]
              loop: text
          rescue:
            - block: [{ shell: "echo {{ item }} >> log; exit 1" }]
              loop: [x, y]
      `),
    });
    const run = await project.play();
    expect([run.status, words(project.read('log')), run.task('bad list').status]).toEqual([2, '1 2 x', 'failed']);
  });

  test('until repeats the body, and rescue runs only when the tries are used up', async () => {
    const project = scratchProject({
      'site.yml': playbook(`
        - block:
            - shell: echo try >> log; test $(wc -l < log) != 1
            - { shell: wc -l < log, register: count }
          until: count.stdout | int == 3
          delay: 0
          rescue: [{ shell: echo never >> log }]
        - name: hopeless
          block: [{ shell: echo again >> log }]
          until: false
          retries: 1
          delay: 0
          rescue: [{ shell: "echo {{ ansible_failed_task.name }} >> log" }]
          always: [{ shell: echo always >> log }]
      `),
    });
    (await project.play()).succeeded();
    expect(words(project.read('log'))).toBe('try try try again again hopeless always');
  });
});

test('a block that tries again runs again the handler that failed in it', async () => {
  const handlers = [
    { name: 'one', shell: 'echo one >>ran; test -e tried || { touch tried; false; }' },
    { name: 'two', shell: 'echo two >>ran' },
  ];
  const tasks = `
    - { command: 'true', notify: [one, two] }
    - { block: [{ meta: flush_handlers }], retries: 1, delay: 0 }
  `;
  const project = scratchProject({ 'site.yml': playbook(tasks, { handlers }) });
  (await project.play()).succeeded();
  expect(project.read('ran')).toBe('one\none\ntwo\n');
});
