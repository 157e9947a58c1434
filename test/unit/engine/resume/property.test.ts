// The rule: a resume that exits with 0 leaves every host as one uninterrupted run would have, and no step ever runs
// without the steps that guard it. RESUME_CASES sets how many playbooks are tried, and RESUME_FIRST the first seed.
import { expect, test } from 'vitest';
import { ProjectFolder } from '../../../support/folder.ts';
import { runOnModel, type Fault, type World } from './model.ts';
import { Generator, HOSTS } from './playbooks.ts';

const FIRST = Number(process.env.RESUME_FIRST ?? 0);
const CASES = Number(process.env.RESUME_CASES ?? 150);
const FAULTS = ['fail', 'fail', 'kill-before', 'kill-after', 'interrupt'] as const;
const inventory = `[web]\n${HOSTS.join('\n')}\n[balancer]\nlb\n[all:vars]\nansible_connection=local\n`;

const worldOf = ({ initial }: Generator): World => ({
  values: { ...initial },
  counts: {},
  unguarded: [],
  doubtful: [],
});

async function tryCase(seed: number, project: ProjectFolder): Promise<'resumed' | 'refused' | 'unbroken'> {
  const made = new Generator(seed);
  project.write(made.files());
  const { calls } = await runOnModel(project, worldOf(made), {});
  const faults = Array.from({ length: 1 + made.below(3) }, (_, round): Fault => ({
    at: made.below(round === 0 ? calls : calls / 2),
    how: made.pick(FAULTS),
  }));
  const mend = made.chance(0.3) ? made.breakTask() : undefined;
  const edits = made.chance(0.35);
  project.write(made.files());
  let ending = await runOnModel(project, worldOf(made), { fault: faults.shift() });
  if (ending.status === 0) return 'unbroken';
  const story = [ending];
  mend?.();
  if (edits) made.edit(ending.status === undefined);
  project.write(made.files());
  // A task that the edit has added finds its keys as they were at the start.
  ending.world.values = { ...made.initial, ...ending.world.values };
  for (const fault of [...faults, undefined]) {
    if (ending.status !== 0) story.push((ending = await runOnModel(project, ending.world, { fault, resume: true })));
  }

  const { values, counts, unguarded, doubtful } = ending.world;
  const context = `seed ${seed}: ${JSON.stringify(story.map(({ status, problems }) => [status, problems]))}`;
  expect(unguarded, context).toEqual([]);
  if (ending.status !== 0) {
    expect(edits || made.mayBeRefused, `refused for no reason, ${context}`).toBe(true);
    expect(ending.problems.join(), context).toMatch(/cannot go on safely|left as it was/);
    return 'refused';
  }
  const whole = await runOnModel(project, worldOf(made), {});
  expect([whole.status, whole.world.unguarded], context).toEqual([0, []]);
  expect(values, context).toEqual(whole.world.values);
  for (const key of new Set([...Object.keys(counts), ...Object.keys(whole.world.counts)])) {
    const wanted = whole.world.counts[key] ?? 0;
    const mayRepeat = made.repeatable.has(key.slice(2)) || (edits && /[xyz]$/.test(key));
    const most = mayRepeat && wanted > 0 ? Infinity : wanted + doubtful.filter((one) => one === key).length;
    expect(counts[key] ?? 0, `${key}, ${context}`).toBeGreaterThanOrEqual(wanted);
    expect(counts[key] ?? 0, `${key}, ${context}`).toBeLessThanOrEqual(most);
  }
  return 'resumed';
}

test(
  'a run that is failed, killed, edited and resumed ends as an unbroken one, or is refused',
  { timeout: 3_600_000 },
  async () => {
    const outcomes = { resumed: 0, refused: 0, unbroken: 0 };
    for (let seed = FIRST; seed < FIRST + CASES; seed++) {
      const project = new ProjectFolder({ inventory });
      try {
        outcomes[await tryCase(seed, project)]++;
      } catch (error) {
        // A long run goes on, so that it names every seed that fails.
        expect.soft(error, `seed ${seed}`).toBeUndefined();
      } finally {
        await project.remove();
      }
    }
    if (process.env.RESUME_CASES) console.log(outcomes);
    expect(outcomes.resumed).toBeGreaterThan(CASES / 2);
  },
);
