import fs from 'node:fs';
import { expect, test } from 'vitest';
import { guard, obstacleIn, readObstacle } from '../../../modules/commands/guards.ts';
import { scratchProject } from '../../support/project.ts';
import { rig } from '../host/support.ts';

const THERE = [
  'f',
  'dangling',
  'd/',
  'd/*',
  '*/a.txt',
  '*/*/?',
  'd/.h*',
  '[c-e]',
  '[!a-e]',
  'link/*.txt',
  'odd[[]1]',
  '*/',
  'd/../f',
  'dang*',
];
const MISSING = ['none', 'f/', 'f/x', 'none/*', 'd/*hidden', '*/b.txt', 'empty/*', 'f*/', '[x-z]', 'odd[1]'];

test('a preview judges chdir, creates and removes as the shell of a real run does', async () => {
  const project = scratchProject({ f: '', 'd/a.txt': '', 'd/.hidden': '', 'd/e/x': '', 'odd[1]': '', 'empty/': '' });
  fs.symlinkSync('nowhere', project.path('dangling'));
  fs.symlinkSync('d', project.path('link'));
  const host = rig({ ansible_connection: 'local' }).host();
  const chdir = project.dir;
  const rows = [
    ...THERE.flatMap((path) => [
      [{ chdir, creates: path }, 'creates'],
      [{ removes: `${chdir}/${path}` }, undefined],
    ]),
    ...MISSING.flatMap((path) => [
      [{ creates: `${chdir}/${path}` }, undefined],
      [{ chdir, removes: path }, 'removes'],
    ]),
    [{ chdir: `${chdir}/f`, creates: chdir }, 'chdir'],
    [{ chdir: `${chdir}/link`, creates: '../f' }, 'creates'],
  ] as [never, string | undefined][];
  for (const [guards, obstacle] of rows) {
    const verdicts = [await readObstacle(host, guards), obstacleIn((await host.query(guard(guards))).stdout)];
    expect.soft(verdicts, JSON.stringify(guards)).toEqual([obstacle, obstacle]);
  }
});
