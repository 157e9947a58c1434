// The border between the value model and the ordinary JavaScript that authors write.
import type { Fields, Returnable } from '../operations/change.ts';
import { parseJson, toJson } from '../values/json.ts';
import { contentOf } from '../values/bytes.ts';
import { toText } from '../values/print.ts';
import { PartlyKnown, Unknown } from '../values/unknown.ts';
import { Dict, PyObject, type Value } from '../values/value.ts';
import { toYaml } from '../values/yaml/dump.ts';
import { parseYaml } from '../values/yaml/load.ts';

/** Data as ordinary JavaScript. An integer is a `bigint` only where a number cannot hold it. */
export type Plain = null | boolean | number | bigint | string | Plain[] | { [key: string]: Plain };

export type { Fields, Returnable };

/** A playbook's value, kept exactly: `1.0` stays a float, keys keep their type and order, dates stay dates. */
export class Data {
  /** @internal */
  readonly value: Value;

  /** @internal */
  constructor(value: Value) {
    this.value = value;
  }

  static of(value: Returnable): Data {
    return new Data(toValue(value));
  }

  /** A number that is a float even when it is whole. */
  static float(value: number): Data {
    return new Data(value);
  }

  /** In a plan, what cannot be known after that task. With `known`, it is a dict that may have further keys. */
  static unknown(task: string, known?: ReadonlyMap<string, Returnable>): Data {
    const unknown = new Unknown({ reason: `it needs something that "${task}" may change`, task });
    return new Data(known ? new PartlyKnown(toDict(known), unknown, new Set()) : unknown);
  }

  static fromJson(text: string): Data {
    return new Data(parseJson(text));
  }

  /** As Ansible reads YAML. `name` stands for the text in errors. */
  static fromYaml(text: string, name = '<YAML text>'): Data {
    return new Data(parseYaml({ path: name, text }));
  }

  toPlain(): Plain {
    return toPlain(this.value);
  }

  /** As a template would print it. */
  toText(): string {
    return contentOf(this.value);
  }

  /** As Python prints JSON. `indent` is the text for one level, and `ascii` escapes all other characters. */
  toJson(options?: { readonly indent?: string; readonly sortKeys?: boolean; readonly ascii?: boolean }): string {
    return toJson(this.value, options);
  }

  /** In block style, with keys in their own order. */
  toYaml(): string {
    return toYaml(this.value, { flowStyle: false, sortKeys: false });
  }

  /** A dict's members, or undefined if this is no dict. */
  entries(): [string, Data][] | undefined {
    if (!(this.value instanceof Dict)) return undefined;
    return this.value.entries().map(([key, item]) => [toText(key), new Data(item)]);
  }

  /** A list's items, or undefined if this is no list. */
  items(): Data[] | undefined {
    return Array.isArray(this.value) ? this.value.map((item) => new Data(item)) : undefined;
  }
}

/** @internal */
export function toPlain(value: Value): Plain {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value;
  if (Array.isArray(value)) return value.map(toPlain);
  if (value instanceof Dict)
    return Object.fromEntries(Array.from(value, ([key, item]) => [toText(key), toPlain(item)]));
  if (value instanceof PyObject) return value.plain ? toPlain(value.plain()) : value.text();
  return value;
}

/** @internal */
export function toValue(value: Returnable): Value {
  if (value === undefined || value === null) return null;
  if (typeof value === 'number') return Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value !== 'object') return value;
  if (value instanceof Data) return value.value;
  if (Array.isArray(value) || value instanceof Set) return Array.from(value as Iterable<Returnable>, toValue);
  if (value instanceof Date) return value.toISOString();
  return toDict(value as Fields | ReadonlyMap<Returnable, Returnable>);
}

/** @internal */
export function toDict(fields: Fields | ReadonlyMap<Returnable, Returnable>): Dict {
  const dict = new Dict();
  const add = (value: Returnable, key: Returnable): unknown =>
    value === undefined || dict.set(toValue(key), toValue(value));
  if (fields instanceof Map) fields.forEach(add);
  else for (const key of Object.keys(fields)) add((fields as Fields)[key], key);
  return dict;
}
