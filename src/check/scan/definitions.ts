// The definitions of variables, and the store of those that tasks make.
import type { Span } from '../../errors/source.ts';
import type { Value } from '../../values/value.ts';
import { spanKey } from '../findings.ts';

export interface Definition {
  /** A description for the user, such as "group_vars of web". */
  readonly origin: string;
  readonly at: Span | undefined;
  /** The value before rendering. It is undefined if only a run can know it. */
  readonly value: Value | undefined;
  /** Whether the definition takes effect depends on a condition that only a run can decide. */
  readonly conditional?: boolean;
  /** The definition is made while the play runs, as by `set_fact`. */
  readonly isRuntime?: boolean;
  /** Its value was worked out from a secret. */
  readonly isSecret?: boolean;
}

/** The definitions from `include_vars`, and from `set_fact` and `register`, each in task order. `set` outranks `included`. */
export interface Assignments {
  readonly included: readonly Definition[];
  readonly set: readonly Definition[];
}

const NONE: Assignments = { included: [], set: [] };

export class RuntimeVariables {
  private readonly byName = new Map<string, Assignments>();
  /** Patterns for variable names that are themselves templates, as in `set_fact: { "port_{{ item }}": 80 }`. */
  readonly patterns = new Set<string>();

  of(name: string): Assignments {
    return this.byName.get(name) ?? NONE;
  }

  names(): Iterable<string> {
    return this.byName.keys();
  }

  add(rank: keyof Assignments, name: string, definition: Definition): void {
    const assignments = this.of(name);
    // A task that is reached again replaces its earlier definition, unless that one was unconditional and this one is not.
    const isRepeat = (earlier: Definition): boolean =>
      spanKey(earlier.at) === spanKey(definition.at) && (earlier.conditional === true || !definition.conditional);
    const kept = assignments[rank].filter((earlier) => !isRepeat(earlier));
    this.byName.set(name, { ...assignments, [rank]: [...kept, { ...definition, isRuntime: true }] });
  }
}
