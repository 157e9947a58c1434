// The modules whose programs change many files, and the actions that say what they change.
import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { serve } from '../../support/serve.ts';
import { site } from './support.ts';

const GIT = 'git -c protocol.file.allow=always -c user.name=Ann -c user.email=ann@example.com';

async function prepared(tasks: string, setup: string, files = {}) {
  const made = site(tasks, files);
  const shell = async (script: string) => (await made.project.run(['sh', '-ec', script])).succeeded().stdout;
  await shell(setup);
  /** Undoes, and gives what is not back. A check must have said the same. */
  async function left(): Promise<string[]> {
    const [check, real] = [await made.undo('--check', '--output', 'json'), await made.undo('--output', 'json')];
    const [expected, found] = [check, real].map(({ stdout }) => JSON.parse(stdout).hosts.a);
    expect(expected.left).toEqual(found.left);
    const lines: string[] = [...found.left, ...found.irreversible];
    expect(real.status).toBe(lines.length > 0 ? 2 : 0);
    return lines.map((line) =>
      line.replaceAll(`${made.project.dir}/`, '').replace(/^".*?\): |; what it replaced.*/gs, ''),
    );
  }
  return { ...made, shell, left };
}

const UNPACK = `- unarchive: { src: new.tar, dest: '{{ w }}/app', mode: 'g+w' }`;
const ARCHIVE = String.raw`
  mkdir -p new/lib new/fresh/deep new/was-link work/app/lib work/app/was-folder work/shared
  for name in lib/a lib/same twin was-folder fresh/deep/f was-link/f through "it's \ $(printf 'a\ttab é\t')"; do echo new >"new/$name"; done
  ln -s lib/a new/link; chmod 700 new/lib; chmod 555 new/fresh/deep
  tar -cf new.tar -C new . && mkdir -p more/via && echo new >more/via/g && tar -rf new.tar -C more via/g
  cd work/app; echo old >lib/a; echo new >lib/same; echo own >lib/own; echo old >twin; ln twin ../twin; chmod 600 lib/a
  echo old >../shared/f; echo old >../shared/g; ln -s ../shared was-link; ln -s ../shared via; ln -s nowhere link; ln -s ../twin through`;

test('an archive goes, and what it replaced comes back', async () => {
  const { state, play, left, stored } = await prepared(UNPACK, ARCHIVE);
  const before = state();
  (await play()).succeeded();
  expect(state()['shared/g']).not.toBe(before['shared/g']);
  expect(await left()).toEqual([]);
  expect(state()).toEqual(before);
  expect(stored()).toEqual([]);
});

test('members that were edited since stay, and so do their folders', async () => {
  const { project, play, left, shell } = await prepared(UNPACK, ARCHIVE);
  (await play()).succeeded();
  await shell('cd work/app; echo mine >lib/a; echo mine >fresh/mine');
  expect(await left()).toEqual(['work/app/lib/a: it has changed since the run', 'work/app/fresh: it holds other data']);
  expect(['lib/a', 'fresh/mine', 'twin'].map((name) => project.read(`work/app/${name}`))).toEqual([
    'mine\n',
    'mine\n',
    'old\n',
  ]);
  expect(project.exists('work/app/fresh/deep')).toBe(false);
});

test('a member with a line break in its name is named', async () => {
  const setup = `mkdir new work/app; echo 1 >new/a; echo 2 >'new/a\nb'; tar -cf new.tar -C new .`;
  const { state, play, left } = await prepared(UNPACK, setup);
  (await play()).succeeded();
  expect(await left()).toEqual(['work/app/a\nb: its name has a line break']);
  expect(Object.keys(state())).toEqual(['app', 'app/a\nb']);
});

test('an archive whose old members do not fit changes nothing', async () => {
  const setup =
    'mkdir new work/app; echo 1 >new/big; tar -cf new.tar -C new .; head -c 2000000 /dev/zero >work/app/big';
  const { state, play } = await prepared(UNPACK, setup, { 'ansible.cfg': '[runner]\nundo_megabytes = 1\n' });
  const before = state();
  expect((await play()).stdout).toMatch(/nothing was changed.*1 MB that undo_megabytes allows/);
  expect(state()).toEqual(before);
});

test('what a task had done by its timeout is undone, and so is a job', async () => {
  const slowTar = `#!/bin/sh\nPATH=\${PATH#*:}; tar "$@" || exit; [ "$1" != --extract ] || exec sleep 600\n`;
  const { project, state, play, left } = await prepared(
    `
    - unarchive: { src: new.tar, dest: '{{ w }}' }
      environment: { PATH: "{{ playbook_dir }}/bin:{{ lookup('env', 'PATH') }}" }
      timeout: 3
      ignore_errors: true
    - { copy: { content: job, dest: '{{ w }}/{{ item }}' }, async: 60, poll: '{{ item }}', loop: [0, 1] }
    `,
    'mkdir new; echo 1 >new/a; tar -cf new.tar -C new .',
    { 'bin/tar': slowTar },
  );
  expect((await play()).succeeded().stdout).toContain('Timed out');
  expect(project.read('work/0') + project.read('work/1')).toBe('jobjob');
  expect(await left()).toEqual([]);
  expect(state()).toEqual({});
});

test('nothing remains of temporary files, whoever filled them', async () => {
  const { state, play, left } = await prepared(
    `
    - { tempfile: { path: '{{ w }}', state: '{{ item }}' }, register: made, loop: [directory, directory, file, file] }
    - { copy: { content: '{{ item.1 }}', dest: '{{ made.results[item.0].path }}/f' }, loop: [[0, a], [0, b], [1, c]] }
    - { shell: 'echo 1 >{{ made.results[0].path }}/g; echo 2 >{{ made.results[2].path }}', changed_when: false }
    - file: { path: '{{ made.results[0].path }}/etc', src: '{{ w }}/etc', state: link }
    - copy: { content: outside, dest: '{{ made.results[0].path }}/etc/f' }
    - { file: { path: '{{ made.results[item].path }}', state: absent }, loop: [0, 2] }
    `,
    'mkdir work/etc',
  );
  (await play()).succeeded();
  expect(await left()).toEqual([]);
  expect(Object.keys(state())).toEqual(['etc']);
});

test('downloads go back, and a request that may have changed the server is named', async () => {
  const url = await serve((request, response) => response.writeHead(request.url === '/missing' ? 404 : 200).end('new'));
  const { state, play, left } = await prepared(
    `
    - get_url: { url: '${url}/f', dest: '{{ w }}/old', force: true }
    - uri: { url: '${url}/f', dest: '{{ w }}/saved' }
    - { uri: { url: '${url}/missing' }, ignore_errors: true }
    - uri: { url: '${url}/f', method: POST, src: site.yml }
    - fetch: { src: '{{ w }}/old', dest: fetched, flat: true }
    `,
    'echo old >work/old',
  );
  const before = state();
  (await play()).succeeded();
  expect(await left()).toEqual([
    'the POST request: only the server knows what it changed',
    'fetched: it is on the controller, where undo changes nothing',
  ]);
  expect(state()).toEqual(before);
});

const commit = (name: string, text: string, at = 'origin') =>
  `echo ${text} >${at}/${name}; git -C ${at} add .; ${GIT} -C ${at} commit -qm ${text}`;
const ORIGIN = `git init -qb main origin; ${commit('f', 'one')}; git -C origin branch side`;
const git = (more: string) => `git: { repo: '{{ playbook_dir }}/origin', executable: '${GIT}', ${more} }`;

test('a new clone goes unless somebody has worked in it', async () => {
  const { state, play, left, shell } = await prepared(
    `
    - ${git("dest: '{{ w }}/{{ item }}', version: side")}
      loop: [deep/down, empty, edited, added, committed]
    - { copy: { content: run, dest: '{{ w }}/deep/down/{{ item }}' }, loop: [f, g] }
    - ${git("dest: '{{ w }}/bare', bare: true")}
    - ${git("dest: '{{ w }}/apart', separate_git_dir: '{{ w }}/apart.git'")}
    `,
    `${ORIGIN}; mkdir work/empty`,
  );
  (await play()).succeeded();
  await shell(
    `cd work; git -C empty fetch; echo mine >edited/f; echo mine >added/g; ${commit('f', 'mine', 'committed')}`,
  );
  const worked = Object.entries(state()).filter(([name]) => /^(edited|added|committed|empty$)/.test(name));
  expect(await left()).toEqual([
    'work/committed: it has changed since the run',
    'work/added: it has changes that are not committed',
    'work/edited: it has changes that are not committed',
  ]);
  expect(state()).toEqual(Object.fromEntries(worked));
});

test('a clone goes back to its commit and branch, and what force discarded is named', async () => {
  const names = ['moved', 'switched', 'detached', 'forced', 'edited'];
  const { play, left, shell } = await prepared(
    `
    - ${git(`dest: '{{ w }}/{{ item }}', force: true, version: '{{ "side" if item == "switched" else "main" }}'`)}
      loop: [${names.join(', ')}]
    `,
    `${ORIGIN}; for name in ${names.join(' ')}; do git clone -q origin work/$name; done; git -C work/detached checkout -q --detach
    git -C work/moved remote set-url origin "$PWD/origin/.git"; ${commit('g', 'two')}; ${commit('f', 'three')}`,
  );
  const look = () =>
    shell(
      `for name in ${names.slice(0, -1).join(' ')}; do (cd work/$name; git branch -v --no-abbrev | sed 's/.behind 2. //'; cat .git/config *); done`,
    );
  const before = await look();
  await shell('echo lost >work/forced/f; echo lost >work/forced/g');
  (await play()).succeeded();
  expect(await look()).not.toBe(before);
  await shell('echo mine >work/edited/f');
  expect(await left()).toEqual([
    'work/edited: it has changes that are not committed',
    'work/forced/g: git did not track it, and overwrote it',
    'work/forced: force discarded its local changes',
  ]);
  expect((await look()).replace(/\(HEAD.*?\) */, '')).toBe(before.replace(/\(HEAD.*?\) */, ''));
});

test('submodules go back with their clone, and a converged clone records nothing', async () => {
  const { project, play, left, shell, state } = await prepared(
    `- ${git("dest: '{{ w }}/app'")}`,
    `${ORIGIN}; git init -qb main inner; ${commit('f', 'one', 'inner')}; ${GIT} -C origin submodule -q add ../inner; ${commit('f', 'sub')}`,
  );
  (await play()).succeeded();
  (await play()).succeeded();
  expect(readdirSync(`${project.home}/undo/runner-undo-${process.getuid!()}`)).toHaveLength(1);
  await shell(`${commit('f', 'two', 'inner')}; ${GIT} -C origin/inner pull -q; ${commit('f', 'two')}`);
  (await play()).succeeded();
  expect(project.read('work/app/inner/f')).toBe('two\n');
  expect(await left()).toEqual([]);
  expect(project.read('work/app/f') + project.read('work/app/inner/f')).toBe('sub\none\n');
  expect(await left()).toEqual([]);
  expect(state()).toEqual({});
});
