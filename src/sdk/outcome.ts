// What one run of a module gives back.
import type { Difference } from '../operations/change.ts';
import type { Data, Fields, Returnable } from './data.ts';

/** A change to the run itself. It takes effect in check mode too. */
export type Effect =
  /** Gathered facts. A name is given with its `ansible_` prefix if it is to be a variable by that name. */
  | { readonly type: 'facts'; readonly facts: Fields }
  | { readonly type: 'variables'; readonly variables: ReadonlyMap<string, Data>; readonly cacheable?: boolean }
  | { readonly type: 'included-variables'; readonly variables: Data }
  | { readonly type: 'host'; readonly name: string; readonly groups: readonly string[]; readonly variables: Data }
  | { readonly type: 'group'; readonly name: string; readonly parents: readonly string[] }
  | { readonly type: 'stats'; readonly data: Data; readonly perHost: boolean; readonly aggregate: boolean };

export interface Outcome {
  /** The fields that `register` keeps. `changed`, `failed`, `skipped` and `msg` mean what they do in Ansible. */
  readonly result: Fields;
  readonly effects?: readonly Effect[] | undefined;
  readonly differences?: readonly Difference[] | undefined;
  /** @internal What its changes are made to, such as `file:/etc/motd`. */
  readonly resources?: readonly string[] | undefined;
  /**
   * Makes the result's `diff`, if the task is registered or a plugin has called it. `asked` is whether diffs are on.
   * It returns a dict with `before` and `after`, a list of them, or undefined. The field is left out of the task's own
   * output, and sides that are text are hidden under `no_log`.
   */
  readonly diff?: ((asked: boolean) => Returnable) | undefined;
  /** Check mode skipped work that a real run would do, and cannot tell its effect. */
  readonly unpredicted?: boolean | undefined;
  /** @internal An action plugin has asked that its result be treated as under `no_log`. */
  readonly hidden?: boolean | undefined;
  /** Printed even without `-v`: only the fields above, or the whole result with `changed` and the loop's item. */
  readonly show?: 'fields' | 'result' | undefined;
}
