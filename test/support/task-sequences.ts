// Generated sequences of tasks, for properties such as "a plan equals the run". Each sequence has a folder of its own.
import fc from 'fast-check';
import type { Files } from './folder.ts';

/** A task without its name. `@` in its text stands for the sequence's folder. */
export type GeneratedTask = Record<string, unknown>;

export interface Sequence {
  /** They make the state that the sequence starts from. */
  readonly setup: GeneratedTask[];
  readonly tasks: GeneratedTask[];
}

/** Few names, so that tasks meet: any of them may be a file, a folder, a link or missing. */
const FOLDERS = ['@/d', '@/e', '@/d/s', '@/l'];
const FILES = ['@/f', '@/g', '@/d/f', '@/d/g', '@/e/f', '@/d/s/f', '@/l/f', '@/l/s/f'];
export const PATHS = [...FOLDERS, ...FILES];

const anyPath = fc.constantFrom(...PATHS);
const mostly = (paths: string[]) => fc.oneof({ weight: 7, arbitrary: fc.constantFrom(...paths) }, anyPath);
const [file, folder] = [mostly(FILES), mostly(FOLDERS)];
const sometimes = <T>(...values: T[]) => fc.option(fc.constantFrom(...values), { nil: undefined, freq: 2 });
const rarely = <T>(...values: T[]) =>
  fc.oneof({ weight: 4, arbitrary: fc.constant(undefined) }, fc.constantFrom(...values));
const word = fc.constantFrom('one', 'two', 'three');

const isRoot = process.getuid?.() === 0;
const attributes = {
  mode: sometimes('0700', '0750', '0755', '2775', 'g+w', 'u=rwX,go=rX'),
  ...(isRoot && { owner: rarely('root', 'daemon', '1234'), group: rarely('root', 'daemon', '1234') }),
};

function task(module: string, args: Record<string, unknown>): fc.Arbitrary<GeneratedTask> {
  const members = Object.entries(args).map(([name, value]) => [
    name,
    value instanceof fc.Arbitrary ? value : fc.constant(value),
  ]);
  return fc.record(Object.fromEntries(members)).map((given) => ({ [module]: given }));
}

const writeFile = task('copy', {
  dest: file,
  content: word.map((text) => `${text}\n`),
  force: rarely(false),
  follow: rarely(true),
  ...attributes,
});
const makeFolder = task('file', { path: folder, state: 'directory', recurse: rarely(true), ...attributes });
const linkFolder = task('file', {
  path: '@/l',
  state: 'link',
  src: fc.constantFrom('d', '@/e', 'd/s', 'e/../d'),
  force: true,
  follow: false,
});

export const linkHard = task('file', {
  path: file,
  state: 'hard',
  src: fc.constantFrom('@/f', '@/g'),
  force: sometimes(true),
});

/** What the file tasks need beside the playbook. */
export const FILE_SOURCES: Files = {
  'templates/t.j2': 'one\n{{ 1 + 1 }}\n',
  'files/tree/f': 'two\n',
  'files/tree/s/f': 'three\n',
};

export const fileChanges: fc.Arbitrary<GeneratedTask>[] = [
  writeFile,
  writeFile,
  makeFolder,
  makeFolder,
  linkFolder,
  task('template', { src: 't.j2', dest: anyPath, ...attributes }),
  task('copy', { src: file, dest: anyPath, remote_src: true, ...attributes }),
  task('copy', { src: fc.constantFrom('tree', 'tree/'), dest: folder, ...attributes }),
  task('copy', { src: fc.constantFrom('@/d/', '@/d/s'), dest: '@/e', remote_src: true }),
  task('file', { path: anyPath, state: 'absent' }),
  task('file', { path: anyPath, follow: rarely(false), ...attributes }),
  task('file', { path: file, state: 'touch', modification_time: 'preserve', access_time: 'preserve', ...attributes }),
  task('file', {
    path: file,
    state: 'link',
    src: fc.constantFrom('f', '@/d/f', '../g'),
    force: sometimes(true),
    follow: sometimes(false),
  }),
  linkHard,
  task('lineinfile', { path: file, line: word, regexp: sometimes('^t'), create: sometimes(true), ...attributes }),
  task('lineinfile', { path: file, line: word, state: 'absent' }),
  task('blockinfile', { path: file, block: word, create: sometimes(true) }),
  task('replace', { path: file, regexp: word, replace: word }),
  task('ini_file', { path: file, section: 'main', option: word, value: word }),
  task('assemble', { src: folder, dest: file, ...attributes }),
];

/** It needs `files/tree.tar`. */
export const unpacking = task('unarchive', { src: 'tree.tar', dest: fc.constantFrom('@', ...FOLDERS), ...attributes });

export const fileReads: fc.Arbitrary<GeneratedTask>[] = [
  task('stat', { path: anyPath, follow: sometimes(true), get_mime: false, get_attributes: false }),
  task('slurp', { src: file }),
  task('find', {
    paths: fc.constantFrom('@', ...FOLDERS),
    recurse: true,
    file_type: sometimes('any'),
    contains: rarely('two'),
  }),
];

export const fileSetup: fc.Arbitrary<GeneratedTask>[] = [makeFolder, writeFile, writeFile, linkFolder];

export function sequences(
  setup: fc.Arbitrary<GeneratedTask>[],
  tasks: fc.Arbitrary<GeneratedTask>[],
): fc.Arbitrary<Sequence> {
  return fc.record({
    setup: fc.array(fc.oneof(...setup), { maxLength: 8, size: 'max' }),
    tasks: fc.array(fc.oneof(...tasks), { minLength: 6, maxLength: 16, size: 'max' }),
  });
}

/** A playbook of one part of each sequence. Task `3.5` is the fifth of the third, which works in `top/3`. Failures are ignored. */
export function playbookOf(
  all: readonly Sequence[],
  part: keyof Sequence,
  top: string,
  first: GeneratedTask[] = [],
): string {
  const tasks = all.flatMap((sequence, number) => {
    const start = part === 'setup' ? [{ file: { path: '@', state: 'directory' } }] : [];
    const placed = JSON.stringify([...start, ...sequence[part]]).replaceAll('@', `${top}/${number}`);
    return (JSON.parse(placed) as GeneratedTask[]).map((one, index) => ({ name: `${number}.${index}`, ...one }));
  });
  return JSON.stringify([{ hosts: 'all', gather_facts: false, ignore_errors: true, tasks: [...first, ...tasks] }]);
}
