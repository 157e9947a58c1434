// YAML as Ansible reads it.
import type { SourceFile } from '../../errors/source.ts';
import type { Value } from '../value.ts';
import { Constructor } from './construct.ts';
import { readJsonFile } from './json-file.ts';
import { invalidYaml } from './mistakes.ts';
import type { YamlOptions } from './options.ts';
import { composeDocuments } from './syntax.ts';

/** A file of one document, or of JSON. An empty file is null. */
export function parseYaml(file: SourceFile, options: YamlOptions = {}): Value {
  const json = readJsonFile(file, options);
  if (json !== undefined) return json;
  const [first, second] = composeDocuments(file);
  if (second) {
    const [start] = second.range;
    const hint = 'Remove this "---", or move what follows it to a file of its own.';
    throw invalidYaml({ file, start, end: start + 3 }, 'a second document starts here', hint);
  }
  return new Constructor(file, options).build(first?.contents ?? null);
}

/** Every document in a file, each read as YAML even where it is also JSON. */
export function parseYamlDocuments(file: SourceFile, options: YamlOptions = {}): Value[] {
  return composeDocuments(file).map(({ contents }) => new Constructor(file, options).build(contents));
}
