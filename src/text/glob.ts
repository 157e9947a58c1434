// Python's `fnmatch` and `glob`. Unlike the JavaScript libraries, they know no braces and no `**`.
import { lstatSync, readdirSync } from 'node:fs';
import { ignoringErrors } from '../errors/ignore.ts';
import { literalInPattern } from './escapes.ts';

const compiled = new Map<string, RegExp>();

export function hasWildcard(pattern: string): boolean {
  return /[*?[]/.test(pattern);
}

export function escapeWildcards(path: string): string {
  return path.replace(/[*?[]/g, '[$&]');
}

/** Case counts, and `*` matches slashes and leading dots too. */
export function fnmatch(name: string, pattern: string): boolean {
  let regex = compiled.get(pattern);
  if (!regex) compiled.set(pattern, (regex = compile(pattern)));
  return regex.test(name);
}

/** The controller's paths that match, sorted within each folder. Only a leading dot in the pattern matches one. */
export function glob(pattern: string): string[] {
  let paths = [''];
  // Each step keeps its trailing slashes, so results are spelled as the pattern is.
  for (const [, name = '', slashes = ''] of pattern.matchAll(/(?!$)([^/]*)(\/*)/g)) {
    paths = paths.flatMap((folder) => namesIn(folder, name).map((found) => folder + found + slashes));
  }
  return paths.filter((path) => ignoringErrors(() => lstatSync(path, { throwIfNoEntry: false })));
}

function namesIn(folder: string, pattern: string): string[] {
  if (!hasWildcard(pattern)) return [pattern];
  const names = ignoringErrors(() => readdirSync(folder || '.').sort()) ?? [];
  return names.filter((name) => (pattern.startsWith('.') || !name.startsWith('.')) && fnmatch(name, pattern));
}

function compile(pattern: string): RegExp {
  const runs = [''];
  for (const [token, negation, members] of pattern.matchAll(/\*+|\[(?=(!?))\1([^][^\]]*)\]|[^]/gu)) {
    if (token.startsWith('*')) runs.push('');
    else if (members !== undefined) runs[runs.length - 1] += `[${negation ? '^' : ''}${classMembers(members)}]`;
    else runs[runs.length - 1] += token === '?' ? '.' : literalInPattern(token);
  }
  // Each run between two stars is taken at its first place and never given back, so many stars stay fast.
  const source = runs.map((run, index) => {
    if (index === 0) return run;
    return index === runs.length - 1 ? `.*${run}` : `(?=(.*?${run}))\\${index}`;
  });
  return new RegExp(`^${source.join('')}$`, 'su');
}

function classMembers(members: string): string {
  return members.replace(/(.)(?:-(.))?/gsu, (_, first: string, last: string | undefined) => {
    if (last === undefined) return literalInPattern(first);
    return first.codePointAt(0)! > last.codePointAt(0)! ? '' : `${literalInPattern(first)}-${literalInPattern(last)}`;
  });
}
