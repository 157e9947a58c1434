// Loads a playbook file into plays.
import { basename, dirname, join, resolve } from 'node:path';
import { ParseError, RunnerError } from '../errors/error.ts';
import { didYouMean } from '../errors/suggest.ts';
import { isSavedPlan } from '../files/saved-plan.ts';
import { expandHome, isFile, isFolder, listFolder } from '../files/search.ts';
import { builtinName } from '../text/plugin-name.ts';
import { toText } from '../values/print.ts';
import { Dict } from '../values/value.ts';
import { findCollection, splitQualified } from './collections.ts';
import { deeper, enclose, inFolder, readVars, rootContext } from './context.ts';
import { gatherTask } from './gathering.ts';
import { isKeyword, KEYWORDS, unknownKeyword, type Keyword } from './keywords.ts';
import { splitInlineVars } from './legacy-include.ts';
import { noAdditions, tasksIn, type Context, type Play, type Written } from './model.ts';
import { argumentValidation } from './play-arguments.ts';
import { throwOrTolerate, earlyRender, loadEach, missingFile, type Loading, type Project } from './project.ts';
import { addRoleToPlay, loadRole } from './roles/load.ts';
import { listedRole } from './roles/use.ts';
import { loadNodes, loadTaskFile } from './task-lists.ts';
import { dictOf, itemsOf, membersOf, whole } from './written.ts';

/** What the `import_playbook` entries that led to a play give it. */
interface Imports {
  readonly context: Context;
  readonly vars: Dict;
}

/** `name` is a path, or the fully qualified name of a collection's playbook. */
export function loadPlaybook(project: Project, name: string): Play[] {
  const context = rootContext(process.cwd());
  return loadFile(project, whole(name), { context, vars: new Dict() });
}

/** Plays that are already in memory, as if they were in a file in `folder`. */
export function loadPlays(project: Project, list: Written, folder: string, imports?: Imports): Play[] {
  project.modules.addBeside(folder);
  project.plugins.addBeside(folder);
  const context = { ...(imports?.context ?? rootContext(folder)), playbookFolder: folder, searchPath: [folder] };
  const here = { context, vars: imports?.vars ?? new Dict() };
  return loadEach(project, itemsOf(list, 'a playbook'), (item) => {
    const own = membersOf(item, 'a play');
    const importKey = [...own.keys()].find((key) => ['import_playbook', 'include'].includes(builtinName(key)));
    return importKey ? loadImport(project, own, importKey, here) : [loadPlay(project, own, item, here)];
  });
}

function loadFile(project: Project, name: Written, imports: Imports): Play[] {
  const { path, collection } = findPlaybook(project, name, imports.context.playbookFolder);
  const list = whole(project.files.data(path), { file: project.files.source(path), start: 0, end: 0 });
  if (list.value instanceof Dict && isSavedPlan(path)) {
    throw new ParseError('wrong-shape', 'this is a saved plan, and not a playbook', {
      at: list.at,
      hint: 'Carry it out with "runner apply".',
    });
  }
  if (list.value === null || (Array.isArray(list.value) && list.value.length === 0)) {
    throw new ParseError('empty-playbook', 'this playbook has no plays', {
      at: list.at,
      hint: 'Start one with "- hosts: all".',
    });
  }
  const context = { ...deeper(imports.context, name), collections: collection ? [collection] : [] };
  return loadPlays(project, list, dirname(path), { ...imports, context });
}

function findPlaybook({ settings }: Project, written: Written, folder: string): { path: string; collection?: string } {
  const name = toText(written.value);
  const path = resolve(folder, expandHome(name));
  if (isFile(path)) return { path };
  const qualified = splitQualified(name.replace(/\.ya?ml$/, ''));
  const root = qualified && findCollection(qualified.collection, folder, settings);
  const stem = root && join(root, 'playbooks', ...qualified.rest.split('.'));
  const found = stem && [`${stem}.yml`, `${stem}.yaml`].find(isFile);
  if (found) return { path: found, collection: qualified.collection };
  if (isFolder(path))
    throw new RunnerError('missing-file', `${name} is a folder, and not a playbook`, { at: written.at });
  const beside = isFolder(dirname(path)) ? listFolder(dirname(path)) : [];
  throw missingFile(name, [path], written.at, didYouMean(basename(path), beside));
}

