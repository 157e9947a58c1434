// Files of variables, wherever they are: group_vars, host_vars, a role, `vars_files` and `include_vars`.
import { extname, join } from 'node:path';
import { ParseError } from '../errors/error.ts';
import { typeName } from '../values/print.ts';
import { markVaulted } from '../values/secrets.ts';
import { Dict } from '../values/value.ts';
import type { FileReader } from './reader.ts';
import { isFile, isFolder, listFolder } from './search.ts';

/** An empty file has no variables. */
export function readVariableFile(files: FileReader, path: string): Dict {
  const data = files.data(path);
  if (data instanceof Dict) return markVaulted(data);
  if (data === null || (Array.isArray(data) && data.length === 0)) return new Dict();
  const file = files.source(path);
  const start = Math.max(0, file.text.search(/^(?!---)[^#\s]/m));
  throw new ParseError('invalid-vars', `a file of variables must be a mapping, but this is a ${typeName(data)}`, {
    at: { file, start, end: start + 1 },
    hint: 'Write each variable as "name: value", not as "name=value" or in a list.',
  });
}

/** The files at every depth of a folder, weakest first. A subfolder with a dot in its name is passed over. */
export function variableFilesIn(folder: string, extensions: readonly string[]): string[] {
  const entries = listFolder(folder).filter((entry) => !entry.startsWith('.') && !entry.endsWith('~'));
  return entries.flatMap((entry) => {
    const [path, extension] = [join(folder, entry), extname(entry)];
    if (isFile(path)) return extension === '' || extensions.includes(extension) ? [path] : [];
    return extension === '' && isFolder(path) ? variableFilesIn(path, extensions) : [];
  });
}
