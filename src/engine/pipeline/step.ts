// A step is one task on one host, or one item of its loop there.
import { RunnerError, withPosition } from '../../errors/error.ts';
import type { Keyword } from '../../project/keywords.ts';
import type { Task, Written } from '../../project/model.ts';
import { OWN_TASK, registerOf } from '../../project/register.ts';
import type { ArgsOf, ArgSpecs } from '../../sdk/args/arg.ts';
import type { Module } from '../../sdk/module.ts';
import type { TemplateEnvironment } from '../../template/plugins.ts';
import { deferred } from '../../template/runtime/missing.ts';
import type { Traced } from '../../template/runtime/vaults.ts';
import { Templar } from '../../template/templar.ts';
import { OMIT } from '../../values/markers.ts';
import { remember } from '../../values/remember.ts';
import { DictView, type Dict, type Value } from '../../values/value.ts';
import type { Layer } from '../../inventory/layer.ts';
import { collectingSecrets, markCollected } from '../../values/secrets.ts';
import type { Undo } from '../../vars/host-memory.ts';
import type { Scope } from '../../vars/scope.ts';
import { tryCall, type Settled } from '../../waiting/replay.ts';
import type { Barrier } from '../barrier.ts';
import type { Batch, Position } from '../batch.ts';
import type { TaskInfo } from '../events.ts';
import { KeywordReader } from '../keyword-reader.ts';
import type { Run } from '../run-state.ts';
import type { Slots } from '../slots.ts';
import { observedTemplates, observingLayer, type Observer } from './observer.ts';
import { describeResults, evaluateProjection, ResultsLayer, withLatest, type OwnResults } from './own-results.ts';

/** One task being run on a set of hosts. */
export interface TaskRun {
  readonly batch: Batch;
  readonly task: Task;
  readonly info: TaskInfo;
  /** With `run_once`: all the hosts that get what the one host learns. */
  readonly sharers?: readonly string[] | undefined;
  /** Where one host runs the task in the name of several: all of them. */
  readonly represented?: readonly string[] | undefined;
  /** By host, how to take back the variables that this task has set. The next item sees them at once, but a task that fails leaves none. */
  readonly variableUndos: Map<string, Undo[]>;
  /** By host, the variables that its items have set so far, for itself or for its delegates. */
  readonly loopVariables: Map<string, Layer & { readonly tainted: Set<string> }>;
  /** By host, what the wrappers keep from one item to the next. */
  readonly states: Map<string, Map<unknown, unknown>>;
  readonly changeSlots: Slots;
  /** Present if its module has a cluster step. */
  readonly barrier?: Barrier<ClusterMember> | undefined;
  /** Stamps of the controller's files that its modules have used, by path. */
  readonly stamps: Map<string, string | undefined>;
  readonly position: Position;
  /** What the operator has put in place of its arguments, in the debugger. */
  readonly editedArguments?: ReadonlyMap<string, Written> | undefined;
  /** The items that the tries before a redo have changed. */
  readonly changedItems?: ReadonlySet<string> | undefined;
}

export interface ClusterMember {
  readonly host: string;
  readonly args: ArgsOf<ArgSpecs>;
  /** The cluster step's answer, which the first member keeps for all. */
  shared?: Promise<unknown>;
}

/** What `delegate_to` has rendered to. */
interface DelegateTo {
  readonly to: string | undefined;
}

const UNDELEGATED: DelegateTo = { to: undefined };

export class Step {
  readonly run: Run;
  readonly task: Task;
  readonly keywords: KeywordReader;
  private ownScope: Scope | undefined;

  constructor(
    readonly taskRun: TaskRun,
    readonly host: string,
    /** On top of everything else, such as the loop's item. */
    readonly locals: readonly Layer[] = [],
    private readonly templates: TemplateEnvironment = taskRun.batch.run.options.variables.templates,
    private readonly delegation?: DelegateTo,
    private readonly rendered = new Map<Written, Settled<Value>>(),
  ) {
    this.run = taskRun.batch.run;
    this.task = taskRun.task;
    this.keywords = new KeywordReader(taskRun.task.context.keywords, () => this.templar(), rendered);
  }

