// Loads one use of a role, with its dependencies, into nodes.
import { join } from 'node:path';
import { isAtLeast } from '../../config/ansible-release.ts';
import { ParseError, RunnerError, withPosition } from '../../errors/error.ts';
import { isFolder } from '../../files/search.ts';
import { readVariableFile } from '../../files/variable-files.ts';
import type { Layer } from '../../inventory/layer.ts';
import { parseBoolean } from '../../values/boolean.ts';
import { fingerprint } from '../../values/fingerprint.ts';
import { toText } from '../../values/print.ts';
import { Dict } from '../../values/value.ts';
import { deeper, enclose, inFolder, withOverrides, readTags, withIncludeParams } from '../context.ts';
import { roleChain, tasksIn, type Context, type Role, type PlayNode, type Task, type Written } from '../model.ts';
import { earlyRender, loadEach, type Loading, type Project } from '../project.ts';
import { implicitTask } from '../task.ts';
import { itemsOf, membersOf, oneOrMany, whole } from '../written.ts';
import { findRole, findRoleFile, findRoleVariables, type RoleLocation } from './find.ts';
import { listedRole, type RolePart, type RoleUse } from './use.ts';

/** A role may depend on itself with other parameters, so only a circle that goes on for this long is refused. */
const MAX_SELF_DEPENDENCIES = 8;

/** The loader is passed in to avoid an import cycle, since tasks may in turn import roles. */
type TaskFileLoader = (loading: Loading, path: string, from: Written, context: Context) => PlayNode[];

export interface LoadedRole {
  readonly role: Role;
  /** Its dependencies' nodes, then its own. */
  readonly nodes: PlayNode[];
  /** Its dependencies' lists, then its own. */
  readonly handlers: (readonly Task[])[];
}

/** `include` is the context of the include or import that led here. As in Ansible, its keywords beat a dependency's. */
export function loadRole(
  loading: Loading,
  use: RoleUse,
  outer: Context,
  loadTaskFile: TaskFileLoader,
  include = use.included ? outer : undefined,
): LoadedRole {
  const { project } = loading;
  // As in Ansible, the parameters of the role that includes another outrank the `vars` of that include.
  const params = use.included && outer.role ? [outer.role.params] : [];
  const entered = withIncludeParams(enclose(outer, use.keywords), ...params);
  const enclosing = include && use.keywords.size > 0 ? withOverrides(entered, include) : entered;
  const location = findRole(project, use.name, enclosing);
  if (!use.included) refuseCycle(location.path, use, outer);
  project.modules.addBeside(location.path);
  project.plugins.addBeside(location.path);

  const meta = readMeta(project, location.path, 'main');
  const dependencies: Role[] = [];
  const role: Role = {
    ...location,
    identity: identify(location, use),
    repeatable: use.repeatable ?? parseBoolean(meta.get('allow_duplicates')?.value ?? false) ?? false,
    included: use.included,
    parent: outer.role,
    dependencies,
    defaults: readVariables(project, location, use, 'defaults'),
    vars: readVariables(project, location, use, 'vars'),
    entryVars: { origin: `vars given to role ${location.name}`, values: use.vars },
    params: { origin: `parameters of role ${location.name}`, values: use.params },
  };
  // A role sees its own collections, and not those of the play that uses it.
  const ownCollections = oneOrMany(meta.get('collections')).map(({ value }) => toText(value));
  const collections = [...(location.collection ? [location.collection] : []), ...ownCollections];
  const context: Context = { ...deeper(enclosing, use.name), role, collections, taskFolders: [] };

  const render = earlyRender(loading, context);
  const before = loadEach(project, itemsOf(meta.get('dependencies'), '"dependencies"'), (item) => {
    const dependency = loadRole(loading, listedRole(item, render, project.warn), context, loadTaskFile, include);
    dependencies.push(dependency.role);
    return [dependency];
  });

  const loadPart = (part: RolePart, partContext: Context): PlayNode[] => {
    const path = findRoleFile(location.path, part, entryName(use, part));
    if (path === undefined) refuseMissingEntry(project, location.path, use, part);
    return path === undefined ? [] : loadTaskFile(loading, path, use.name, partContext);
  };
  const body = [...validation(project, use, meta, context), ...loadPart('tasks', context)];
  const loadHandlers = (): PlayNode[] => loadPart('handlers', { ...context, handler: true });
  const handlers =
    project.shareHandlers?.(join(location.path, entryName(use, 'handlers')), loadHandlers) ?? loadHandlers();
  return {
    role,
    nodes: [...before.flatMap(({ nodes }) => nodes), { kind: 'role', role, body }],
    handlers: [...before.flatMap((dependency) => dependency.handlers), [...tasksIn(handlers)]],
  };
}

