// Every file module in check mode, for real, a second time, and failing: four runs of one playbook.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { beforeAll, expect, test } from 'vitest';
import { playbook, scratchProject } from '../../../support/project.ts';
import type { Run } from '../../../support/run.ts';

interface Case {
  task: string;
  leaves?: Record<string, string | undefined>;
  /** Statuses in check mode, at first and the second time, where they are not changed, changed, ok. */
  statuses?: [string, string, string];
  returns?: object;
}

const UNCHANGING: Case['statuses'] = ['ok', 'ok', 'ok'];
const SKIPPED_IN_CHECK: Case['statuses'] = ['skipping', 'changed', 'ok'];

const CASES: Record<string, Case> = {
  folder: {
    task: 'file: { path: w/a/b, state: directory, mode: "2750" }',
    returns: { mode: '02750', state: 'directory' },
  },
  'setgid cleared': { task: 'file: { path: w/shared, mode: "0755" }', returns: { mode: '0755' } },
  'mode through a relative link': {
    task: 'file: { path: w/link, src: target, state: link, mode: "0600" }',
    returns: { src: 'target' },
  },
  'hard link': {
    task: 'file: { path: w/hard, src: w/twin, state: hard }',
    leaves: { hard: 'twin' },
    returns: { state: 'hard' },
  },
  removal: { task: 'file: { path: w/old, state: absent }', leaves: { 'old/file': undefined } },
  recursion: { task: 'file: { path: w/deep, recurse: true, mode: "u=rwX,go=" }' },
  time: { task: 'file: { path: w/dated, modification_time: "202001020304.05" }' },
  text: { task: 'copy: { content: { a: [é] }, dest: w/json, backup: true }', leaves: { json: '{"a": ["\\u00e9"]}' } },
  tree: {
    task: 'copy: { src: tree/, dest: w/tree, mode: "0640" }',
    leaves: { 'tree/one': '1', 'tree/sub/two': '2', 'tree/extra': 'kept' },
  },
  'absolute folder with a dot': {
    task: 'copy: { src: "{{ playbook_dir }}/files/tree/sub/.", dest: w/dot }',
    leaves: { 'dot/sub/two': '2' },
  },
  'relative folder with a dot': { task: 'copy: { src: tree/sub/., dest: w/dot }', leaves: { 'dot/two': '2' } },
  'file with a slash, through a link': {
    task: 'copy: { src: "{{ playbook_dir }}/files/tree/one/", dest: w/to-followed, follow: true, backup: true }',
    leaves: { followed: '1' },
    returns: { backup_file: expect.stringMatching(/w\/followed\.\d+/) },
  },
  'tree on the host': {
    task: 'copy: { src: files/tree, dest: w/mirror, remote_src: true }',
    leaves: { 'mirror/tree/sub/two': '2' },
  },
  'without PATH': {
    task: 'copy: { content: x, dest: w/pathless }\n  environment: { PATH: /nowhere }',
    leaves: { pathless: 'x' },
  },
  template: {
    task: 'template: { src: host.j2, dest: w/, output_encoding: latin-1 }',
    leaves: { 'host.j2': 'a \xe9\n' },
  },
  line: {
    task: 'lineinfile: { path: w/dos, regexp: "^a=1$", line: a=2 }',
    leaves: { dos: '\xef\xbb\xbfa=2\r\n\xff\n' },
  },
  'line after an unfinished one': {
    task: 'lineinfile: { path: w/unfinished, insertafter: ^a, line: b }',
    leaves: { unfinished: 'a\nb\n' },
  },
  block: {
    task: 'blockinfile: { path: w/block, marker: "#{mark}", block: new }',
    leaves: { block: '#BEGIN\r\nnew\r\n#END\r\n' },
  },
  replace: {
    task: 'replace: { path: w/words, regexp: o$, replace: "0", after: a }',
    leaves: { words: 'o\r\na\r\n0\r\n0\n' },
  },
  'carriage returns': { task: String.raw`replace: { path: w/unix, regexp: '\r$' }`, leaves: { unix: 'a\nb\n' } },
  ini: {
    task: 'ini_file: { path: w/ini, section: s, option: b, values: [1, 2] }',
    leaves: { ini: '[s]\r\nb = 1\r\nb = 2\r\n\r\n[t]\r\n' },
  },
  assemble: { task: 'assemble: { src: tree, dest: w/joined, remote_src: false }', leaves: { joined: '1' } },
  'assemble over a link': {
    task: String.raw`assemble: { src: w/parts, dest: w/to-private, delimiter: '\055' }`,
    leaves: { 'to-private': 'a\n-\nb', private: 'secret' },
    returns: { mode: '0600', state: 'file' },
  },
  'alternatives in after': {
    task: 'replace: { path: w/either, regexp: o, replace: "0", after: a|b }',
    leaves: { either: 'o a 0' },
  },
  'an empty mode': { task: 'copy: { content: x, dest: w/modeless, mode: "" }', returns: { mode: '0644' } },
  'unarchive that keeps a newer file': {
    task: 'unarchive: { src: tree.tgz, dest: w/edited, keep_newer: true }',
    statuses: SKIPPED_IN_CHECK,
    leaves: { 'edited/tree/one': 'edited', 'edited/tree/sub/two': '2' },
  },
  fetch: {
    task: 'fetch: { src: files/tree/one, dest: w/got }',
    statuses: SKIPPED_IN_CHECK,
    leaves: { 'got/a/files/tree/one': '1' },
  },
  archive: {
    task: 'archive: { path: files/tree, dest: w/made.tgz }',
    returns: { dest_state: 'archive', arcroot: 'files/' },
  },
  compression: {
    task: 'archive: { path: files/tree/one, dest: w/one.gz }',
    returns: { dest_state: 'compress', size: 21 },
  },
  unarchive: {
    task: 'unarchive: { src: tree.tgz, dest: w/unpacked, extra_opts: [--strip-components=1], mode: "u=rwX,go=" }',
    statuses: SKIPPED_IN_CHECK,
    leaves: { 'unpacked/sub/two': '2' },
  },
  tempfile: {
    task: 'tempfile: { path: w/a, suffix: .x }',
    statuses: ['skipping', 'changed', 'changed'],
    returns: { mode: '0600' },
  },
  stat: {
    task: 'stat: { path: files/tree/one, checksum: md5 }',
    statuses: UNCHANGING,
    returns: { stat: { size: 1, checksum: 'c4ca4238a0b923820dcc509a6f75849b' } },
  },
  slurp: { task: 'slurp: { src: files/tree/one }', statuses: UNCHANGING, returns: { content: 'MQ==' } },
  find: {
    task: 'find: { paths: files/tree, recurse: true, contains: "2" }',
    statuses: UNCHANGING,
    returns: { files: [{ path: 'files/tree/sub/two' }], examined: 3 },
  },
};

