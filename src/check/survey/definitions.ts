// The definitions of variables, and the store of those that tasks make.
import type { Span } from '../../errors/source.ts';
import type { Value } from '../../values/value.ts';
import { placeKey } from '../findings.ts';

export interface Definition {
  /** For people, such as "group_vars of web". */
  readonly origin: string;
  readonly at: Span | undefined;
  /** Not yet rendered. Undefined where only a run can know it. */
  readonly value: Value | undefined;
  /** It may or may not be made. */
  readonly conditional?: boolean;
  /** It is made while the play runs. */
  readonly isLate?: boolean;
  /** Its value was worked out from a secret. */
  readonly isSecret?: boolean;
}

/** Each in the order in which they are made. `set` outranks `included`. */
export interface Made {
  readonly included: readonly Definition[];
  readonly set: readonly Definition[];
}

const NONE: Made = { included: [], set: [] };

export class Setters {
  private readonly byName = new Map<string, Made>();
  /** For names that are themselves templates, as in `set_fact: { "port_{{ item }}": 80 }`. */
  readonly patterns = new Set<string>();

  of(name: string): Made {
    return this.byName.get(name) ?? NONE;
  }

  names(): Iterable<string> {
    return this.byName.keys();
  }

  add(rank: keyof Made, name: string, definition: Definition): void {
    const made = this.of(name);
    // A task that runs again takes the place of its earlier self, unless that was sure to run and this is not.
    const isRepeat = (earlier: Definition): boolean =>
      placeKey(earlier.at) === placeKey(definition.at) && (earlier.conditional === true || !definition.conditional);
    const kept = made[rank].filter((earlier) => !isRepeat(earlier));
    this.byName.set(name, { ...made, [rank]: [...kept, { ...definition, isLate: true }] });
  }
}
