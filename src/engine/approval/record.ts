// What a plan has said of each step. It is compared with a saved plan, and then a run is held to it.
import type { Target } from '../../host/target.ts';
import type { Task } from '../../project/model.ts';
import { fullName } from '../../project/selection.ts';
import { remember } from '../../values/remember.ts';
import type { Value } from '../../values/value.ts';
import type { Status } from '../events.ts';
import type { Call } from '../pipeline/call.ts';
import { targetOf } from '../pipeline/connect.ts';
import { statusOf, type Result } from '../pipeline/result.ts';
import { orElse, type Step } from '../pipeline/step.ts';
import type { CallDigest, ChangeDigest, Digests } from './digests.ts';
import { possibleFilesOf } from './possible-files.ts';

export interface PlannedStep {
  readonly host: string;
  readonly item: string;
  readonly status: Status;
  /** Absent if it was skipped, or its arguments are not known. */
  readonly call: CallDigest | undefined;
  readonly changes: readonly ChangeDigest[];
  /** It runs a command, or another module that has no plan. */
  readonly runs: boolean;
  readonly isInexact: boolean;
  /** It draws on the clock or on chance, as for a temporary file's name. */
  readonly isUnsteady: boolean;
  /** The names of its resources may hold a secret. */
  readonly isPrivate: boolean;
}

/** One task of one play, however often and on whichever hosts it is reached. */
export interface PlannedTask {
  readonly play: number;
  /** As it is written. */
  readonly name: string;
  readonly byHost: Map<string, PlannedStep[]>;
  readonly byMachine: Map<string, PlannedStep[]>;
}

/** The call of a host's present item. */
class LatestCall {
  digest: CallDigest | undefined;
}

export class PlanRecord {
  readonly tasks = new Map<string, PlannedTask>();
  /** By host, the plays that it has taken part in. */
  readonly plays = new Map<string, Set<number>>();
  /** By host, the machines that its own steps reach. */
  readonly machines = new Map<string, Set<string>>();
  /** A way to each machine, for each user that tasks become there. */
  readonly targets = new Map<string, Target>();
  /** The names of the variables that any step has asked for. */
  readonly variables = new Set<string>();
  /** The controller's files that modules have used. */
  readonly files = new Set<string>();
  /** Patterns for the controller's files and folders that steps which are not known exactly may read in the run. */
  readonly possibleFiles = new Set<string>();
  /** What the operator has typed, so that the run does not ask again. */
  readonly answers = new Map<string, Promise<Value>>();
  /** By host, the first play in which it may come to tasks that the plan could not load. */
  private readonly unseenFrom = new Map<string, number>();
  /** The same for every host, and the first play after which hosts may have joined groups unforeseen. */
  private allUnseenFrom = Infinity;
  private regroupedFrom = Infinity;

  /** `seed` takes the place of chance in `order: shuffle`. */
  constructor(
    readonly digests: Digests,
    readonly seed: string,
  ) {}

  async noteCall(call: Call): Promise<void> {
    const { step, delegate, signal, entry } = call;
    const digest = await step.run.rendering(() => this.digests.ofCall(call));
    step.stateOf(LatestCall).digest = digest;
    if (entry.origin === 'project' && entry.path) this.files.add(entry.path);
    if (digest.machine === undefined || call.module.readOnly) return;
    if (delegate === undefined) remember(this.machines, step.host, () => new Set()).add(digest.machine);
    const { keywords } = step;
    const way = [digest.machine, keywords.flag('become'), orElse(undefined, () => keywords.text('become_user'))];
    remember(this.targets, way.join(), () => targetOf(step, { delegate, signal }));
  }

  /** For each item of a loop, and for a task that has none. */
  async add(step: Step, result: Result, isUnsteady: boolean): Promise<void> {
    const { host, task, taskRun } = step;
    const play = taskRun.batch.playRun.number;
    const latest = step.stateOf(LatestCall);
    const call = latest.digest;
    latest.digest = undefined;
    remember(this.plays, host, () => new Set()).add(play);
    const status = statusOf(result);
    if (status === 'unknown' || result.prediction?.inexact)
      for (const pattern of await possibleFilesOf(step)) this.possibleFiles.add(pattern);
    if (typeof task.runs === 'string') {
      if (status === 'unknown' && !result.fields.has('include_args')) remember(this.unseenFrom, host, () => play);
      return;
    }
    const module = await task.runs?.load().catch(() => undefined);
    if (module?.setsVariables && status === 'unknown') this.regroupedFrom = Math.min(this.regroupedFrom, play);
    if (module?.pure || module?.readOnly) return;
    const { changes = [], command, inexact, isOpaque = false } = result.prediction ?? {};
    const digests = changes.map((change) => this.digests.ofChange(change));
    const hasStandIn = [call, ...digests].some((one) => one?.hasStandIn);
    const planned: PlannedStep = {
      host,
      item: this.digests.ofItem(step),
      // Whether a refresh of indexes reports a change depends on the hour, and it is made either way.
      status: status === 'ok' && changes.length > 0 ? 'changed' : status,
      call,
      changes: digests,
      runs: isOpaque || command !== undefined,
      isInexact: inexact !== undefined || (hasStandIn && (digests.length > 0 || command !== undefined)),
      isUnsteady: isUnsteady || hasStandIn,
      isPrivate: step.hidden || taskRun.info.secrets.size > 0,
    };
    const { byHost, byMachine } = remember(this.tasks, keyOf(play, task), () => ({
      play,
      name: fullName(task),
      byHost: new Map(),
      byMachine: new Map(),
    }));
    remember(byHost, host, () => []).push(planned);
    if (call?.machine !== undefined) remember(byMachine, call.machine, () => []).push(planned);
  }

  /** The rest of this play could not be planned. */
  passOver(play: number): void {
    this.allUnseenFrom = Math.min(this.allUnseenFrom, play);
  }

  taskOf({ task, taskRun }: Step): PlannedTask | undefined {
    return this.tasks.get(keyOf(taskRun.batch.playRun.number, task));
  }

  /** Whether the plan has said that it cannot tell which tasks the host comes to in this play. */
  mayBeUnseen({ host, taskRun }: Step): boolean {
    const play = taskRun.batch.playRun.number;
    const hasJoined = play > this.regroupedFrom && !this.plays.get(host)?.has(play);
    return hasJoined || play >= Math.min(this.allUnseenFrom, this.unseenFrom.get(host) ?? Infinity);
  }
}

function keyOf(play: number, { at, action }: Task): string {
  return `${play} ${at?.file.path} ${at?.start} ${action}`;
}
