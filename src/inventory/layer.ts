import type { Dict } from '../values/value.ts';

/** Variables from one place. Layers are shared between hosts, so neither they nor their values are ever changed. */
export interface Layer {
  /** For people, such as "group_vars of web". */
  readonly origin: string;
  readonly values: Dict;
}
