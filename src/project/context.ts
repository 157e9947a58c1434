// How keywords pass from a play, role, block or import to what it encloses.
import { ParseError, type Warn } from '../errors/error.ts';
import type { Layer } from '../inventory/layer.ts';
import { toText } from '../values/print.ts';
import { markVaulted } from '../values/secrets.ts';
import { Dict } from '../values/value.ts';
import { INHERITED, type Keyword } from './keywords.ts';
import { roleChain, type Context, type Written } from './model.ts';
import { oneOrMany, pieceOf, sourceText, wrongShape } from './written.ts';

/** The limit on nested includes. Real projects stay below 20, and an endless recursion reaches it quickly. */
const MAX_DEPTH = 256;

export function rootContext(playbookFolder: string): Context {
  return {
    keywords: new Map(),
    when: [],
    tags: [],
    environment: [],
    moduleDefaults: [],
    collections: [],
    vars: [],
    includeParams: [],
    role: undefined,
    playbookFolder,
    taskFolders: [],
    searchPath: [playbookFolder],
    depth: 0,
    handler: false,
  };
}

/** The context inside something with these keywords, apart from its `vars`. `also` names keywords that are not inherited. */
export function enclose(outer: Context, own: ReadonlyMap<string, Written>, also: readonly Keyword[] = []): Context {
  const keywords = new Map(outer.keywords);
  for (const name of [...INHERITED, ...also]) {
    const written = own.get(name);
    if (written && written.value !== null) keywords.set(name, { ...written, outer: outer.keywords.get(name) });
  }
  const more = (name: Keyword): Written[] => oneOrMany(own.get(name));
  const collections = more('collections').map(({ value }) => toText(value));
  return {
    ...outer,
    keywords,
    when: [...outer.when, ...more('when')],
    tags: [...outer.tags, ...readTags(own.get('tags'))],
    environment: [...outer.environment, ...more('environment')],
    moduleDefaults: [...outer.moduleDefaults, ...more('module_defaults')],
    collections: collections.length > 0 ? [...collections, ...outer.collections] : outer.collections,
  };
}

/** The same context, with the keywords of `overrides` winning over any nearer ones. */
export function withOverrides(context: Context, overrides: Context): Context {
  const last = (all: readonly Written[], winners: readonly Written[]): Written[] => [
    ...all.filter((written) => !winners.includes(written)),
    ...winners,
  ];
  return {
    ...context,
    keywords: new Map([...context.keywords, ...overrides.keywords]),
    environment: last(context.environment, overrides.environment),
    moduleDefaults: last(context.moduleDefaults, overrides.moduleDefaults),
  };
}

/** Tags in plain text are split at commas. An item of a list, or a template's result, is not split. */
export function readTags(written: Written | undefined): Written[] {
  const text = written && sourceText(written.value);
  if (!written || text === undefined) return oneOrMany(written);
  return text.split(/,(?![^{]*\}\})/).map((tag) => pieceOf(written, tag.trim()));
}

export function withVars(context: Context, layer: Layer): Context {
  return layer.values.size === 0 ? context : { ...context, vars: [...context.vars, layer] };
}

export function withIncludeParams(context: Context, ...layers: Layer[]): Context {
  return { ...context, includeParams: [...context.includeParams, ...layers] };
}

/** The context of tasks read from a file in `folder`. */
export function inFolder(context: Context, folder: string, from: Written): Context {
  const taskFolders = [...new Set([folder, ...context.taskFolders])];
  const rolePaths = roleChain(context.role).map(({ path }) => path);
  const searchPath = [...new Set([...rolePaths.reverse(), folder, context.playbookFolder])];
  return { ...deeper(context, from), taskFolders, searchPath };
}

export function deeper(context: Context, { at }: Written): Context {
  if (context.depth < MAX_DEPTH) return { ...context, depth: context.depth + 1 };
  throw new ParseError('too-deep', `includes, imports and roles are nested more than ${MAX_DEPTH} deep`, {
    at,
    hint: 'Something probably includes itself without end.',
  });
}

/** The value of a `vars` keyword. */
export function readVars(written: Written | undefined, warn: Warn): Dict {
  if (written === undefined || written.value === null) return new Dict();
  const { value, at } = written;
  if (value instanceof Dict) return markVaulted(value);
  if (!Array.isArray(value) || !value.every((item) => item instanceof Dict)) {
    throw wrongShape(written, '"vars"', 'a dict', 'Write it as lines of "name: value".');
  }
  const hint = 'Remove the dashes: ansible-core 2.18 and later refuse this.';
  warn({ code: 'vars-list', message: '"vars" is a list of dicts', at, hint });
  return new Dict(value.flatMap((item) => markVaulted(item).entries()));
}
