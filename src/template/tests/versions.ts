// Comparing version numbers.
import { compare, truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { type Filters, REQUIRED, withArguments } from '../filters/define.ts';
import { VERSION_SCHEMES } from '../filters/version-schemes.ts';
import { valueError } from '../python/errors.ts';
import { expectChoice } from '../python/expect.ts';

/** The signs of a comparison for which each operator holds. */
const OPERATORS: Record<string, number[]> = {
  eq: [0],
  '==': [0],
  '=': [0],
  ne: [-1, 1],
  '!=': [-1, 1],
  '<>': [-1, 1],
  lt: [-1],
  '<': [-1],
  le: [-1, 0],
  '<=': [-1, 0],
  gt: [1],
  '>': [1],
  ge: [0, 1],
  '>=': [0, 1],
};

function parseVersion(value: Value, scheme: string): Value[] {
  if (!truthy(value)) throw valueError('a version is empty');
  const parts = VERSION_SCHEMES[scheme]!(toText(value));
  if (!parts) throw valueError(`"${toText(value)}" is not a ${scheme} version`);
  return parts;
}

const version = withArguments(
  { version: REQUIRED, operator: 'eq', strict: null, version_type: null },
  (input, args) => {
    if (args.strict !== null && args.version_type !== null)
      throw valueError('give "strict" or "version_type", not both');
    const type = truthy(args.version_type) ? args.version_type : truthy(args.strict) ? 'strict' : 'loose';
    const scheme = expectChoice('version_type', type, Object.keys(VERSION_SCHEMES));
    const signs = OPERATORS[expectChoice('operator', args.operator, Object.keys(OPERATORS))]!;
    const [left, right] = [parseVersion(input, scheme), parseVersion(args.version, scheme)];
    try {
      return signs.includes(Math.sign(compare(left, right)));
    } catch {
      const message = `the versions "${toText(input)}" and "${toText(args.version)}" cannot be compared`;
      throw valueError(message, 'One has a number where the other has text.');
    }
  },
);

export const versionTests: Filters = { 'version version_compare': version };
