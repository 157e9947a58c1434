// What `runner plan` knows of a machine as the changes planned so far would leave it. Nothing here touches a host.
import { remember } from '../values/remember.ts';
import { NotKnown, type Doubt } from '../values/unknown.ts';

interface Planned {
  readonly task: string;
  /** What the change leaves is known. */
  readonly known: boolean;
}

export interface PlannedAccount {
  readonly id: number;
  /** A task after which the number is only an estimate, though no other account has it in the plan. */
  readonly estimatedAfter?: string | undefined;
  /** These three are for users. One that `isNew` is not on the real host. */
  readonly gid?: number | undefined;
  readonly home?: string | undefined;
  readonly isNew?: boolean | undefined;
}

/** @internal Stands in a plan for the part of a name that the run draws by chance, as for a temporary file. */
export const UNNAMED = 'not-yet-named';

/** @internal One for each machine, however many hosts and users work on it. */
export class PlannedMachine {
  readonly models = new Map<unknown, unknown>();
  readonly resources = new Map<string, Planned>();
  readonly accounts = new Map<string, PlannedAccount | null>();
  /** The model of its files, which also knows of removed folders and of what packages bring. */
  files: { changedBy(path: string): string | undefined } | undefined;
  /** What tasks with unknown arguments would work on, each with its task: a path, a resource, or a name of any sort. */
  readonly doubtfulNames = new Map<string, string>();
  /** The latest task that changes anything, commands apart. */
  latestChange: string | undefined;
  /** The latest task whose effects are not foreseen. Reads assume that it touched nothing of theirs. */
  latestUnforeseen: string | undefined;
  standIns = 0;
}

/** One step's view of its machine, and what it has found that it cannot know. Only `runner plan` has one. */
export class Forecast {
  /** @internal Why the step may not run at all. */
  condition: Doubt | undefined;
  /** @internal Why it is not known whether the step changes anything. */
  doubted: Doubt | undefined;
  /** @internal Why its changes may not be exactly those that are shown. */
  inexact: Doubt | undefined;
  /** @internal It runs only after a failure that is not expected, so later steps do not reckon with it. */
  isContingent = false;
  /** @internal The run goes on if it fails, so later steps cannot count on its having worked. */
  mayFail = false;
  /** @internal The step has looked at its machine. */
  hasRead = false;
  /** @internal It has planned a change before anything was in doubt. */
  changesSurely = false;
  /** @internal Why its result may lack fields that the run will give. */
  incomplete: Doubt | undefined;
  /** @internal What it has planned. */
  readonly changes: object[] = [];
  /** @internal The paths at which it has read something unknown, and whether anything else is in doubt too. */
  readonly unknownPaths = new Set<string>();
  /** @internal */
  hasOtherDoubt = false;
  /** @internal The resources that it has changed, and whose effect on files nobody has told. */
  readonly unexplained = new Set<string>();
  /** @internal It has told what its packages do to files. */
  explainsPackages = false;
  /** @internal Whether its templates have so far drawn on something that will be otherwise in the run. */
  isUnsteady = (): boolean => false;

  private marks = 0;
  /** What the step's first mark has replaced. */
  private earlier: { planned: Planned | undefined; latestChange: string | undefined } | undefined;

  /** @internal */
  constructor(
    private readonly findMachine: () => PlannedMachine,
    /** The name of the step's task. */
    readonly task: string,
  ) {}

  /** @internal */
  get machine(): PlannedMachine {
    return this.findMachine();
  }

  /** The users and groups that would have been made, changed or (with null) removed, by resource. */
  get accounts(): Map<string, PlannedAccount | null> {
    return this.machine.accounts;
  }

  /** Whether the step may be skipped, so that nothing that it leaves can be counted on. */
  get isConditional(): boolean {
    return this.condition !== undefined;
  }

  /** Whether the step has read something that is not known. */
  get isDoubted(): boolean {
    return (this.doubted ?? this.condition) !== undefined;
  }

  /** Stands for a name that the run will draw by chance. A step that is given it is not shown exactly. */
  standInName(): string {
    return `${UNNAMED}-${++this.machine.standIns}`;
  }

  /** The machine's one instance of this class, in which a kind of operation keeps what it has foreseen. */
  model<Model>(kind: new () => Model): Model {
    return remember(this.machine.models, kind, () => new kind()) as Model;
  }

