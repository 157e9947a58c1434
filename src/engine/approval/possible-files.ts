// The controller's files that a step may read in the run, though its plan stopped short of them.
import { join } from 'node:path';
import { candidates, expandHome } from '../../files/search.ts';
import { readArguments } from '../../project/arguments.ts';
import type { Written } from '../../project/model.ts';
import { escapeWildcards as literal } from '../../text/glob.ts';
import { toText } from '../../values/print.ts';
import { moduleOf, orElse, type Step } from '../pipeline/step.ts';

const KINDS = ['files', 'templates', 'vars'];
const ROLE_FOLDERS = [...KINDS, 'tasks', 'handlers', 'defaults', 'meta', 'library', 'module_utils'];
/** The arguments that name a file on the controller. */
const SOURCES = ['src', 'file', 'dir'];
/** A lookup of a file whose name is written out. The text may be quoted once more, as part of a mapping. */
const LOOKUP =
  /\b(?:lookup|query|q)\(\s*\\?['"][\w.]*(?:file|fileglob|template|unvault)\\?['"]\s*,\s*\\?['"]([^'"\\]+)\\?['"]\s*[,)]/g;

/** Patterns for `glob`. A folder stands for all that it holds. */
export async function possibleFilesOf(step: Step): Promise<string[]> {
  const { runs, context } = step.task;
  const { role, playbookFolder, taskFolders } = context;
  const isInclude = runs === 'include_tasks' || runs === 'include_role';
  const searchPath = context.searchPath.map(literal);
  const patterns = searchPath.flatMap((folder) => KINDS.map((kind) => join(folder, kind)));
  if (role) patterns.push(...ROLE_FOLDERS.map((name) => join(literal(role.path), name)));
  if (isInclude) {
    const folder = literal(playbookFolder);
    patterns.push(join(folder, 'tasks'), ...ROLE_FOLDERS.map((name) => join(folder, 'roles/*', name)));
    patterns.push(...[playbookFolder, ...taskFolders].map((one) => join(literal(one), '*.y*ml')));
  }
  const module = await moduleOf(step.task);
  const shape = { freeForm: isInclude ? 'file' : module?.freeForm, names: Object.keys(module?.args ?? {}) };
  const written = orElse<ReadonlyMap<string, Written>>(new Map(), () => readArguments(step.task, shape).named);
  const sources = SOURCES.flatMap((name) => written.get(name) ?? []).flatMap((source) => patternOf(step, source) ?? []);
  // A command may start with a script of the controller's.
  const script = /^[\w-]*[./][\w./-]+/.exec(toText(written.get('cmd')?.value ?? ''))?.[0];
  if (script && !script.startsWith('/')) sources.push(script);
  const { loop } = step.task;
  const texts = [...step.task.args, ...context.when, ...(loop ? [loop.source] : [])].map(({ value }) => toText(value));
  sources.push(...texts.flatMap((text) => Array.from(text.matchAll(LOOKUP), ([, term]) => expandHome(term!))));
  if (loop?.lookup?.endsWith('fileglob'))
    sources.push(...[loop.source.value].flat().filter((term) => typeof term === 'string'));
  return [...patterns, ...sources.flatMap((source) => candidates(searchPath, 'files', source))];
}

/** An absolute name is passed over unless it is in the project, since it may be the host's, as with `remote_src`. */
function patternOf(step: Step, source: Written): string | undefined {
  const folder = step.task.context.playbookFolder;
  const withWildcards = literal(toText(source.value).replace(/^\{\{\s*playbook_dir\s*\}\}/, () => folder)).replace(
    /\{\{.*?\}\}/g,
    '*',
  );
  const pattern = orElse(withWildcards, () => literal(toText(step.render(source))));
  const inProject = pattern.startsWith(`${literal(folder)}/`) ? pattern.slice(literal(folder).length + 1) : pattern;
  return /^[/~]|^[*./]*$/.test(inProject) ? undefined : pattern;
}
