import type { Value } from '../values/value.ts';

export interface Variable {
  /** As stored: it may be or hold a `Template`, and must not be changed. */
  readonly value: Value;
  /** It came from a host or a lookup, or was computed from something that did. Such text is never evaluated. */
  readonly tainted: boolean;
}

/** The names that a template can read. */
export interface Variables {
  find(name: string): Variable | undefined;
  names(): Iterable<string>;
}
