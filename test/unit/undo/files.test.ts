import { chmodSync, linkSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { site, snapshot } from './support.ts';

const MANY = `
  - copy: { content: new, dest: '{{ w }}/old', mode: '0600', backup: true }
  - lineinfile: { path: '{{ w }}/old', line: more }
  - lineinfile: { path: '{{ w }}/a/b/made', line: one, create: true }
  - file: { path: '{{ w }}/x/y', state: directory, mode: '0700' }
  - file: { path: '{{ w }}/link', src: old, state: link }
  - file: { path: '{{ w }}/hard', src: '{{ w }}/kept', state: hard }
  - file: { path: '{{ w }}/touched', state: touch }
  - file: { path: '{{ w }}/tree', mode: '0750', recurse: true }
  - copy: { content: edited, dest: '{{ w }}/tree/sub/f' }
  - file: { path: '{{ w }}/tree', state: absent }
  - copy: { src: bundle/, dest: '{{ w }}/tree' }
  - copy: { content: item, dest: '{{ w }}/{{ item }}' }
    loop: [first, second, third]
  - copy: { content: other, dest: '{{ w }}/twin' }
  - copy: { content: odd, dest: "{{ w }}/it's \\n $(odd) *" }
  - archive: { path: '{{ w }}/kept', dest: '{{ w }}/kept.gz' }
`;

function prepared() {
  const made = site(MANY, {
    'work/old': 'old content\n',
    'work/kept': 'kept',
    'work/tree/sub/f': 'deep',
    'files/bundle/one': '1',
    'files/bundle/in/two': '2',
  });
  made.project.write({ 'work/twin': 'twin' });
  linkSync(made.project.path('work/twin'), made.project.path('work/twin2'));
  symlinkSync('kept', made.project.path('work/link'));
  return made;
}

test('undo puts back files, links, folders and trees, and then keeps nothing', async () => {
  const { project, state, play, undo, stored } = prepared();
  const before = state();
  (await play()).succeeded();
  const after = state();
  expect(after).not.toEqual(before);

  const check = (await undo('--check')).succeeded();
  expect(check.stdout).toMatch(/restore .*work\/old\n/);
  expect(check.stdout).toMatch(/remove .*work\/a\n/);
  expect(state()).toEqual(after);

  expect((await undo()).succeeded().stdout).toMatch(/1 of 1 host is wholly back/);
  expect(state()).toEqual(before);
  expect(stored()).toEqual([]);
  expect((await undo()).stderr).toMatch(/no run from .* is left to undo/);
  expect((await project.runner(['history'])).stdout).toMatch(/undo[^]*play site.yml/);
  expect((await project.runner(['report'])).stdout).toMatch(/Undo run[^]*work\/twin/);
});

test('a plain run and a converged one keep nothing', async () => {
  const { project, play, stored } = site(`
    - copy: { content: a, dest: '{{ w }}/f' }
    - { command: 'true', changed_when: false }
    - command: { cmd: 'true', creates: '{{ w }}/f' }
  `);
  (await project.play()).succeeded();
  (await play()).succeeded();
  expect(stored()).toEqual([]);
  expect((await project.runner(['undo'])).stderr).toMatch(/nothing-to-undo/);
});

test('what came later stays and is named, and the rest goes back', async () => {
  const { project, play, undo } = site(
    `
    - copy: { content: run, dest: '{{ w }}/{{ item }}' }
      loop: [edited, chmodded, plain, new]
    - file: { path: '{{ w }}/data', state: directory }
    - file: { path: '{{ w }}/gone', state: absent }
  `,
    { 'work/edited': 'old', 'work/chmodded': 'old', 'work/plain': 'old', 'work/gone/f': 'old' },
  );
  (await play()).succeeded();
  project.write({ 'work/edited': 'mine', 'work/new': 'mine', 'work/data/rows': 'mine', 'work/gone/g': 'mine' });
  chmodSync(project.path('work/chmodded'), 0o600);
  const expected = (await undo('--check', '--output', 'json')).stdout;
  const run = await undo('--output', 'json');
  expect(run.status).toBe(2);
  const names = (json: string) => JSON.parse(json).hosts.a.left.map((line: string) => /work\/(\w+):/.exec(line)![1]);
  expect(names(run.stdout)).toEqual(['gone', 'data', 'new', 'chmodded', 'edited']);
  expect(names(expected)).toEqual(names(run.stdout));
  const contents = ['edited', 'new', 'data/rows', 'gone/g', 'chmodded', 'plain'].map((name) =>
    project.read(`work/${name}`),
  );
  expect(contents).toEqual(['mine', 'mine', 'mine', 'mine', 'run', 'old']);
  expect(project.exists('work/gone/f')).toBe(false);

  for (const name of ['new', 'data/rows', 'gone']) rmSync(project.path(`work/${name}`), { recursive: true });
  project.write({ 'work/edited': 'old' });
  chmodSync(project.path('work/chmodded'), 0o644);
  (await undo()).succeeded();
  expect(project.read('work/gone/f')).toBe('old');
});

test('several runs are undone in turn', async () => {
  const { state, edit, play, undo } = site('- debug:');
  const states = [];
  for (const content of ['one', 'two', 'one']) {
    states.push(state());
    edit(`- copy: { content: ${content}, dest: '{{ w }}/f' }`);
    (await play()).succeeded();
  }
  for (const before of states.reverse()) {
    (await undo()).succeeded();
    expect(state()).toEqual(before);
  }
});

test('a command is named beforehand, and the host is not called back', async () => {
  const { project, play, undo } = site(`
    - copy: { content: a, dest: '{{ w }}/f' }
    - name: migrate
      command: 'true'
  `);
  (await play()).succeeded();
  const run = await undo();
  expect(run.status).toBe(2);
  expect(run.stdout).toMatch(/cannot undo "migrate" \(site.yml:\d+\)[^]*removed/);
  expect(project.exists('work/f')).toBe(false);
});

test('a change goes back where it was made, even if a link leads elsewhere by now', async () => {
  const { project, play, undo } = site(`- copy: { content: new, dest: '{{ w }}/current/f' }`, {
    'work/1/f': 'old',
    'work/2/f': 'new',
  });
  symlinkSync('1', project.path('work/current'));
  (await play()).succeeded();
  rmSync(project.path('work/current'));
  symlinkSync('2', project.path('work/current'));
  (await undo()).succeeded();
  expect([project.read('work/1/f'), project.read('work/2/f')]).toEqual(['old', 'new']);
});

test('nothing is restored through a folder that has become a link', async () => {
  const { project, play, undo } = site(`- file: { path: '{{ w }}/theirs/f', state: absent }`, {
    'work/theirs/f': 'planted',
    'work/etc/': '',
  });
  (await play()).succeeded();
  rmSync(project.path('work/theirs'), { recursive: true });
  symlinkSync('etc', project.path('work/theirs'));
  expect((await undo()).stdout).toMatch(/left .*theirs\/f: a folder above it has become a link/);
  expect(project.exists('work/etc/f')).toBe(false);
});

test('a write that failed is not put down to the run', async () => {
  const { project, play, undo } = site(`- copy: { content: new, dest: '{{ w }}/f', validate: 'false %s' }`, {
    'work/f': 'old',
  });
  expect((await play()).status).toBe(2);
  project.write({ 'work/f': 'mine' });
  (await undo()).succeeded();
  expect(project.read('work/f')).toBe('mine');
});

test('old content is private to its user, absent from the controller, and secrets are not named', async () => {
  const { project, play, undo } = site(`- { copy: { content: new, dest: '{{ w }}/token-name' }, no_log: true }`, {
    'work/token-name': 'former-password',
  });
  (await play()).succeeded();
  expect(statSync(`${project.home}/undo/runner-undo-${process.getuid!()}`).mode & 0o777).toBe(0o700);
  const state = `${project.home}/.local/state`;
  const files = Object.keys(snapshot(state)).filter((name) => statSync(`${state}/${name}`).isFile());
  expect(files.some((name) => name.startsWith('runner/undo/'))).toBe(true);
  for (const name of files) expect(readFileSync(`${state}/${name}`, 'utf8')).not.toMatch(/former-password|token-name/);
  expect((await undo()).succeeded().stdout).not.toContain('token-name');
});

test('--limit undoes one host, and --forget gives up the rest', async () => {
  const { project, play, undo, stored } = site(`- copy: { content: new, dest: '{{ w }}/{{ inventory_hostname }}' }`, {
    inventory: 'a ansible_connection=local\nb ansible_connection=local',
  });
  (await play()).succeeded();
  (await undo('--limit', 'b')).succeeded();
  expect([project.exists('work/a'), project.exists('work/b')]).toEqual([true, false]);
  (await undo('--forget')).succeeded();
  expect([project.exists('work/a'), stored()]).toEqual([true, []]);
});

test('a resume does not count on steps that were undone', async () => {
  const { project, play, undo } = site(`
    - copy: { content: new, dest: '{{ w }}/f' }
    - { command: 'test -e {{ w }}/../mended', changed_when: false }
  `);
  expect((await play()).status).toBe(2);
  (await undo()).succeeded();
  project.write({ mended: '' });
  const resumed = await play('--resume');
  expect(resumed.status).not.toBe(0);
  expect(resumed.stdout + resumed.stderr).toMatch(/or an undo, has changed the host/);
});

test("a module's own undo runs once", async () => {
  const { project, play, undo } = site(`- mark: { path: '{{ w }}/log' }`, {
    'library/mark.ts': `
      import { arg, defineModule, sh } from 'playbook-runner';
      export default defineModule({
        name: 'mark',
        summary: 'Mark.',
        args: { path: arg.path({ required: true, doc: 'Where.' }) },
        read: () => undefined,
        plan: ({ path }) => ({ changes: [{ subject: 'mark', apply: sh\`echo did >>\${path}\`, undo: sh\`echo undid >>\${path}\` }] }),
      });`,
  });
  (await play()).succeeded();
  expect((await undo()).succeeded().stdout).toContain('undid mark');
  expect(project.read('work/log')).toBe('did\nundid\n');
});

test('a setgid file that has been given another mode since stays', async () => {
  const { project, play, undo } = site(`
    - copy: { content: x, dest: '{{ w }}/{{ item }}', mode: '2755' }
      loop: [edited, untouched]
  `);
  (await play()).succeeded();
  chmodSync(project.path('work/edited'), 0o600);
  expect((await undo()).stdout).toMatch(/left .*edited: it has changed since the run/);
  expect([project.exists('work/edited'), project.exists('work/untouched')]).toEqual([true, false]);
});

test('a time that was set to a date is named', async () => {
  const { play, undo } = site(`- file: { path: '{{ w }}/f', modification_time: '202001020304.05' }`, { 'work/f': '' });
  (await play()).succeeded();
  expect(await undo()).toMatchObject({ status: 2, stdout: expect.stringContaining('its old times are not restored') });
});
