// Comparing version numbers. Each scheme turns a version into a list that sorts as the version does.
import { compare, truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { expectChoice, type Filters, REQUIRED, withArguments } from '../filters/define.ts';
import { valueError } from '../runtime/expect.ts';

const numberOrWord = (part: string): bigint | string => (/^\d+$/.test(part) ? BigInt(part) : part);

/** Numbers before words, and never an error between the two. */
const ranked = (part: string): Value[] => [!/^\d+$/.test(part), numberOrWord(part)];

export function looseVersion(text: string): Value[] {
  return (text.match(/\d+|[a-z]+|[^\da-z.]+/g) ?? []).map(numberOrWord);
}

function strictVersion(text: string): Value[] | undefined {
  const found = /^(\d+)\.(\d+)(?:\.(\d+))?(?:([ab])(\d+))?$/.exec(text);
  if (!found) return undefined;
  const [, major, minor, patch = '0', stage = 'release', serial = '0'] = found;
  return [major!, minor!, patch, stage, serial].map(numberOrWord);
}

function semanticVersion(text: string): Value[] | undefined {
  const found = /^(\d+\.\d+\.\d+)(?:-([\da-z-]+(?:\.[\da-z-]+)*))?(?:\+[\da-z-]+(?:\.[\da-z-]+)*)?$/i.exec(text);
  if (!found) return undefined;
  const [core, prerelease] = [found[1]!.split('.'), found[2]?.split('.') ?? []];
  if ([...core, ...prerelease].some((part) => /^0\d+$/.test(part))) return undefined;
  return [core.map(BigInt), prerelease.length === 0, prerelease.map(ranked)];
}

const PEP_440 = new RegExp(
  String.raw`^v?(?:(\d+)!)?(\d+(?:\.\d+)*)(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?` +
    String.raw`(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?(?:[-_.]?dev[-_.]?(\d*))?(?:\+([a-z\d]+(?:[-_.][a-z\d]+)*))?$`,
);

function pythonVersion(text: string): Value[] | undefined {
  const found = PEP_440.exec(text.trim().toLowerCase());
  if (!found) return undefined;
  const [, epoch = '', release = '', stage, serial = '', barePost, post = barePost, dev, local] = found;
  const numbers = release.split('.').map(BigInt);
  while (numbers.at(-1) === 0n) numbers.pop();
  const finalRank = post === undefined && dev !== undefined ? -1 : 3;
  return [
    BigInt(epoch),
    numbers,
    stage === undefined ? finalRank : stage[0] === 'a' ? 0 : stage[0] === 'b' ? 1 : 2,
    BigInt(serial),
    post === undefined ? -1n : BigInt(post),
    dev === undefined ? Infinity : BigInt(dev),
    local?.split(/[-_.]/).map((part) => [/^\d+$/.test(part), numberOrWord(part)]) ?? [],
  ];
}

const SCHEMES: Record<string, (text: string) => Value[] | undefined> = {
  loose: looseVersion,
  strict: strictVersion,
  semver: semanticVersion,
  semantic: semanticVersion,
  pep440: pythonVersion,
};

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
  const parts = SCHEMES[scheme]!(toText(value));
  if (!parts) throw valueError(`"${toText(value)}" is not a ${scheme} version`);
  return parts;
}

const version = withArguments(
  { version: REQUIRED, operator: 'eq', strict: null, version_type: null },
  (input, args) => {
    if (args.strict !== null && args.version_type !== null)
      throw valueError('give "strict" or "version_type", not both');
    const type = truthy(args.version_type) ? args.version_type : truthy(args.strict) ? 'strict' : 'loose';
    const scheme = expectChoice('version_type', type, Object.keys(SCHEMES));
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

export const versionTests: Filters = { version, version_compare: version };
