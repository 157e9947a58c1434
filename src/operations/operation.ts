// Making operations, and applying, showing and locking changes of any kind.
import { isStale } from '../host/files/guard.ts';
import type { Host } from '../host/host.ts';
import { Script, sh } from '../host/script.ts';
import type { ApplyContext, Change, Difference, Fields, Operation, OperationKind } from './change.ts';
import { StalePlan } from './failure.ts';
import { inversesFrom, noInverse, type AnyInverse } from './inverse.ts';

/** An operation's way to its kind. A symbol survives spreading, and stays out of JSON and of clones. */
const KIND = Symbol('kind');

export interface DefinedOperation<Input = unknown, Output = unknown> extends OperationKind<Input, Output> {
  plan(data: Input): Operation<Input, Output>;
}

/** Makes a kind of operation of your own, whose `plan(data)` gives a change. */
export function defineOperation<Input, Output>(kind: OperationKind<Input, Output>): DefinedOperation<Input, Output> {
  return { ...kind, plan: (data) => operationOf(kind, data) };
}

/** @internal */
export function operationOf<Input, Output>(kind: OperationKind<Input, Output>, data: Input): Operation<Input, Output> {
  const main = kind.diff(data)[0] ?? { subject: kind.resources(data)[0] ?? kind.name };
  const operation = { ...main, kind: kind.name, data, [KIND]: kind } as unknown as Operation<Input, Output>;
  // Any change can be applied by hand. This is not enumerable, so a copy that is given an `apply` of its own is opaque.
  return Object.defineProperty(operation, 'apply', { value: (host: Host) => applyChanges([operation], host) });
}

const opaqueFunction: OperationKind<(host: Host) => Promise<Fields | void>, Fields | void> = {
  name: 'function',
  resources: () => [],
  diff: () => [],
  apply: (work, host) => work(host),
  fields: (fields) => fields ?? {},
};

const opaqueScript: OperationKind<Script, unknown> = {
  name: 'script',
  resources: () => [],
  diff: () => [],
  apply: (script, host) => host.run(script),
  async applyTogether(scripts, host) {
    await host.run(sh.all(scripts));
  },
};

/** @internal */
export function isOperation(change: Change): change is Operation & { readonly [KIND]: OperationKind } {
  return KIND in change && !Object.prototype.propertyIsEnumerable.call(change, 'apply');
}

/** @internal */
export function partsOf(change: Change): { kind: OperationKind; data: unknown } {
  if (isOperation(change)) return { kind: change[KIND], data: change.data };
  return { kind: change.apply instanceof Script ? opaqueScript : opaqueFunction, data: change.apply };
}

/** @internal */
export function resourcesOf(change: Change): readonly string[] {
  return isOperation(change) ? change[KIND].resources(change.data) : [resourceNamed(change.subject)];
}

/** @internal A change that has nothing to do with the host does not need a way to it. */
export async function inversesOf(change: Change, host: Host): Promise<readonly AnyInverse[]> {
  const { kind, data } = partsOf(change);
  if (change.undo) return inversesFrom(change.subject, change.undo);
  return kind.inverse ? kind.inverse(data, await host.account()) : noInverse(change.subject);
}

/** @internal The resource of a change that has only a subject, which for a file is its path. */
export function resourceNamed(subject: string): string {
  return subject.startsWith('/') ? `file:${subject}` : subject;
}

/** @internal The main difference is the change's own, since a module may have reworded it in a copy. */
export function differencesOf(change: Change): Difference[] {
  const further = isOperation(change) ? change[KIND].diff(change.data).slice(1) : [];
  return [change, ...further]
    .map(({ subject, before, after, note }) => ({ subject, before, after, note }))
    .filter(({ before, after, note }) => (before ?? after ?? note) !== undefined);
}

/** For an action, which applies its own plans. It gives the fields that the changes add to the result. With the task, they can be undone. */
export function applyChanges(changes: readonly Change[], host: Host, task?: ApplyContext): Promise<Fields> {
  const { signal } = new AbortController();
  return applyInOrder(changes, host, task ?? { signal, warn: () => {}, beginChange: () => signal }, new Map());
}

/** Changes with the very same list of inverses are recorded as one. */
function shareUndo(one: Change, other: Change): boolean {
  return one.undo === other.undo && !(one.undo instanceof Script);
}

/** @internal Each change enters `outputs` once it is made, so that a caller can tell how far a failed plan got. */
export async function applyInOrder(
  changes: readonly Change[],
  host: Host,
  context: ApplyContext,
  outputs: Map<Change, unknown>,
): Promise<Fields> {
  const fields = {};
  const parts = changes.map(partsOf);
  try {
    for (let start = 0, end = 1; start < changes.length; start = end++) {
      const { kind, data } = parts[start]!;
      while (kind.applyTogether && parts[end]?.kind === kind && shareUndo(changes[start]!, changes[end]!)) end++;
      const all = parts.slice(start, end).map((part) => part.data);
      const apply = (on: Host): Promise<unknown> =>
        all.length > 1 ? kind.applyTogether!(all, on, context) : kind.apply(data, on, context);
      const output = await (context.recordAndApply?.(changes.slice(start, end), host, apply) ?? apply(host));
      if (all.length === 1) Object.assign(fields, kind.fields?.(output));
      for (const change of changes.slice(start, end)) outputs.set(change, output);
    }
  } catch (error) {
    throw isStale(error) ? new StalePlan(error.message) : error;
  }
  return fields;
}
