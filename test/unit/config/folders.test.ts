import fs from 'node:fs';
import { expect, test } from 'vitest';
import { makeLocalFolder } from '../../../src/config/folders.ts';
import { playbook, scratchProject } from '../../support/project.ts';

test('missing folders are made with the mode, and one that is there is left alone', () => {
  const project = scratchProject({ file: '' });
  makeLocalFolder(project.path('a/b/c'), 0o700);
  makeLocalFolder(project.path('a/b'), 0o755);
  expect(['a', 'a/b', 'a/b/c'].map((name) => fs.statSync(project.path(name)).mode & 0o777)).toEqual([
    0o700, 0o700, 0o700,
  ]);
  expect(() => makeLocalFolder(project.path('file'))).toThrow('EEXIST');
  expect(() => makeLocalFolder(project.path('file/below'))).toThrow('ENOTDIR');
});

test('folders that cannot be made under /proc fail their tasks, and such a home stops no run', async () => {
  const project = scratchProject({
    'site.yml': playbook(`
      - { name: password, debug: { msg: "{{ lookup('password', '/proc/none/a/secret') }}" }, ignore_errors: true }
      - { name: fetch, fetch: { src: '{{ playbook_dir }}/site.yml', dest: /proc/none/a/ }, ignore_errors: true }
      - { name: last, debug: }
    `),
  });
  const run = (await project.play([], { env: { HOME: '/proc/none' } })).succeeded();
  expect(run.statuses()).toEqual({ password: 'failed', fetch: 'failed', last: 'ok' });
});

test("no source uses Node's recursive mkdir", () => {
  const sources = ['src', 'modules'].flatMap((root) =>
    fs.readdirSync(root, { recursive: true, encoding: 'utf8' }).map((name) => `${root}/${name}`),
  );
  const uses = (path) =>
    path.endsWith('.ts') && /mkdir(Sync)?\([^;]*recursive: true/.test(fs.readFileSync(path, 'utf8'));
  expect(sources.filter(uses)).toEqual([]);
});
