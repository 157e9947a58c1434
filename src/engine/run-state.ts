// What lasts for a whole run.
import pLimit, { type LimitFunction } from 'p-limit';
import type { StartedPlay } from '../bridge/callbacks/run-access.ts';
import type { Prompter } from '../config/prompter.ts';
import type { Settings } from '../config/settings.ts';
import type { Problem } from '../errors/error.ts';
import type { Connections } from '../host/connections.ts';
import type { Inventory } from '../inventory/inventory.ts';
import type { PlayNode, Task } from '../project/model.ts';
import type { Project } from '../project/project.ts';
import { remember } from '../values/remember.ts';
import { Dict, type Value } from '../values/value.ts';
import type { RunVariables } from '../vars/run-variables.ts';
import { withWaits } from '../waiting/replay.ts';
import type { Approval } from './approval/approval.ts';
import type { PlanRecord } from './approval/record.ts';
import type { Debugger } from './debugging.ts';
import { noCounts, type Emit, type HostCounts } from './events.ts';
import type { FlowEvent } from './flow.ts';
import type { Journal } from './journal/journal.ts';
import { EventLoopYield } from './event-loop.ts';
import { ResourceLocks } from './locks.ts';
import type { Planner } from './plan/planner.ts';
import type { UndoRecorder } from './undo/recorder.ts';
import { Windows } from './windows.ts';

/** How many hosts are read at once where `forks` is not set. */
const READING_FORKS = 100;

export type HostFilter = (hosts: readonly string[]) => string[];

/** Callback plugins may change variables or end the run, so the engine lets them finish where that could matter. */
export interface CallbackHooks {
  playStarted(started: StartedPlay, signal: AbortSignal): Promise<void>;
  taskStarted(signal: AbortSignal): Promise<void>;
  ask(request: Dict): Promise<Value>;
}

export interface RunOptions {
  readonly project: Project;
  readonly variables: RunVariables;
  readonly connections: Connections;
  readonly prompter: Prompter;
  /** Needed where the prompter is interactive. */
  readonly debugger?: Debugger | undefined;
  readonly emit: Emit;
  /** Fires on the first Ctrl-C: nothing new starts, and reads and waits stop. */
  readonly signal: AbortSignal;
  /** Fires on the second: changes that are running are killed. */
  readonly killSignal: AbortSignal;
  /** Whether anyone listens to `output` events. */
  readonly wantsOutput: boolean;
  /** Leaves the hosts that `--limit` allows. */
  readonly limit: HostFilter;
  readonly journal: Journal | undefined;
  /** Present in `runner plan`. */
  readonly planner?: Planner | undefined;
  /** Present in `runner apply`. */
  readonly approval?: Approval | undefined;
  /** Present in an undoable run. */
  readonly undo?: UndoRecorder | undefined;
  readonly callbacks?: CallbackHooks | undefined;
  readonly reloadInventory: (signal: AbortSignal) => Promise<Inventory>;
  /** Told of tasks that hosts are about to reach, so that what they need can start meanwhile. */
  readonly prepareFor?: ((nodes: readonly PlayNode[], playVars: Dict) => void) | undefined;
  readonly startAt: string | undefined;
  /** Ask before each task. */
  readonly step: boolean;
  /** Give a run that went well but changed something an exit code of its own. */
  readonly failOnChange: boolean;
  /** A stopped run has left handlers due, which a plan or check counts as a change. */
  readonly hasHandlersDue?: boolean | undefined;
}

export class Run {
  readonly settings: Settings;
  readonly emit: Emit;
  /** Bounds how many hosts work at once, and how many of them change something. */
  readonly forks: LimitFunction;
  readonly changeLimit: LimitFunction;
  /** Bounds how many renders wait for a command, a URL or Python at once: these may have effects, or meet rate limits. */
  private readonly lookupLimit: LimitFunction;
  /** Hosts that sit out the rest of the run, and why. */
  readonly dropped = new Map<string, 'failed' | 'unreachable'>();
  readonly recap = new Map<string, HostCounts>();
  /** The positions of the tasks that `--check` skipped without knowing their effect. */
  readonly unpredicted = new Set<string>();
  readonly stats = new Dict();
  readonly windows = new Windows();
  readonly locks = new ResourceLocks();
  readonly throttles = new WeakMap<Task, LimitFunction>();
  /** Under `strategy: free`, several hosts may stop in the debugger at once. */
  readonly debuggerTurn = pLimit(1);
  readonly eventLoop = new EventLoopYield();
  /** What `add_host` and `group_by` did, to be done again to a reloaded inventory. */
  readonly inventoryEdits: ((inventory: Inventory) => boolean)[] = [];
  /** `async` jobs that run in the controller, which must outlive them. */
  readonly jobs: { readonly host: string; readonly ended: Promise<void> }[] = [];
  /** Of the tasks that the run has come to, whether or not they were wanted. */
  readonly tagsMet = new Set<string>();
  /** Cleared once the task is reached. */
  startAt: string | undefined;
  /** Cleared when the operator says to continue. */
  stepping: boolean;
  private lastId = 0;

  constructor(readonly options: RunOptions) {
    this.settings = options.project.settings;
    this.emit = options.emit;
    const forks = this.settings.get('DEFAULT_FORKS');
    this.forks = pLimit(this.settings.isSet('DEFAULT_FORKS') ? forks : READING_FORKS);
    this.changeLimit = pLimit(forks);
    this.lookupLimit = pLimit(forks);
    this.startAt = options.startAt;
    this.stepping = options.step;
  }

  get inventory(): Inventory {
    return this.options.variables.inventory;
  }

  /** Of the plan that is being recorded, or that the run is held to. */
  get planRecord(): PlanRecord | undefined {
    return this.options.planner?.record ?? this.options.approval?.record;
  }

  /** Runs work that renders, and lets the run go on while a lookup in it waits. It is then run again from its start. */
  rendering<T>(work: () => T, signal = this.options.signal): T | Promise<T> {
    return withWaits({ signal, slots: this.lookupLimit, onChance: this.options.planner?.hearChance }, work);
  }

  nextId(): number {
    return ++this.lastId;
  }

  count(host: string, what: keyof HostCounts): void {
    remember(this.recap, host, noCounts)[what]++;
  }

  announce(event: FlowEvent): void {
    this.options.journal?.onFlow(event);
    this.options.approval?.onFlow(event);
  }

  /** For what cannot be worked out twice alike, such as an answer: a resume gets the value that its run had. */
  recall(key: string, make: () => Promise<Value>): Promise<Value> {
    return this.options.journal?.recall(key, make) ?? make();
  }

  warn(problem: Problem): void {
    this.options.project.warn(problem);
  }
}
