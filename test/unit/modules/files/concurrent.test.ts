import fs from 'node:fs';
import { expect, test } from 'vitest';
import { playbook, scratchProject } from '../../../support/project.ts';

const ADD_LINES = playbook(`
  - lineinfile: { path: '{{ playbook_dir }}/etc/list', line: '{{ who }}{{ item }}', create: true }
    loop: '{{ range(20) | list }}'
`);

test.each([
  ['flock', {}],
  ['no flock', { 'bin/flock': '#!/bin/sh\nexit 127' }],
])('two runs that each add 20 lines leave 40, with %s', async (_, files) => {
  const project = scratchProject({ 'site.yml': ADD_LINES, 'etc/': '', ...files });
  const env = { PATH: `${project.path('bin')}:${process.env.PATH}` };
  const runs = await Promise.all(['a', 'b'].map((who) => project.play(['-e', `who=${who}`], { env })));
  for (const run of runs) run.succeeded();
  expect(new Set(project.read('etc/list').trim().split('\n')).size).toBe(40);
  expect(fs.readdirSync(project.path('etc'))).toEqual(['list']);
});

/** A validator runs between the reading and the rename, so it can stand in for another program. It acts once. */
const meddle = (command: string) => `#!/bin/sh\ncd "\${0%/*}"; [ -e done ] || { : >done; ${command}; }`;

test.each([
  ['keeps its size and time', { conf: 'a\n' }, 'cp -p conf old; echo b >conf; touch -r old conf', 'b\nnew\n', 1],
  ['creates it', {}, 'echo b >conf', 'b\nnew\n', 1],
  ['removes it', { conf: 'a\n' }, 'rm conf', 'new\n', 0],
])('an edit is planned again after a change that %s', async (_, files, command, left, backups) => {
  const project = scratchProject({
    ...files,
    meddle: meddle(command),
    'site.yml': playbook(`
      - lineinfile:
          { path: '{{ playbook_dir }}/conf', line: new, create: true, backup: true, validate: '{{ playbook_dir }}/meddle %s' }
    `),
  });
  expect((await project.play()).succeeded().recap.a!.changed).toBe(1);
  expect(project.read('conf')).toBe(left);
  expect(fs.readdirSync(project.dir).filter((name) => name.endsWith('~'))).toHaveLength(backups);
});

test('an edit keeps a mode that was set meanwhile', async () => {
  const project = scratchProject({
    conf: 'a\n',
    meddle: meddle('chmod 600 conf'),
    'site.yml': playbook(
      `- lineinfile: { path: '{{ playbook_dir }}/conf', line: new, validate: '{{ playbook_dir }}/meddle %s' }`,
    ),
  });
  (await project.play()).succeeded();
  expect(fs.statSync(project.path('conf')).mode & 0o777).toBe(0o600);
});

test.each([
  ['copy replaces it all the same', 'copy: { content: new, dest: conf, validate: ./meddle %s }', { changed: 1 }],
  ['an edit gives up', 'lineinfile: { path: conf, line: new, validate: ./meddle %s }', { failed: 1 }],
])('if a file never stops changing, %s', async (_, task, recap) => {
  const project = scratchProject({
    conf: '',
    meddle: '#!/bin/sh\necho more >>conf',
    'site.yml': playbook(`- ${task}`),
  });
  expect((await project.play()).recap.a).toMatchObject(recap);
  expect(project.read('conf').includes('new')).toBe('changed' in recap);
});

