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
import { firstMatches, isShapeless, nameOf, namesOf, type Name, type Occasion } from './names.ts';
import { levelAt, type Place, type Route } from './place.ts';

export interface Included {
  readonly nodes: readonly PlayNode[];
  readonly route: Route;
}

interface Target {
  /** The file of tasks, or a role with its entry point. */
  readonly key: string;
  readonly guessed: boolean;
  readonly load: () => PlayNode[];
}

/** Includes that include one another can make exponentially many paths. */
const MAX_VISITS = 200;

/** Yields what an include may load. Each is loaded lazily, since an earlier role may add to the play's variables. */
export function* includedBy(place: Place): Generator<Included> {
  const { stage, task } = place;
  const chain = [...place.chain, task.at?.file.path ?? ''];
  const targets = task.runs === 'include_role' ? roleTargets(place) : fileTargets(place);
  for (const { key, guessed: isGuess, load } of targets) {
    const guessed = place.guessed || isGuess;
    const visits = stage.visits.get(`${guessed} ${key}`) ?? 0;
    if (chain.includes(key) || visits >= (guessed ? 1 : MAX_VISITS)) continue;
    stage.visits.set(`${guessed} ${key}`, visits + 1);
    const nodes = stage.findings.loading(guessed ? 'warning' : 'error', task.at, load);
    const route = { ...place, guessed, conditional: place.conditional || isGuess, chain: [...chain, key] };
    if (nodes) yield { nodes, route };
  }
}

function fileTargets(place: Place): Target[] {
  const { stage, task } = place;
  const { subject, options } = readStatement('include_tasks', task, task.at);
  const names = namesOf(place, subject.value);
  const targets = names.flatMap((name) => {
    const find = (): string[] => [findTaskFile(name.text, subject, task.enclosing)];
    const paths =
      name.kind === 'pattern'
        ? taskFilesLike(place, name, taskFileCandidates(name.text, task.enclosing))
        : (stage.findings.attempt(levelIfMissing(place, name), subject.at, find) ?? []);
    const load = (path: string): PlayNode[] =>
      loadTaskFile(
        stage.loading,
        path,
        subject,
        innerContext(stage.loading, task, options.get('apply'), name.item),
        name.text,
      );
    return paths.map((path) => ({ key: path, guessed: name.kind === 'pattern', load: () => load(path) }));
  });
  if (targets.length === 0 && names.some(({ kind }) => kind === 'pattern')) passOver(place, subject);
  return targets;
}

function roleTargets(place: Place): Target[] {
  const { stage, task } = place;
  const args = readStatement('include_role', task, task.at);
  return namesOf(place, args.subject.value).flatMap((name) => {
    // A conditionally included role is often installed only where the condition holds, so its absence is a warning.
    const level = place.conditional ? 'warning' : levelIfMissing(place, name);
    const find = (): string => findRole(stage.project, { ...args.subject, value: name.text }, task.context).path;
    const path = name.kind === 'pattern' ? passOver(place, args.subject) : stage.findings.attempt(level, task.at, find);
    if (path === undefined) stage.lacksRoles = true;
    return path === undefined ? [] : entryTargets(place, args, name, path);
  });
}

function entryTargets(place: Place, args: StatementArguments, role: Name & Occasion, path: string): Target[] {
  const from = args.options.get('tasks_from');
  const target = (entry: string, guessed: boolean): Target => {
    const valueOf = (written: Written): Value => {
      if (written === args.subject) return role.text;
      return written === from ? entry : (role.knowledge.known(written.value) ?? null);
    };
    const load = (): PlayNode[] => {
      const use = includedRole(args, (written) => ({ ...written, value: valueOf(written) }), place.task.vars);
      // A run tells the uses of a role apart by their items, which may be unknown here.
      const { stage, task } = place;
      const enclosing = role.item ? withIncludeParams(task.enclosing, role.item) : task.enclosing;
      return loadIncludedRole(stage.loading, { ...task, enclosing }, use, args.options.get('apply'), undefined);
    };
    return { key: `${path} ${entry}`, guessed, load };
  };
  const entries =
    from &&
    (place.task.loop && typeof args.subject.value === 'string'
      ? namesOf(place, from.value)
      : [nameOf(from.value, role.knowledge) ?? []].flat());
  if (!entries?.length) return [target('main', false)];
  return entries.flatMap((entry) => {
    if (entry.kind !== 'pattern') return [target(entry.text, false)];
    const stem = join(path, 'tasks', entry.text.replace(/\.ya?ml$/, ''));
    const files = taskFilesLike(place, { ...entry, text: stem }, [`${stem}.y*ml`]);
    if (files.length === 0) passOver(place, from!);
    return files.map((file) => target(file.slice(join(path, 'tasks/').length), true));
  });
}

function taskFilesLike({ stage }: Place, name: Name, patterns: readonly string[]): string[] {
  const holdsTasks = (path: string): boolean => {
    const data = stage.findings.loading('warning', undefined, () => orUndefined(() => stage.project.files.data(path)));
    const isPlay = (item: Value): boolean =>
      !(item instanceof Dict) ||
      item.keys().some((key) => typeof key === 'string' && /^hosts$|import_playbook$/.test(key));
    return Array.isArray(data) && !data.some(isPlay);
  };
  const isWanted = (path: string): boolean => /\.ya?ml$/.test(path) && isFile(path) && holdsTasks(path);
  return isShapeless(name) ? [] : firstMatches(patterns, isWanted);
}

function levelIfMissing(place: Place, { kind }: Name): Level {
  return kind === 'written' ? levelAt(place) : 'warning';
}

function passOver({ stage }: Place, { at }: Written): undefined {
  const message = 'this include is not followed: only a run can know what it names';
  stage.findings.passOver({ code: 'not-followed', message, at });
}
