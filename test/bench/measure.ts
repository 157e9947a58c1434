// Runs one row and prints its figures.
import type { Row, SuiteRow } from './rows.ts';
import { suitePlaybook } from './suite.ts';
import { Contender, median, type Tool } from './tools.ts';
import { oneTask, type Work } from './work.ts';

export interface Settings {
  readonly tools: readonly Tool[];
  readonly rounds: number;
  readonly scale: number;
  readonly suite: string;
  readonly playbooks: readonly string[];
}

/** A shorter run is timed three times in each round, since a moment's disturbance would decide it. */
const SHORT_SECONDS = 2;
const STAYS_WARM_MS = 30_000;
const lastRuns = new Map<Tool, number>();

export async function measureRow(row: Row, { tools, rounds, scale }: Settings): Promise<void> {
  const chosen = tools.filter((tool) => tool === 'runner' || row.peers?.[tool]);
  if (chosen.length === 0) return;
  const size = announce(row, scale);

  const work = await row.work(size);
  const contenders = chosen.map((tool) => new Contender(tool, work));
  const runner = contenders.find(({ tool }) => tool === 'runner');
  const tenth = runner && row.growth ? new Contender('runner', await row.work(Math.ceil(size / 10))) : undefined;
  const real = runner && row.timesRun ? new Contender('runner', { ...work, plans: false }) : undefined;
  const plain = runner && row.timesPlain ? new Contender('runner', { ...work, args: [] }) : undefined;
  const all = [...contenders, tenth, real, plain].filter((one) => one !== undefined);
  try {
    await takeSamples(all, rounds);
    checkResults(plain ? [...contenders, plain] : contenders);
    for (const one of contenders) printFigures(one.tool, one);
    if (tenth) printFigures('a tenth', tenth);
    if (real) printFigures('a run', real);
    if (plain) printFigures('plain', plain);
    if (runner) await printTargets(row, runner, contenders, tenth);
    if (real)
      judge('times as long as a run', runner!.median('seconds') / real.median('seconds'), 'at most', row.timesRun!);
    if (plain)
      judge(
        'times as long as a plain run',
        runner!.median('seconds') / plain.median('seconds'),
        'at most',
        row.timesPlain!,
      );
  } finally {
    await cleanUp(all);
  }
}

export async function measureSuite(row: SuiteRow, { tools, rounds, scale, suite, playbooks }: Settings): Promise<void> {
  const peers = tools.filter((tool) => tool === 'mitogen');
  const size = announce(row, scale);
  const ratios = new Map<string, number>();
  const faults: string[] = [];
  for (const name of playbooks) {
    const work = await suitePlaybook(suite, name, size, row.roundTripMs);
    // runner always takes part, since it converges the host.
    const runner = new Contender('runner', work);
    const others = peers.map((tool) => new Contender(tool, work));
    try {
      await takeSamples([runner, ...others], rounds);
      checkResults([runner, ...others]);
    } catch (error) {
      faults.push(`${name}: ${(error as Error).message}`);
      continue;
    } finally {
      await cleanUp([runner, ...others]);
    }
    console.log(`  ${name}`);
    for (const one of [runner, ...others]) printFigures(`  ${one.tool}`, one);
    for (const peer of others) {
      const ratio = peer.median('seconds') / runner.median('seconds');
      console.log(`    ${ratio.toFixed(1)} times as fast`);
      ratios.set(name, ratio);
    }
  }
  if (ratios.size > 0) {
    const [name, least] = [...ratios].toSorted(([, one], [, other]) => one - other)[0]!;
    judge(
      `times as fast as mitogen, the median of ${ratios.size}`,
      median([...ratios.values()]),
      'at least',
      row.median,
    );
    judge(`times as fast as mitogen on ${name}, the least`, least, 'at least', row.least ?? 1);
  }
  if (faults.length > 0) throw new Error(faults.join('\n'));
}

/** Prints the row's heading and gives its size. */
function announce(row: Row | SuiteRow, scale: number): number {
  const size = Math.ceil(row.size * scale);
  console.log(`\n${row.name}: ${row.title.replace('#', size.toLocaleString('en'))}`);
  return size;
}

async function takeSamples(contenders: readonly Contender[], rounds: number): Promise<void> {
  await converge(contenders);
  for (let round = 0; round < rounds; round++) {
    for (const one of contenders) {
      if (performance.now() - (lastRuns.get(one.tool) ?? -Infinity) > STAYS_WARM_MS) await warmUp(one.tool);
      const first = await one.run();
      one.samples.push(first);
      if (first.seconds < SHORT_SECONDS) one.samples.push(await one.run(), await one.run());
      lastRuns.set(one.tool, performance.now());
    }
  }
}

async function cleanUp(contenders: readonly Contender[]): Promise<void> {
  await Promise.all(contenders.map((one) => one.remove()));
  for (const work of new Set(contenders.map((one) => one.work))) await work.finish?.();
}

/** One tool's run serves for all, except for rsync, which also wants the files' times to be its own. */
async function converge(contenders: readonly Contender[]): Promise<void> {
  const done = new Set<Work['files']>();
  for (const one of contenders) {
    if (one.work.converged && (!done.has(one.work.files) || one.tool === 'rsync')) {
      await one.run({ ...one.work, plans: false, args: [...(one.work.args ?? []), ...(one.work.convergeArgs ?? [])] });
      one.work.afterConverging?.();
    }
    done.add(one.work.files);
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
  const trips = one.work.relay ? `${column(one.median('roundTrips'), 0)} round trips` : '';
  console.log(`  ${label.padEnd(12)}${time} ${column(one.median('megabytes'), 0)} MB${trips}   (${each})`);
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
  const playbook = JSON.stringify([
    { hosts: 'all', gather_facts: false, tasks: [{ raw: 'exit 0', changed_when: false }] },
  ]);
  const oneCommand = new Contender('runner', { ...work, files: { ...work.files, 'site.yml': playbook } });
  try {
    return (await oneCommand.run()).roundTrips - 1;
  } finally {
    await oneCommand.remove();
  }
}

function judge(unit: string, figure: number, bound: 'at least' | 'at most', target: number): void {
  const met = bound === 'at least' ? figure >= target : figure <= target;
  console.log(
    `  ${met ? 'met   ' : 'MISSED'}  ${Number(figure.toFixed(figure < 2 ? 2 : 1))} ${unit} (${bound} ${target})`,
  );
}
