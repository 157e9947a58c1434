// In `runner plan`, what only the run itself can tell is a value of its own. Whatever needs it is unknown too.
import { RunnerError } from '../errors/error.ts';
import { Unusable } from './markers.ts';
import { Dict, type Value } from './value.ts';

/** Why something cannot be known before the run. */
export interface Doubt {
  readonly reason: string;
  /** The name of the task that it waits on. */
  readonly task?: string | undefined;
}

export const NOT_KNOWN = 'not-known';

export class NotKnown extends RunnerError {
  constructor(readonly doubt: Doubt) {
    super(NOT_KNOWN, doubt.reason);
  }
}

/** Reading it throws `NotKnown`, which neither `default` nor `is defined` catches. */
export class Unknown extends Unusable {
  readonly typeName = 'unknown';

  constructor(readonly doubt: Doubt) {
    super();
  }

  raise(): never {
    throw new NotKnown(this.doubt);
  }
}

/** Stands among the keys for all that are not known, so that whatever goes through them all is unknown. */
const REST = '(further fields)';

/** A dict that may have further keys than those known, apart from the `absent` ones. */
export class PartlyKnown extends Dict {
  constructor(
    known: Iterable<readonly [Value, Value]>,
    private readonly rest: Unknown,
    private readonly absent: ReadonlySet<Value>,
  ) {
    super(known);
    this.set(REST, rest);
  }

  override get(key: Value): Value | undefined {
    const known = super.get(key);
    return known !== undefined || this.absent.has(key) ? known : this.rest;
  }

  override has(key: Value): boolean {
    const member = this.get(key);
    return member instanceof Unknown ? member.raise() : member !== undefined;
  }
}

/** A copy that can be printed. */
export function withUnknownsNamed(value: Value): Value {
  if (value instanceof Unknown) return '(unknown)';
  if (Array.isArray(value)) return value.map(withUnknownsNamed);
  if (!(value instanceof Dict)) return value;
  return new Dict(value.entries().map(([key, member]) => [key, withUnknownsNamed(member)]));
}
