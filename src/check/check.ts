// `runner check`: applies every rule to every task that the scan reaches.
import { inBatches } from '../engine/play-hosts.ts';
import { strategyOf } from '../engine/play.ts';
import type { HostFilter } from '../engine/run-state.ts';
import { RunnerError } from '../errors/error.ts';
import type { Play, Task } from '../project/model.ts';
import type { ModuleEntry } from '../project/modules/entry.ts';
import type { Module } from '../sdk/module.ts';
import type { Use } from '../template/analyse.ts';
import { authored } from '../values/markers.ts';
import { SupportCounter, type SupportLevel, type SupportCounts } from './support.ts';
import { spanKey, type Finding } from './findings.ts';
import { checkArguments, givenArguments, type GivenArguments } from './rules/arguments.ts';
import { FileRules } from './rules/files.ts';
import { checkNotifications } from './rules/handlers.ts';
import { HostRules } from './rules/hosts.ts';
import { checkKeywords, checkLoop, constantReader } from './rules/keywords.ts';
import { TemplateRules, type UseSite } from './rules/templates.ts';
import { VariableRules } from './rules/variables.ts';
import { levelAt, type TaskVisit, type PlayScan, type ProjectScan } from './scan/state.ts';
import { startPlayScan, visitTasks } from './scan/walk.ts';
import { isConstant } from './values.ts';

export interface CheckReport extends SupportCounts {
  readonly findings: readonly Finding[];
}

export interface CheckOptions {
  readonly limit: HostFilter;
  /** Whether the inventory has every host that a run would start with. */
  readonly hasInventory: boolean;
}

export async function checkPlays(
  scan: ProjectScan,
  plays: readonly Play[],
  options: CheckOptions,
): Promise<CheckReport> {
  const checker = new Checker(scan, options);
  for (const play of plays) await checker.checkPlay(play);
  checker.variables.finish();
  checker.hosts.finish();
  const findings = scan.findings.all();
  return { findings, ...checker.support.totals(findings) };
}

/** What follows from a task's own source, whichever include reaches it. */
interface TaskAnalysis {
  /** The variables that its arguments and loop read. */
  readonly uses: readonly Use[];
  /** Undefined unless the module declares its arguments. */
  readonly given: GivenArguments | undefined;
  readonly changesNothing: boolean;
}

class Checker {
  readonly support = new SupportCounter();
  readonly variables: VariableRules;
  private readonly templates: TemplateRules;
  private readonly files: FileRules;
  readonly hosts: HostRules;
  /** Each task is analysed once, because a role that many others use is reached thousands of times. */
  private readonly taskAnalyses = new Map<string, TaskAnalysis>();

  constructor(
    private readonly scan: ProjectScan,
    { limit, hasInventory }: CheckOptions,
  ) {
    this.templates = new TemplateRules(scan, this.support);
    this.variables = new VariableRules(scan, this.templates, hasInventory);
    this.files = new FileRules(this.templates);
    this.hosts = new HostRules(scan, limit, hasInventory);
  }

  async checkPlay(play: Play): Promise<void> {
    const playScan = startPlayScan(this.scan, play, this.hosts.sample(this.hosts.check(play)));
    this.variables.enterPlay(playScan);
    this.checkPlayKeywords(playScan);
    const notifiers: TaskVisit[] = [];
    for (const visit of visitTasks(playScan)) {
      await this.checkTask(visit);
      if (visit.task.context.keywords.has('notify')) notifiers.push(visit);
    }
    checkNotifications(playScan, notifiers);
  }

  private checkPlayKeywords(playScan: PlayScan): void {
    const { play, findings, project } = playScan;
    const { keywords, context } = play;
    this.variables.use(checkKeywords(playScan, this.templates, keywords, { context, level: 'error' }), false);
    const reader = constantReader(playScan, keywords);
    const isWritten = (name: 'serial' | 'strategy'): boolean =>
      keywords.has(name) && isConstant(keywords.get(name)!.value);
    if (isWritten('serial')) findings.attempt('error', play.at, () => inBatches([], play, reader));
    if (isWritten('strategy')) findings.attempt('error', play.at, () => strategyOf(play, reader, project));
  }

