// What is measured, and the targets.
import type { Tool } from './tools.ts';
import * as work from './work.ts';

export interface Row {
  readonly name: string;
  /** `#` stands for the size. */
  readonly title: string;
  readonly size: number;
  readonly work: (size: number) => work.Work | Promise<work.Work>;
  /** How many times as fast as each peer runner is to be. */
  readonly peers?: Partial<Record<Tool, number>>;
  /** runner also does a tenth of the work, and the whole may cost at most this many times as much. */
  readonly growth?: number;
  /** For a plan: runner also runs the playbook, and the plan may take at most this many times as long. */
  readonly timesRun?: number;
  /** runner also does the work without `--undoable`, and with it may take at most this many times as long. */
  readonly timesPlain?: number;
  readonly limits?: { readonly megabytes?: number; readonly cpuSeconds?: number; readonly roundTrips?: number };
}

/** A row that runs each playbook of the suite, converged, beside Mitogen. */
export interface SuiteRow extends Pick<Row, 'name' | 'title' | 'size'> {
  readonly roundTripMs?: number;
  /** How many times as fast as Mitogen runner is to be on the median playbook, and on every one. */
  readonly median: number;
  readonly least?: number;
}

export const SUITE_ROWS: readonly SuiteRow[] = [
  { name: 'roles', title: 'Playbooks of roles on # SSH host, converged', size: 1, median: 15, least: 8 },
  { name: 'roles-fleet', title: 'Playbooks of roles on # SSH hosts, converged', size: 20, median: 25 },
  {
    name: 'roles-latency',
    title: 'Playbooks of roles on # SSH host, converged, with a 50 ms round trip',
    size: 1,
    roundTripMs: 50,
    median: 20,
  },
];

export const ROWS: readonly Row[] = [
  {
    name: 'converged',
    title: 'Benchmark playbook on # SSH hosts, converged',
    size: 10,
    work: (hosts) => work.site(hosts, 'converged'),
    peers: { mitogen: 15, ansible: 100 },
  },
  {
    name: 'fresh',
    title: 'Benchmark playbook on # fresh SSH hosts',
    size: 10,
    work: (hosts) => work.site(hosts, 'fresh'),
    peers: { mitogen: 10 },
  },
  {
    name: 'latency',
    title: 'Benchmark playbook on # SSH hosts, converged, with a 50 ms round trip',
    size: 10,
    work: (hosts) => work.site(hosts, 'converged', 50),
    peers: { mitogen: 5 },
    limits: { roundTrips: 30 },
  },
  {
    name: 'fleet',
    title: 'Benchmark playbook on # SSH hosts, converged',
    size: 1000,
    work: (hosts) => work.site(hosts, 'converged'),
    growth: 11,
    limits: { megabytes: 400, cpuSeconds: 20 },
  },
  {
    name: 'plan',
    title: 'runner plan of the benchmark playbook on # SSH hosts, converged',
    size: 10,
    work: work.plannedSite,
    timesRun: 1.5,
  },
  {
    name: 'plan-fleet',
    title: 'runner plan of the benchmark playbook on # SSH hosts, converged',
    size: 1000,
    work: work.plannedSite,
    growth: 11,
  },
  {
    name: 'undoable-converged',
    title: 'Benchmark playbook with --undoable on # SSH hosts, converged',
    size: 10,
    work: (hosts) => work.undoableSite(hosts, 'converged'),
    // It sends the same requests as a plain run, which a test counts. The margin is for noise.
    timesPlain: 1.05,
  },
  {
    name: 'undoable-fresh',
    title: 'Benchmark playbook with --undoable on # fresh SSH hosts',
    size: 10,
    work: (hosts) => work.undoableSite(hosts, 'fresh'),
    timesPlain: 1.15,
  },
  {
    name: 'set-fact',
    title: 'Five templated set_fact tasks on # hosts',
    size: 1000,
    work: work.setFacts,
    peers: { ansible: 80 },
  },
  {
    name: 'set-fact-large',
    title: 'Five templated set_fact tasks on # hosts',
    size: 10_000,
    work: work.setFacts,
    growth: 11,
    limits: { megabytes: 1024 },
  },
  {
    name: 'hostvars',
    title: "A template that reads every host's hostvars, on each of # hosts",
    size: 1000,
    work: work.allHostvars,
    peers: { ansible: 20 },
  },
  {
    name: 'bridge',
    title: 'Ten tasks of Python modules on # SSH hosts, converged',
    size: 5,
    work: work.pythonModules,
    peers: { ansible: 1 },
  },
  {
    name: 'bridge-warm',
    title: 'A bridged module, after the first call: # tasks and as many loop items',
    size: 50,
    work: work.laterCalls,
    peers: { mitogen: 1 },
  },
  { name: 'startup', title: 'One debug task on localhost', size: 1, work: work.oneTask, peers: { ansible: 4 } },
  {
    name: 'inventory',
    title: '--list-hosts on a YAML inventory of # hosts',
    size: 10_000,
    work: work.listHosts,
    peers: { ansible: 5 },
  },
  {
    name: 'tree-fresh',
    title: 'copy of a tree of # small files, fresh',
    size: 2000,
    work: (files) => work.tree(files, 'fresh'),
    peers: { rsync: 1 / 3 },
  },
  {
    name: 'tree-converged',
    title: 'copy of a tree of # small files, converged',
    size: 2000,
    work: (files) => work.tree(files, 'converged'),
    peers: { rsync: 1 / 3 },
  },
];
