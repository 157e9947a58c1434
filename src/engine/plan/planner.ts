// The state of `runner plan`, which walks a playbook as a run would but only foresees its changes.
import { Forecast, PlannedMachine } from '../../host/forecast.ts';
import { LOCAL_MACHINE } from '../../host/transports/transport.ts';
import type { Layer } from '../../inventory/layer.ts';
import type { Change } from '../../operations/change.ts';
import type { Task } from '../../project/model.ts';
import type { PluginKind } from '../../template/plugins.ts';
import { remember } from '../../values/remember.ts';
import { NotKnown, type Doubt } from '../../values/unknown.ts';
import { Dict } from '../../values/value.ts';
import type { PlanRecord } from '../approval/record.ts';
import type { Batch } from '../batch.ts';
import { handlerIndex } from '../notify.ts';
import { targetOf } from '../pipeline/connect.ts';
import { moduleOf, orElse, type Step } from '../pipeline/step.ts';

/** What the plan says of one step, or of all items of a task together. */
export interface Prediction {
  /** Present if its status is `unknown`. */
  readonly doubt?: Doubt | undefined;
  /** It changes something, but perhaps not exactly as shown. */
  readonly inexact?: Doubt | undefined;
  /** Why the fields of its result are not all known. */
  readonly incomplete?: Doubt | undefined;
  readonly mayChange: boolean;
  readonly changes: readonly Change[];
  /** The text of a command that the plan has not run. */
  readonly command?: string | undefined;
  /** It runs an action, whose changes nobody can list. */
  readonly isOpaque?: boolean | undefined;
}

/** A step's forecast, with what the engine gathers about the step. */
export class StepForecast extends Forecast {
  declare readonly changes: Change[];
  /** Why `changed_when` cannot be judged. */
  unjudged: Doubt | undefined;
  command: string | undefined;
  /** It is not run, and may change its host in ways that nobody can list. */
  isOpaque = false;
}

/** What one host's templates have drawn on in one task. */
export class Reads {
  /** Something that will be otherwise in the run. */
  unsteady: Doubt | undefined;
  /** A task that is not foreseen, and after which a variable's value was read from the host. */
  assumption: string | undefined;
  /** Why the present item may not run. */
  condition: Doubt | undefined;
}

/** How many of a host's steps so far could fail in the run: those that the plan has not run or not settled, and changes. */
export interface Risks {
  unrun: number;
  changes: number;
}

const CHANCE: Doubt = { reason: 'it draws on the clock or on chance' };
export const CHECK_MODE: Doubt = { reason: 'it depends on ansible_check_mode' };
const AS_IN_RUN: Layer = { origin: 'runner itself', values: Dict.of({ ansible_check_mode: false }) };
/** Any other lookup may act, once it has been told that this is not check mode. */
const READING_LOOKUPS = /^(ansible\.builtin\.)?(env|file|fileglob|first_found|template|vars)$/;

export class Planner {
  /** Something would or might change. */
  mayChange = false;
  /** By host, why none of its further steps is certain: in this batch, or in the whole run. */
  private readonly batchDoubts = new WeakMap<Batch, Map<string, Doubt>>();
  readonly hostDoubts = new Map<string, Doubt>();
  /** By host, a task that may bring in tasks or variables which the plan has not seen. */
  readonly unseen = new Map<string, string>();
  /** By host and name, the variables whose values assume that an unforeseen task touched nothing. */
  readonly assumed = new Map<string, Map<string, string>>();
  /** By host, its pending handlers, each with the doubt of whether it is notified. */
  private readonly notices = new Map<string, Map<Task, Doubt | undefined>>();
  private readonly risks = new Map<string, Risks>();
  private readonly machines = new Map<string, PlannedMachine>();
  /** Rendering is synchronous, so chance is drawn on by the step that read something last. */
  private reading: Reads | undefined;

  /** `probes` runs the commands that have `changed_when: false`. `record` is for a plan that is saved or applied. */
  constructor(
    readonly probes: boolean,
    readonly record?: PlanRecord,
  ) {}

