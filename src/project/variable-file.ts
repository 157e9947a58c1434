import type { FileReader } from '../files/reader.ts';
import { Dict } from '../values/value.ts';
import { whole, wrongShape } from './written.ts';

/** The variables in a file; an empty file has none. */
export function readVariableFile(files: FileReader, path: string): Dict {
  const data = files.data(path);
  if (data === null) return new Dict();
  if (data instanceof Dict) return data;
  const written = whole(data, { file: files.source(path), start: 0, end: 0 });
  throw wrongShape(written, 'a file of variables', 'a dict', 'Write it as lines of "name: value".');
}