const FAILURES: Record<string, string> = {
  'file: { path: w/none }': 'is absent, cannot continue',
  'file: { path: w/twin, state: directory }': 'already exists as a',
  'file: { path: w/to-parts/, state: absent }': 'w/to-parts is a link',
  'file: { path: w/twin, owner: no-such-user }': 'failed to look up user no-such-user',
  'copy: { content: x, dest: w/twin, validate: "false %s" }': 'failed to validate',
  'copy: { content: x, dest: w/none/x }': 'Destination directory w/none does not exist',
  'copy: { src: tree/, dest: w/twin }': 'w/twin already exists',
  'template: { src: host.j2, dest: w/none, output_encoding: ascii }': 'cannot be written in ascii',
  'lineinfile: { path: w/none, line: a }': 'does not exist',
  'lineinfile: { path: w/twin, line: a, encoding: shift_jis }': '"shift_jis" is not supported',
  'blockinfile: { path: w, block: a }': 'is a directory',
  'replace: { path: w/twin, regexp: "(" }': 'regular expression',
  'ini_file: { path: w/ini, option: a }': 'must be defined',
  'assemble: { src: w/none, dest: w/x }': 'does not exist',
  'fetch: { src: w/../../project/site.yml, dest: w/got }': 'directory traversal',
  'fetch: { src: w/none, dest: w/got }': 'does not exist',
  'archive: { path: [w/twin, w/ini] }': 'must specify "dest"',
  'unarchive: { src: tree/one, dest: w }': 'Failed to find handler',
  'tempfile: { path: w/none }': 'w/none',
  'stat: { path: w/twin/x }': 'Not a directory',
  'slurp: { src: w }': 'is a directory',
  'find: { paths: w, size: big }': 'failed to process size',
};

const latin1 = (text: string) => Buffer.from(text, 'latin1');
const tasksOf = (tasks: string[][]) =>
  tasks.map(([name, task]) => `- name: ${JSON.stringify(name)}\n  ${task}\n`).join('');

