// What a plan is made of.
import type { Forecast } from '../host/forecast.ts';
import type { Account, Host, Reader } from '../host/host.ts';
import type { Script } from '../host/script.ts';
import type { FileInverse, Inverse } from './inverse.ts';

/** What may be handed back: plain data, maps and `Data`. A whole number is an integer; undefined fields are left out. */
export type Returnable = null | undefined | boolean | number | bigint | string | object;

export type Fields = Readonly<Record<string, Returnable>>;

/** What `--diff` shows. Text is compared line by line, anything else as JSON. */
export interface Difference {
  /**
   * Where hosts share a machine, changes with the same subject take turns. So one that writes back a file that it read
   * should have the absolute path.
   */
  readonly subject: string;
  readonly before?: Returnable;
  readonly after?: Returnable;
  /** Shown in place of a comparison, as for a binary file or a package manager's own account. */
  readonly note?: string | undefined;
}

/** Either an `Operation`, or an opaque change with an `apply` of the module's own. */
export interface Change extends Difference {
  /** Never reached in check mode. Commands that follow one another share a round trip. Returned fields join the result. */
  readonly apply: Script | ((host: Host) => Promise<Fields | void>);
  /**
   * How `runner undo` takes it back. A plain command runs once, if the change is known to have been made. Without it,
   * undo names the change as one that it cannot take back. An empty list says that there is nothing to undo.
   */
  readonly undo?: Script | readonly Inverse[] | undefined;
}

/** A change that is data: everything about it follows from its `kind` and its `data`. */
export interface Operation<Input = unknown, Output = unknown> extends Change {
  readonly kind: string;
  readonly data: Input;
  /** Never set. It tells `outputOf` the type of what applying gives. */
  readonly output?: Output;
}

/** What applying an operation of this task gave, or undefined if it has not been applied. */
export type OutputOf = <Output>(operation: Change & { readonly output?: Output }) => Output | undefined;

/** The part of the task that an operation may use while it is applied. */
export interface ApplyContext {
  readonly signal: AbortSignal;
  warn(message: string): void;
  /** As on the task: call it before changing anything other than with `host.run`. */
  beginChange(): AbortSignal;
  /** @internal Present in an undoable run. */
  readonly recordAndApply?: RecordAndApply | undefined;
}

/** @internal Records the inverses of changes that are made together, and has `apply` make them on the host that it passes. */
export type RecordAndApply = <T>(
  changes: readonly Change[],
  host: Host,
  apply: (host: Host) => Promise<T>,
) => Promise<T>;

/** What an operation may use while it is foreseen. Its host can only be read. */
export interface ForeseeContext {
  readonly forecast: Forecast;
  readonly host: Reader & { temporaryFolder(): Promise<string> };
}

/**
 * The one home of a kind of operation. Its data says what was found and what is wanted. That may hold what JSON can,
 * and `bigint`, `Buffer` and `Script`.
 */
export interface OperationKind<Input = unknown, Output = unknown> {
  readonly name: string;
  /**
   * Such as `file:/etc/motd`. Changes to one resource of a machine take turns. Those to one that starts with `global:`
   * do so on all machines.
   */
  resources(data: Input): readonly string[];
  /** All that it changes, the main thing first. */
  diff(data: Input): readonly Difference[];
  /** @internal Of what it finds and leaves, for a change whose diff is only a note. */
  checksums?(data: Input): readonly (string | undefined)[];
  apply(data: Input, host: Host, context: ApplyContext): Promise<Output>;
  /** Takes the place of `apply` for several that follow one another. They then give no output. */
  applyTogether?(all: readonly Input[], host: Host, context: ApplyContext): Promise<void>;
  /**
   * In `runner plan`, takes the place of `apply`: it enters what it would leave in a model of the forecast, where later
   * reads find it. It gives the output if that is known, or null if there is none. Without it, its resources are unknown from then on.
   */
  foresee?(data: Input, context: ForeseeContext): Output | null | undefined | Promise<Output | null | undefined>;
  /** How it is taken back, in the order in which it does things. Empty if it leaves nothing to undo. Without it, undo names the change. */
  inverse?(data: Input, account: Account): readonly (Inverse | FileInverse)[];
  /** What its output adds to the task's result. */
  fields?(output: Output): Fields;
}