function loadImport(project: Project, own: ReadonlyMap<string, Written>, key: string, outer: Imports): Play[] {
  for (const [name, written] of own) {
    if (name === key || isKeyword(name, 'import_playbook')) continue;
    throw unknownKeyword(name, written, 'import_playbook', KEYWORDS.import_playbook);
  }
  const inline = splitInlineVars(own.get(key)!, own.get('vars'), project.warn);
  const ownVars = readVars(inline.vars, project.warn);
  const vars = overlay(ownVars, outer.vars);
  const play = { vars, varsFiles: undefined, additions: noAdditions() };
  const name = earlyRender({ project, play }, outer.context)(inline.file);
  // Ansible accepts the other keywords here, and hands down none of them.
  const context = enclose(
    outer.context,
    new Map([...own].filter(([keyword]) => keyword === 'when' || keyword === 'tags')),
  );
  return loadFile(project, name, { context, vars });
}

/** One dict with the members of both, which keep their positions. */
function overlay(below: Dict, above: Dict): Dict {
  if (above.size === 0 || below.size === 0) return above.size === 0 ? below : above;
  const members = new Map([below, above].flatMap((dict) => [...membersOf(whole(dict), '"vars"')]));
  return dictOf([...members], whole(above).at).value;
}

function loadPlay(project: Project, members: ReadonlyMap<string, Written>, item: Written, imports: Imports): Play {
  const own = readKeywords(project, members, item);
  const vars = overlay(readVars(own.get('vars'), project.warn), imports.vars);
  const loading: Loading = {
    project,
    play: { vars, varsFiles: own.get('vars_files'), additions: noAdditions() },
  };
  const { additions } = loading.play;
  const context = inFolder(enclose(imports.context, own), imports.context.playbookFolder, item);

  const render = earlyRender(loading, context);
  const roles = loadEach(project, itemsOf(own.get('roles'), '"roles"'), (entry) => {
    const loaded = loadRole(loading, listedRole(entry, render, project.warn), context, loadTaskFile);
    addRoleToPlay(loading, loaded, !project.settings.get('DEFAULT_PRIVATE_ROLE_VARS'));
    return [loaded];
  });
  const ownHandlers = [...tasksIn(loadNodes(loading, own.get('handlers'), { ...context, handler: true }))];
  // The handlers of imported roles come last, even where a listed role imports them.
  additions.handlers.unshift(...roles.flatMap(({ handlers }) => handlers), ownHandlers);
  // Ansible's order of loading, which ranks the variables and handlers of the roles that each section imports.
  const preTasks = loadNodes(loading, own.get('pre_tasks'), context);
  const postTasks = loadNodes(loading, own.get('post_tasks'), context);
  const tasks = loadNodes(loading, own.get('tasks'), context);
  const sections = [
    [...argumentValidation(project, own, context, render), ...preTasks],
    [...roles.flatMap(({ nodes }) => nodes), ...tasks],
    postTasks,
  ];
  const gatherFacts = gatherTask(project, own, context, item);
  return {
    at: item.at,
    keywords: own,
    context,
    vars,
    gatherFacts,
    sections,
    roles: roles.map(({ role }) => role),
    additions,
  };
}

function readKeywords(project: Project, members: ReadonlyMap<string, Written>, { at }: Written): Map<Keyword, Written> {
  const own = new Map<Keyword, Written>();
  for (const [name, written] of members) {
    if (isKeyword(name, 'play')) {
      if (written.value !== null) own.set(name === 'user' ? 'remote_user' : name, written);
    } else if (members.has('hosts')) throwOrTolerate(project, strayPlayKey(name, written, members));
    else throw strayPlayKey(name, written, members);
  }
  if (own.has('hosts')) return own;
  throw new ParseError('no-hosts', 'this play names no hosts', {
    at,
    hint: 'Add "hosts: all", or a group or pattern.',
  });
}

function strayPlayKey(name: string, written: Written, members: ReadonlyMap<string, Written>): RunnerError {
  const error = unknownKeyword(name, written, 'a play', KEYWORDS.play);
  if (members.has('hosts') || error.hint?.startsWith('Did you mean')) return error;
  const hint = 'This looks like a list of tasks. A playbook puts them under "tasks:" in a play that has "hosts:".';
  return new ParseError(error.code, error.message, { at: error.at, hint });
}
