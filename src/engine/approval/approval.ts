// Holds a run to its plan. A step is not matched by its place in the run, which an unknown step can shift, but takes
// one of the steps that were planned for its host, task and item.
import { Refusal } from '../../errors/error.ts';
import type { Change } from '../../operations/change.ts';
import { groupBy } from '../../values/group-by.ts';
import { remember } from '../../values/remember.ts';
import type { FlowEvent } from '../flow.ts';
import type { Call } from '../pipeline/call.ts';
import type { CallDigest, ChangeDigest } from './digests.ts';
import type { PlannedStep, PlanRecord } from './record.ts';
import { Sharing, type SharedWork } from './sharing.ts';
import { resourcesIn } from './summary.ts';

export class Approval {
  readonly sharing: Sharing;
  /** By host, why it has been stopped. A module or a background job may swallow the error itself. */
  readonly stops = new Map<string, Refusal>();
  /** By host, the planned steps that it has made. */
  private readonly taken = new Map<string, Set<PlannedStep>>();
  private readonly byItem = new WeakMap<readonly PlannedStep[], Map<string, PlannedStep[]>>();

  private edit: Refusal | undefined;

  /** `findEdit` names a file at or below a path of the controller's that is not as it was when the plan was made. */
  constructor(
    readonly record: PlanRecord,
    private readonly findEdit: (path: string) => string | undefined,
  ) {
    this.sharing = new Sharing(record);
  }

  /** It does not throw, since a lookup may be told to ignore errors. */
  noteRead(path: string): void {
    const edited = this.edit ? undefined : this.findEdit(path);
    if (edited === undefined) return;
    const message = `a task has read ${edited}, which has changed since the plan was made, so nothing more is done`;
    this.edit = new Refusal('plan-outdated', message, { hint: 'Plan again. The new plan has what is left to do.' });
  }

  /** Any host may come to use what was read, so each is stopped. */
  throwIfEdited(): void {
    if (this.edit) throw this.edit;
  }

  permitFor(call: Call): Permit {
    const { step } = call;
    const all = this.record.taskOf(step)?.byHost.get(step.host) ?? [];
    const byItem = remember(this.byItem, all, () => groupBy(all, ({ item }) => item));
    // An item that was partly unknown, or holds a time, is another in the run.
    const candidates = byItem.get(this.record.digests.ofItem(step)) ?? all;
    const isUnknown =
      candidates.length === 0 ? this.record.mayBeUnseen(step) : candidates.some(({ status }) => status === 'unknown');
    // An unknown `flush_handlers` can run a handler once more than was planned.
    const taken = step.task.context.handler ? new Set<PlannedStep>() : remember(this.taken, step.host, () => new Set());
    return new Permit(this, call, candidates, taken, isUnknown);
  }

  /** A block that is tried again makes its changes again. */
  onFlow(event: FlowEvent): void {
    if (event.type === 'recovery' && event.kind === 'retry') for (const host of event.hosts) this.taken.delete(host);
  }
}

/** What one step may do, through all its stages and retries. */
export class Permit {
  private own: PlannedStep | undefined;
  private digest: CallDigest | undefined;

  constructor(
    private readonly approval: Approval,
    private readonly call: Call,
    private readonly candidates: readonly PlannedStep[],
    private readonly taken: Set<PlannedStep>,
    readonly isUnknown: boolean,
  ) {}

  /** Whether the step may run its command, or another module that has no plan. */
  async allowsRunning(): Promise<boolean> {
    this.approval.throwIfEdited();
    if (this.isUnknown) return true;
    const { input } = await this.digestOfCall();
    return this.take(({ runs, call }) => runs && call?.input === input) || !!this.sharedWork()?.commands.has(input);
  }

  /** On a later try, the first has changed what the step finds. */
  async requireChanges(changes: readonly Change[], isRetry: boolean): Promise<void> {
    this.approval.throwIfEdited();
    if (this.isUnknown) return;
    const { sharing, record } = this.approval;
    const { machine } = await this.digestOfCall();
    const found = changes.map((change) => record.digests.ofChange(change));
    const work = this.sharedWork();
    const wanted = found.flatMap((change) => {
      const mayDiffer = isRetry || work?.hasUnknown || sharing.originalOf(machine, change) !== undefined;
      return [change.operation, ...(mayDiffer ? [] : change.differences)];
    });
    const covers = (planned: PlannedStep): boolean => {
      const digests = new Set(planned.changes.flatMap(({ operation, differences }) => [operation, ...differences]));
      return wanted.every((one) => digests.has(one));
    };
    if (!this.take(covers) && !(work && wanted.every((one) => work.changes.has(one)))) this.refuse(found);
  }

  /** `found` is empty for a step that would run a command. */
  refuse(found: readonly ChangeDigest[]): never {
    const { step } = this.call;
    const refusal = new Refusal('not-planned', `${this.describe(found)}, so ${step.host} is stopped`, {
      hint: 'A command, or something outside the run, has changed the host since it was planned. Plan again.',
    });
    this.approval.stops.set(step.host, refusal);
    throw refusal;
  }

  private describe(found: readonly ChangeDigest[]): string {
    const { step } = this.call;
    const resources = resourcesIn({ changes: found, isPrivate: step.hidden || step.taskRun.info.secrets.size > 0 });
    const finding = found.length > 0 ? `make a change${resources}` : 'run';
    const planned = this.own ?? this.candidates.find((one) => !this.taken.has(one));
    if (!planned) return `the plan does not have this step, which would ${finding}`;
    if (!planned.runs && planned.changes.length === 0)
      return `the plan called this step ${planned.status}, but it would ${finding}`;
    if (planned.call?.destination !== this.digest!.destination)
      return 'the plan had this step for another machine or user';
    if (planned.runs) return 'the plan showed this step with other arguments';
    const shown = new Map(planned.changes.map((change) => [change.operation, change]));
    if (found.length === 0 || !found.every(({ operation }) => shown.has(operation)))
      return `the plan showed another change${resourcesIn(planned)}, and this step would ${finding}`;
    const findsOther = found.some(({ operation, before }) => shown.get(operation)!.before !== before);
    return `the plan showed another change${resources}: ${findsOther ? 'the content is no longer what it found' : 'this one has another diff'}`;
  }

  /** Takes a planned step that fits, or else an inexact one, and keeps it from here on. */
  private take(fits: (planned: PlannedStep) => boolean): boolean {
    const isOpen = (planned: PlannedStep): boolean =>
      (this.own ? planned === this.own : !this.taken.has(planned)) &&
      planned.call?.destination === this.digest!.destination;
    // An inexact command may differ in its text only if that draws on the clock or on chance.
    const isLoose = ({ isInexact, isUnsteady, runs, call }: PlannedStep): boolean =>
      isInexact && (!runs || isUnsteady || call?.input === this.digest!.input);
    const match =
      this.candidates.find((one) => isOpen(one) && fits(one)) ??
      this.candidates.find((one) => isOpen(one) && isLoose(one));
    if (match) this.taken.add((this.own = match));
    return match !== undefined;
  }

  /** A host may do what was planned for another on the same machine, unless it was to be skipped. */
  private sharedWork(): SharedWork | undefined {
    const { sharing, record } = this.approval;
    const wasSkipped = this.candidates.length > 0 && this.candidates.every(({ status }) => status === 'skipped');
    return wasSkipped ? undefined : sharing.workOn(record.taskOf(this.call.step), this.digest!.machine);
  }

  private async digestOfCall(): Promise<CallDigest> {
    const { call, approval } = this;
    return (this.digest ??= await call.step.run.rendering(() => approval.record.digests.ofCall(call)));
  }
}
