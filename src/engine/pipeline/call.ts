// One call of a module: its arguments rendered and checked, ready to be run, again if need be.
import { messageOf, RunnerError } from '../../errors/error.ts';
import type { Host } from '../../host/host.ts';
import type { Written } from '../../project/model.ts';
import type { ModuleEntry } from '../../project/modules/entry.ts';
import { placeOfError } from '../../project/user-code.ts';
import { whole } from '../../project/written.ts';
import type { ArgsOf, ArgSpecs } from '../../sdk/args/arg.ts';
import { expandPaths } from '../../sdk/args/paths.ts';
import { toValue, type Fields } from '../../sdk/data.ts';
import { prepare, type Prepared } from '../../sdk/execute.ts';
import type { Module, Outcome } from '../../sdk/module.ts';
import type { Task } from '../../sdk/task.ts';
import type { Templar } from '../../template/templar.ts';
import { authored } from '../../values/markers.ts';
import { toText } from '../../values/print.ts';
import { Meeting } from './cluster.ts';
import { targetOf, type Reach } from './connect.ts';
import { checkArguments, defaultArguments, renderArguments } from './render-arguments.ts';
import { taskApi } from './task-api.ts';
import type { Turn } from './turn.ts';
import { Witness } from './witness.ts';

/** What a module's own functions are given. */
export type Inputs = readonly [args: ArgsOf<ArgSpecs>, host: Host, task: Task];

export class Call {
  /** What the module has warned of so far. */
  readonly warnings: string[] = [];

  private constructor(
    readonly turn: Turn,
    private readonly entry: ModuleEntry,
    readonly module: Module,
    readonly given: ReadonlyMap<string, Written>,
    /** The arguments drew on something that came from a host or a lookup. */
    readonly tainted: boolean,
    readonly delegate: string | undefined,
    /** Present when the run keeps a journal. */
    readonly witness: Witness | undefined,
    /** A module with a plan made this call, perhaps while its rivals wait for it. */
    private readonly isPartOfPlan = false,
  ) {}

  static async of(undelegated: Turn): Promise<Call> {
    const delegate = delegateOf(undelegated);
    const turn = undelegated.delegatedTo(delegate);
    const { task, run } = turn;
    const witness = run.options.journal && new Witness(turn);
    const templar = (witness?.turn ?? turn).templar();
    const entry = typeof task.runs === 'object' ? task.runs : computedModule(turn, templar);
    const module = await entry.load();
    const given = renderArguments(turn, entry, module, templar);
    run.options.signal.throwIfAborted();
    return new Call(turn, entry, module, given, templar.tainted, delegate, witness);
  }

  async inputs(reach: Reach): Promise<Inputs> {
    const { turn, module } = this;
    const { declared, extra } = await checkArguments(turn, module, this.given);
    const host = turn.run.options.connections.host(targetOf(turn, { delegate: this.delegate, ...reach }));
    await expandPaths(module.args, declared, host);
    const task = taskApi(turn, this.witness, {
      signal: reach.signal,
      delegated: this.delegate !== undefined,
      extraArgs: extra,
      shared: module.cluster && (await Meeting.join(turn, module, declared)),
      call: (name, args) => this.callOther(name, args, reach),
      warn: (message) => void this.warnings.push(message),
    });
    return [declared, host, task];
  }

  /** Does the half that changes nothing. */
  async prepare(reach: Reach): Promise<Prepared> {
    const inputs = await this.guard(() => this.inputs(reach));
    // Hosts wait for a cluster step without holding a fork, so theirs is taken only now.
    const inTurn = <T>(work: () => Promise<T>): Promise<T> =>
      this.guard(this.module.cluster && this.turn.task.runs === this.entry ? () => this.turn.run.forks(work) : work);
    const plan = async (): Promise<Prepared> => {
      const prepared = await inTurn(() => prepare(this.module, ...inputs));
      return { ...prepared, finish: () => inTurn(() => prepared.finish()) };
    };
    return this.isPartOfPlan ? plan() : this.turn.run.rivals.prepare(plan, inputs[1], reach.signal);
  }

  private async callOther(name: string, args: Fields, reach: Reach): Promise<Outcome> {
    const { turn } = this;
    const entry = turn.run.options.project.modules.require(name, turn.task.context, turn.task.at);
    const passed = Object.entries(args).filter(([, value]) => value !== undefined);
    const given = defaultArguments(turn, entry, turn.templar(), new Map(passed));
    for (const [key, value] of passed)
      given.set(key, { ...(this.given.get(key) ?? whole(null)), value: toValue(value) });
    const isPartOfPlan = this.isPartOfPlan || 'plan' in this.module;
    const call = new Call(
      turn,
      entry,
      await entry.load(),
      given,
      this.tainted,
      this.delegate,
      this.witness,
      isPartOfPlan,
    );
    try {
      return await (await call.prepare(reach)).finish();
    } finally {
      this.warnings.push(...call.warnings);
    }
  }

  /** An exception in a module fails its task, and not the run. */
  private async guard<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      const { signal, project } = this.turn.run.options;
      if (error instanceof RunnerError || signal.aborted) throw error;
      const { path } = this.entry;
      const isSystemError = error instanceof Error && 'syscall' in error;
      const isOurBug = path === undefined && !isSystemError && error instanceof Error;
      throw new RunnerError('module-crashed', `${this.module.name}: ${messageOf(error)}`, {
        at: path === undefined ? undefined : placeOfError(error, path, project.files),
        hint: isOurBug ? `This is a bug in runner. Please report it with this trace:\n${error.stack}` : undefined,
      });
    }
  }
}

function delegateOf({ keywords, run, task }: Turn): string | undefined {
  const delegate = keywords.value('delegate_to');
  if (delegate !== '') return delegate === undefined ? undefined : toText(delegate);
  run.warn({
    code: 'empty-delegate',
    message: '"delegate_to" is empty, so the task runs on its own host; ansible-core 2.19 and later refuse this',
    at: task.context.keywords.get('delegate_to')?.at,
    hint: 'Use "omit" for no delegate.',
  });
  return undefined;
}

function computedModule({ task, run }: Turn, templar: Templar): ModuleEntry {
  const name = toText(templar.render(authored(task.action, task.at)));
  return run.options.project.modules.require(name, task.context, task.at);
}