  /** The step, such that what its templates draw on is noted in its `Reads`. */
  async observe(step: Step): Promise<Step> {
    const module = await moduleOf(step.task);
    // A module that reads and plans cannot act in a plan, so it is given the arguments that the run will give it.
    const isAsInRun = module !== undefined && !('run' in module) && !module.pure;
    let hasReadCheckMode = false;
    const reads = step.stateOf(Reads);
    const assumed = this.assumed.get(step.host);
    const hear = (): unknown => (this.reading = reads);
    const variable = (name: string): void => {
      hear();
      this.record?.variables.add(name);
      if (name === 'ansible_check_mode' && isAsInRun) hasReadCheckMode = true;
      else if (name === 'ansible_check_mode') reads.unsteady ??= CHECK_MODE;
      reads.assumption ??= assumed?.get(name);
    };
    const file = (path: string): void => {
      hear();
      reads.unsteady ??= this.doubtOfLocalFile(path);
    };
    const plugin = (kind: PluginKind, name: string): void => {
      hear();
      if (hasReadCheckMode && kind === 'lookup' && !READING_LOOKUPS.test(name)) throw new NotKnown(CHECK_MODE);
    };
    return (isAsInRun ? step.with(AS_IN_RUN) : step).observed({ variable, plugin, file });
  }

  get controller(): PlannedMachine {
    return remember(this.machines, LOCAL_MACHINE, () => new PlannedMachine());
  }

  /** Templates and sources are read from the real controller, where an earlier task may have been meant to put them. */
  doubtOfLocalFile(path: string): Doubt | undefined {
    const { files, doubtfulNames } = this.controller;
    const named = [...doubtfulNames].find(([name]) => `${path}/`.startsWith(`${name}/`) || name.startsWith(`${path}/`));
    const task = files?.changedBy(path) ?? files?.changedBy(`${path}/*`) ?? named?.[1];
    return task === undefined ? undefined : { reason: `it reads ${path}, which "${task}" would change`, task };
  }

  readonly hearChance = (): void => {
    if (this.reading) this.reading.unsteady ??= CHANCE;
  };

  forecastFor(step: Step, delegate: string | undefined): StepForecast {
    let machine: PlannedMachine | undefined;
    const find = (): PlannedMachine => {
      const { connections, signal } = step.run.options;
      const target = targetOf(step, { delegate, signal });
      // A module that never touches its host must not fail because there is no way to it.
      const key = orElse(target.name, () => connections.machineOf(target));
      return remember(this.machines, key, () => new PlannedMachine());
    };
    return new StepForecast(() => (machine ??= find()), step.taskRun.info.name);
  }

  /** Why the host may not come to this task, whatever its condition says. */
  doubtOfReaching({ host, task, taskRun: { position, batch } }: Step): Doubt | undefined {
    const around = position.doubts?.get(host) ?? this.batchDoubts.get(batch)?.get(host) ?? this.hostDoubts.get(host);
    return around ?? this.notices.get(host)?.get(task);
  }

  noteRisk(host: string, kind: keyof Risks): void {
    remember(this.risks, host, () => ({ unrun: 0, changes: 0 }))[kind]++;
  }

  risksOf(hosts: readonly string[]): Map<string, Risks> {
    return new Map(hosts.map((host) => [host, { unrun: 0, changes: 0, ...this.risks.get(host) }]));
  }

  doubtRestOfBatch(batch: Batch, host: string, doubt: Doubt): void {
    remember(this.batchDoubts, batch, () => new Map()).set(host, doubt);
  }

  /** A handler is certain to run once any task surely notifies it. */
  notify({ host, taskRun }: Step, names: readonly string[], isSure: boolean): void {
    const pending = remember(this.notices, host, () => new Map());
    const doubt = { reason: `"${taskRun.info.name}" may notify it`, task: taskRun.info.name };
    for (const handler of names.flatMap((name) => [...(handlerIndex(taskRun.batch).get(name) ?? [])]))
      if (isSure || !pending.has(handler)) pending.set(handler, isSure ? undefined : doubt);
  }

  handled({ host, task }: Step): void {
    this.notices.get(host)?.delete(task);
  }
}