/** A role listed under `roles` ranks below every imported or included one, even those that it includes itself. */
export function addRoleToPlay({ play }: Loading, { role, handlers }: LoadedRole, isPublic: boolean): void {
  const { roles, publicRoles } = play.additions;
  // The play puts the handlers of listed roles before its own.
  if (role.included) play.additions.handlers.push(...handlers);
  for (const list of isPublic ? [roles, publicRoles] : [roles]) {
    const index = role.included ? list.length : list.findLastIndex(({ included }) => !included) + 1;
    list.splice(index, 0, role);
  }
}

function entryName({ entries }: RoleUse, part: RolePart): string {
  return toText(entries[part]?.value ?? 'main');
}

/** `main` may be missing; a file that was asked for by name may not, unless its whole folder is, before 2.21. */
function refuseMissingEntry({ warn, settings }: Project, path: string, use: RoleUse, part: RolePart): void {
  const name = entryName(use, part);
  if (name === 'main') return;
  const details = { at: use.entries[part]?.at, hint: `Looked in ${join(path, part)}.` };
  const error = new ParseError('missing-file', `the role has no ${part} file "${name}"`, details);
  const isStrict = use.rescuable !== undefined || isAtLeast(settings.get('RUNNER_ANSIBLE_VERSION'), '2.21');
  if (use.rescuable) throw new RunnerError(error.code, error.message, details);
  if (isStrict || isFolder(join(path, part))) throw error;
  warn(error);
}

function refuseCycle(path: string, { name }: RoleUse, { role }: Context): void {
  const chain = roleChain(role);
  if (chain.filter((outer) => outer.path === path).length < MAX_SELF_DEPENDENCIES) return;
  throw new ParseError('role-cycle', `the role "${toText(name.value)}" depends on itself`, {
    at: name.at,
    hint: `Break the circle among: ${[...new Set(chain.map((outer) => outer.name))].join(', ')}.`,
  });
}

function readMeta({ files }: Project, rolePath: string, entry: string): ReadonlyMap<string, Written> {
  const path = findRoleFile(rolePath, 'meta', entry);
  const data = path === undefined ? null : files.data(path);
  return data === null ? new Map() : membersOf(whole(data), `meta/${entry}`);
}

function readVariables(project: Project, role: RoleLocation, use: RoleUse, part: RolePart): Layer[] {
  const paths = findRoleVariables(role.path, part, entryName(use, part));
  if (paths.length === 0) refuseMissingEntry(project, role.path, use, part);
  return paths.map((path) => ({
    origin: `${part} of role ${role.name}`,
    values: withPosition(use.name.at, () => readVariableFile(project.files, path)),
  }));
}

function identify(
  { name, path }: RoleLocation,
  { params, vars, keywords, entries, included, item = '' }: RoleUse,
): string {
  const lists = [oneOrMany(keywords.get('when')), readTags(keywords.get('tags')), Object.values(entries)];
  return [name, path, included, item, params, vars, ...lists.map((list) => list.map((one) => one?.value ?? null))]
    .map(fingerprint)
    .join(' ');
}

/** The task that checks the role's variables against its `argument_specs`, if it has any for this entry point. */
function validation(project: Project, use: RoleUse, meta: ReadonlyMap<string, Written>, context: Context): PlayNode[] {
  const { path } = context.role!;
  const specs = readMeta(project, path, 'argument_specs').get('argument_specs') ?? meta.get('argument_specs');
  const entry = entryName(use, 'tasks');
  const written = use.validate && specs?.value ? membersOf(specs, '"argument_specs"').get(entry) : undefined;
  if (!written?.value) return [];
  const spec = membersOf(written, `the argument spec "${entry}"`);
  const summary = spec.get('short_description')?.value;
  const name = `Validating arguments against arg spec '${entry}'${summary ? ` - ${toText(summary)}` : ''}`;
  const args = Dict.of({ argument_spec: spec.get('options')?.value ?? new Dict(), provided_arguments: use.params });
  const always = inFolder({ ...context, tags: [...context.tags, whole('always')] }, path, use.name);
  return [implicitTask(project, name, 'ansible.builtin.validate_argument_spec', args, always, use.name.at)];
}
