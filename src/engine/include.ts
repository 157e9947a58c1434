// `include_tasks` and `include_role`: each host says what it wants, then those that want the same go through it together.
import { isAtLeast } from '../config/ansible-release.ts';
import { ParseError, RunnerError } from '../errors/error.ts';
import { withIncludeParams, withVars } from '../project/context.ts';
import type { Context, PlayNode, Task, Written } from '../project/model.ts';
import type { Loading } from '../project/project.ts';
import { addRoleToPlay, loadRole, type LoadedRole } from '../project/roles/load.ts';
import { includedRole, type RoleUse } from '../project/roles/use.ts';
import { readStatement } from '../project/statements.ts';
import { blockContext, checkBlockKeywords, loadTaskFile } from '../project/task-lists.ts';
import { findTaskFile } from '../project/task-files.ts';
import { asWritten, membersOf } from '../project/written.ts';
import { repr, toText } from '../values/print.ts';
import { remember } from '../values/remember.ts';
import { Dict, type Value } from '../values/value.ts';
import type { Layer } from '../inventory/layer.ts';
import type { Doubt } from '../values/unknown.ts';
import { Pending } from '../waiting/replay.ts';
import type { Position, Walk } from './batch.ts';
import { digest } from './journal/stamps.ts';
import { allDone, runOnHost, startTaskRun, throttleOf } from './task-run.ts';
import { labelOf } from './pipeline/loop.ts';
import { statementDefaults } from './pipeline/render-arguments.ts';
import { fromError, skipped, type Result } from './pipeline/result.ts';
import { orElse, Step } from './pipeline/step.ts';
import { falseConditionOf } from './plan/conditions.ts';
import { Reads } from './plan/planner.ts';
import { settle, spreadFailure } from './settle.ts';

/** What one host asks for, for one item. */
interface Request {
  /** Equal for requests that can be served together. */
  readonly key: string;
  readonly source: string;
  readonly label: Value | undefined;
  readonly fields: Dict;
  /** In a plan, why the host may not go through it. */
  readonly doubt?: Doubt | undefined;
  load(loading: Loading): PlayNode[];
}

interface IncludeGroup {
  readonly request: Request;
  readonly hosts: string[];
  readonly doubts: Map<string, Doubt>;
}

export async function runInclude(task: Task, hosts: readonly string[], position: Position, walk: Walk): Promise<void> {
  const { batch } = position;
  const { run } = batch;
  const { taskRun, runners } = await startTaskRun(task, hosts, position);
  const throttle = await throttleOf(new Step(taskRun, runners[0]!));
  const asked = new Map(runners.map((host) => [host, [] as Request[]]));
  const askHost = async (host: string): Promise<void> => {
    await runOnHost(new Step(taskRun, host), position, (step) => run.rendering(() => ask(step, asked.get(host)!)));
  };
  await allDone(runners.map((host) => (throttle ?? run.forks)(askHost, host)));
  const groups = new IncludeGroups();
  for (const [host, requests] of asked) if (!batch.exits.has(host)) groups.add(host, requests);

  const loaded: { nodes: PlayNode[]; members: string[]; doubts: Map<string, Doubt> }[] = [];
  for (const { request, hosts: members, doubts } of groups.inOrder) {
    try {
      const nodes = await run.rendering(() => loadWhole(request, batch.loading));
      run.options.prepareFor?.(nodes, batch.playRun.play.vars);
      for (const host of members) run.count(host, 'ok');
      run.emit({ type: 'included', source: request.source, hosts: members, label: request.label });
      loaded.push({ nodes, members, doubts });
    } catch (error) {
      // As in Ansible, a file that is not a valid list of tasks ends the run.
      if (error instanceof ParseError || !(error instanceof RunnerError)) throw error;
      for (const step of batch.going(members).map((host) => new Step(taskRun, host))) {
        if (doubts.has(step.host)) continue;
        // Nor does `ignore_errors` excuse a missing one, and it counts as failed even where it is rescued.
        settle(step, { ...fromError(error), hidden: step.hidden }, { ...position, rescuable: false }, 0);
      }
    }
  }
  run.emit({ type: 'task-end', task: taskRun.info });
  if (!batch.free) await spreadFailure(taskRun, hosts, position);
  for (const [index, { nodes, members, doubts }] of loaded.entries()) {
    // For reading ahead, where a guess will do: the first host stands for its group.
    const following = function* (): Generator<PlayNode> {
      for (let next = index + 1; next < loaded.length; next++)
        if (loaded[next]!.members[0] === members[0]) yield* loaded[next]!.nodes;
      yield* position.following?.() ?? [];
    };
    await walk(nodes, members, { ...position, following, ...(run.options.planner && { doubts }) });
  }
}

/** The name of an import in the file may wait for a lookup. The load then starts again, so it takes back what it has added. */
function loadWhole(request: Request, loading: Loading): PlayNode[] {
  const lists = Object.values(loading.play.additions) as unknown[][];
  const before = lists.map((list) => [...list]);
  try {
    return request.load(loading);
  } catch (error) {
    if (error instanceof Pending)
      for (const [index, list] of lists.entries()) list.splice(0, Infinity, ...before[index]!);
    throw error;
  }
}

/** Groups hosts by what they ask for, such that each host still gets its items in its own order. */
class IncludeGroups {
  readonly inOrder: IncludeGroup[] = [];
  private readonly indexesByKey = new Map<string, number[]>();