  with(layer: Layer): Step {
    return new Step(this.taskRun, this.host, [...this.locals, layer], this.templates, this.delegation);
  }

  /** The step once it has ended with these fields, as `changed_when` and its kin see it. */
  withRegistered(fields: Dict): Step {
    return this.with(new ResultsLayer(withLatest(this.results ?? {}, fields), registerOf(this.task).name, fields));
  }

  withResults(results: OwnResults): Step {
    return this.with(new ResultsLayer(results, registerOf(this.task).name));
  }

  private get results(): OwnResults | undefined {
    return this.locals.findLast((layer) => layer instanceof ResultsLayer)?.results;
  }

  /** The value of one name in a `register` that is a mapping. */
  project(name: string): Value {
    return evaluateProjection(name, registerOf(this.task).projections.get(name)!, this.templar(), this.results ?? {});
  }

  /** `_task` and the projections. A project's own `_task`, which is older than Ansible's, is left in place. */
  private resultLayers(base: Scope): Layer[] {
    const { results } = this;
    if (!results) return [];
    const { projections } = registerOf(this.task);
    const read = (name: string): Value | undefined => {
      if (name === OWN_TASK) return projections.size > 0 || !base.find(name) ? describeResults(results) : undefined;
      if (!results.latest || !projections.has(name)) return undefined;
      try {
        return this.project(name);
      } catch (error) {
        return deferred(error);
      }
    };
    return [{ origin: 'register', values: new DictView(() => [], read), tainted: true }];
  }

  /** The one instance of this class that the host's items of this task share. */
  stateOf<State>(kind: new () => State): State {
    const states = remember(this.taskRun.states, this.host, () => new Map());
    return remember(states, kind, () => new kind()) as State;
  }

  observed(observer: Observer): Step {
    const locals = [...this.locals, observingLayer(observer)];
    return new Step(this.taskRun, this.host, locals, observedTemplates(this.templates, observer), this.delegation);
  }

  /** The same task as another host would see it. */
  as(host: string): Step {
    return host === this.host ? this : new Step(this.taskRun, host, this.locals, this.templates, UNDELEGATED);
  }

  /** As in Ansible, connection variables that the host does not set are now the delegate's. */
  delegatedTo(delegate: string | undefined): Step {
    return delegate === undefined
      ? this
      : new Step(this.taskRun, this.host, this.locals, this.templates, { to: delegate }, this.rendered);
  }

  /** A condition sees the delegate's variables too, though it is judged before the call settles which that is. */
  private likelyDelegate(): string | undefined {
    if (this.delegation) return this.delegation.to;
    const undelegated = new Step(this.taskRun, this.host, this.locals, this.templates, UNDELEGATED);
    return orElse(undefined, () => undelegated.keywords.text('delegate_to'));
  }

  get scope(): Scope {
    if (this.ownScope) return this.ownScope;
    const vars = new DictView(
      () => [],
      (name) => (name === 'vars' ? this.templar().view() : undefined),
    );
    const loopVariables = this.taskRun.loopVariables.get(this.host);
    const base = this.taskRun.batch.variables.scope(this.task.context, this.host, () => this.likelyDelegate());
    return (this.ownScope = base.with(
      { origin: 'runner itself', values: vars },
      ...this.taskRun.position.locals(this.host),
      ...(loopVariables ? [loopVariables] : []),
      ...this.resultLayers(base),
      ...this.locals,
    ));
  }

  /** A fresh one each time, since a templar remembers what it has read. */
  templar(): Templar {
    const { context, action } = this.task;
    return new Templar(this.templates, this.scope, context.searchPath, this.taskRun.info.secrets, folderFor(action));
  }

