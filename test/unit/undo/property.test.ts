// UNDO_ROUNDS=50 runs it for longer, with further seeds from UNDO_FIRST.
import { appendFileSync, chmodSync, readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchProject } from '../../support/project.ts';
import {
  FILE_SOURCES,
  fileChanges,
  fileSetup,
  linkHard,
  playbookOf,
  sequences,
  unpacking,
} from '../../support/task-sequences.ts';
import type { Sequence } from '../../support/task-sequences.ts';
import { countPrograms, ENDINGS, runUntil } from './kill.ts';
import { snapshot } from './support.ts';

const { UNDO_ROUNDS, UNDO_FIRST = 1 } = process.env;
const SEEDS = Array.from({ length: Number(UNDO_ROUNDS ?? 1) }, (_, index) => index + Number(UNDO_FIRST));
const PLAY = ['play', 'site.yml', '-i', 'inventory', '--undoable'];

const generate = (seed: number, numRuns: number) =>
  fc.sample(sequences([...fileSetup, linkHard], [...fileChanges, unpacking]), { seed, numRuns });
const numbers = (seed: number, numRuns: number) => fc.sample(fc.noBias(fc.nat()), { seed, numRuns });

type State = Record<string, string>;

/** Its lines start with a path from the top, and so with the number of a sequence. */
interface Account {
  readonly undone: string[];
  readonly left: string[];
}