const project = scratchProject({
  'site.yml': playbook(tasksOf(Object.entries(CASES).map(([name, { task }]) => [name, task]))),
  'failing.yml': playbook(tasksOf(Object.keys(FAILURES).map((task, index) => [`failure ${index}`, task])), {
    ignore_errors: true,
  }),
  'files/tree/one': '1',
  'files/tree/sub/two': '2',
  'templates/host.j2': '{{ inventory_hostname }} é\n',
  'w/shared/': '',
  'w/unpacked/': '',
  'w/target': '',
  'w/twin': 'twin',
  'w/old/file': '',
  'w/deep/er/file': '',
  'w/dated': '',
  'w/followed': '',
  'w/parts/1': 'a',
  'w/parts/2': 'b',
  'w/private': 'secret',
  'w/either': 'o a o',
  'w/edited/tree/one': 'edited',
  'w/json': 'old',
  'w/tree/one': 'old',
  'w/tree/extra': 'kept',
  'w/dos': latin1('\xef\xbb\xbfa=1\r\n\xff\n'),
  'w/unfinished': 'a',
  'w/block': '#BEGIN\r\nold\r\n#END\r\n',
  'w/words': 'o\r\na\r\no\r\no\n',
  'w/unix': 'a\r\nb\r\n',
  'w/ini': '[s]\r\n;b = 0\r\n\r\n[t]\r\n',
});

function snapshot() {
  return fs.readdirSync(project.path('w'), { recursive: true }).map((name) => {
    const { mode, size, mtimeMs, ino, nlink } = fs.lstatSync(project.path(`w/${String(name)}`));
    return mode & 0o040000 ? [name, mode] : [name, mode, size, mtimeMs, ino, nlink];
  });
}

let runs: Run[];
let failing: Run;
const untouched: Record<string, unknown[]> = {};

async function watching(label: string, run: () => Promise<Run>) {
  const before = snapshot();
  const result = (await run()).succeeded();
  untouched[label] = [before, snapshot()];
  return result;
}

beforeAll(async () => {
  fs.chmodSync(project.path('w/shared'), 0o2755);
  fs.chmodSync(project.path('w/private'), 0o600);
  fs.symlinkSync('private', project.path('w/to-private'));
  fs.symlinkSync('followed', project.path('w/to-followed'));
  fs.symlinkSync('parts', project.path('w/to-parts'));
  fs.utimesSync(project.path('files/tree/one'), 1e9, 1e9);
  execFileSync('tar', ['-czf', 'tree.tgz', 'tree'], { cwd: project.path('files') });
  runs = [await watching('check mode', () => project.play(['--check', '--diff']))];
  runs.push((await project.play(['-v'])).succeeded(), (await project.play()).succeeded());
  failing = await watching('failure', () => project.runner(['play', 'failing.yml', '-i', 'inventory']));
});

test.for(Object.entries(CASES))(
  '%s',
  ([name, { statuses = ['changed', 'changed', 'ok'], leaves = {}, returns = {} }]) => {
    expect(runs.map((run) => run.task(name).status)).toEqual(statuses);
    expect(runs[1]!.task(name).result).toMatchObject(returns);
    for (const [file, content] of Object.entries(leaves)) {
      expect(project.exists(`w/${file}`) ? fs.readFileSync(project.path(`w/${file}`), 'latin1') : undefined).toBe(
        content,
      );
    }
  },
);

test.for(Object.entries(FAILURES).map(([task, message], index) => ({ task, message, index })))(
  '$task fails',
  ({ message, index }) => {
    expect(failing.task(`failure ${index}`)).toMatchObject({
      status: 'failed',
      result: { msg: expect.stringContaining(message) },
    });
  },
);

test.for(['check mode', 'failure'])('%s touches nothing', (label) => {
  expect(untouched[label]![1]).toEqual(untouched[label]![0]);
});

test('modes, times and backups are as asked', () => {
  const paths = [
    'a',
    'target',
    'deep/er',
    'deep/er/file',
    'tree/one',
    'tree/sub/two',
    'unpacked/sub',
    'unpacked/sub/two',
  ];
  expect(paths.map((path) => project.mode(`w/${path}`))).toEqual([
    '2750',
    '0600',
    '0700',
    '0600',
    '0640',
    '0640',
    '0700',
    '0600',
  ]);
  expect(fs.statSync(project.path('w/dated')).mtime).toEqual(new Date('2020-01-02T03:04:05Z'));
  expect(project.read(runs[1]!.task('text').result!.backup_file as string)).toBe('old');
});

test('diffs show lines and attributes', () => {
  expect(runs[0]!.stdout).toContain('\n-old\\r\n+new\\r\n');
  expect(runs[0]!.stdout).toMatch(/^- +"mode": "02755".*\n\+ +"mode": "0755"/m);
});
