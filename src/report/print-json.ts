import { RunnerError } from '../errors/error.ts';
import { toJson } from '../values/json.ts';
import type { Value } from '../values/value.ts';
import { harmlessJson } from './terminal/harmless.ts';

/** Plain data as Ansible prints it: sorted keys, on one line or indented by four spaces. */
export function printJson(value: Value, indented = false): string {
  const indent = indented ? '    ' : undefined;
  try {
    return harmlessJson(toJson(value, { indent, sortKeys: true }));
  } catch (error) {
    // Keys of mixed types have no order.
    if (!(error instanceof RunnerError)) throw error;
    return harmlessJson(toJson(value, { indent }));
  }
}
