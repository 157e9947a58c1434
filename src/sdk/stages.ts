// Takes a planned module through its stages, and adds up what they give.
import type { Host } from '../host/host.ts';
import type { Change, Fields, OutputOf } from '../operations/change.ts';
import { foreseeInOrder } from '../operations/foresee.ts';
import { applyInOrder, differencesOf, resourcesOf } from '../operations/operation.ts';
import { defaultDiff } from './diff-field.ts';
import { fail, isUnreachable, StalePlan } from '../operations/failure.ts';
import type { Outcome } from './module.ts';
import type { Delegation, Plan, Stage } from './plan.ts';
import { READING_HINT, readOnly, removeTemporary, type ReadOnlyHost } from './read-only.ts';
import type { Task } from './task.ts';

export interface Prepared {
  /** Finishing is certain to change nothing, on the host or in the run. */
  readonly idle: boolean;
  /** Finishing may change the host. A plan tells which resources. */
  readonly applies: boolean;
  /** Finishing only calls another module. */
  readonly delegates?: boolean;
  readonly resources: readonly string[];
  readonly changes: readonly Change[];
  finish(): Promise<Progress>;
  /** Reads and plans the same anew. */
  readonly again: () => Promise<Prepared>;
}

export interface Progress extends Outcome {
  /** Present if the task has a further stage, which this reads and plans. */
  readonly next?: () => Promise<Prepared>;
}

/** One task's work on one host. */
export class Stages {
  /** The task as the module gets it. */
  readonly task: Task;
  private readonly reader: ReadOnlyHost;
  private readonly folders: string[] = [];
  private readonly outputs = new Map<Change, unknown>();
  private readonly outputOf = ((change) => this.outputs.get(change)) as OutputOf;
  private readonly rescues: NonNullable<Plan['rescue']>[] = [];
  private total: Outcome = { result: { changed: false } };
  private isApplying = false;

  constructor(
    private readonly host: Host,
    private readonly given: Task,
  ) {
    this.reader = readOnly(host, this.folders);
    const call: Task['call'] = (module, args) => (this.isApplying ? given.call(module, args) : this.ask(module, args));
    this.task = { ...given, call };
  }

  /** Reads and plans up to the first stage that has something to apply or is slow to read. In check mode none has anything to apply. */
  async prepare(first: NonNullable<Plan['next'] | Plan['preview']>): Promise<Prepared> {
    const check = this.given.check && !this.given.foresees();
    const plans: Plan[] = [];
    let next: Plan['next'] | Plan['preview'] = first;
    let pending: Plan | undefined;
    let slow: Stage | undefined;
    try {
      while (next && !('module' in next) && !pending && !slow) {
        const plan: Plan = 'read' in next ? await this.planOf(next) : { changes: [], ...next };
        if (check && plan.checkModeSkip) {
          next = { result: { skipped: true, msg: plan.checkModeSkip }, unpredicted: true };
          continue;
        }
        if (!check && (plan.changes.length > 0 || plan.problem)) pending = plan;
        else plans.push(plan);
        next = (check && plan.changes.length > 0 && plan.preview) || plan.next;
        if (next && 'read' in next && next.slow) slow = next;
      }
    } catch (error) {
      await this.abandon(error);
    }
    const delegation = !pending && next && 'module' in next ? next : undefined;
    return {
      idle: !pending && !slow && !delegation && !plans.some(({ effects }) => effects?.length),
      applies: Boolean(pending?.changes.length),
      delegates: delegation !== undefined,
      resources: pending ? [...new Set(pending.changes.flatMap(resourcesOf))] : [],
      changes: pending?.changes ?? [],
      finish: () => this.finish(plans, pending, delegation ?? slow).catch((error) => this.abandon(error)),
      again: () => this.prepare(first),
    };
  }

  private async planOf(stage: Stage): Promise<Plan> {
    return stage.plan(await stage.read(this.reader, this.outputOf));
  }

