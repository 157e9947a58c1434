// Finding and reading files on the controller.
import { basename, join } from 'node:path';
import { RunnerError } from '../../errors/error.ts';
import { candidates, findFile, isFile, isFolder } from '../../files/search.ts';
import { decodeText } from '../../text/encodings.ts';
import { glob } from '../../text/glob.ts';
import { baseName, directoryName, joinPaths, normalizePath } from '../../text/paths.ts';
import { Undefined } from '../../values/markers.ts';
import { Dict, type Value } from '../../values/value.ts';
import { isSince } from '../filters/define.ts';
import type { Lookup, RenderContext } from '../plugins.ts';
import { expectDict, expectText } from '../python/expect.ts';
import { stripText } from '../python/strings.ts';
import { booleanOption, type Lookups, requireFile, withOptions } from './define.ts';

function readText(context: RenderContext, term: Value): string {
  return decodeText(context.environment.files.bytes(requireFile(context, 'files', expectText(term))));
}

/** Only the last part of the pattern may have wildcards. The first folder with a match wins. */
function filesMatching(pattern: string, { searchPath }: RenderContext): string[] {
  const folder = directoryName(pattern);
  const folders = folder
    ? candidates(searchPath, 'files', folder).filter(isFolder).slice(0, 1)
    : searchPath.flatMap((root) => [join(root, 'files'), root]);
  for (const place of folders) {
    const found = glob(joinPaths(normalizePath(place).replace(/[*?[]/g, '[$&]'), baseName(pattern))).filter(isFile);
    if (found.length > 0) return found;
  }
  return [];
}

/** Names from text or nested lists. One that uses an undefined variable is passed over. */
function namesIn(value: Value, separators: RegExp): string[] {
  if (value instanceof Undefined || value === null) return [];
  return Array.isArray(value)
    ? value.flatMap((item) => namesIn(item, separators))
    : expectText(value).split(separators);
}

function firstExisting(names: string[], kind: string, { searchPath }: RenderContext): string | undefined {
  for (const name of names) {
    const path = name === '' ? undefined : findFile(searchPath, kind, name);
    if (path !== undefined) return normalizePath(path);
  }
  return undefined;
}

const firstFound: Lookup = withOptions({ files: [], paths: [], skip: false }, (terms, options, context) => {
  let { paths, skip } = options;
  function expand(term: Value): string[] {
    if (Array.isArray(term)) return term.flatMap(expand);
    // A dict's options replace those given so far, for the terms after it too.
    if (term instanceof Dict) [paths, skip] = [term.get('paths') ?? [], term.get('skip') ?? options.skip];
    const files = namesIn(term instanceof Dict ? (term.get('files') ?? []) : term, /[,;]/);
    const folders = namesIn(paths, /[,:;]/);
    return folders.length > 0 ? folders.flatMap((folder) => files.map((file) => joinPaths(folder, file))) : files;
  }
  const names = expand(terms.length > 0 ? [...terms] : options.files);
  const folder = context.loopFolder ?? (isSince(context, '2.21') ? (context.actionFolder ?? 'files') : undefined);
  const found = firstExisting(names, folder ?? '', context);
  if (found !== undefined || booleanOption(skip)) return found === undefined ? [] : [found];
  const inFiles = folder === undefined ? firstExisting(names, 'files', context) : undefined;
  if (inFiles !== undefined) {
    const message = 'first_found found this only under files/, where ansible-core 2.20 does not look';
    context.warn('first-found-in-files', message, 'Add "files" to its paths.');
    return [inFiles];
  }
  throw new RunnerError('missing-file', `No file was found when using first_found: ${names.join(', ')}`, {
    hint: 'Add "skip: true" to carry on without one.',
  });
});
firstFound.acceptsUndefined = true;

const JINJA_OPTION = /^(?:(?:variable|comment|block)_(?:start|end)_string|trim_blocks|lstrip_blocks)$/;

export const templateLookup: Lookup = (terms, options, context) => {
  const variables = expectDict(options.get('template_vars') ?? new Dict());
  const jinja = new Map([...options].filter(([name]) => JINJA_OPTION.test(name)));
  return terms.map((term) =>
    context.renderFile(requireFile(context, 'templates', expectText(term)), { variables, jinja, besideFirst: true }),
  );
};

export const fileLookups: Lookups = {
  first_found: firstFound,
  fileglob: (terms, _, context) => terms.flatMap((term) => filesMatching(expectText(term), context)),

  file: withOptions({ lstrip: false, rstrip: true }, (terms, { lstrip, rstrip }, context) =>
    terms.map((term) => {
      const text = readText(context, term);
      const started = booleanOption(lstrip) ? stripText(text, undefined, 'left') : text;
      return booleanOption(rstrip) ? stripText(started, undefined, 'right') : started;
    }),
  ),

  unvault: (terms, _, context) =>
    terms.map((term) => {
      const text = readText(context, term);
      context.environment.secrets.addVaulted(text, basename(expectText(term)));
      return text;
    }),

  'community.general.binary_file': (terms, _, context) =>
    terms.map((term) =>
      context.environment.files.bytes(requireFile(context, 'files', expectText(term))).toString('base64'),
    ),
};
