import { expect, onTestFinished, test } from 'vitest';
import { playbook, scratchProject } from '../../support/project.ts';
import { SshServer } from '../../support/ssh-server.ts';

const AHEAD = { env: { RUNNER_READ_AHEAD_MS: '0' } };
const VARS = { vars: { w: '{{ playbook_dir }}' } };

test('converged tasks share a round trip, through blocks, loops and skipped commands', async () => {
  const server = await SshServer.start({ delay: 200 });
  onTestFinished(() => server.stop());
  const tasks = `
    - file: { path: '{{ w }}/folder', state: directory }
    - block:
        - copy: { content: '{{ item }}', dest: '{{ w }}/folder/{{ item }}' }
          loop: [a, b, c]
          when: item is defined
        - { command: 'false', when: w is undefined }
        - debug:
    - template: { src: one, dest: '{{ w }}/rendered' }
    - lineinfile: { path: '{{ w }}/lines', line: a, create: true }
    - file: { path: '{{ w }}/{{ link }}', src: folder, state: link }
      loop: [link]
      loop_control: { loop_var: link }
      when: link | default(false) is string
  `;
  const project = scratchProject({ inventory: server.inventoryLine(), 'site.yml': playbook(tasks, VARS), one: '1' });
  expect((await project.play([], AHEAD)).succeeded().recap.a!.changed).toBe(5);
  const count = async (options = {}) => {
    const before = server.roundTrips;
    expect((await project.play([], options)).succeeded().recap.a!.changed).toBe(0);
    return server.roundTrips - before;
  };
  expect(await count()).toBe(5);
  // The first task logs in, and on a busy machine a reply may overtake the last of the other queries.
  expect(await count(AHEAD)).toBeOneOf([2, 3]);
});

test('the items of an include share a round trip', async () => {
  const server = await SshServer.start({ delay: 200 });
  onTestFinished(() => server.stop());
  const tasks = `
    - stat: { path: / }
    - { include_tasks: one.yml, loop: [/etc, /usr, /dev, /bin, /var] }
    - stat: { path: /tmp }
  `;
  const project = scratchProject({
    inventory: server.inventoryLine(),
    'site.yml': playbook(tasks),
    'one.yml': "- { stat: { path: '{{ item }}' }, register: seen }\n- assert: { that: seen.stat.path == item }",
  });
  (await project.play([], AHEAD)).succeeded();
  expect(server.roundTrips).toBeOneOf([2, 3]);
});

test('an answer is not used after a change, on the same host or another', async () => {
  const project = scratchProject({
    inventory: 'a ansible_connection=local\nb ansible_connection=local',
    'site.yml': playbook(
      `
      - ping:
      - stat: { path: '{{ w }}' }
      - { copy: { content: new, dest: '{{ w }}/f' }, when: inventory_hostname == 'a' }
      - { stat: { path: '{{ w }}/f' }, register: written }
      - { shell: 'rm {{ w }}/f', changed_when: false, when: inventory_hostname == 'b' }
      - { stat: { path: '{{ w }}/f' }, register: removed }
      - assert: { that: [written.stat.exists, not removed.stat.exists] }
    `,
      VARS,
    ),
  });
  (await project.play([], AHEAD)).succeeded();
});

test('nothing is looked up early, and no task is read for with a variable that is yet to be set', async () => {
  const project = scratchProject({
    old: 'old',
    new: 'new',
    'site.yml': playbook(
      `
      - stat: { path: '{{ w }}' }
      - set_fact: { file: new }
      - { slurp: { src: '{{ w }}/{{ file | default("old") }}' }, register: read }
      - stat: { path: "{{ lookup('pipe', 'echo once | tee -a log') }}" }
      - assert: { that: read.content | b64decode == 'new' }
    `,
      VARS,
    ),
  });
  (await project.play([], AHEAD)).succeeded();
  expect(project.read('log')).toBe('once\n');
});

test('the items of a loop share a query, through the module that they are handed to, until one of them changes something', async () => {
  const installed = String.raw`printf 'package\t%s\tall\t1\tinstalled\tinstall\n' one two three python3-apt`;
  const project = scratchProject({
    'site.yml': playbook(`- { package: { use: apt, name: '{{ item }}' }, loop: [one, two, three] }`, {
      environment: { PATH: '{{ playbook_dir }}/bin:/usr/bin:/bin', LOG: '{{ playbook_dir }}/log' },
    }),
    'bin/dpkg-query': `#!/bin/sh\necho asked >>"$LOG"; ${installed}\n`,
  });
  const queries = async (): Promise<number> => {
    project.write({ log: '' });
    (await project.play()).succeeded();
    return project.read('log').split('\n').length - 1;
  };
  expect(await queries()).toBe(1);
  // This module runs a program and says that nothing has changed, which does not make the later reads good.
  project.write({ 'library/apt': `#!/bin/sh\n# WANT_JSON\necho '{"changed": false}'\n` });
  expect(await queries()).toBe(3);
});

test('the module to which a task is handed is read ahead too', async () => {
  const server = await SshServer.start({ delay: 200 });
  onTestFinished(() => server.stop());
  const tasks = ['/', '/etc', '/usr', '/dev'].map((path) => `- package: { use: file, path: ${path} }`).join('\n');
  const project = scratchProject({ inventory: server.inventoryLine(), 'site.yml': playbook(tasks) });
  (await project.play([], AHEAD)).succeeded();
  expect(server.roundTrips).toBeOneOf([2, 3]);
});
