// Loads what an `include_tasks` or `include_role` may bring in.
import { join } from 'node:path';
import { innerContext, loadIncludedRole } from '../../engine/include.ts';
import { isFile } from '../../files/search.ts';
import { withIncludeParams } from '../../project/context.ts';
import type { PlayNode, Written } from '../../project/model.ts';
import { findRole } from '../../project/roles/find.ts';
import { includedRole } from '../../project/roles/use.ts';
import { readStatement, type StatementArguments } from '../../project/statements.ts';
import { loadTaskFile } from '../../project/task-lists.ts';
import { findTaskFile, taskFileCandidates } from '../../project/task-files.ts';
import type { Level } from '../../report/problem.ts';
import { Dict, type Value } from '../../values/value.ts';
import { orUndefined } from '../unknowable.ts';
import { firstMatches, isFullyUnknown, nameOf, namesOf, type ResolvedName, type Iteration } from './names.ts';
import { levelAt, type TaskVisit, type Reachability } from './state.ts';

export interface Included {
  readonly nodes: readonly PlayNode[];
  readonly reach: Reachability;
}

interface IncludeTarget {
  /** The file of tasks, or a role with its entry point. */
  readonly key: string;
  readonly guessed: boolean;
  readonly load: () => PlayNode[];
}

/** Includes that include one another can make exponentially many paths. */
const MAX_VISITS = 200;

/** Yields what an include may load. Each is loaded lazily, since an earlier role may add to the play's variables. */
export function* includedBy(visit: TaskVisit): Generator<Included> {
  const { playScan, task } = visit;
  const chain = [...visit.chain, task.at?.file.path ?? ''];
  const targets = task.runs === 'include_role' ? roleTargets(visit) : fileTargets(visit);
  for (const { key, guessed: isGuess, load } of targets) {
    const guessed = visit.guessed || isGuess;
    const visits = playScan.visits.get(`${guessed} ${key}`) ?? 0;
    if (chain.includes(key) || visits >= (guessed ? 1 : MAX_VISITS)) continue;
    playScan.visits.set(`${guessed} ${key}`, visits + 1);
    const nodes = playScan.findings.loading(guessed ? 'warning' : 'error', task.at, load);
    const reach = { ...visit, guessed, conditional: visit.conditional || isGuess, chain: [...chain, key] };
    if (nodes) yield { nodes, reach };
  }
}

function fileTargets(visit: TaskVisit): IncludeTarget[] {
  const { playScan, task } = visit;
  const { subject, options } = readStatement('include_tasks', task, task.at);
  const names = namesOf(visit, subject.value);
  const targets = names.flatMap((name) => {
    const find = (): string[] => [findTaskFile(name.text, subject, task.enclosing)];
    const paths =
      name.kind === 'pattern'
        ? taskFilesLike(visit, name, taskFileCandidates(name.text, task.enclosing))
        : (playScan.findings.attempt(levelIfMissing(visit, name), subject.at, find) ?? []);
    const load = (path: string): PlayNode[] =>
      loadTaskFile(
        playScan.loading,
        path,
        subject,
        innerContext(playScan.loading, task, options.get('apply'), name.item),
        name.text,
      );
    return paths.map((path) => ({ key: path, guessed: name.kind === 'pattern', load: () => load(path) }));
  });
  if (targets.length === 0 && names.some(({ kind }) => kind === 'pattern')) reportUnchecked(visit, subject);
  return targets;
}

function roleTargets(visit: TaskVisit): IncludeTarget[] {
  const { playScan, task } = visit;
  const args = readStatement('include_role', task, task.at);
  return namesOf(visit, args.subject.value).flatMap((name) => {
    // A conditionally included role is often installed only where the condition holds, so its absence is a warning.
    const level = visit.conditional ? 'warning' : levelIfMissing(visit, name);
    const find = (): string => findRole(playScan.project, { ...args.subject, value: name.text }, task.context).path;
    const path =
      name.kind === 'pattern' ? reportUnchecked(visit, args.subject) : playScan.findings.attempt(level, task.at, find);
    if (path === undefined) playScan.lacksRoles = true;
    return path === undefined ? [] : entryTargets(visit, args, name, path);
  });
}

function entryTargets(
  visit: TaskVisit,
  args: StatementArguments,
  role: ResolvedName & Iteration,
  path: string,
): IncludeTarget[] {
  const from = args.options.get('tasks_from');
  const target = (entry: string, guessed: boolean): IncludeTarget => {
    const valueOf = (written: Written): Value => {
      if (written === args.subject) return role.text;
      return written === from ? entry : (role.staticVars.known(written.value) ?? null);
    };
    const load = (): PlayNode[] => {
      const use = includedRole(args, (written) => ({ ...written, value: valueOf(written) }), visit.task.vars);
      // A run tells the uses of a role apart by their items, which may be unknown here.
      const { playScan, task } = visit;
      const enclosing = role.item ? withIncludeParams(task.enclosing, role.item) : task.enclosing;
      return loadIncludedRole(playScan.loading, { ...task, enclosing }, use, args.options.get('apply'), undefined);
    };
    return { key: `${path} ${entry}`, guessed, load };
  };
  const entries =
    from &&
    (visit.task.loop && typeof args.subject.value === 'string'
      ? namesOf(visit, from.value)
      : [nameOf(from.value, role.staticVars) ?? []].flat());
  if (!entries?.length) return [target('main', false)];
  return entries.flatMap((entry) => {
    if (entry.kind !== 'pattern') return [target(entry.text, false)];
    const stem = join(path, 'tasks', entry.text.replace(/\.ya?ml$/, ''));
    const files = taskFilesLike(visit, { ...entry, text: stem }, [`${stem}.y*ml`]);
    if (files.length === 0) reportUnchecked(visit, from!);
    return files.map((file) => target(file.slice(join(path, 'tasks/').length), true));
  });
}

function taskFilesLike({ playScan }: TaskVisit, name: ResolvedName, patterns: readonly string[]): string[] {
  const holdsTasks = (path: string): boolean => {
    const data = playScan.findings.loading('warning', undefined, () =>
      orUndefined(() => playScan.project.files.data(path)),
    );
    const isPlay = (item: Value): boolean =>
      !(item instanceof Dict) ||
      item.keys().some((key) => typeof key === 'string' && /^hosts$|import_playbook$/.test(key));
    return Array.isArray(data) && !data.some(isPlay);
  };
  const isWanted = (path: string): boolean => /\.ya?ml$/.test(path) && isFile(path) && holdsTasks(path);
  return isFullyUnknown(name) ? [] : firstMatches(patterns, isWanted);
}

function levelIfMissing(visit: TaskVisit, { kind }: ResolvedName): Level {
  return kind === 'written' ? levelAt(visit) : 'warning';
}

function reportUnchecked({ playScan }: TaskVisit, { at }: Written): undefined {
  const message = 'this include is not followed: only a run can know what it names';
  playScan.findings.reportUnchecked({ code: 'not-followed', message, at });
}
