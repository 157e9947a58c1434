// How each manager spells "this package, in this version", and which packages an entry means.
import { fail, fnmatch } from 'playbook-runner';
import type { Package, Survey } from './survey.ts';
import { compareDebVersions, compareRpmVersions, withoutEpoch } from './versions.ts';

export interface Entry {
  /** As written. */
  readonly text: string;
  /** May have wildcards, as may the version. */
  readonly name: string;
  readonly arch?: string | undefined;
  readonly operator?: string | undefined;
  readonly version?: string | undefined;
}

export interface Syntax {
  parse(text: string, survey: Survey): Entry;
  /** Whether the entry is about this package, whatever its version. */
  names(entry: Entry, known: Package, survey: Survey): boolean;
  allows(entry: Entry, known: Pick<Package, 'version'>): boolean;
  /** The entry for exactly this version of what `entry` names. */
  pin(entry: Entry, version: string): string;
  /** A version as entries have it. */
  spell(version: string): string;
  compare(left: string, right: string): number;
}

/** Refuses what a manager would take for an option or for several names. */
export function checkEntry(entry: string): string {
  if (entry === '' || entry.startsWith('-') || /[\n\r]/.test(entry))
    fail(`invalid package spec: ${JSON.stringify(entry)}`);
  return entry;
}

export function hasWildcard(text: string | undefined): boolean {
  return /[*?[]/.test(text ?? '');
}

function matches(text: string, pattern: string): boolean {
  return hasWildcard(pattern) ? fnmatch(text, pattern) : text === pattern;
}

/** `name[:arch][=version]`, or `>=version`. */
export const aptSyntax: Syntax = {
  parse(text) {
    const [, name = '', arch, operator, version] = /^(.*?)(?::([^:=>]+))?(?:(>?=)(.*))?$/s.exec(text) ?? [];
    return { text, name, arch, operator, version };
  },
  names({ name, arch }, known, survey) {
    const own = known.arch === 'all' ? survey.arch : known.arch;
    const isNative = arch === undefined || ['all', 'any', 'native'].includes(arch);
    return matches(known.name, name) && matches(own, isNative ? survey.arch : arch);
  },
  allows({ operator, version }, known) {
    if (version === undefined) return true;
    return operator === '>=' ? compareDebVersions(known.version, version) >= 0 : matches(known.version, version);
  },
  pin: (entry, version) => `${qualifiedName(entry)}=${version}`,
  spell: (version) => version,
  compare: compareDebVersions,
};

/** A Debian package's name, with its architecture if one was given. */
export function qualifiedName({ name, arch }: Pick<Entry, 'name' | 'arch'>): string {
  return arch === undefined ? name : `${name}:${arch}`;
}

/** `name[-[epoch:]version[-release]][.arch]`, or `name >= version` with any comparison. */
export const rpmSyntax: Syntax = {
  parse(text, survey) {
    const [, name, operator, version] = /^([^\s<>=]+)\s*([<>]=?|=)\s*(\S+)$/.exec(text) ?? [];
    if (name !== undefined) return { text, name, operator, version };
    const [, rest = text, arch] = /^(.+)\.(noarch|x86_64|i[3-6]86|aarch64|ppc64le|s390x|riscv64)$/.exec(text) ?? [];
    const bare = rpmName(rest, survey);
    return { text, name: bare, arch, version: rest.slice(bare.length + 1) || undefined };
  },
  names: ({ name, arch }, known) => matches(known.name, name) && (arch === undefined || arch === known.arch),
  allows({ operator, version }, known) {
    if (version === undefined) return true;
    const full = known.version.includes(':') ? known.version : `0:${known.version}`;
    const own = version.includes(':') ? full : withoutEpoch(full);
    if (operator !== undefined) return operator.includes('<=>'.charAt(Math.sign(compareRpmVersions(own, version)) + 1));
    return [own, own.replace(/-[^-]*$/, '')].some((form) => matches(form, version));
  },
  pin: ({ name }, version) => `${name}-${withoutEpoch(version)}`,
  spell: withoutEpoch,
  compare: compareRpmVersions,
};

/** Names may end in numbers too (`gcc-toolset-12`), so the longest reading that is installed wins. */
function rpmName(text: string, survey: Survey): string {
  const strip = (name: string): string => name.replace(/(?<=.)-[\d*][^-]*$/, '');
  const shortest = strip(strip(text));
  return [text, strip(text)].find((name) => survey.packages.some((known) => known.name === name)) ?? shortest;
}

/** The installed packages that an entry is about, in any version. */
export function named(syntax: Syntax, entry: Entry, survey: Survey): Package[] {
  return survey.packages.filter((known) => known.status === 'installed' && syntax.names(entry, known, survey));
}

/** The installed packages that satisfy an entry. */
export function satisfying(syntax: Syntax, entry: Entry, survey: Survey): Package[] {
  return named(syntax, entry, survey).filter((known) => syntax.allows(entry, known));
}