  add(host: string, requests: readonly Request[]): void {
    let last = -1;
    for (const request of requests) {
      const indexes = remember(this.indexesByKey, request.key, () => []);
      const joined = indexes.find((index) => index > last);
      last = joined ?? this.inOrder.push({ request, hosts: [], doubts: new Map() }) - 1;
      if (joined === undefined) indexes.push(last);
      this.inOrder[last]!.hosts.push(host);
      if (request.doubt) this.inOrder[last]!.doubts.set(host, request.doubt);
    }
  }
}

function ask(step: Step, requests: Request[]): Result {
  const falseCondition = falseConditionOf(step);
  if (falseCondition !== undefined) return skipped(falseCondition);
  const item = step.locals.findLast(({ origin }) => origin === 'loop');
  const request = step.task.runs === 'include_role' ? askForRole(step, item) : askForTasks(step, item);
  const label = item && labelOf(step, item.values.values()[0]!);
  const doubt = step.run.options.planner && step.stateOf(Reads).condition;
  requests.push({ ...request, label, doubt, key: `${request.key} ${item ? itemKey(item) : ''}` });
  return { fields: item ? request.fields : request.fields.set('changed', false) };
}

/** Spelling out the whole list for each item of an `extended` loop would cost the square of its length. */
function itemKey({ values }: Layer): string {
  const position = values.get('ansible_loop');
  const all = position instanceof Dict ? position.get('allitems') : undefined;
  if (!Array.isArray(all)) return repr(values);
  const listDigest = remember(listDigests, all, () => digest(repr(all)));
  const rest = values.entries().filter(([name]) => name !== 'ansible_loop');
  return `${repr(new Dict(rest))} ${repr((position as Dict).get('index')!)} ${listDigest}`;
}

const listDigests = new WeakMap<Value[], string>();

function askForTasks(step: Step, item: Layer | undefined): Omit<Request, 'label'> {
  const { task } = step;
  const { subject, options } = readStatement('include_tasks', task, task.at, statementDefaults(step, 'include_tasks'));
  const name = toText(step.render(subject)).trim();
  const find = (): string => findTaskFile(name, subject, task.enclosing);
  const path = orElse(name, find);
  return {
    key: path,
    source: path,
    fields: Dict.of({ include: name, include_args: includeArgs(step, options) }),
    load: (loading) =>
      loadTaskFile(loading, find(), subject, innerContext(loading, task, options.get('apply'), item), name),
  };
}

/** The options for the result, apart from the file or role. Only `apply` is not rendered yet, and stays as written. */
function includeArgs(step: Step, options: ReadonlyMap<string, Written>): Dict {
  const shown = [...options].filter(([name]) => !/^(|file|name|role|\w+_from)$/.test(name));
  return new Dict(
    shown.map(([name, written]) => [name, name === 'apply' ? asWritten(written.value) : step.render(written)]),
  );
}

function askForRole(step: Step, item: Layer | undefined): Omit<Request, 'label'> {
  const { task } = step;
  const args = readStatement('include_role', task, task.at, statementDefaults(step, 'include_role'));
  const use = includedRole(args, (written) => ({ ...written, value: step.render(written) }), task.vars);
  const name = toText(use.name.value);
  const entries = Object.values(use.entries).map((entry) => entry?.value ?? null);
  const given = Object.entries(use.entries).flatMap(([part, entry]) =>
    entry ? [[`${part}_from`, entry.value] as const] : [],
  );
  return {
    key: repr([name, ...entries, use.public ?? null, use.repeatable ?? null, use.validate, use.rescuable ?? null]),
    source: name,
    fields: Dict.of({ include_args: new Dict([['name', name], ...includeArgs(step, args.options), ...given]) }),
    load: (loading) => loadIncludedRole(loading, task, use, args.options.get('apply'), item),
  };
}

export function loadIncludedRole(
  loading: Loading,
  task: Task,
  use: RoleUse,
  apply: Written | undefined,
  item: Layer | undefined,
): PlayNode[] {
  const context = { ...innerContext(loading, task, apply, item), collections: task.context.collections };
  const rescuable =
    use.rescuable ?? (isAtLeast(loading.project.settings.get('RUNNER_ANSIBLE_VERSION'), '2.21') || undefined);
  let loaded: LoadedRole;
  try {
    loaded = loadRole(loading, { ...use, rescuable, item: item && itemKey(item) }, context, loadTaskFile);
  } catch (error) {
    const endsRun = rescuable === false && error instanceof RunnerError && error.code === 'missing-role';
    throw endsRun ? new ParseError(error.code, error.message, error) : error;
  }
  addRoleToPlay(loading, loaded, use.public ?? loading.project.settings.get('DEFAULT_PRIVATE_ROLE_VARS') === false);
  return loaded.nodes;
}

/** The include's `vars` and loop item reach its tasks, but of its keywords only those under `apply`. */
export function innerContext(
  loading: Loading,
  task: Task,
  apply: Written | undefined,
  item: Layer | undefined,
): Context {
  const params = { origin: 'include vars', values: task.vars };
  const context = withIncludeParams(withVars(task.enclosing, params), params, ...(item ? [item] : []));
  if (!apply || apply.value === null) return context;
  const keywords = membersOf(apply, '"apply"');
  checkBlockKeywords(loading.project, keywords, '"apply"');
  return blockContext(loading, keywords, context, 'apply vars');
}
