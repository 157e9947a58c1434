import type { Arguments } from '../../../values/callable.ts';
import type { Value } from '../../../values/value.ts';

export type Method<Self> = (self: Self, args: Arguments) => Value;

/** A `Map`, so that a name such as `constructor` finds nothing. */
export function methodTable<Self>(methods: Record<string, Method<Self>>): ReadonlyMap<string, Method<Self>> {
  return new Map(Object.entries(methods));
}

/** A method that takes no arguments. */
export function plain<Self>(work: (self: Self) => Value): Method<Self> {
  return (self, args) => {
    args.bind();
    return work(self);
  };
}

/** A method that changes its owner and, as in Python, gives None. */
export function changing<Self>(work: (self: Self, args: Arguments) => unknown): Method<Self> {
  return (self, args) => {
    work(self, args);
    return null;
  };
}
