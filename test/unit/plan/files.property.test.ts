// PLAN_ROUNDS=100 runs it for longer, with further seeds.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scratchProject } from '../../support/project.ts';
import {
  FILE_SOURCES,
  fileChanges,
  fileReads,
  fileSetup,
  PATHS,
  playbookOf,
  sequences,
  type Sequence,
} from '../../support/task-sequences.ts';
import { resultsOf, snapshot, type PlannedResult } from './support.ts';

const SEEDS = Array.from({ length: Number(process.env.PLAN_ROUNDS ?? 1) }, (_, index) => index + 1);
const PER_ROUND = 8;
const ASK = { name: 'ask', command: 'true', register: 'asked', changed_when: false };
const LOOK = PATHS.map((path) => ({ stat: { path, get_mime: false, get_attributes: false } }));

async function planAndRun(generated: Sequence[], first: Record<string, unknown>[] = []) {
  const project = scratchProject(FILE_SOURCES);
  const top = project.path('host');
  const all = generated.map(({ setup, tasks }) => ({ setup, tasks: [...tasks, ...LOOK] }));
  project.write({ 'site.yml': playbookOf(all, 'setup', top) });
  await project.play();
  project.write({ 'site.yml': playbookOf(all, 'tasks', top, first) });
  const before = await snapshot(project, top);
  const plan = await resultsOf(project, ['--diff', '-v']);
  expect(await snapshot(project, top)).toBe(before);
  const run = await resultsOf(project, ['--diff', '-v'], { command: 'play' });
  expect(Object.keys(plan.results), plan.run.stderr).toEqual(Object.keys(run.results));
  return Object.keys(run.results).flatMap((name) => {
    const [number, index] = name.split('.').map(Number);
    if (index === undefined) return [];
    const { setup, tasks } = all[number!]!;
    const story = [...setup, 'then', ...tasks.slice(0, index + 1).filter((one, at) => at === index || !one.stat)].map(
      (one) => JSON.stringify(one),
    );
    return [{ planned: plan.results[name]!, ran: run.results[name]!, story: story.join('\n') }];
  });
}

/** The members that a plan claims to know. Reading a file moves its atime. */
function known(planned: unknown, ran: unknown): unknown {
  if (planned === '(unknown)') return ran;
  if (Array.isArray(planned)) return planned.map((item, index) => known(item, (ran as unknown[])?.[index]));
  if (typeof planned !== 'object' || !planned || typeof ran !== 'object' || !ran) return planned;
  const members = Object.entries(planned).filter(([key]) => !/^(atime|ctime|invocation|\(further fields\))$/.test(key));
  return { ...ran, ...Object.fromEntries(members.map(([key, value]) => [key, known(value, (ran as never)[key])])) };
}

function expectSameResult(planned: PlannedResult, ran: PlannedResult, story: string): void {
  expect(planned.status, `${story}\n${JSON.stringify([planned.result?.msg, ran.result?.msg])}`).toBe(ran.status);
  if (ran.status === 'failed') return;
  expect(ran.result, story).toBeDefined();
  expect(known(planned.result, ran.result), story).toEqual(ran.result);
}

test.for(SEEDS)('a plan of file tasks changes nothing, and equals the run (seed %i)', async (seed) => {
  const generated = fc.sample(sequences(fileSetup, [...fileChanges, ...fileReads]), { seed, numRuns: PER_ROUND });
  for (const { planned, ran, story } of await planAndRun(generated)) {
    expectSameResult(planned, ran, story);
    expect(planned.diff, story).toBe(ran.diff);
  }
});

test.for(SEEDS)('after tasks that may not run, what a plan still claims is true (seed %i)', async (seed) => {
  const conditional = fc
    .tuple(fc.oneof(...fileChanges), fc.constantFrom(0, 1))
    .map(([task, rc]) => ({ ...task, when: `asked.rc == ${rc}` }));
  const tasks = [...fileChanges, ...fileReads, conditional, conditional, conditional, conditional];
  const steps = await planAndRun(fc.sample(sequences(fileSetup, tasks), { seed, numRuns: PER_ROUND }), [ASK]);
  // A task that a plan calls changed may fail where a folder that it needs turns out to be missing.
  const claims = steps.filter(
    ({ planned, ran }) => planned.status !== 'unknown' && !(planned.status === 'changed' && ran.status === 'failed'),
  );
  for (const { planned, ran, story } of claims) expectSameResult(planned, ran, story);
  expect(claims.length).toBeGreaterThan(steps.length / 6);
});
