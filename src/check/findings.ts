// What has been found wrong with a project, and what could not be looked at.
import { resultOrError, RunnerError, withPosition, type Problem, type Warn } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import type { Level } from '../report/problem.ts';
import { isUnknowable } from './unknowable.ts';

export interface Finding extends Problem {
  /** A note is not a problem: it names something that could not be checked. */
  readonly level: Level | 'note';
}

export class Findings {
  private readonly found = new Map<string, Finding>();
  /** The text of whatever did not load. A name that occurs in it may be defined there. */
  private readonly unloaded = new Set<string>();
  private redirected: Warn | undefined;
  /** Some variables could not be read at all, so any name may be defined. */
  hasUnknownVariables = false;
  /** The level at which the loader's errors are currently reported. */
  loadingLevel: Level = 'error';

  /** A finding that is reached in several ways is reported once, and as an error if any of them is one. */
  add(level: Finding['level'], { code, message, at, hint }: Problem): void {
    const key = `${code} ${spanKey(at)} ${message}`;
    if (this.found.get(key)?.level !== 'error') this.found.set(key, { level, code, message, at, hint });
  }

  readonly warn: Warn = (warning) => (this.redirected ? this.redirected(warning) : this.add('warning', warning));

  /** Runs `work` with its warnings going to `warn`. */
  redirectWarnings<T>(warn: Warn, work: () => T): T {
    const before = this.redirected;
    this.redirected = warn;
    try {
      return work();
    } finally {
      this.redirected = before;
    }
  }

  /** Reports an error, or only a note if it arises from something that only a run can know. */
  report(level: Level, error: RunnerError): void {
    if (!isUnknowable(error)) return this.add(level, error);
    this.reportUnchecked({ code: 'not-followed', message: `this is passed over: ${error.message}`, at: error.at });
  }

  reportUnchecked(problem: Problem, level: Finding['level'] = 'note'): void {
    this.hasUnknownVariables = true;
    this.add(level, problem);
  }

  /** The result of `work`, or undefined once its error has been reported. */
  attempt<T>(level: Level, at: Span | undefined, work: () => T): T | undefined {
    const result = resultOrError(() => withPosition(at, work));
    if (!(result instanceof RunnerError)) return result;
    this.report(level, result);
    return undefined;
  }

  /** Like `attempt`, and the errors that the loader tolerates meanwhile have this level too. */
  loading<T>(level: Level, at: Span | undefined, work: () => T): T | undefined {
    this.loadingLevel = level;
    const result = this.attempt(level, at, work);
    this.loadingLevel = 'error';
    return result;
  }

  didNotLoad(text: string): void {
    this.unloaded.add(text);
  }

  wasUnloaded(text: string | undefined): boolean {
    return text !== undefined && this.unloaded.has(text);
  }

  mayBeInUnloaded(name: string): boolean {
    return [...this.unloaded].some((text) => text.includes(name));
  }

  /** All findings, sorted by file and then by position. */
  all(): Finding[] {
    const pathOf = ({ at }: Finding): string => at?.file.path ?? '';
    return [...this.found.values()].sort((one, other) => {
      if (pathOf(one) !== pathOf(other)) return pathOf(one) < pathOf(other) ? -1 : 1;
      return (one.at?.start ?? 0) - (other.at?.start ?? 0);
    });
  }
}

/** A key that is equal for the same source location, however often its file is loaded. */
export function spanKey(at: Span | undefined): string {
  return at ? `${at.file.path}:${at.start}` : '';
}
