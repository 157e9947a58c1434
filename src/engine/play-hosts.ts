// Which hosts a play takes, in what order and in what batches.
import { hash, randomUUID } from 'node:crypto';
import { ParseError, RunnerError } from '../errors/error.ts';
import type { Play } from '../project/model.ts';
import { asParseError } from '../project/project.ts';
import type { Templar } from '../template/templar.ts';
import { compareText } from '../values/compare.ts';
import { toText } from '../values/print.ts';
import type { PlayFacts } from '../vars/magic.ts';
import { PlayVariables } from '../vars/play-variables.ts';
import type { RunVariables } from '../vars/run-variables.ts';
import { KeywordReader } from './keyword-reader.ts';
import { orElse } from './pipeline/step.ts';
import type { HostFilter } from './run-state.ts';

/** Renders with the variables that a play has apart from any one host's. */
export function playTemplar(play: Play, variables: RunVariables, facts?: PlayFacts): () => Templar {
  const { vars, keywords, additions, context } = play;
  const own = new PlayVariables(
    variables,
    { vars, varsFiles: keywords.get('vars_files'), additions },
    context.playbookFolder,
    facts,
  );
  return () => own.templar(context);
}

export interface PlayHosts {
  readonly name: string;
  readonly patterns: readonly string[];
  readonly unlimited: readonly string[];
  /** Within `--limit`, in the inventory's order. */
  readonly wholeHosts: string[];
  /** Those of them that are in `--slice`. */
  readonly hosts: string[];
}

export function findPlayHosts(play: Play, variables: RunVariables, limit: HostFilter): PlayHosts {
  const patterns = patternsOf(new KeywordReader(play.keywords, playTemplar(play, variables)));
  if (patterns.includes('')) {
    throw new ParseError('no-hosts', '"hosts" is empty', {
      at: play.keywords.get('hosts')?.at,
      hint: 'Name a group, a host or a pattern.',
    });
  }
  const unlimited = variables.inventory.match(patterns);
  const wholeHosts = limit(unlimited);
  const { slice } = variables;
  const hosts = slice ? wholeHosts.filter((host) => slice.has(host)) : wholeHosts;
  const written = play.keywords.get('name');
  const keywords = playKeywords(play, variables, { name: patterns.join(','), wholeHosts });
  const name = orElse(written && toText(written.value), () => keywords.text('name')) ?? patterns.join(',');
  return { name, patterns, unlimited, wholeHosts, hosts };
}

/** Reads `serial` and its kin, which may count the play's hosts. As in Ansible, those that failed earlier count too. */
export function playKeywords(
  play: Play,
  variables: RunVariables,
  { name, wholeHosts: hosts }: Pick<PlayHosts, 'name' | 'wholeHosts'>,
): KeywordReader {
  const facts = { name, allHosts: hosts, liveHosts: hosts, liveBatch: hosts, failedHosts: [] };
  return new KeywordReader(play.keywords, playTemplar(play, variables, facts));
}

function patternsOf(keywords: KeywordReader): string[] {
  try {
    return [keywords.value('hosts') ?? ''].flat().map(toText);
  } catch (error) {
    throw asParseError(error);
  }
}

/** The same `seed` shuffles the same way. */
export function inOrder(hosts: readonly string[], keywords: KeywordReader, seed: string = randomUUID()): string[] {
  switch (
    keywords.choice('order', ['inventory', 'reverse_inventory', 'sorted', 'reverse_sorted', 'shuffle']) ??
    'inventory'
  ) {
    case 'inventory':
      return [...hosts];
    case 'reverse_inventory':
      return hosts.toReversed();
    case 'sorted':
      return hosts.toSorted(compareText);
    case 'reverse_sorted':
      return hosts.toSorted(compareText).reverse();
    case 'shuffle': {
      const lots = hosts.map((host) => ({ host, lot: hash('sha1', `${seed} ${host}`) }));
      return lots.sort((one, other) => compareText(one.lot, other.lot)).map(({ host }) => host);
    }
  }
}

/** The last size in `serial` repeats. Zero or less means all the rest. */
export function inBatches(hosts: readonly string[], play: Play, keywords: KeywordReader): string[][] {
  const sizes = [keywords.value('serial') ?? []].flat().map((value) => {
    const [, number, percent] = /^\s*(-?\d+(?:\.\d+)?)\s*(%?)\s*$/.exec(toText(value)) ?? [];
    if (number === undefined) {
      throw new RunnerError('bad-keyword', '"serial" must be a number, a percentage or a list of them', {
        at: play.keywords.get('serial')?.at,
      });
    }
    return percent ? Math.max(1, Math.floor((Number(number) * hosts.length) / 100)) : Math.floor(Number(number));
  });
  const batches: string[][] = [];
  for (let start = 0; start < hosts.length; start += batches.at(-1)!.length) {
    const size = sizes[Math.min(batches.length, sizes.length - 1)] ?? 0;
    batches.push(hosts.slice(start, size > 0 ? start + size : undefined));
  }
  return batches;
}
