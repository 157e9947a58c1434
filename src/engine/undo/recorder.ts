// The state of an undoable run: which stores it has opened, and the numbers of its entries.
import { relative } from 'node:path';
import { locate } from '../../errors/source.ts';
import type { Account, Host } from '../../host/host.ts';
import type { ChangeState, Target } from '../../host/target.ts';
import { atMost, onAbort } from '../../host/waiting.ts';
import type { Change } from '../../operations/change.ts';
import { inversesOf } from '../../operations/operation.ts';
import { accessOf } from '../../undo/access.ts';
import type { Recordable } from '../../undo/entries.ts';
import { withListableMembers } from '../../undo/members.ts';
import { RunRecord, type Note } from '../../undo/record.ts';
import { applyRecorded, unrecorded } from '../../undo/recording.ts';
import { openCode, storeFor, type Store, type StoreLimits } from '../../undo/store.ts';
import { remember } from '../../values/remember.ts';
import type { Call } from '../pipeline/call.ts';
import { targetOf } from '../pipeline/connect.ts';
import { orElse, type Step } from '../pipeline/step.ts';
import type { Run } from '../run-state.ts';
import type { Rollback } from './rollback.ts';

export interface Machine {
  readonly number: number;
  readonly stores: Map<number, Promise<Store>>;
  /** By host, the way that its latest change took. */
  readonly targets: Map<string, Target>;
  /** The bytes of old files that are not yet counted against the limit. */
  uncounted: number;
  /** The temporary files and folders that the run has made. */
  readonly temporary: string[];
  /** Changes whose step has timed out. They are closed before anything else is recorded. */
  readonly abandoned: Set<Promise<unknown>>;
}

/** The size of a store is measured each time that this much has been added. */
const COUNTED_BYTES = 1024 * 1024;

/** A module's own `apply` need not heed a timeout, so the wait for one has a limit. */
const CLOSING_MS = 60_000;

export class UndoRecorder {
  readonly record = new RunRecord();
  readonly machines = new Set<Machine>();
  rollback: Rollback | undefined;
  /** By host, the latest step that reached it. A run may change the way in as it goes. */
  readonly latest = new Map<string, Pick<Call, 'step' | 'delegate'>>();
  private readonly byAddress = new Map<string, Machine>();
  private readonly accessNoted = new Set<string>();
  /** By step, the note of its action. */
  private readonly actions = new WeakMap<ChangeState, number>();
  private readonly changedHosts = new Set<string>();
  private lastNumber = 0;

  /** `write` must keep the note even if the run is killed right after. */
  constructor(
    private readonly runId: string,
    private readonly limits: StoreLimits,
    private readonly write: (note: Note) => void,
  ) {}

  note(note: Note): void {
    this.write(note);
    this.record.add(note);
  }

  noteAction(call: Call): void {
    remember(this.actions, call.change, () => this.omit(call, `runner cannot know what ${call.module.name} changes`));
  }

  /** The step says that it has changed nothing after all. */
  withdrawAction({ change }: Call): void {
    const withdrawn = this.actions.get(change);
    if (withdrawn !== undefined) this.note({ withdrawn });
  }

  /** Notes a change that cannot be undone, and gives the note's number. */
  private omit({ step, delegate }: Call, reason: string): number {
    const id = ++this.lastNumber;
    const task = step.taskRun.info.writtenName;
    this.note({ id, omission: { host: delegate ?? step.host, task, at: positionOf(step), reason } });
    return id;
  }

  async apply<T>(call: Call, changes: readonly Change[], host: Host, apply: (host: Host) => Promise<T>): Promise<T> {
    const { step } = call;
    const given = await Promise.all(changes.map((change) => inversesOf(change, host)));
    const all = [...new Set(given)].flat().flatMap(withListableMembers);
    const reasons = all.flatMap((one) =>
      'irreversible' in one ? [`${labelOf(step, [one]) ?? one.subject}: ${one.irreversible}`] : [],
    );
    for (const reason of new Set(reasons)) this.omit(call, reason);
    const reversible = all.filter((one): one is Recordable => !('irreversible' in one));
    if (reversible.length === 0) return apply(host);
    // A run that only has systemd read its files again, say, has left nothing to undo.
    if (reversible.every(onlyFollows) && !this.changedHosts.has(host.name)) return apply(host);
    this.changedHosts.add(host.name);

    const { machine, store } = await this.open(call, host);
    await Promise.all(machine.abandoned);
    const inverses = placeInTemporary(reversible, machine.temporary);
    if (inverses.length === 0) return apply(host);
    const first = this.lastNumber + 1;
    this.lastNumber += inverses.length;
    await this.rollback?.beforeChange(machine, store, host, first);
    for (const inverse of inverses) if ('size' in inverse) machine.uncounted += inverse.size;
    const roomKb = machine.uncounted < COUNTED_BYTES ? 0 : Math.ceil(machine.uncounted / 1024);
    if (roomKb > 0) machine.uncounted = 0;
    const file = { first, inverses, host: host.name, label: labelOf(step, inverses) };
    const { connections, killSignal } = step.run.options;
    const spare = (): Host => connections.host(targetOf(step, { delegate: call.delegate, signal: killSignal }));
    const applying = applyRecorded({ host, spare }, store, file, roomKb, apply);
    const stopListening = onAbort(call.killSignal, () =>
      machine.abandoned.add(
        atMost(
          CLOSING_MS,
          applying.catch(() => undefined),
        ),
      ),
    );
    return applying.finally(stopListening);
  }

