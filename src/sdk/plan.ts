// What `plan` returns.
import type { Change, Difference, Fields, OutputOf } from '../operations/change.ts';
import type { Effect, Outcome } from './outcome.ts';
import type { ReadOnlyHost } from './read-only.ts';

/**
 * What `plan` returns. Where a task has several stages, a later one's fields win, differences and effects add up, and
 * the task is changed if any stage is. So give `changed: false` to a stage that only prepares.
 */
export interface Plan {
  /** Applied in order. The task is changed if there are any, unless a `changed` field of the result says otherwise. */
  readonly changes: readonly Change[];
  readonly result?: Fields | undefined;
  readonly effects?: readonly Effect[] | undefined;
  /** Shown after those of the changes. */
  readonly differences?: readonly Difference[] | undefined;
  /** By default it is made from the differences. */
  readonly diff?: Outcome['diff'];
  /** For a preview that cannot tell what a real run would do. */
  readonly unpredicted?: boolean | undefined;
  /** Further fields of the result, once there were changes and they have been applied. */
  readonly report?: ((outputOf: OutputOf) => Fields) | undefined;
  /** Fails the task in place of applying. Check mode passes over it, since an earlier task may have been meant to remove the cause. */
  readonly problem?: { readonly message: string; readonly fields?: Fields; readonly hint?: string } | undefined;
  /** What follows once the changes are applied. Check mode goes on to it with the host as it is. */
  readonly next?: Stage | Delegation | undefined;
  /** What follows in place of `next` when check mode leaves changes unapplied. */
  readonly preview?: Stage | Partial<Plan> | undefined;
  /** Check mode goes no further, and skips the task with this message. It is for a module that Ansible's check mode skips. */
  readonly checkModeSkip?: string | undefined;
  /** What to put right if applying, or anything that follows, fails. Only its changes count, and the failure stands. */
  readonly rescue?: ((error: Error) => Stage) | undefined;
}

/** A further round of reading and planning. It must itself read whatever it edits, since only it is repeated if that has changed. */
export interface Stage<State = unknown> {
  read(host: ReadOnlyHost, outputOf: OutputOf): State | Promise<State>;
  plan(before: State): Plan;
  /** Its reading takes long, as a simulation does, so a loop does not read it ahead of its item's turn. */
  readonly slow?: boolean | undefined;
}

/** Another module does the rest of the task. It gets `shared` as `task.shared`. */
export interface Delegation {
  readonly module: string;
  readonly args: Fields;
  readonly shared?: unknown;
}

/** Lets TypeScript infer what `plan` gets from what `read` returns. */
export function defineStage<State>(stage: Stage<State>): Stage {
  return stage;
}
