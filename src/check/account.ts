// How much of a project runs natively, needs the bridge, or cannot run.
import type { Span } from '../errors/source.ts';
import { remember } from '../values/remember.ts';
import { placeKey, type Finding } from './findings.ts';

export type Provider = 'native' | 'bridge' | 'missing';

export interface Tally {
  /** Each task in the source counts once, however often it is included. */
  readonly tasks: { readonly native: number; readonly bridged: number; readonly cannotRun: number };
  /** Modules and plugins, the most used first. */
  readonly bridged: readonly string[];
  readonly missing: readonly string[];
}

const WORST_FIRST: readonly Provider[] = ['missing', 'bridge', 'native'];

export class Account {
  private readonly tasks = new Map<string, { at: Span; provider: Provider }>();
  private readonly uses = { bridge: new Map<string, Set<string>>(), missing: new Map<string, Set<string>>() };

  /** Records that the task at `at`, if any, uses this module or plugin. */
  count(at: Span | undefined, provider: Provider, name?: string): void {
    const key = placeKey(at);
    const before = this.tasks.get(key)?.provider;
    if (at) this.tasks.set(key, { at, provider: WORST_FIRST.find((one) => one === provider || one === before)! });
    if (provider === 'native' || name === undefined) return;
    remember(this.uses[provider], name, () => new Set()).add(key);
  }

  lacks(name: string): boolean {
    return this.uses.missing.has(name);
  }

  /** The totals. A task that contains an error counts as unable to run. */
  tally(findings: readonly Finding[]): Tally {
    const errors = findings.flatMap(({ level, at }) => (level === 'error' && at ? [at] : []));
    const isBroken = ({ file, start, end }: Span): boolean =>
      errors.some((error) => error.start >= start && error.start < end && error.file.path === file.path);
    const providers = [...this.tasks.values()].map(({ at, provider }) => (isBroken(at) ? 'missing' : provider));
    const count = (provider: Provider): number => providers.filter((one) => one === provider).length;
    const names = (provider: 'bridge' | 'missing'): string[] =>
      [...this.uses[provider]].sort(([, one], [, other]) => other.size - one.size).map(([name]) => name);
    return {
      tasks: { native: count('native'), bridged: count('bridge'), cannotRun: count('missing') },
      bridged: names('bridge'),
      missing: names('missing'),
    };
  }
}
