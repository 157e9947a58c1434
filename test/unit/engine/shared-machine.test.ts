import { describe, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';

const HOSTS = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'];
const inventory = 'h[1:6] ansible_connection=local\n';
const linesOf = (text: string) => text.trimEnd().split('\n').toSorted();

describe.concurrent('hosts that share a machine', () => {
  test.each(['linear', 'free'])("keep each other's edits of one file, under %s", async (strategy) => {
    const tasks = `
      - lineinfile: { path: lines, line: '{{ inventory_hostname }}', create: true }
        delegate_to: localhost
      - lineinfile: { path: items, line: '{{ inventory_hostname }}{{ item }}', create: true }
        loop: [a, b]
      - blockinfile: { path: blocks, block: x, marker: '{mark} {{ inventory_hostname }}', create: true }
    `;
    const project = scratchProject({ inventory, 'site.yml': playbook(tasks, { strategy }) });
    (await project.play()).succeeded();
    expect(linesOf(project.read('lines'))).toEqual(HOSTS);
    expect(linesOf(project.read('items'))).toEqual(HOSTS.flatMap((host) => [`${host}a`, `${host}b`]));
    expect(linesOf(project.read('blocks')).filter((line) => line.startsWith('BEGIN'))).toHaveLength(HOSTS.length);
  });

  test('make a change that they all want once', async () => {
    const tasks = `
      - file: { path: folder, state: directory }
      - file: { path: link, src: folder, state: link }
      - copy: { dest: note, content: same }
      - file: { path: note, state: absent }
    `;
    const project = scratchProject({ inventory, 'site.yml': playbook(tasks) });
    const { recap } = (await project.play()).succeeded();
    expect(Object.values(recap).reduce((sum, { changed }) => sum + changed, 0)).toBe(4);
    expect(project.exists('folder/folder')).toBe(false);
  });

  test('go on after one of them fails', async () => {
    const tasks = `
      - lineinfile: { path: lines, line: '{{ inventory_hostname }}', validate: 'awk "/h[135]/ { exit 1 }" %s' }
        ignore_errors: true
    `;
    const project = scratchProject({ inventory, lines: '', 'site.yml': playbook(tasks) });
    (await project.play()).succeeded();
    expect(linesOf(project.read('lines'))).toEqual(['h2', 'h4', 'h6']);
  });

  test('change different things side by side, and a change may call a module for its own subject', async () => {
    const project = scratchProject({
      inventory,
      'modules/meet.ts': `
        import { defineModule, sh } from 'playbook-runner';
        export default defineModule({
          name: 'meet', summary: '', args: {},
          read() {},
          plan: (_args, _before, task) => ({ changes: [{
            subject: task.hostName,
            async apply(host) {
              await task.call('copy', { dest: task.hostName, content: 'here' });
              await host.run(sh\`until ls ${HOSTS.join(' ')}; do sleep 0.05; done\`);
            },
          }] }),
        });`,
      'site.yml': playbook('- { meet: {}, timeout: 120 }'),
    });
    (await project.play(['--forks', '6'])).succeeded();
    expect(HOSTS.map((host) => project.read(host))).toEqual(HOSTS.map(() => 'here'));
  });
});
