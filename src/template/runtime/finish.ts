// What leaves a template: plain data that nothing else holds.
import { Callable } from '../../values/callable.ts';
import { Encrypted, OMIT, Template, Undefined } from '../../values/markers.ts';
import { checkNesting, Dict, PyObject, type Value } from '../../values/value.ts';
import { typeError } from '../python/errors.ts';
import { Markup, Range } from '../python/objects.ts';

/** A deep copy with lists for tuples and without `omit`, in which `convert` stands in for each object. */
export function rebuild(value: Value, convert: (object: PyObject) => Value, depth = 0): Value {
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof PyObject) return convert(value);
  checkNesting(depth);
  if (Array.isArray(value)) {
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
export function finish(root: Value, onUnstorable: (value: PyObject) => void): Value {
  return rebuild(root, (value) => {
    if (value instanceof Undefined) return value.raise();
    if (value instanceof Markup || value instanceof Encrypted || value instanceof Template) return value.text();
    if (value instanceof Callable) throw typeError(`the result is the function "${value.name}"`, UNCALLED_HINT);
    if (value === OMIT || (value.plain && !(value instanceof Range))) return value;
    onUnstorable(value);
    return value instanceof Range ? value.items() : value.text();
  });
}
