// `value.name` and `value[key]`. No JavaScript property is ever read by a name that a template gave.
import type { Span } from '../../errors/source.ts';
import { didYouMean } from '../../errors/suggest.ts';
import { Bytes } from '../../values/bytes.ts';
import { Undefined } from '../../values/markers.ts';
import { repr, typeName } from '../../values/print.ts';
import { Dict, isHashable, NamedTuple, PyObject, type Value } from '../../values/value.ts';
import { methodOf } from './methods/bind.ts';
import { numberAttribute } from './methods/numbers.ts';
import { Markup, Range } from './objects.ts';
import { codePoints } from './strings.ts';

const BUILT_AS_TEXT = 'This is text that looks like data. Read it with "| from_json" or "| from_yaml".';

const MEMBERS = { attribute: getAttribute, item: getItem };

/** Where a member was asked for, and how it was written. */
export interface Access {
  readonly at: Span | undefined;
  readonly text: string;
}

/** Tries Python's attributes and methods, then the key. */
export function getAttribute(value: Value, name: string, access?: Access): Value {
  if (value instanceof Undefined) return value;
  const attribute = attributeOf(value, name);
  if (attribute !== undefined) return attribute;
  const item = itemOf(value, name);
  return item === undefined ? missing(value, name, access) : item;
}

/** Tries the key or index, then Python's attributes and methods. */
export function getItem(value: Value, key: Value, access?: Access): Value {
  if (value instanceof Undefined) return value;
  if (key instanceof Undefined) return key.raise();
  const item = itemOf(value, key);
  if (item !== undefined) return item;
  const attribute = typeof key === 'string' ? attributeOf(value, key) : undefined;
  return attribute === undefined ? missing(value, key, access) : attribute;
}

/** Python's `getattr`, which never looks at keys. */
export function attributeOf(value: Value, name: string): Value | undefined {
  if (value instanceof NamedTuple && value.names.includes(name)) return value[value.names.indexOf(name)];
  return (
    methodOf(value, name, MEMBERS) ?? (value instanceof PyObject ? value.member?.(name) : numberAttribute(value, name))
  );
}

function itemOf(value: Value, key: Value): Value | undefined {
  if (value instanceof Dict) {
    return isHashable(key) ? value.get(key instanceof Markup ? key.content : key) : undefined;
  }
  if (typeof key !== 'bigint' && typeof key !== 'boolean') return undefined;
  if (typeof value === 'string') return codePoints(value).at(Number(key));
  if (Array.isArray(value) || value instanceof Range) return value.at(Number(key));
  if (value instanceof Bytes) return value.items().at(Number(key));
  const character = value instanceof Markup ? codePoints(value.content).at(Number(key)) : undefined;
  return character && new Markup(character);
}

function missing(owner: Value, key: Value, access: Access | undefined): Undefined {
  return new Undefined(() => {
    const isIndex = typeof key === 'bigint' && !(owner instanceof Dict);
    const reason = `object of type '${typeName(owner)}' has no ${isIndex ? 'element' : 'attribute'} ${repr(key)}`;
    const keys = owner instanceof Dict ? owner.keys().filter((name) => typeof name === 'string') : [];
    const looksLikeData = typeof owner === 'string' && /^\s*[[{]/.test(owner);
    return {
      message: `${access ? `'${access.text}'` : repr(key)} is undefined: ${reason}`,
      hint: looksLikeData ? BUILT_AS_TEXT : typeof key === 'string' ? didYouMean(key, keys) : undefined,
      at: access?.at,
    };
  });
}
