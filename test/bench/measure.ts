// Runs one row and prints its figures.
import type { Row } from './rows.ts';
import { Contender, type Tool } from './tools.ts';
import { oneTask, type Work } from './work.ts';

export interface Settings {
  readonly tools: readonly Tool[];
  readonly rounds: number;
  readonly scale: number;
}

export async function measureRow(row: Row, { tools, rounds, scale }: Settings): Promise<void> {
  const chosen = tools.filter((tool) => tool === 'runner' || row.peers?.[tool]);
  if (chosen.length === 0) return;
  const size = Math.ceil(row.size * scale);
  console.log(`\n${row.name}: ${row.title.replace('#', size.toLocaleString('en'))}`);

  const work = await row.work(size);
  const contenders = chosen.map((tool) => new Contender(tool, work));
  const runner = contenders.find(({ tool }) => tool === 'runner');
  const tenth = runner && row.growth ? new Contender('runner', await row.work(Math.ceil(size / 10))) : undefined;
  const real = runner && row.timesRun ? new Contender('runner', { ...work, plans: false }) : undefined;
  const all = [...contenders, tenth, real].filter((one) => one !== undefined);
  try {
    await converge(all);
    for (let round = 0; round < rounds; round++) {
      for (const one of all) {
        await warmUp(one.tool);
        one.samples.push(await one.run());
      }
    }
    checkResults(contenders);
    for (const one of all) printFigures(one === tenth ? 'a tenth' : one === real ? 'a run' : one.tool, one);
    if (runner) await printTargets(row, runner, contenders, tenth);
    if (real)
      judge('times as long as a run', runner!.median('seconds') / real.median('seconds'), 'at most', row.timesRun!);
  } finally {
    await Promise.all(all.map((one) => one.remove()));
    await Promise.all([work.finish?.(), tenth?.work.finish?.()]);
  }
}

/** One tool's run serves for all, except for rsync, which also wants the files' times to be its own. */
async function converge(contenders: readonly Contender[]): Promise<void> {
  const done = new Set<Work>();
  for (const one of contenders) {
    if (one.work.converged && (!done.has(one.work) || one.tool === 'rsync'))
      await one.run({ ...one.work, plans: false });
    done.add(one.work);
  }
}

/** A machine may drop a tool from memory while the others take their minutes, and reading it back is not what is compared. */
async function warmUp(tool: Tool): Promise<void> {
  if (tool === 'rsync') return;
  const trifle = new Contender(tool, oneTask());
  await trifle.run().finally(() => trifle.remove());
}

function checkResults(contenders: readonly Contender[]): void {
  const results = contenders.flatMap(({ tool, samples }) => samples.map(({ result }) => ({ tool, lines: result })));
  const [first] = results;
  if (!first?.lines.length) throw new Error('The run left nothing to compare');
  for (const { tool, lines } of results) {
    const longer = lines.length > first.lines.length ? lines : first.lines;
    const at = longer.findIndex((_, index) => lines[index] !== first.lines[index]);
    if (at !== -1) throw new Error(`The results differ\n${first.tool}: ${first.lines[at]}\n${tool}: ${lines[at]}`);
  }
}

function printFigures(label: string, one: Contender): void {
  const column = (figure: number, digits: number): string => figure.toFixed(digits).padStart(8);
  const each = one.samples.map(({ seconds }) => seconds.toFixed(2)).join(' ');
  const time = `${column(one.median('seconds'), 2)} s ${column(one.median('cpuSeconds'), 2)} s CPU`;
  console.log(`  ${label.padEnd(8)}${time} ${column(one.median('megabytes'), 0)} MB   (${each})`);
}

async function printTargets(row: Row, runner: Contender, all: Contender[], tenth?: Contender): Promise<void> {
  for (const peer of all) {
    const target = row.peers?.[peer.tool];
    const speed = peer.median('seconds') / runner.median('seconds');
    if (target && target >= 1) judge(`times as fast as ${peer.tool}`, speed, 'at least', target);
    else if (target) judge(`times as long as ${peer.tool}`, 1 / speed, 'at most', 1 / target);
  }
  if (tenth && row.growth) {
    judge('times the time of a tenth', runner.median('seconds') / tenth.median('seconds'), 'at most', row.growth);
    judge('times the CPU of a tenth', runner.median('cpuSeconds') / tenth.median('cpuSeconds'), 'at most', row.growth);
  }
  const { megabytes, cpuSeconds, roundTrips } = row.limits ?? {};
  if (megabytes) judge('MB', runner.median('megabytes'), 'at most', megabytes);
  if (cpuSeconds) judge('s of CPU', runner.median('cpuSeconds'), 'at most', cpuSeconds);
  if (roundTrips) {
    const afterLogin = runner.median('roundTrips') - (await loginRoundTrips(runner.work));
    judge('round trips a host after login', afterLogin, 'at most', roundTrips);
  }
}

/** The relay cannot see where a login ends, so it counts a run of one command and takes that command away. */
async function loginRoundTrips(work: Work): Promise<number> {
  const playbook = JSON.stringify([{ hosts: 'all', gather_facts: false, tasks: [{ raw: 'exit 0' }] }]);
  const oneCommand = new Contender('runner', { ...work, files: { ...work.files, 'site.yml': playbook } });
  try {
    return (await oneCommand.run()).roundTrips - 1;
  } finally {
    await oneCommand.remove();
  }
}

function judge(unit: string, figure: number, bound: 'at least' | 'at most', target: number): void {
  const met = bound === 'at least' ? figure >= target : figure <= target;
  console.log(`  ${met ? 'met   ' : 'MISSED'}  ${Number(figure.toFixed(1))} ${unit} (${bound} ${target})`);
}