  private async finish(plans: Plan[], pending: Plan | undefined, rest?: Stage | Delegation): Promise<Progress> {
    const delegation = rest && 'module' in rest ? rest : undefined;
    const { fields, next } = pending ? await this.carryOut(pending) : { next: delegation ? undefined : rest };
    for (const plan of plans) this.add(outcomeOf(plan));
    if (pending) this.add(outcomeOf(pending, fields));
    if (next) return { ...this.total, next: () => this.prepare(next) };
    if (delegation) this.add(await this.given.call(delegation.module, delegation.args, { delegation }));
    if (this.total.result.failed === true) await this.rescue(new Error(this.total.result.msg as string));
    if (this.folders.length > 0) await removeTemporary(this.host, this.folders);
    return { ...this.total, diff: this.total.diff ?? defaultDiff(this.total.differences) };
  }

  private async carryOut(plan: Plan): Promise<{ fields?: Fields; next?: Plan['next'] | Plan['preview'] }> {
    const { problem } = plan;
    if (problem) fail(problem.message, problem.fields, problem.hint);
    return this.given.foresees() ? this.foresee(plan) : { fields: await this.apply(plan), next: plan.next };
  }

  /** What depends on the output of an operation can follow only if that output is known. */
  private async foresee({ changes, result, report, next, preview }: Plan): ReturnType<Stages['carryOut']> {
    const forecast = this.host.forecast!;
    if (!forecast.isDoubted && result?.changed !== false) forecast.changesSurely = true;
    const isForeseen = await foreseeInOrder(changes, { forecast, host: this.reader }, this.outputs);
    const hasOutputs = isForeseen && changes.every((change) => this.outputs.get(change) !== undefined);
    if (!hasOutputs) forecast.incomplete ??= { reason: 'its changes are not made' };
    if (!hasOutputs && preview) forecast.approximate('its later steps depend on what the first would do');
    return hasOutputs ? { fields: report?.(this.outputOf), next } : { next: preview ?? next };
  }

  private async apply({ changes, result, report, rescue }: Plan): Promise<Fields> {
    if (rescue) this.rescues.push(rescue);
    this.isApplying = true;
    try {
      const fields = await applyInOrder(changes, this.host, this.given, this.outputs);
      return { ...fields, ...report?.(this.outputOf) };
    } catch (error) {
      if (!(error instanceof StalePlan)) throw error;
      // The next plan will no longer hold the changes that were made before the stale one.
      const made = changes.filter((change) => this.outputs.has(change));
      this.add(outcomeOf({ changes: made, result: result?.changed === false ? { changed: false } : {} }));
      if (rescue) this.rescues.pop();
      throw error;
    } finally {
      this.isApplying = false;
    }
  }

  /** A later stage's fields win, except that the task is changed if any stage was. */
  private add({ result, effects = [], differences = [], resources = [], diff, show, unpredicted }: Outcome): void {
    const { total } = this;
    this.total = {
      result: Object.assign({}, total.result, result, { changed: total.result.changed || (result.changed ?? false) }),
      effects: effects.length > 0 ? [...(total.effects ?? []), ...effects] : total.effects,
      differences: [...(total.differences ?? []), ...differences],
      resources: [...(total.resources ?? []), ...resources],
      diff: diff ?? total.diff,
      show,
      unpredicted: unpredicted ?? total.unpredicted,
    };
  }

  private async abandon(error: unknown): Promise<never> {
    if (error instanceof StalePlan || isUnreachable(error)) throw error;
    try {
      await this.rescue(error as Error);
    } finally {
      if (this.folders.length > 0) await removeTemporary(this.host, this.folders);
    }
    throw error;
  }

  /** The latest first. */
  private async rescue(error: Error): Promise<void> {
    for (const rescue of this.rescues.splice(0).reverse()) await this.apply(await this.planOf(rescue(error)));
  }

  /** `task.call` from `read` or `plan`. The other module runs in check mode, so it can answer but not act. */
  private async ask(module: string, args: Fields): Promise<Outcome> {
    const outcome = await this.given.call(module, args, { check: true });
    const { changed, skipped } = outcome.result;
    if (changed === true || skipped === true)
      fail(`${module} was called while reading or planning, where it may not change the host`, {}, READING_HINT);
    return outcome;
  }
}

function outcomeOf({ changes, result, effects, differences = [], diff, unpredicted }: Plan, applied?: Fields): Outcome {
  return {
    result: { changed: changes.length > 0, ...result, ...applied },
    effects,
    differences: [...changes.flatMap(differencesOf), ...differences],
    resources: changes.flatMap(resourcesOf),
    diff,
    unpredicted,
  };
}
