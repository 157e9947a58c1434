// Finding the files that `include`, `import` and `extends` name.
import { dirname, join } from 'node:path';
import { RunnerError } from '../../errors/error.ts';
import type { SourceFile } from '../../errors/source.ts';
import type { FileReader } from '../../files/reader.ts';
import { isFile, type SearchPath } from '../../files/search.ts';
import { Undefined } from '../../values/markers.ts';
import type { Value } from '../../values/value.ts';
import { expectText } from '../python/expect.ts';
import type { Origin } from '../syntax/origin.ts';

export function originOf(file: SourceFile): Origin {
  return { source: file.text, at: { file, start: 0, end: file.text.length } };
}

/** Where the template file at `path` seeks those that it names. */
export function includeFolders(searchPath: SearchPath, path: string, besideFirst = false): string[] {
  const beside = dirname(path);
  const folders = [...searchPath, beside].flatMap((folder) => [join(folder, 'templates'), folder]);
  return [...new Set(besideFirst ? [beside, ...folders] : folders)];
}

/** One name, or a list from which the first that exists is taken. */
function namesIn(given: Value): string[] {
  return Array.isArray(given)
    ? given.filter((name) => !(name instanceof Undefined)).map(expectText)
    : [expectText(given)];
}

function climbs(name: string): boolean {
  return name.split('/').includes('..');
}

/** As in Jinja, a name never leaves the folders: `..` finds nothing, and a leading `/` means nothing. */
export function findIncluded(given: Value, folders: readonly string[], files: FileReader): Origin | undefined {
  const path = namesIn(given)
    .filter((name) => !climbs(name))
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find(isFile);
  return path === undefined ? undefined : originOf(files.source(path));
}

export function includedNotFound(given: Value, folders: readonly string[]): never {
  const names = namesIn(given);
  const leavesFolders = names.some((name) => climbs(name) || name.startsWith('/'));
  const hint = leavesFolders
    ? 'A template can name only files inside its search path. Use the "template" lookup for others.'
    : folders.length > 0
      ? `It was sought in: ${folders.join(', ')}`
      : undefined;
  throw new RunnerError('template-not-found', `cannot find the template "${names.join('" or "')}"`, { hint });
}
