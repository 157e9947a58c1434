// Host patterns: `web:db:&staging:!web[0]`.
import { RunnerError } from '../errors/error.ts';
import { fnmatch } from '../text/glob.ts';
import { pythonRegex } from '../text/regex.ts';
import { parseAddress } from './address.ts';
import { LOCALHOST_NAMES, type Graph } from './graph.ts';

export interface PatternContext {
  readonly graph: Graph;
  /** The host that one of localhost's names stands for. */
  localhost(name: string): string;
  /** Called for a term that names no host and no group. */
  unmatched(term: string): void;
}

/** A comma separates terms. So does a colon, where there is no comma and the whole is not one address. */
export function splitPattern(pattern: string): string[] {
  const isList = pattern.includes(',') || parseAddress(pattern);
  const terms = isList ? pattern.split(',') : (pattern.match(/(?:[^\s:[\]]|\[[^\]]*\])+/g) ?? []);
  return terms.map((term) => term.trim()).filter((term) => term !== '');
}

/** Unions come first, then intersections, then exclusions, in whatever order they were written. */
export function matchTerms(terms: readonly string[], context: PatternContext): string[] {
  if (terms.length === 0) return [];
  const unions = terms.filter((term) => !/^[&!]/.test(term));
  const chosen = new Set<string>();
  for (const term of unions.length > 0 ? unions : ['all']) {
    // A host's own name means that host alone, even if a group shares it.
    for (const name of context.graph.hosts.has(term) ? [term] : matchTerm(term, context)) chosen.add(name);
  }
  for (const term of terms.filter((one) => one.startsWith('&'))) {
    const kept = new Set(matchTerm(term.slice(1), context));
    for (const name of chosen) if (!kept.has(name)) chosen.delete(name);
  }
  for (const term of terms.filter((one) => one.startsWith('!'))) {
    for (const name of matchTerm(term.slice(1), context)) chosen.delete(name);
  }
  return [...chosen];
}

/** A term may end in an index, or in a slice that includes its end. */
function matchTerm(term: string, context: PatternContext): string[] {
  const [, stem, index, from, to] = /^([^~].*)\[(?:(-?\d+)|(\d+)[:-](\d*))\]$/.exec(term) ?? [];
  if (stem === undefined) return matchNames(term, context);
  const names = matchNames(stem, context);
  if (index === undefined) return names.slice(Number(from), to ? Number(to) + 1 : undefined);
  const name = names.at(Number(index));
  if (name !== undefined) return [name];
  if (names.length === 0) return [];
  throw new RunnerError(
    'no-such-host',
    `the pattern "${term}" asks for more than the ${names.length} hosts of "${stem}"`,
    {
      hint: 'The first host is [0].',
    },
  );
}

function matchNames(term: string, context: PatternContext): string[] {
  const { graph } = context;
  const groups = select(graph.groups, term);
  const members = groups.flatMap((group) => graph.membersOf(group));
  const hosts = groups.length === 0 || /^~|[.?*[]/.test(term) ? [...members, ...select(graph.hosts, term)] : members;
  if (hosts.length === 0 && LOCALHOST_NAMES.has(term)) return [context.localhost(term)];
  if (hosts.length === 0 && groups.length === 0) context.unmatched(term);
  return hosts.map(({ name }) => name);
}

function select<Item extends { name: string }>(items: ReadonlyMap<string, Item>, term: string): Item[] {
  if (!/^~|[?*[]/.test(term)) return items.has(term) ? [items.get(term)!] : [];
  const regex = term.startsWith('~') ? pythonRegex(term.slice(1)) : undefined;
  return [...items.values()].filter(({ name }) => (regex ? regex.match(name) : fnmatch(name, term)));
}
