// Where the walk is, for layers that follow it, such as the journal. What users see is in `events.ts`.
import type { Position } from './batch.ts';
import type { Run } from './run-state.ts';

export interface RemoteProcess {
  /** The host that it runs on. */
  readonly target: string;
  readonly pid: number;
  /** The temporary folder of its shell, which goes when the shell does. */
  readonly scratch: string;
  readonly bootId: string;
}

export type Recovery = 'rescue' | 'always' | 'retry';

export type FlowEvent =
  /** A block that can go on after a failure. With `force_handlers`, a section of a play is one too. */
  | { readonly type: 'block-start'; readonly hosts: readonly string[] }
  /** A step has failed, and `ignore_errors` does not excuse it. */
  | { readonly type: 'failure'; readonly host: string; readonly position: Position }
  /** These hosts have failed in the block, and go on in it because of that. */
  | { readonly type: 'recovery'; readonly hosts: readonly string[]; readonly kind: Recovery }
  | { readonly type: 'block-end'; readonly hosts: readonly string[]; readonly hasFailed: (host: string) => boolean }
  /** The hosts start a task that the debugger may run again. */
  | { readonly type: 'redo-point'; readonly hosts: readonly string[] }
  /** The host does that task again, in place of what it has done since. */
  | { readonly type: 'redo'; readonly host: string }
  /** The hosts are at the end of a section, and about to run their handlers. */
  | { readonly type: 'handlers-due'; readonly hosts: readonly string[]; readonly position: Position }
  /** The hosts have run all the handlers that they had notified. */
  | { readonly type: 'handlers-done'; readonly hosts: readonly string[] }
  /** A step is about to use a shell on this machine. */
  | { readonly type: 'machine'; readonly target: string; readonly destination: string; readonly machineId: string }
  /** A host's step has started a command. */
  | { readonly type: 'process'; readonly host: string; readonly process: RemoteProcess }
  /** The walk is over, and was not interrupted. */
  | { readonly type: 'run-end'; readonly run: Run };