  /** Adds to the task's secrets those that `work` reads outside a template. */
  collecting<Result>(work: () => Result): Result {
    return collectingSecrets(this.taskRun.info.secrets, work);
  }

  tracingVaults(templar: Templar, render: (templar: Templar) => Value): Traced {
    // The second render may read more, which must not count as an input of the step.
    return this.templates.vaults.trace(
      () => render(templar),
      () => render(this.templar()),
    );
  }

  /** The value as later tasks must get it, so that the secrets in it stay masked there. */
  withSecretsMarked(value: Value): Value {
    return markCollected(value, this.taskRun.info.secrets);
  }

  render(written: Written): Value {
    return this.keywords.render(written);
  }

  /**
   * Renders these keywords and further values once, for the many places that read them and cannot wait for a lookup.
   * An error is kept for whoever reads the value.
   */
  renderAhead(names: ReadonlySet<Keyword>, further: readonly Written[] = []): Promise<void> | undefined {
    const waiting = [...further];
    this.task.context.keywords.forEach((written, name) => names.has(name) && waiting.push(written));
    return waiting.some(({ value }) => typeof value === 'object') ? this.renderEach(waiting) : undefined;
  }

  private async renderEach(waiting: Written[]): Promise<void> {
    for (const written of waiting) {
      if (typeof written.value !== 'object' || this.rendered.has(written)) continue;
      const outcome = await this.run.rendering(() => tryCall(() => this.render(written)));
      this.rendered.set(written, outcome);
      if (written.outer && 'value' in outcome && outcome.value === OMIT) waiting.push(written.outer);
    }
  }

  /** A variable, rendered; undefined if nothing defines it. */
  variable(name: string): Value | undefined {
    const found = this.scope.find(name);
    if (found === undefined || typeof found.value !== 'object') return found?.value;
    return this.templar().render(found.value);
  }

  /** For a connection's variables. Plugins have names for them that runner cannot know, and a host must not set one. */
  variableApartFromFacts(name: string): Value | undefined {
    const { factsLayer } = this.run.options.variables.memoryOf(this.host);
    if (!factsLayer.values.has(name)) return this.variable(name);
    const found = this.scope.without([factsLayer]).find(name);
    return found && this.templar().render(found.value);
  }

  firstFalse(conditions: readonly Written[]): Value | undefined {
    for (const { value, at } of conditions) {
      const failing = value === true ? undefined : withPosition(at, () => this.templar().firstFalse([value], at));
      if (failing !== undefined) return failing;
    }
    return undefined;
  }

  get check(): boolean {
    const { planner, variables } = this.run.options;
    return planner !== undefined || (this.keywords.flag('check_mode') ?? variables.check);
  }

  get diff(): boolean {
    return this.keywords.flag('diff') ?? this.run.settings.get('DIFF_ALWAYS');
  }

  get ignoresUnreachable(): boolean {
    return orElse(false, () => this.keywords.flag('ignore_unreachable')) ?? false;
  }

  /** If `no_log` cannot be worked out, the result is hidden rather than risked. */
  get hidden(): boolean {
    return orElse(true, () => this.keywords.flag('no_log') ?? this.run.settings.get('DEFAULT_NO_LOG'));
  }
}

/** Undefined too for a module that cannot be loaded, which fails each host that gets as far as calling it. */
export async function moduleOf({ runs }: Task): Promise<Module | undefined> {
  return typeof runs === 'object' ? runs.load().catch(() => undefined) : undefined;
}

/** Ansible guesses the subfolder for `first_found` from the module's name. */
export function folderFor(action: string): string {
  if (action.includes('template')) return 'templates';
  return action.includes('var') ? 'vars' : 'files';
}

/** For what is only shown, or is reported elsewhere if it is wrong. */
export function orElse<T>(fallback: T, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof RunnerError) return fallback;
    throw error;
  }
}
