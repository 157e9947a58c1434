// What a journal holds. `cli/journal` seals the entries and puts them on disk.
import type { Recovery, RemoteProcess } from '../flow.ts';
import type { Stored } from './stored-values.ts';

/** Digests of a text as rendered, and of what it was rendered from if that drew on chance or the clock. */
export interface Rendering {
  readonly rendered: string;
  readonly inputs?: string | undefined;
}

/** Tells whether a step would be the same if it ran now. The fields that may be absent are so in version 1. */
export interface Fingerprint extends Rendering {
  /** A digest of the task's module and arguments, as written. */
  readonly task: string;
  /** A digest of the other keywords that bear on what it does, as written and as rendered. */
  readonly keywords?: string | undefined;
  readonly setting?: string | undefined;
  /** A digest of `changed_when` and `failed_when`. */
  readonly verdict?: string | undefined;
  /** A digest of its name, `register` and `notify`, by which a task is known again after an edit. */
  readonly label?: string | undefined;
  /** Its place in its loop. */
  readonly item?: number | undefined;
}

export interface TemplateRecord extends Rendering {
  readonly path: string;
  /** As JSON. */
  readonly options: string;
}

/** A block with `rescue`, `always` or retries, by the number of the host's steps before it and of such blocks around it. */
export interface BlockStart {
  readonly from: number;
  readonly depth: number;
}

export interface Footprint {
  /** Present if it may have changed its host: the resources of its plan, or the operands of its command. */
  readonly touched?: readonly string[] | undefined;
  /** The files that its command only added to, and the path on the controller that it fetched into. */
  readonly appended?: readonly string[] | undefined;
  readonly fetched?: string | undefined;
  /** It runs a script, or a program with no operand. */
  readonly reachesFurther?: boolean | undefined;
  /** An action that only adds to files, or is meant to change nothing, or has the name of a check. */
  readonly nature?: 'logs' | 'probes' | 'checks' | undefined;
}

/** Absent in version 1. */
export interface Timing {
  /** How often the run had been resumed when the step ran, and how many steps of all hosts came before it. */
  readonly attempt?: number | undefined;
  readonly order?: number | undefined;
  /** It had ended in an earlier attempt, and ran again because another host had caught up. */
  readonly redone?: boolean | undefined;
}

/** A step that has begun, or come to its end. */
export interface StepRecord extends Fingerprint, Footprint, Timing {
  readonly name: string;
  /** The file and line of a task that has no name of its own. */
  readonly place?: string | undefined;
  /** The play and its section, such as `post_tasks`, by their numbers. */
  readonly section?: string | undefined;
  /** The host that it worked on, which with `delegate_to` is not its own. */
  readonly target: string;
  /** How that host was reached, and as whom. Absent if the module never used it. */
  readonly destination?: string | undefined;
  /** Stamps of the controller's files that the module used, by path. */
  readonly files?: Readonly<Record<string, string>> | undefined;
  readonly templates?: readonly TemplateRecord[] | undefined;
  /** One host ran it for all. */
  readonly once?: boolean | undefined;
  readonly handler?: boolean | undefined;
  /** It touches nothing outside the run, and is kept only because it drew on chance or the clock. */
  readonly pure?: boolean | undefined;
  /** Where relative paths start on that host. */
  readonly folder?: string | undefined;
  /** The variables that its result went into, with spaces between. For facts it is `ansible_facts`. */
  readonly registers?: string | undefined;
  /** Only in a block that may start again: the words of its `when`, and the paths that a reading names. */
  readonly conditions?: readonly string[] | undefined;
  readonly mentions?: readonly string[] | undefined;
  /** It may have been there to wait for something. */
  readonly waits?: boolean | undefined;
  /** The `async` job that it started, or found to have failed. */
  readonly job?: string | undefined;
  readonly failedJob?: string | undefined;
  /** It is registered, and `ignore_errors` or `failed_when: false` excused its failure. */
  readonly failureIgnored?: boolean | undefined;
  /** It was an action, so `touched` is only a guess. */
  readonly opaque?: boolean | undefined;
  /** It counts as a change, for handlers and `register`. */
  readonly changed?: boolean | undefined;
  readonly notify?: readonly string[] | undefined;
  /** The host has been through its handlers since. */
  readonly handled?: boolean | undefined;
  /** It failed, or never ended, and nothing has excused that. */
  readonly unfinished?: boolean | undefined;
  /** The debugger has done its task again, so all that is left of it is its handlers. */
  readonly superseded?: boolean | undefined;
  /** It ran because of a failure in this block, which has not been got over. */
  readonly recovering?: (BlockStart & { readonly kind: Recovery }) | undefined;
  readonly outcome?: StoredOutcome | undefined;
}

export interface StoredOutcome {
  /** The result: all of it if it was registered or failed, and otherwise its status. */
  readonly fields: Stored;
  readonly effects?: Stored | undefined;
  /** What it changed, for the report. */
  readonly resources?: readonly string[] | undefined;
  /** What the module itself said, where `changed_when` or `failed_when` have overruled it. */
  readonly unjudged?: { readonly changed: boolean; readonly failed: boolean } | undefined;
  /** The secrets in it that are masked everywhere, and those that are followed from task to task. */
  readonly secrets?: readonly [everywhere: readonly string[], followed: readonly string[]] | undefined;
  /** The result itself asked to be hidden. */
  readonly hidden?: true | undefined;
}

/** Why a host cannot go on, and what to do instead. */
export interface Objection {
  readonly message: string;
  readonly hint: string;
}

/** What a resume takes over for one host. Entries name these steps by their place in the three lists together. */
export interface Checkpoint {
  /** Finished steps, to be replayed in this order. */
  readonly queue: readonly StepRecord[];
  /** The items that went well in a loop that failed, to be replayed in any order. */
  readonly items: readonly StepRecord[];
  /** Steps that changed something and are to run again. They still count as changed if they then find nothing to do. */
  readonly owed: readonly StepRecord[];
  readonly objection?: Objection | undefined;
  /** A `rescue` may have undone earlier steps. That is an objection unless the host goes through a `rescue` again. */
  readonly rollback?: Objection | undefined;
  /** A command that may still be running on the host. */
  readonly process?: RemoteProcess | undefined;
  /** The change that failed or was cut off, and may have been partly made. */
  readonly brokenOff?: StepRecord | undefined;
}

export type HostEntry =
  | ({ readonly op: 'checkpoint' } & Checkpoint)
  /** A step of the checkpoint is replayed, given up, or is to run again. */
  | { readonly op: 'replay' | 'drop' | 'owe'; readonly id: number }
  | { readonly op: 'begin' | 'done'; readonly step: StepRecord }
  | { readonly op: 'process'; readonly process: RemoteProcess }
  /** The host has come out of this block in good order. */
  | ({ readonly op: 'recovered' } & BlockStart)
  /** The debugger does the steps from this place on again. */
  | { readonly op: 'redo'; readonly from: number }
  /** A step has failed in the play with this number. */
  | { readonly op: 'failure'; readonly play: string }
  /** The host has run all the handlers that it had notified. */
  | { readonly op: 'handled' }
  /** An `async` job that runs in the controller, and so dies with it. */
  | { readonly op: 'job-start' | 'job-end' };

export type Entry =
  | (HostEntry & { readonly host: string })
  /** Something that must be the same when the run goes on, such as the answer to a prompt. */
  | { readonly op: 'note'; readonly key: string; readonly value: Stored };
