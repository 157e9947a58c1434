import type { Account, Fields } from 'playbook-runner';
import type { Probe, ProbeResults } from './probe.ts';

/** Facts by name, without the `ansible_` prefix. One that is undefined is left out. */
export type Facts = Record<string, Fields[string]>;

export interface Request {
  readonly account: Account;
  readonly factPath: string;
  /** In seconds. */
  readonly timeout: number;
  /** The interpreter that a variable or setting names, if one does. */
  readonly python: string | undefined;
  readonly warn: (message: string) => void;
}

/** One family of facts: what to ask the host, and how to read its answer. */
export interface Collector {
  probe(request: Request): Probe;
  /** `known` has the facts of the subsets that this one requires. */
  facts(probed: ProbeResults, request: Request, known: Readonly<Facts>): Facts;
}
