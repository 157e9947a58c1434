// The plan equals the run. The cases follow one another on one host, so each starts from what the last has left.
// PLAN_CASES=200 runs it for longer, with seeds from PLAN_FIRST.
import { expect, test } from 'vitest';
import { scratchProject } from '../support/lab.ts';
import { PackageNode } from '../support/package-nodes.ts';
import { TinyRepository } from '../support/tiny-packages.ts';
import { planAndRun } from './compare.ts';
import { PACKAGES, Sequences } from './sequences.ts';

const CASES = Number(process.env.PLAN_CASES ?? 4);
const FIRST = Number(process.env.PLAN_FIRST ?? 1);
const TASKS = 30;

test(
  'a plan leaves the host untouched, and has the statuses and diffs of the run',
  { timeout: 60_000 + CASES * 30_000 },
  async () => {
    const { host } = await PackageNode.apt(new TinyRepository(PACKAGES));
    const project = scratchProject({ inventory: host.inventoryLine() });
    const counts: Record<string, number> = {};
    const faults: object[] = [];
    for (let seed = FIRST; seed < FIRST + CASES; seed++) {
      const tasks = new Sequences(seed).tasks(TASKS);
      const outcomes = await planAndRun(
        host,
        project,
        tasks.map(({ action }) => action),
      );
      // A real package would do this when it is removed.
      await host.sh('systemctl daemon-reload');
      let followsPackage = false;
      for (const [index, { task, planned, ran }] of outcomes.entries()) {
        const pair = `${planned.status}/${ran.status}`;
        counts[pair] = (counts[pair] ?? 0) + 1;
        const isExcused =
          followsPackage &&
          (planned.status === 'unknown' || (planned.inexact !== undefined && planned.status === 'changed'));
        const isSame = planned.status === ran.status && (ran.status === 'failed' || planned.diff === ran.diff);
        if (!isSame && !isExcused) faults.push({ seed, task, planned, ran });
        followsPackage ||= tasks[index]!.subject === 'package' && planned.status !== 'ok';
      }
    }
    if (process.env.PLAN_CASES) console.log('planned/run:', counts);
    expect(faults).toEqual([]);
    expect(counts['changed/changed']).toBeGreaterThan((CASES * TASKS) / 5);
  },
);