test('two runs that each add 10 jobs to a crontab leave 20', async () => {
  const project = scratchProject({
    'bin/crontab': '#!/bin/sh\nif [ "$1" = -l ]; then cat table; else cat >table.$$ && mv table.$$ table; fi',
    'site.yml': playbook(`- { cron: { name: '{{ who }}{{ item }}', job: ls }, loop: '{{ range(10) | list }}' }`),
  });
  const env = { PATH: `${project.path('bin')}:${process.env.PATH}` };
  const runs = await Promise.all(['a', 'b'].map((who) => project.play(['-e', `who=${who}`], { env })));
  for (const run of runs) run.succeeded();
  expect(project.read('table').match(/^#Ansible: /gm)).toHaveLength(20);
});

/** A stand-in for `mv` or `rm` that lets another program act once, after runner's last check. */
const justBefore = (program: string, command: string) => ({
  [`bin/${program}`]: `#!/bin/sh
case $* in *conf*) [ -e done ] || { : >done; ${command}; }; esac
PATH=\${PATH#*:} exec ${program} "$@"`,
});
const ADD = 'lineinfile: { path: conf, line: new, create: true }';
const LATER = 'exec 3>>conf; (sleep .5; echo b >&3) >/dev/null 2>&1 & exec 3>&-';

test.concurrent.each([
  ['appends', { conf: 'a\n' }, 'echo b >>conf', 'a\nnew\nb\n'],
  ['appends to nothing', { conf: '' }, 'echo b >>conf', 'new\nb\n'],
  ['opens it, and writes after the rename', { conf: 'a\n' }, LATER, 'a\nnew\nb\n'],
  ['rewrites it', { conf: 'a\n' }, 'echo b >conf', 'b\nnew\n'],
  ['creates it', {}, 'echo b >conf', 'b\nnew\n'],
])("nothing is lost of a program that, after runner's last check, %s", async (_, files, command, left) => {
  const project = scratchProject({ ...files, ...justBefore('mv', command), 'site.yml': playbook(`- ${ADD}`) });
  const run = await project.play([], { env: { PATH: `${project.path('bin')}:${process.env.PATH}` } });
  expect([run.succeeded().recap.a!.changed, project.read('conf')]).toEqual([1, left]);
  expect(fs.readdirSync(project.dir).filter((name) => name.startsWith('.runner'))).toEqual([]);
});

test.concurrent.each([
  ['is searched for where there is no perl', 'bin/perl', 'exit 127', LATER],
  ['is not searched for once it has closed the file', 'bin/sed', ': >searched', 'echo b >>conf'],
])('a late writer %s', async (_, program, code, command) => {
  const project = scratchProject({
    conf: 'a\n',
    [program]: `#!/bin/sh\ncase $* in *fcntl*|*status*) ${code}; esac\nPATH=\${PATH#*:} exec \${0##*/} "$@"`,
    ...justBefore('mv', command),
    'site.yml': playbook(`- ${ADD}`),
  });
  (await project.play([], { env: { PATH: `${project.path('bin')}:${process.env.PATH}` } })).succeeded();
  expect([project.read('conf'), project.exists('searched')]).toEqual(['a\nnew\nb\n', false]);
});

test.concurrent("a late write is not carried through a link that has taken the file's place", async () => {
  const swap = LATER.replace('sleep .5;', 'until grep -q new conf; do sleep .05; done; ln -sf other conf;');
  const project = scratchProject({
    conf: 'a\n',
    other: '',
    ...justBefore('mv', swap),
    'site.yml': playbook(`- ${ADD}`),
  });
  (await project.play([], { env: { PATH: `${project.path('bin')}:${process.env.PATH}` } })).succeeded();
  expect([fs.readlinkSync(project.path('conf')), project.read('other')]).toEqual(['other', '']);
});

test.concurrent('a file that goes with its last entry stays if another is appended just then', async () => {
  const project = scratchProject({
    conf: '#Ansible: old\n* * * * * root ls\n',
    ...justBefore('rm', 'echo "@daily root id" >>conf'),
    'site.yml': playbook(`- cron: { name: old, state: absent, cron_file: '{{ playbook_dir }}/conf' }`),
  });
  fs.chmodSync(project.path('conf'), 0o640);
  (await project.play([], { env: { PATH: `${project.path('bin')}:${process.env.PATH}` } })).succeeded();
  expect([project.read('conf'), fs.statSync(project.path('conf')).mode & 0o777]).toEqual(['@daily root id\n', 0o640]);
});
