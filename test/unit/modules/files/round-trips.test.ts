import { expect, onTestFinished, test } from 'vitest';
import { playbook, scratchProject } from '../../../support/project.ts';
import { SshServer } from '../../../support/ssh-server.ts';

const TASKS = `
  - file: { path: '{{ playbook_dir }}/folder', state: directory, mode: '0750' }
  - file: { path: '{{ playbook_dir }}/link', src: folder, state: link }
  - copy: { src: one, dest: '{{ playbook_dir }}/folder', mode: '0600' }
  - template: { src: one, dest: '{{ playbook_dir }}/rendered', validate: test -s %s }
  - lineinfile: { path: '{{ playbook_dir }}/lines', line: a, create: true }
`;
const COUNT = 5;

async function roundTrips(tasks: string, runs: number, files = {}, thenPlan = false, flags: string[] = []) {
  const server = await SshServer.start();
  onTestFinished(() => server.stop());
  const project = scratchProject({
    inventory: server.inventoryLine(),
    'site.yml': playbook(tasks),
    one: '1',
    ...files,
  });
  const counts = [];
  for (let run = 0; run < runs; run++) {
    const before = server.roundTrips;
    const { changed } = (await project.play(['--diff', ...flags])).succeeded().recap.a!;
    counts.push({ changed, roundTrips: server.roundTrips - before });
    expect(server.commands, 'one shell a run').toHaveLength(run + 1);
  }
  if (!thenPlan) return counts;
  const before = server.roundTrips;
  (await project.runner(['plan', 'site.yml', '-i', 'inventory'])).succeeded();
  return [...counts, { changed: 0, roundTrips: server.roundTrips - before }];
}

test('a changed file takes two round trips, and an unchanged one takes one, in a plan too', async () => {
  expect(await roundTrips(TASKS, 2, {}, true)).toEqual([
    { changed: COUNT, roundTrips: 2 * COUNT },
    { changed: 0, roundTrips: COUNT },
    { changed: 0, roundTrips: COUNT },
  ]);
});

test('recording for undo adds one round trip to a run that changes files, and none to a converged one', async () => {
  expect(await roundTrips(TASKS, 2, {}, false, ['--undoable'])).toEqual([
    { changed: COUNT, roundTrips: 2 * COUNT + 1 },
    { changed: 0, roundTrips: COUNT },
  ]);
});

test('the items of a converged loop are read in one round trip', async () => {
  const loops = `
    - copy: { content: '{{ item }}', dest: '{{ playbook_dir }}/{{ item }}.txt' }
      loop: [a, b, c, d]
    - lineinfile: { path: '{{ playbook_dir }}/{{ item }}', line: '{{ item }}', create: true }
      loop: [a, b, c, d]
  `;
  expect((await roundTrips(loops, 2))[1]).toEqual({ changed: 0, roundTrips: 2 });
});

test('a tree takes one round trip to compare, and two more to stream its archive', async () => {
  const files = Object.fromEntries(
    Array.from({ length: 30 }, (_, index) => [`tree/${index % 5}/${index}`, String(index)]),
  );
  expect(
    await roundTrips(`- copy: { src: tree, dest: '{{ playbook_dir }}/one.d' }\n`, 2, { ...files, 'one.d/': '' }),
  ).toEqual([
    { changed: 1, roundTrips: 3 },
    { changed: 0, roundTrips: 1 },
  ]);
});
