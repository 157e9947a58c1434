// Checks a play's `hosts` pattern.
import { findPlayHosts } from '../../engine/play-hosts.ts';
import type { HostFilter } from '../../engine/run-state.ts';
import type { Problem } from '../../errors/error.ts';
import type { Play } from '../../project/model.ts';
import { sourceText } from '../../project/written.ts';
import { fnmatch } from '../../text/glob.ts';
import { spanKey } from '../findings.ts';
import type { TaskVisit, ProjectScan } from '../scan/state.ts';
import { argumentsOf, traitsAt } from '../scan/tasks.ts';
import { orUndefined } from '../unknowable.ts';
import { isConstant } from '../values.ts';

/** Templated file names are rendered for one host of each combination of groups, up to this many hosts. */
const MAX_SAMPLES = 20;

/** More patterns than this that match nothing are one warning, since a project may have a play for each of its optional groups. */
const MAX_UNMATCHED = 3;
const UNMATCHED_NAMED = 10;

export class HostRules {
  private readonly unmatched: (Problem & { readonly term: string })[] = [];
  /** Patterns for the hosts and groups that tasks so far may have added. */
  private readonly added = new Set<string>();

  constructor(
    private readonly scan: ProjectScan,
    private readonly limit: HostFilter,
    /** Whether the inventory has every host that a run would start with. */
    private readonly isWhole: boolean,
  ) {}

  /** The play's hosts, as far as they are known. */
  check(play: Play): string[] {
    const { run, findings } = this.scan;
    const { value, at } = play.keywords.get('hosts')!;
    const warn = (warning: Problem): void => {
      const term = warning.code === 'unmatched-pattern' ? /"(.*)"/s.exec(warning.message)![1]! : undefined;
      const placed = { ...warning, at: warning.at ?? at };
      if (term === undefined) findings.add('warning', placed);
      else if (!this.mayMatchLater(term)) this.unmatched.push({ ...placed, term });
    };
    const find = (): string[] => findPlayHosts(play, run, this.limit).hosts;
    const isCertain = isConstant(value) && this.isWhole && this.added.size === 0;
    return (
      findings.redirectWarnings(warn, () => (isCertain ? findings.attempt('error', at, find) : orUndefined(find))) ?? []
    );
  }

  /** Reports the patterns that matched nothing. Those that look like a misspelling are named first. */
  finish(): void {
    const { findings } = this.scan;
    const sorted = this.unmatched.toSorted((one, other) => Number(!one.hint) - Number(!other.hint));
    if (new Set(sorted.map(({ at }) => spanKey(at))).size <= MAX_UNMATCHED)
      return sorted.forEach((warning) => findings.add('warning', warning));
    const terms = [...new Set(sorted.map(({ term }) => `"${term}"`))];
    const more = terms.length > UNMATCHED_NAMED ? ` and ${terms.length - UNMATCHED_NAMED} more` : '';
    const message = `in several plays, no host or group matches ${terms.slice(0, UNMATCHED_NAMED).join(', ')}${more}`;
    findings.add('warning', { ...sorted[0]!, message });
  }

  sample(hosts: readonly string[]): string[] {
    const byGroups = new Map(hosts.toReversed().map((host) => [this.scan.run.inventory.groupNames(host).join(), host]));
    return [...byGroups.values()].reverse().slice(0, MAX_SAMPLES);
  }

  recordAddedHosts(visit: TaskVisit): void {
    const { addsToInventory } = traitsAt(visit);
    if (!addsToInventory) return;
    const { named, computed } = argumentsOf(visit.task);
    const values = addsToInventory.flatMap((name) => [named.get(name)?.value ?? []].flat());
    const texts = values.map((value) => sourceText(value)?.replace(/\{[{%].*[}%]\}/s, '*') ?? '*');
    for (const text of [...texts, ...computed.map(() => '*')].flatMap((one) => one.split(',')))
      this.added.add(text.trim());
  }

  private mayMatchLater(term: string): boolean {
    const fits = (pattern: string): boolean => fnmatch(term, pattern) || /^~|[*?[]/.test(term);
    return !this.isWhole || [...this.added].some(fits);
  }
}