  async end(run: Run, isCutShort: boolean): Promise<void> {
    for (const machine of this.machines) await Promise.all(machine.abandoned);
    for (const machine of this.machines)
      for (const target of this.latestTargets(machine)) await this.noteAccess(run, target, machine);
    await this.rollback?.end(run, isCutShort);
  }

  /** A step with another transport, such as `connection: local`, has not been to the machine. */
  latestTargets({ targets }: Machine): Target[] {
    return [...targets.values()].flatMap((changed) => {
      const { step, delegate } = this.latest.get(changed.name) ?? {};
      if (!step) return [];
      const { connections, killSignal } = step.run.options;
      const latest = targetOf(step, { delegate, signal: killSignal });
      const transport = (target: Target): string => transportOf(connections.machineOf(target));
      return orElse(false, () => transport(latest) === transport(changed)) ? [latest] : [];
    });
  }

  /** Notes the way to a machine, unless the record has it. */
  async noteAccess(run: Run, target: Target, machine: Machine): Promise<void> {
    const { connections, variables } = run.options;
    const access = await target.rendering(() => accessOf(target, connections, variables.templates.secrets));
    // The user to become is a store's, whatever the step had.
    const key = JSON.stringify([
      machine.number,
      target.name,
      access.variables,
      { ...access.keywords, become: 0, becomeUser: 0 },
    ]);
    if (!this.accessNoted.has(key)) this.note({ access, host: target.name, machine: machine.number });
    this.accessNoted.add(key);
  }

  private async open(call: Call, host: Host): Promise<{ machine: Machine; store: Store }> {
    const { step, delegate } = call;
    const { connections, killSignal } = step.run.options;
    const account = await host.account();
    const target = targetOf(step, { delegate, signal: killSignal });
    const machine = this.machineAt(await target.rendering(() => connections.machineOf(target)), host.name, account);
    const opening = remember(machine.stores, account.uid, () => this.openStore(machine, host, account));
    const store = await opening.catch((error: unknown) => {
      machine.stores.delete(account.uid);
      throw error;
    });
    machine.targets.set(host.name, target);
    await this.noteAccess(step.run, target, machine);
    return { machine, store };
  }

  /** A host that comes to have another port or address is still the same machine. */
  private machineAt(address: string, host: string, { machineId }: Account): Machine {
    const identity = `${transportOf(address)} ${host} ${machineId}`;
    const known = this.byAddress.get(address) ?? (machineId ? this.byAddress.get(identity) : undefined);
    const machine: Machine = known ?? {
      number: this.machines.size + 1,
      stores: new Map(),
      targets: new Map(),
      uncounted: 0,
      temporary: [],
      abandoned: new Set(),
    };
    this.machines.add(machine);
    this.byAddress.set(address, machine).set(identity, machine);
    return machine;
  }

  private async openStore({ number }: Machine, host: Host, account: Account): Promise<Store> {
    const store = storeFor(account, `${this.runId}-${number}`, this.limits);
    const code = openCode(store, account, this.limits, this.rollback !== undefined);
    const { rc, stderr } = await host.run(code, { ok: 'any', brief: true });
    if (rc !== 0) throw unrecorded(stderr.trim());
    this.note({ store, machine: number });
    return store;
  }
}

/** Tells each inverse which temporary path it is in, and enters new ones. The removal of one is never undone. */
function placeInTemporary(inverses: readonly Recordable[], temporary: string[]): Recordable[] {
  return inverses.flatMap((inverse) => {
    const { subject } = inverse;
    const within = temporary.find((path) => `${subject}/`.startsWith(`${path}/`));
    if ('temporary' in inverse && inverse.temporary) temporary.push(subject);
    const isRemoval = 'leaves' in inverse && inverse.leaves.kind === 'absent';
    return isRemoval && subject === within ? [] : [{ ...inverse, within }];
  });
}

function onlyFollows(inverse: Recordable): boolean {
  return !('file' in inverse || 'members' in inverse) && !inverse.state && !inverse.keep && !inverse.restore;
}

function transportOf(address: string): string {
  return address.split(' ')[0]!;
}

function positionOf({ task: { at } }: Step): string {
  return at ? `${relative('.', at.file.path)}:${locate(at).line}` : '';
}

/** What stands for the subjects if they must not be shown. */
function labelOf(step: Step, inverses: readonly { readonly subject: string }[]): string | undefined {
  const sets = [step.run.options.variables.templates.secrets.texts, step.taskRun.info.secrets];
  const isSecret = step.hidden || inverses.some(({ subject }) => sets.some((set) => set.find(subject).length > 0));
  return isSecret ? `something secret of the task at ${positionOf(step)}` : undefined;
}