  /** A task that would have changed one of the resources by now. A final `*` stands for any ending, as in `file:/etc/apt/*`. */
  changedBy(...resources: readonly string[]): string | undefined {
    return resources.map((resource) => this.changerOf(resource)).find(Boolean);
  }

  private changerOf(resource: string): string | undefined {
    const { resources, files } = this.machine;
    const inModel = resource.startsWith('file:/') ? files?.changedBy(resource.slice('file:'.length)) : undefined;
    if (inModel !== undefined) return inModel;
    if (!resource.endsWith('*')) return resources.get(resource)?.task ?? this.unknownBy(resource);
    const start = resource.slice(0, -1);
    for (const [name, { task }] of resources) if (name.startsWith(start)) return task;
    return undefined;
  }

  /** The task after which the resource's state is not known. */
  unknownBy(resource: string): string | undefined {
    const { resources, doubtfulNames } = this.machine;
    const planned = resources.get(resource);
    if (planned?.known === false) return planned.task;
    const sort = resource.slice(0, resource.indexOf(':') + 1);
    // A resource such as `user:?` stands for those that nobody can name.
    return (
      doubtfulNames.get(resource) ?? doubtfulNames.get(resource.slice(sort.length)) ?? resources.get(`${sort}?`)?.task
    );
  }

  /** For a read that takes the resource from its model: the step is unknown if the resource is. */
  doubtIfUnknown(resource: string): void {
    const task = this.unknownBy(resource);
    if (task) this.doubt(`it is not known what "${task}" leaves of ${resource}`, task);
  }

  /** For a read of the real host: the step is unknown if any of these would have been changed. By default, if anything would. */
  dependOn(resources?: readonly string[]): void {
    this.hasRead = true;
    const task = resources ? this.changedBy(...resources) : this.machine.latestChange;
    if (task) this.doubt(`it looks at the host, which "${task}" would have changed`, task);
  }

  /** Makes the step unknown. */
  doubt(reason: string, task?: string): void {
    this.hasOtherDoubt = true;
    this.doubted ??= { reason, task };
  }

  /** @internal Makes the step unknown, though what it leaves at that path may still be known. */
  doubtFile(path: string, task: string): void {
    this.unknownPaths.add(path);
    this.doubted ??= { reason: `it is not known what "${task}" leaves at ${path}`, task };
  }

  /** Does some reading without making the step unknown. `doubtedBy` is the task that would have. */
  async apart<T>(read: () => Promise<T>): Promise<{ value: T; doubtedBy: string | undefined }> {
    const { doubted, hasOtherDoubt } = this;
    this.doubted = undefined;
    try {
      const value = await read();
      const doubt = this.doubted as Doubt | undefined;
      return { value, doubtedBy: doubt && (doubt.task ?? this.task) };
    } finally {
      Object.assign(this, { doubted, hasOtherDoubt });
    }
  }

  /** Gives undefined if rendering needs what is not known, and the content `isWritten` whatever it is. */
  async unlessUnknown<T>(render: () => Promise<T>, isWritten: () => Promise<boolean>): Promise<T | undefined> {
    try {
      return await render();
    } catch (error) {
      if (!(error instanceof NotKnown) || !(await isWritten())) throw error;
      this.inexact ??= error.doubt;
      this.isUnsteady = () => true;
      return undefined;
    }
  }

  /** Any changes that the step plans are sure to be made, but may differ in detail. If it plans none, it is unknown. */
  approximate(reason: string, task?: string): void {
    this.inexact ??= { reason, task };
  }

  /**
   * Notes that this step changes a resource, and whether what it leaves is known. runner does so for an operation's
   * own resources before it calls `foresee`.
   */
  mark(resource: string, known: boolean): void {
    const { machine, task } = this;
    this.marks++;
    this.earlier ??= { planned: machine.resources.get(resource), latestChange: machine.latestChange };
    machine.resources.set(resource, { task, known: known && !this.isConditional });
    machine.latestChange = task;
    this.unexplained.add(resource);
  }

  /** Takes back the step's mark if that is its only one so far, for an operation that turns out to leave its resource as it is. */
  unmark(resource: string): void {
    const { machine, earlier } = this;
    if (!earlier || this.marks > 1) return;
    if (earlier.planned) machine.resources.set(resource, earlier.planned);
    else machine.resources.delete(resource);
    machine.latestChange = earlier.latestChange;
  }
}
