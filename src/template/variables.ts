import type { Value } from '../values/value.ts';

export interface Variable {
  /** As stored: it may be or hold a `Template`, and must not be changed. */
  readonly value: Value;
  /** It came from a host or a lookup, or was computed from something that did. Such text is never evaluated. */
  readonly tainted: boolean;
  readonly isSetFact?: boolean | undefined;
}

/** Before 2.19, `set_fact` made a bool of a text such as "false" or "no". Later releases keep the text. */
export function formerBool({ value, isSetFact }: Variable): boolean | undefined {
  if (!isSetFact || typeof value !== 'string' || !/^(true|false|yes|no)$/i.test(value)) return undefined;
  return /^[ty]/i.test(value);
}

/** The names that a template can read. */
export interface Variables {
  find(name: string): Variable | undefined;
  names(): Iterable<string>;
}
