import { RunnerError } from '../errors/error.ts';
import { toJson } from '../values/json.ts';
import { mapMembers, type Value } from '../values/value.ts';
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

/** For programs: valid JSON has no word for NaN or infinity, so those become strings. */
export function strictJson(value: Value, indented = false): string {
  const json = printJson(value, indented);
  return /NaN|Infinity/.test(json) ? printJson(finite(value), indented) : json;
}

function finite(value: Value): Value {
  if (typeof value === 'number' && !Number.isFinite(value)) return String(value);
  return mapMembers(value, finite);
}