  private async checkTask(visit: TaskVisit): Promise<void> {
    const { playScan, task } = visit;
    const { context, runs } = task;
    const { templates, taskAnalyses } = this;
    const site: UseSite = { context, level: levelAt(visit), taskAt: runs === 'block' ? undefined : task.at };
    templates.providers.addBeside(context);
    const key = analysisKey(task, site);
    if (!taskAnalyses.has(key)) taskAnalyses.set(key, await this.read(visit, site));
    const { uses, given, changesNothing } = taskAnalyses.get(key)!;
    const inFiles = given ? this.files.check(visit, given) : [];
    if (!changesNothing) this.files.noteWrites(visit);
    const inKeywords = [
      ...context.when.flatMap((condition) => templates.conditions(condition, site)),
      ...checkKeywords(playScan, templates, context.keywords, site),
      ...[...context.environment, ...context.moduleDefaults].flatMap(({ value }) => templates.value(value, site)),
    ];
    this.variables.enterTask(visit, [...uses, ...inFiles], inKeywords);
    this.hosts.recordAddedHosts(visit);
  }

  private async read(visit: TaskVisit, site: UseSite): Promise<TaskAnalysis> {
    const { playScan, task } = visit;
    const { runs, loop } = task;
    const { templates } = this;
    const entry = typeof runs === 'object' ? runs : undefined;
    this.support.count(site.taskAt, supportOf(runs), entry?.name);
    // A run shows a task name that it cannot render as written, so a mistake in one is only a warning.
    templates.value(task.name?.value ?? null, { ...site, level: 'warning' });
    const module = entry && (await this.load(entry, visit));
    const given = module && playScan.findings.attempt(site.level, task.at, () => givenArguments(visit, entry, module));
    const original = given && (await checkArguments(visit, entry, module, given));
    if (original) this.support.count(site.taskAt, supportOf(original), original.name);
    const uses = [
      ...templates.value(authored(task.action, task.at), site),
      ...(loop ? checkLoop(playScan, templates, loop, site) : []),
      ...(given ? this.usesInDeclared(module, given, site) : []),
      ...(given?.isOpen === false ? [] : this.usesInWritten(task, site)),
    ];
    return { uses, given, changesNothing: typeof runs === 'string' || module?.pure === true };
  }

  private usesInDeclared({ args }: Module, { named }: GivenArguments, site: UseSite): Use[] {
    return [...named].flatMap(([name, written]) =>
      args[name]?.shape.kind === 'expression'
        ? this.templates.conditions(written, site)
        : this.templates.value(written.value, site),
    );
  }

  private usesInWritten({ args, computedArgs }: Task, site: UseSite): Use[] {
    return [...args, ...(computedArgs ? [computedArgs] : [])].flatMap(({ value }) => this.templates.value(value, site));
  }

  /** Loads the module if it is in TypeScript, since only those declare their arguments. */
  private async load(entry: ModuleEntry, { playScan, task }: TaskVisit): Promise<Module | undefined> {
    try {
      return supportOf(entry) === 'native' ? await entry.load() : undefined;
    } catch (error) {
      if (!(error instanceof RunnerError)) throw error;
      error.at ??= task.at;
      playScan.findings.add('error', error);
      this.support.count(task.at, 'missing');
      return undefined;
    }
  }
}

/** The cache key of a task's analysis. It has the name, because implicit tasks share the location of their play or role. */
function analysisKey({ at, name, runs, context }: Task, { level }: UseSite): string {
  const module = typeof runs === 'object' ? `${runs.name} ${runs.path}` : runs;
  const defaults = context.moduleDefaults.map((written) => spanKey(written.at));
  return [spanKey(at), typeof name?.value === 'string' ? name.value : '', level, module, ...defaults].join(' ');
}

function supportOf(runs: Task['runs']): SupportLevel {
  return typeof runs === 'object' && (runs.origin === 'bridge' || runs.origin === 'missing') ? runs.origin : 'native';
}
