import { Dict, type Value } from '../../values/value.ts';
import type { Caller } from '../plugins/python-call.ts';

/** A connection or become plugin that has been found. */
export interface HostPlugin {
  /** After redirects. */
  readonly name: string;
  readonly caller: Caller;
  /** By the name of each variable that it declares, the option that the variable sets. */
  readonly options: ReadonlyMap<string, string>;
}

/** Ansible would take a keyword that is None for one that is set. */
export function thoseSet(fields: Readonly<Record<string, Value | undefined>>): Dict {
  return new Dict(Object.entries(fields).filter((entry): entry is [string, Value] => Boolean(entry[1])));
}
