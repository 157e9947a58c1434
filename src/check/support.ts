// How much of a project runs natively, needs the bridge, or cannot run.
import type { Span } from '../errors/source.ts';
import { remember } from '../values/remember.ts';
import { spanKey, type Finding } from './findings.ts';

export type SupportLevel = 'native' | 'bridge' | 'missing';

export interface SupportCounts {
  /** Each task in the source counts once, however often it is included. */
  readonly tasks: { readonly native: number; readonly bridged: number; readonly cannotRun: number };
  /** Modules and plugins, the most used first. */
  readonly bridged: readonly string[];
  readonly missing: readonly string[];
}

const WORST_FIRST: readonly SupportLevel[] = ['missing', 'bridge', 'native'];

export class SupportCounter {
  private readonly tasks = new Map<string, { at: Span; supportLevel: SupportLevel }>();
  private readonly uses = { bridge: new Map<string, Set<string>>(), missing: new Map<string, Set<string>>() };

  /** Records that the task at `at`, if any, uses this module or plugin. */
  count(at: Span | undefined, supportLevel: SupportLevel, name?: string): void {
    const key = spanKey(at);
    const before = this.tasks.get(key)?.supportLevel;
    if (at)
      this.tasks.set(key, { at, supportLevel: WORST_FIRST.find((one) => one === supportLevel || one === before)! });
    if (supportLevel === 'native' || name === undefined) return;
    remember(this.uses[supportLevel], name, () => new Set()).add(key);
  }

  lacks(name: string): boolean {
    return this.uses.missing.has(name);
  }

  /** The totals. A task that contains an error counts as unable to run. */
  totals(findings: readonly Finding[]): SupportCounts {
    const errors = findings.flatMap(({ level, at }) => (level === 'error' && at ? [at] : []));
    const isBroken = ({ file, start, end }: Span): boolean =>
      errors.some((error) => error.start >= start && error.start < end && error.file.path === file.path);
    const providers = [...this.tasks.values()].map(({ at, supportLevel }) => (isBroken(at) ? 'missing' : supportLevel));
    const count = (supportLevel: SupportLevel): number => providers.filter((one) => one === supportLevel).length;
    const names = (supportLevel: 'bridge' | 'missing'): string[] =>
      [...this.uses[supportLevel]].sort(([, one], [, other]) => other.size - one.size).map(([name]) => name);
    return {
      tasks: { native: count('native'), bridged: count('bridge'), cannotRun: count('missing') },
      bridged: names('bridge'),
      missing: names('missing'),
    };
  }
}
