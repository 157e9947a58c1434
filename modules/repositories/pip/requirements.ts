// Python's requirements (PEP 508) and versions (PEP 440), as far as check mode needs them.
import { fail } from 'playbook-runner';

/** A list that was written as text was split at every comma, also those in `a>1,<2` and `b[x,y]`. */
export function requirementsOf(names: readonly string[], version: string | undefined): string[] {
  const joined: string[] = [];
  for (const piece of names.flatMap((name) => name.split(',')).map((text) => text.trim())) {
    const last = joined.at(-1);
    if (last !== undefined && (/^[<>=!~]=|^[<>]/.test(piece) || /\[[^\]]*$/.test(last)))
      joined[joined.length - 1] += `,${piece}`;
    else if (piece) joined.push(piece);
  }
  if (!version || joined.length === 0) return joined;
  if (joined.length > 1)
    fail("'version' argument is ambiguous with several packages. Put each version after its name.");
  if (/[<>=]/.test(joined[0]!)) fail("The 'version' argument conflicts with the version that is part of the name");
  return [`${joined[0]}${/^\s*\d/.test(version) ? '==' : ''}${version.trim()}`];
}

export function canonicalName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, '-');
}

/** The output of `pip list --format=freeze`, as versions by canonical name. */
export function parseFreeze(output: string): Map<string, string> {
  const lines = output.matchAll(/^(.+?)===?(.+)$/gm);
  return new Map(Array.from(lines, ([, name = '', version = '']) => [canonicalName(name), version]));
}

/** `installed` has versions by canonical name. A URL or path is never known to be met. */
export function isMet(requirement: string, installed: ReadonlyMap<string, string>): boolean {
  const [, name = '', clauses = ''] = /^([\w.-]+)\s*(?:\[.*\])?\s*([<>=!~][^;]*)?(?:;.*)?$/.exec(requirement) ?? [];
  const version = installed.get(canonicalName(name));
  return version !== undefined && clauses.split(',').every((clause) => allows(clause.replace(/\s/g, ''), version));
}

function allows(clause: string, version: string): boolean {
  const [, operator, bound = ''] = /^([<>=!~]+)(.*)$/.exec(clause) ?? [];
  const order = compare(version, bound);
  const startsWith = (prefix: readonly number[]): boolean =>
    prefix.every((part, at) => (releaseOf(version)[at] ?? 0) === part);
  const isEqual = bound.endsWith('.*') ? startsWith(releaseOf(bound)) : order === 0;
  const verdicts: Record<string, boolean> = {
    '===': version === bound,
    '==': isEqual,
    '!=': !isEqual,
    '~=': order >= 0 && startsWith(releaseOf(bound).slice(0, -1)),
    '>=': order >= 0,
    '<=': order <= 0,
    '>': order > 0,
    '<': order < 0,
  };
  return operator === undefined || (verdicts[operator] ?? false);
}

function releaseOf(version: string): number[] {
  return /^v?(?:\d+!)?(\d+(?:\.\d+)*)/.exec(version)?.[1]?.split('.').map(Number) ?? [];
}

function compare(one: string, other: string): number {
  const width = Math.max(releaseOf(one).length, releaseOf(other).length);
  const [left = [], right = []] = [one, other].map((version) =>
    sortKey(version.toLowerCase().replace(/\+.*/, ''), width),
  );
  const at = left.findIndex((part, index) => part !== right[index]);
  return at < 0 ? 0 : left[at]! - right[at]!;
}

function sortKey(version: string, width: number): number[] {
  const number = (label: string): number | undefined => {
    const found = new RegExp(`(?<![a-z])(?:${label})(?![a-z])[-_.]?(\\d*)`).exec(version);
    return found ? Number(found[1]) : undefined;
  };
  const stages = ['a|alpha', 'b|beta', 'c|rc|pre|preview'].map(number);
  const stage = stages.findIndex((found) => found !== undefined);
  const [post, dev] = [number('post|rev|r'), number('dev')];
  // 1.0.dev1 < 1.0a1 < 1.0 < 1.0.post1
  const rank = stage >= 0 ? stage : post === undefined && dev !== undefined ? -1 : stages.length;
  const release = Array.from({ length: width }, (_, at) => releaseOf(version)[at] ?? 0);
  return [Number(/^(\d+)!/.exec(version)?.[1] ?? 0), ...release, rank, stages[stage] ?? 0, post ?? -1, dev ?? Infinity];
}
