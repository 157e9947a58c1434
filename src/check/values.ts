// What can be told of a value without rendering it.
import { Encrypted, Template } from '../values/markers.ts';
import { Secret } from '../values/secrets.ts';
import { Dict, DictView, type Value } from '../values/value.ts';

export function isConstant(value: Value): boolean {
  if (Array.isArray(value) || value instanceof Dict) return [...value.values()].every(isConstant);
  return !(value instanceof Template || value instanceof Encrypted || value instanceof Secret);
}

/** `seen` keeps a list that YAML's aliases repeat from being gone through again. */
export function* templatesIn(value: Value, seen = new Set<Value>()): Generator<Template> {
  if (value instanceof Template) yield value;
  const isContainer = Array.isArray(value) || (value instanceof Dict && !(value instanceof DictView));
  if (!isContainer || seen.has(value)) return;
  seen.add(value);
  for (const member of value.values()) yield* templatesIn(member, seen);
}
