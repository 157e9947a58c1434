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
import { Account, type Provider, type Tally } from './account.ts';
import { placeKey, type Finding } from './findings.ts';
import { checkArguments, givenArguments, type Given } from './rules/arguments.ts';
import { FileRules } from './rules/files.ts';
import { checkNotifications } from './rules/handlers.ts';
import { HostRules } from './rules/hosts.ts';
import { checkKeywords, checkLoop, constantReader } from './rules/keywords.ts';
import { TemplateRules, type User } from './rules/templates.ts';
import { VariableRules } from './rules/variables.ts';
import { levelAt, type Place, type Stage, type Survey } from './survey/place.ts';
import { openStage, placesIn } from './survey/walk.ts';
import { isConstant } from './values.ts';

export interface CheckReport extends Tally {
  readonly findings: readonly Finding[];
}

export interface CheckOptions {
  readonly limit: HostFilter;
  /** Whether the inventory has every host that a run would start with. */
  readonly hasInventory: boolean;
}

export async function checkPlays(survey: Survey, plays: readonly Play[], options: CheckOptions): Promise<CheckReport> {
  const checker = new Checker(survey, options);
  for (const play of plays) await checker.checkPlay(play);
  checker.variables.finish();
  const findings = survey.findings.all();
  return { findings, ...checker.account.tally(findings) };
}

/** What follows from a task's own source, whichever include reaches it. */
interface Reading {
  /** The variables that its arguments and loop read. */
  readonly uses: readonly Use[];
  /** Undefined unless the module declares its arguments. */
  readonly given: Given | undefined;
  readonly changesNothing: boolean;
}

class Checker {
  readonly account = new Account();
  readonly variables: VariableRules;
  private readonly templates: TemplateRules;
  private readonly files: FileRules;
  private readonly hosts: HostRules;
  /** Each task is analysed once, because a role that many others use is reached thousands of times. */
  private readonly readings = new Map<string, Reading>();

  constructor(
    private readonly survey: Survey,
    { limit, hasInventory }: CheckOptions,
  ) {
    this.templates = new TemplateRules(survey, this.account);
    this.variables = new VariableRules(survey, this.templates, hasInventory);
    this.files = new FileRules(this.templates);
    this.hosts = new HostRules(survey, limit, hasInventory);
  }

  async checkPlay(play: Play): Promise<void> {
    const stage = openStage(this.survey, play, this.hosts.sample(this.hosts.check(play)));
    this.variables.enterPlay(stage);
    this.checkPlayKeywords(stage);
    const notifiers: Place[] = [];
    for (const place of placesIn(stage)) {
      await this.checkTask(place);
      if (place.task.context.keywords.has('notify')) notifiers.push(place);
    }
    checkNotifications(stage, notifiers);
  }

  private checkPlayKeywords(stage: Stage): void {
    const { play, findings, project } = stage;
    const { keywords, context } = play;
    this.variables.use(checkKeywords(stage, this.templates, keywords, { context, level: 'error' }), false);
    const reader = constantReader(stage, keywords);
    const isWritten = (name: 'serial' | 'strategy'): boolean =>
      keywords.has(name) && isConstant(keywords.get(name)!.value);
    if (isWritten('serial')) findings.attempt('error', play.at, () => inBatches([], play, reader));
    if (isWritten('strategy')) findings.attempt('error', play.at, () => strategyOf(play, reader, project));
  }

  private async checkTask(place: Place): Promise<void> {
    const { stage, task } = place;
    const { context, runs } = task;
    const { templates, readings } = this;
    const user: User = { context, level: levelAt(place), taskAt: runs === 'block' ? undefined : task.at };
    templates.providers.addBeside(context);
    const key = readingKey(task, user);
    if (!readings.has(key)) readings.set(key, await this.read(place, user));
    const { uses, given, changesNothing } = readings.get(key)!;
    const inFiles = given ? this.files.check(place, given) : [];
    if (!changesNothing) this.files.noteWork(place);
    const inKeywords = [
      ...context.when.flatMap((condition) => templates.conditions(condition, user)),
      ...checkKeywords(stage, templates, context.keywords, user),
      ...[...context.environment, ...context.moduleDefaults].flatMap(({ value }) => templates.value(value, user)),
    ];
    this.variables.enterTask(place, [...uses, ...inFiles], inKeywords);
    this.hosts.learn(place);
  }

  private async read(place: Place, user: User): Promise<Reading> {
    const { stage, task } = place;
    const { runs, loop } = task;
    const { templates } = this;
    const entry = typeof runs === 'object' ? runs : undefined;
    this.account.count(user.taskAt, providerOf(runs), entry?.name);
    // A run shows a task name that it cannot render as written, so a mistake in one is only a warning.
    templates.value(task.name?.value ?? null, { ...user, level: 'warning' });
    const module = entry && (await this.load(entry, place));
    const given = module && stage.findings.attempt(user.level, task.at, () => givenArguments(place, entry, module));
    if (given) await checkArguments(place, module, given);
    const uses = [
      ...templates.value(authored(task.action, task.at), user),
      ...(loop ? checkLoop(stage, templates, loop, user) : []),
      ...(given ? this.usesInDeclared(module, given, user) : []),
      ...(given?.isOpen === false ? [] : this.usesInWritten(task, user)),
    ];
    return { uses, given, changesNothing: typeof runs === 'string' || module?.pure === true };
  }

  private usesInDeclared({ args }: Module, { named }: Given, user: User): Use[] {
    return [...named].flatMap(([name, written]) =>
      args[name]?.shape.kind === 'expression'
        ? this.templates.conditions(written, user)
        : this.templates.value(written.value, user),
    );
  }

  private usesInWritten({ args, computedArgs }: Task, user: User): Use[] {
    return [...args, ...(computedArgs ? [computedArgs] : [])].flatMap(({ value }) => this.templates.value(value, user));
  }

  /** Loads the module if it is in TypeScript, since only those declare their arguments. */
  private async load(entry: ModuleEntry, { stage, task }: Place): Promise<Module | undefined> {
    try {
      return providerOf(entry) === 'native' ? await entry.load() : undefined;
    } catch (error) {
      if (!(error instanceof RunnerError)) throw error;
      error.at ??= task.at;
      stage.findings.add('error', error);
      this.account.count(task.at, 'missing');
      return undefined;
    }
  }
}

/** The cache key of a task's analysis. It has the name, because implicit tasks share the location of their play or role. */
function readingKey({ at, name, runs, context }: Task, { level }: User): string {
  const module = typeof runs === 'object' ? `${runs.name} ${runs.path}` : runs;
  const defaults = context.moduleDefaults.map((written) => placeKey(written.at));
  return [placeKey(at), typeof name?.value === 'string' ? name.value : '', level, module, ...defaults].join(' ');
}

function providerOf(runs: Task['runs']): Provider {
  return typeof runs === 'object' && (runs.origin === 'bridge' || runs.origin === 'missing') ? runs.origin : 'native';
}
