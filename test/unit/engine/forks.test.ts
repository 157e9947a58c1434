import { describe, expect, test } from 'vitest';
import { playbook, scratchProject, type ProjectFolder } from '../../support/project.ts';

const HOSTS = 8;
const inventory = `h[1:${HOSTS}] ansible_connection=local\n`;

/** Waits until so many hosts have come, which proves that they run at once, and notes how many are inside. */
const GATE = `#!/bin/sh
touch "inside/$1" "came/$1"
until [ "$(ls came | wc -l)" -ge "$2" ]; do sleep 0.05; done
sleep 0.2
ls inside | wc -l >> widths
rm "inside/$1"
`;

const PLANNED = `
  import { arg, defineModule, sh } from 'playbook-runner';
  const gate = (task, count) => sh\`./gate \${task.hostName} \${count}\`;
  export default defineModule({
    name: 'gated',
    summary: 'Passes the gate while it reads or while it changes.',
    args: { reading: arg.int({ doc: 'How many.' }), changing: arg.int({ doc: 'How many.' }) },
    read: ({ reading }, host, task) => reading && host.query(gate(task, reading)),
    plan: ({ changing }, _, task) => ({
      changes: changing ? [{ subject: task.hostName, apply: gate(task, changing) }] : [],
    }),
  });
`;

const gate = (count: number) => `command: "./gate {{ inventory_hostname }} ${count}"`;
const widest = (project: ProjectFolder) => Math.max(...project.read('widths').trim().split('\n').map(Number));

describe.concurrent('how many hosts work at once', () => {
  test.for([
    ['a command', `- ${gate(5)}`, [], {}, 5],
    ['a command under the free strategy', `- ${gate(5)}`, [], { strategy: 'free' }, 5],
    ['a command with a timeout', `- { ${gate(5)}, timeout: 200 }`, [], {}, 5],
    ['the change of a plan', '- gated: { changing: 5 }', [], {}, 5],
    ['a read', `- gated: { reading: ${HOSTS} }`, [], {}, HOSTS],
    ['a command that is said to change nothing', `- { ${gate(HOSTS)}, changed_when: false }`, [], {}, HOSTS],
    ['a command, with more forks', `- ${gate(7)}`, ['--forks', '7'], {}, 7],
    ['a read, with forks set to the default', '- gated: { reading: 5 }', ['--forks', '5'], {}, 5],
  ] as const)('%s', async ([, tasks, flags, keywords, width]) => {
    const files = { inventory, gate: GATE, 'inside/': '', 'came/': '', 'modules/gated.ts': PLANNED };
    const project = scratchProject({ ...files, 'site.yml': playbook(tasks, keywords) });
    (await project.play([...flags])).succeeded();
    expect(widest(project)).toBe(width);
  });

  test('a host keeps its slot from one item of a loop to the next', async () => {
    const tasks = `
      - shell: "{{ item }}"
        loop: ['touch down/{{ inventory_hostname }}', 'ls down | wc -l >> widths', 'rm down/{{ inventory_hostname }}']
    `;
    const project = scratchProject({ inventory, 'down/': '', 'site.yml': playbook(tasks) });
    (await project.play()).succeeded();
    expect(widest(project)).toBeLessThanOrEqual(5);
  });
});
