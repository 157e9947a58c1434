import type { Dict } from '../values/value.ts';

/** Variables from one place. Layers are shared between hosts, so neither they nor their values are ever changed. */
export interface Layer {
  /** A description for the user, such as "group_vars of web". */
  readonly origin: string;
  readonly values: Dict;
  /** Whether its values, or which of them, came from a host, a lookup or a cloud. Such text is never evaluated. */
  readonly tainted?: boolean | Pick<ReadonlySet<string>, 'has'>;
  readonly isSetFact?: boolean;
}
