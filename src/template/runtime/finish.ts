// What leaves a template: plain data, of which nothing else holds any part that may change.
import { Callable } from '../../values/callable.ts';
import { Encrypted, OMIT, Template, Undefined } from '../../values/markers.ts';
import { joinLists, LayeredDict, sharedHeight, sharedStart } from '../../values/shared.ts';
import { checkNesting, Dict, PyObject, type Value } from '../../values/value.ts';
import { typeError } from '../python/errors.ts';
import { Markup, Range } from '../python/objects.ts';
import { LazyDict } from './stored.ts';

/** A copy, down to what is shared, with lists for tuples and without `omit`. `convert` stands in for each object. */
export function rebuild(value: Value, convert: (object: PyObject) => Value, depth = 0): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof PyObject) return convert(value);
  const original = (value instanceof LazyDict && value.untouched) || value;
  const height = sharedHeight(original);
  checkNesting(depth + (height ?? 1) - 1);
  if (height !== undefined) return original;
  if (value instanceof LayeredDict) {
    const top = rebuild(value.top, convert, depth) as Dict;
    // Where `omit` has taken a key out, it has to leave the base too.
    if (top.size === value.top.size) return new LayeredDict(rebuild(value.base, convert, depth) as Dict, top);
  }
  if (Array.isArray(value)) {
    const start = sharedStart(value);
    if (start) {
      const [kept, rest] = [start, value.slice(start.length)].map((part) => rebuild(part, convert, depth) as Value[]);
      return joinLists(kept!, rest!);
    }
    const items = value.map((item) => rebuild(item, convert, depth + 1));
    return items.includes(OMIT) ? items.filter((item) => item !== OMIT) : items;
  }
  const dict = new Dict();
  for (const key of value.keys()) {
    const member = rebuild(value.get(key) ?? null, convert, depth + 1);
    if (member !== OMIT) dict.set(key instanceof Markup || key instanceof Template ? key.text() : key, member);
  }
  return dict;
}

export const UNCALLED_HINT = 'Add "()" to call it. To read a key that has the name of a method, write ["name"].';

/** `onUnstorable` hears of a value that ansible-core 2.19 and later would refuse as a result. */
export function finish(root: Value, keepsVaults: boolean, onUnstorable: (value: PyObject) => void): Value {
  return rebuild(root, (value) => {
    if (value instanceof Undefined) return value.raise();
    if (value instanceof Encrypted && keepsVaults) return value;
    if (value instanceof Markup || value instanceof Encrypted || value instanceof Template) return value.text();
    if (value instanceof Callable) throw typeError(`the result is the function "${value.name}"`, UNCALLED_HINT);
    if (value === OMIT || (value.plain && !(value instanceof Range))) return value;
    onUnstorable(value);
    return value instanceof Range ? value.items() : value.text();
  });
}
