// One host's go at one task, or at one item of its loop.
import { RunnerError, withPosition } from '../../errors/error.ts';
import type { Task, Written } from '../../project/model.ts';
import type { TemplateEnvironment } from '../../template/plugins.ts';
import { Templar } from '../../template/templar.ts';
import { toText } from '../../values/print.ts';
import { DictView, type Value } from '../../values/value.ts';
import type { Layer } from '../../inventory/layer.ts';
import type { Undo } from '../../vars/host-memory.ts';
import type { Scope } from '../../vars/scope.ts';
import type { Batch, Place } from '../batch.ts';
import type { TaskInfo } from '../events.ts';
import { KeywordReader } from '../keyword-reader.ts';
import type { Run } from '../run-state.ts';
import { observedTemplates, observingLayer, type Observer } from './observer.ts';

/** One task being run on a set of hosts. */
export interface Lap {
  readonly batch: Batch;
  readonly task: Task;
  readonly info: TaskInfo;
  /** With `run_once`: all the hosts that get what the one host learns. */
  readonly sharers?: readonly string[] | undefined;
  /** Where one host runs the task in the name of several: all of them. */
  readonly represented?: readonly string[] | undefined;
  /** By host, how to forget what it has learnt in this task. The next item sees that at once, but a task that fails leaves nothing. */
  readonly undos: Map<string, Undo[]>;
  /** By host, the variables that its items have set so far, for itself or for its delegates. */
  readonly lent: Map<string, Layer & { readonly tainted: Set<string> }>;
  /** The items of the looping blocks around it. */
  readonly locals: Place['locals'];
}

/** What `delegate_to` has rendered to. */
interface Delegation {
  readonly to: string | undefined;
}

const UNDELEGATED: Delegation = { to: undefined };

export class Turn {
  readonly run: Run;
  readonly task: Task;
  readonly keywords: KeywordReader;
  private ownScope: Scope | undefined;

  constructor(
    readonly lap: Lap,
    readonly host: string,
    /** On top of everything else, such as the loop's item. */
    readonly locals: readonly Layer[] = [],
    private readonly templates: TemplateEnvironment = lap.batch.run.options.variables.templates,
    private readonly delegation?: Delegation,
  ) {
    this.run = lap.batch.run;
    this.task = lap.task;
    this.keywords = new KeywordReader(lap.task.context.keywords, () => this.templar());
  }

  with(layer: Layer): Turn {
    return new Turn(this.lap, this.host, [...this.locals, layer], this.templates, this.delegation);
  }

  observed(observer: Observer): Turn {
    const locals = [...this.locals, observingLayer(observer)];
    return new Turn(this.lap, this.host, locals, observedTemplates(this.templates, observer), this.delegation);
  }

  /** The same task as another host would see it. */
  as(host: string): Turn {
    return host === this.host ? this : new Turn(this.lap, host, this.locals, this.templates, UNDELEGATED);
  }

  /** As in Ansible, connection variables that the host does not set are now the delegate's. */
  delegatedTo(delegate: string | undefined): Turn {
    return delegate === undefined ? this : new Turn(this.lap, this.host, this.locals, this.templates, { to: delegate });
  }

  /** A condition sees the delegate's variables too, though it is judged before the call settles which that is. */
  private likelyDelegate(): string | undefined {
    if (this.delegation) return this.delegation.to;
    const undelegated = new Turn(this.lap, this.host, this.locals, this.templates, UNDELEGATED);
    return orElse(undefined, () => undelegated.keywords.text('delegate_to'));
  }

  get scope(): Scope {
    if (this.ownScope) return this.ownScope;
    const vars = new DictView(
      () => [],
      (name) => (name === 'vars' ? this.templar().view() : undefined),
    );
    const lent = this.lap.lent.get(this.host);
    const base = this.lap.batch.variables.scope(this.task.context, this.host, () => this.likelyDelegate());
    return (this.ownScope = base.with(
      { origin: 'runner itself', values: vars },
      ...this.lap.locals(this.host),
      ...(lent ? [lent] : []),
      ...this.locals,
    ));
  }

  /** A fresh one each time, since a templar remembers what it has read. */
  templar(): Templar {
    return new Templar(this.templates, this.scope, this.task.context.searchPath);
  }

  render({ value, at }: Written): Value {
    return withPosition(at, () => this.templar().render(value));
  }

  /** A variable, rendered; undefined if nothing defines it. */
  variable(name: string): Value | undefined {
    const found = this.scope.find(name);
    if (found === undefined || typeof found.value !== 'object') return found?.value;
    return this.templar().render(found.value);
  }

  firstFalse(conditions: readonly Written[]): Value | undefined {
    for (const { value, at } of conditions) {
      const failing = value === true ? undefined : withPosition(at, () => this.templar().firstFalse([value], at));
      if (failing !== undefined) return failing;
    }
    return undefined;
  }

  get check(): boolean {
    return this.keywords.flag('check_mode') ?? this.run.options.variables.check;
  }

  get diff(): boolean {
    return this.keywords.flag('diff') ?? this.run.settings.get('DIFF_ALWAYS');
  }

  get excusesLoss(): boolean {
    return orElse(false, () => this.keywords.flag('ignore_unreachable')) ?? false;
  }

  /** If `no_log` cannot be worked out, the result is hidden rather than risked. */
  get hidden(): boolean {
    return orElse(true, () => this.keywords.flag('no_log') ?? this.run.settings.get('DEFAULT_NO_LOG'));
  }
}

export function registeredName({ task }: Turn): string | undefined {
  const register = task.context.keywords.get('register');
  return register && toText(register.value);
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
