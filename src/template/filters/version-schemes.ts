// Each scheme turns a version number into a list that sorts as the version does, or undefined if it is not one.
import type { Value } from '../../values/value.ts';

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

export const VERSION_SCHEMES: Record<string, (text: string) => Value[] | undefined> = {
  loose: looseVersion,
  strict: strictVersion,
  semver: semanticVersion,
  semantic: semanticVersion,
  pep440: pythonVersion,
};
