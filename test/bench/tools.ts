// The tools that are compared, and how one run is measured.
import { ProjectFolder } from '../support/folder.ts';
import { RUNNER, runProgram } from '../support/process.ts';
import { Run } from '../support/run.ts';
import { giveLabKeys } from '../system/support/host.ts';
import { ansibleTool, inCache } from '../system/support/tools.ts';
import type { Work } from './work.ts';

export const TOOLS = ['runner', 'ansible', 'mitogen', 'rsync'] as const;
export type Tool = (typeof TOOLS)[number];

export interface Sample {
  readonly seconds: number;
  /** Of the controller's process and the children that it waited for. */
  readonly cpuSeconds: number;
  /** The peak resident size of the largest of those processes. */
  readonly megabytes: number;
  /** Login included. */
  readonly roundTrips: number;
  readonly result: string[];
}

// ControlPersist is on by default.
const TUNED_ANSIBLE = ['env', 'ANSIBLE_PIPELINING=true', 'ANSIBLE_FORKS=10'];
const AN_HOUR = 3_600_000;

function ansibleCommand(withMitogen: boolean): string[] {
  const packages = inCache('unstable/usr/lib/python3/dist-packages');
  const mitogen = [
    `ANSIBLE_STRATEGY_PLUGINS=${packages}/ansible_mitogen/plugins/strategy`,
    'ANSIBLE_STRATEGY=mitogen_linear',
  ];
  return [...TUNED_ANSIBLE, `PYTHONPATH=${packages}`, ...(withMitogen ? mitogen : []), ansibleTool('ansible-playbook')];
}

function commandOf(tool: Tool, work: Work): string[] {
  const args = ['site.yml', '-i', 'inventory', ...(work.args ?? [])];
  switch (tool) {
    case 'runner':
      return [...RUNNER, ...(work.plans ? ['plan', '--out', '../site.plan'] : ['play']), ...args];
    case 'ansible':
    case 'mitogen':
      return [...ansibleCommand(tool === 'mitogen'), ...args];
    case 'rsync':
      return ['rsync', ...(work.rsync ?? [])];
  }
}

export function median(figures: readonly number[]): number {
  const sorted = figures.toSorted((one, other) => one - other);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

/** One tool at one job, in a folder of its own. */
export class Contender {
  readonly tool: Tool;
  readonly work: Work;
  readonly samples: Sample[] = [];
  readonly #project: ProjectFolder;

  constructor(tool: Tool, work: Work) {
    this.tool = tool;
    this.work = work;
    this.#project = new ProjectFolder(work.files);
    giveLabKeys(this.#project.home);
  }

  async run(work = this.work): Promise<Sample> {
    if (work.beginning) {
      const start = await this.run({ ...work, beginning: undefined, args: work.beginning });
      const whole = await this.run({ ...work, beginning: undefined });
      return { ...whole, seconds: whole.seconds - start.seconds, cpuSeconds: whole.cpuSeconds - start.cpuSeconds };
    }
    work.beforeEachRun?.();
    work.relay?.takeRoundTrips();
    const command = ['/usr/bin/time', '--format=%U %S %M', '--output=../usage', ...commandOf(this.tool, work)];
    const start = performance.now();
    const env = { ...this.#project.env, RUNNER_READ_AHEAD_MS: undefined };
    const finished = await runProgram(command, { cwd: this.#project.dir, env, timeout: AN_HOUR });
    const seconds = (performance.now() - start) / 1000;
    const run = new Run(finished).succeeded();
    const [user = 0, system = 0, kilobytes = 0] = this.#project.read('../usage').split(' ').map(Number);
    const roundTrips = work.relay?.takeRoundTrips() ?? 0;
    return { seconds, cpuSeconds: user + system, megabytes: kilobytes / 1024, roundTrips, result: work.result(run) };
  }

  median(figure: Exclude<keyof Sample, 'result'>): number {
    return median(this.samples.map((sample) => sample[figure]));
  }

  remove(): Promise<void> {
    return this.#project.remove();
  }
}
