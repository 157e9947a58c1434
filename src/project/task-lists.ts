// Loads a list of tasks: blocks, imports and plain tasks.
import { dirname } from 'node:path';
import { ParseError, withPosition } from '../errors/error.ts';
import { builtinName } from '../text/plugin-name.ts';
import { authored, Template } from '../values/markers.ts';
import { toText } from '../values/print.ts';
import { readAction, type Action } from './action.ts';
import { enclose, inFolder, readVars, withVars } from './context.ts';
import { isKeyword, KEYWORDS, REPETITION, unknownKeyword } from './keywords.ts';
import type { ModuleEntry } from './modules/entry.ts';
import { modernInclude } from './legacy-include.ts';
import type { Block, Context, PlayNode, Written } from './model.ts';
import { throwOrTolerate, earlyRender, loadEach, type Loading, type Project } from './project.ts';
import { addRoleToPlay, loadRole } from './roles/load.ts';
import { includedRole } from './roles/use.ts';
import { isStatement, readStatement } from './statements.ts';
import { findImportedFile } from './task-files.ts';
import { buildTask, checkIncludeKeywords, readLoop } from './task.ts';
import { itemsOf, membersOf, whole, type Members } from './written.ts';

export function loadNodes(loading: Loading, list: Written | undefined, context: Context): PlayNode[] {
  return loadEach(loading.project, itemsOf(list, 'a list of tasks'), (item) => {
    const own = membersOf(item, 'a task');
    const isBlock = ['block', 'rescue', 'always'].some((section) => own.has(section));
    return isBlock ? [loadBlock(loading, own, item, context)] : loadTask(loading, own, item, context);
  });
}

/** The tasks of a file that `from` names. `includedAs` is that name, rendered, if it is an include's or import's. */
export function loadTaskFile(
  loading: Loading,
  path: string,
  from: Written,
  context: Context,
  includedAs?: string,
): PlayNode[] {
  const { files } = loading.project;
  const data = withPosition(from.at, () => files.data(path));
  const start = { file: files.source(path), start: 0, end: 0 };
  return loadNodes(loading, whole(data, start), { ...inFolder(context, dirname(path), from), includedAs });
}

/** The context inside a block, an import, or the `apply` of an include. */
export function blockContext({ project }: Loading, own: Members, outer: Context, origin: string): Context {
  return withVars(enclose(outer, own), { origin, values: readVars(own.get('vars'), project.warn) });
}

export function checkBlockKeywords(project: Project, own: Members, what: string): void {
  for (const [name, written] of own) {
    if (!isKeyword(name, 'block')) throwOrTolerate(project, unknownKeyword(name, written, what, KEYWORDS.block));
  }
}

function loadBlock(loading: Loading, own: Members, { at }: Written, outer: Context): Block {
  const repeats = ([name]: readonly [string, Written]): boolean =>
    name.startsWith('with_') || REPETITION.some((keyword) => keyword === name);
  checkBlockKeywords(loading.project, new Map([...own].filter((member) => !repeats(member))), 'a block');
  if (!own.has('block')) {
    throw new ParseError('no-block', '"rescue" and "always" need a "block"', {
      at,
      hint: 'Line them up with "block:", without a dash.',
    });
  }
  const context = blockContext(loading, own, outer, 'block vars');
  const repetition = [...own].filter((member) => repeats(member) || member[0] === 'name');
  const action = { name: 'block', at, args: [] };
  const control = repetition.some(repeats)
    ? buildTask(loading.project, new Map(repetition), action, 'block', context, at)
    : undefined;
  const section = (name: string): PlayNode[] => loadNodes(loading, own.get(name), context);
  return {
    kind: 'block',
    control,
    name: own.get('name'),
    at,
    context,
    body: section('block'),
    rescue: section('rescue'),
    always: section('always'),
  };
}

function loadTask(loading: Loading, own: Members, item: Written, context: Context): PlayNode[] {
  const { project } = loading;
  const modern = modernInclude(own, project.warn);
  if (modern) return loadNodes(loading, modern, context);

  const visible = own.has('collections') ? enclose(context, own) : context;
  const isKnown = (name: string): boolean => isStatement(builtinName(name)) || project.modules.knows(name, visible);
  const action = readAction(own, item.at, isKnown, (error) => throwOrTolerate(project, error));
  const name = builtinName(action.name);
  if (!isStatement(name)) {
    const module = authored(name) instanceof Template ? undefined : findModule(project, action, visible);
    return [buildTask(project, own, action, module, context, item.at)];
  }
  if (name === 'import_tasks' || name === 'import_role') return loadImport(loading, name, own, action, context);
  if (name !== 'meta') checkIncludeKeywords(project, own, name);
  return [buildTask(project, own, action, name, context, item.at)];
}

function findModule(project: Project, { name, at }: Action, context: Context): ModuleEntry | undefined {
  try {
    return project.modules.require(name, context, at);
  } catch (error) {
    throwOrTolerate(project, error);
    return undefined;
  }
}

function loadImport(
  loading: Loading,
  statement: 'import_tasks' | 'import_role',
  own: Members,
  action: Action,
  outer: Context,
): PlayNode[] {
  const { project } = loading;
  const loop = readLoop(own);
  if (loop) {
    const hint = `Use ${statement.replace('import', 'include')}.`;
    throw new ParseError('import-loop', `${statement} cannot loop`, { at: loop.source.keyAt, hint });
  }
  const args = readStatement(
    statement,
    { action: action.name, args: action.args, computedArgs: action.computedArgs },
    action.at,
  );
  const context = blockContext(loading, own, outer, 'import vars');
  const render = earlyRender(loading, context);
  if (statement === 'import_tasks') {
    const name = toText(render(args.subject).value);
    return loadTaskFile(loading, findImportedFile(name, args.subject, context), args.subject, context, name);
  }
  const use = includedRole(args, render, readVars(own.get('vars'), project.warn));
  const loaded = loadRole(loading, use, context, loadTaskFile);
  addRoleToPlay(loading, loaded, use.public ?? !project.settings.get('DEFAULT_PRIVATE_ROLE_VARS'));
  return loaded.nodes;
}
