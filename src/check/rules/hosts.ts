// Checks a play's `hosts` pattern.
import { findPlayHosts } from '../../engine/play-hosts.ts';
import type { HostFilter } from '../../engine/run-state.ts';
import type { Problem } from '../../errors/error.ts';
import type { Play } from '../../project/model.ts';
import { sourceText } from '../../project/written.ts';
import { fnmatch } from '../../text/glob.ts';
import type { TaskVisit, ProjectScan } from '../scan/state.ts';
import { argumentsOf, traitsAt } from '../scan/tasks.ts';
import { orUndefined } from '../unknowable.ts';
import { isConstant } from '../values.ts';

/** Templated file names are rendered for one host of each combination of groups, up to this many hosts. */
const MAX_SAMPLES = 20;

export class HostRules {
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
      if (term === undefined || !this.mayMatchLater(term))
        findings.add('warning', { ...warning, at: warning.at ?? at });
    };
    const find = (): string[] => findPlayHosts(play, run, this.limit).hosts;
    const isCertain = isConstant(value) && this.isWhole && this.added.size === 0;
    return (
      findings.redirectWarnings(warn, () => (isCertain ? findings.attempt('error', at, find) : orUndefined(find))) ?? []
    );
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