async function prepared(first: Sequence[]) {
  const project = scratchProject(FILE_SOURCES);
  const top = project.path('host');
  const stories = first.map(() => [] as unknown[]);
  const excused = new Set<number>();
  function write(all: Sequence[], part: keyof Sequence = 'tasks'): void {
    project.write({ 'site.yml': playbookOf(all, part, top) });
    for (const [index, one] of all.entries()) stories[index]!.push(part, ...one[part]);
  }
  async function undo(...flags: string[]): Promise<Account> {
    const start = snapshot(top);
    const run = await project.runner(['undo', '--output', 'json', ...flags]);
    if (run.stderr.includes('nothing-to-undo')) return { undone: [], left: [] };
    const { undone, left, irreversible, error } = JSON.parse(run.stdout).hosts.a;
    expect([error, run.status]).toEqual([undefined, left.length + irreversible.length > 0 ? 2 : 0]);
    const short = (lines: string[]) => lines.map((line) => line.replaceAll(`${top}/`, ''));
    // Giving a setgid file another owner is no reversible task.
    for (const line of irreversible) excused.add(Number(/^"(\d+)\..*not made setuid again$/.exec(line)![1]));
    // A file in a tree that the run removed comes back with the tree, if only for a moment.
    const wasReachable = (line: string) => dirname(pathOf(line)) in start;
    return {
      undone: short(undone)
        .map((line) => line.replace(/^(\w+?e)d? (.*)/, '$2: $1'))
        .filter(wasReachable),
      left: short(left),
    };
  }
  /** A failure tells the tasks of the first sequence that has a fault. */
  function expectNone(all: string[], what: string): void {
    const faults = all.filter((fault) => !excused.has(parseInt(fault)));
    const story = stories[parseInt(faults[0] ?? '')]?.map((task) => JSON.stringify(task)) ?? [];
    expect(faults, [what, ...story].join('\n')).toEqual([]);
  }
  (await project.run(['sh', '-c', 'cd files; ln -s f tree/g; tar -cf tree.tar -C tree .; rm tree/g'])).succeeded();
  write(first, 'setup');
  (await project.play()).succeeded();
  write(first);
  return { project, top, write, undo, expectNone, state: () => snapshot(top) };
}

const pathOf = (line: string) => line.split(': ')[0]!;

function differences(one: State, other: State): string[] {
  const names = Object.keys({ ...one, ...other }).filter((name) => one[name] !== other[name]);
  return names.map((name) => `${name}: ${one[name]} became ${other[name]}`);
}

/** A check may list a file that the run changed and then changed back. */
function mispredictions(expected: Account, found: Account): string[] {
  const lacking = (lines: string[], others: string[]) =>
    lines.filter((line) => !others.map(pathOf).includes(pathOf(line)));
  return [
    ...lacking(expected.left, found.left).map((line) => `${line} (only in the check)`),
    ...lacking(found.left, expected.left),
    ...found.undone.filter((line) => !expected.undone.includes(line)),
  ];
}

test.for(SEEDS)('runs that are undone in turn leave everything as it was (seed %i)', async (seed) => {
  const { project, write, undo, state, expectNone } = await prepared(generate(seed, 4));
  const first = state();
  (await project.runner(PLAY)).succeeded();
  const second = state();
  write(generate(seed + 1e6, 4));
  (await project.runner(PLAY)).succeeded();
  for (const before of [second, first]) {
    const [expected, found] = [await undo('--check'), await undo()];
    expectNone([...found.left, ...differences(before, state())], 'not back');
    expectNone(mispredictions(expected, found), 'not predicted');
  }
});

test.for(SEEDS)('so does a run or an undo that is killed (seed %i)', async (seed) => {
  const { project, undo, state, expectNone } = await prepared(generate(seed + 2e6, 1));
  countPrograms(project);
  const before = state();
  const counts = { run: await runUntil(project, PLAY), undo: await runUntil(project, ['undo']) };
  const all = (['undo', 'run'] as const).flatMap((part) => ENDINGS.map((ending) => ({ part, ending })));
  const trials = UNDO_ROUNDS ? all : all.filter(({ ending }) => ending === 'both' || ending === 'controller');
  for (const [index, { part, ending }] of trials.entries()) {
    const point = numbers(seed, trials.length)[index]! % counts[part];
    if (part === 'undo') await runUntil(project, PLAY);
    await runUntil(project, part === 'undo' ? ['undo'] : PLAY, point, ending);
    const { left } = await undo();
    // Only a host that was killed before it could note what tar had done has anything to name.
    const isHostKilled = part === 'run' && (ending === 'host' || ending === 'both');
    if (isHostKilled && left.some((line) => line.includes('cut off'))) return;
    expectNone([...left, ...differences(before, state())], `${ending} at program ${point} of the ${part}`);
  }
});

test.for(SEEDS)('later edits survive and are named, as a check predicts (seed %i)', async (seed) => {
  const { project, top, undo, state, expectNone } = await prepared(generate(seed + 3e6, 6));
  const before = state();
  (await project.runner(PLAY)).succeeded();
  const after = state();
  const places = Object.keys(after).filter((name) => !after[name]!.startsWith('12'));
  const edits = numbers(seed, 10).map((number) => {
    const place = places[(number >> 2) % places.length]!;
    const name = statSync(`${top}/${place}`).isDirectory() ? `${place}/later` : place;
    const isMode = name === place && number % 3 === 0;
    if (isMode) chmodSync(`${top}/${name}`, 0o604);
    else appendFileSync(`${top}/${name}`, 'later');
    return { name, isMode };
  });
  const edited = state();
  const [expected, checked, found] = [await undo('--check'), state(), await undo()];
  const now = state();
  const context = JSON.stringify([edits, found.left]);
  expectNone(differences(edited, checked), 'changed by the check');
  const survives = ({ name, isMode }: (typeof edits)[number]) =>
    isMode ? now[name]?.startsWith('100604') : now[name] && readFileSync(`${top}/${name}`, 'utf8').endsWith('later');
  // Undo may remove a hard link that the run made, if the file keeps its other name.
  const namesOf = (name: string) => Object.keys(edited).filter((other) => other === name || isSameFile(name, other));
  const isSameFile = (one: string, other: string) => edited[one]!.startsWith('10') && edited[one] === edited[other];
  expectNone(
    edits.filter((edit) => !namesOf(edit.name).some((name) => survives({ ...edit, name }))).map(({ name }) => name),
    `destroyed ${context}`,
  );
  expectNone(mispredictions(expected, found), `not predicted ${context}`);

  // Each trait that the run changed is back, unless the path or a folder above it is named.
  const named = new Set(found.left.map(pathOf));
  const isNamed = (name: string): boolean => named.has(name) || (name !== '.' && isNamed(dirname(name)));
  const isBack = (name: string) =>
    [0, 1, 2].every((index) => {
      const [was, left, is] = [before, after, now].map((one) => one[name]?.split(' ')[index]);
      return was === left || was === is;
    });
  expectNone(
    Object.keys({ ...before, ...after }).filter((name) => !isBack(name) && !isNamed(name)),
    `not named ${context}`,
  );
});
