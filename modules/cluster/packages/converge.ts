// Carrying out a host's transactions in order, or in check mode predicting them.
import { fail, type Fields, type Host, type Output, type Task } from 'playbook-runner';
import { named } from '../../packages/manager/entries.ts';
import { managerOf, type PackageManager, type Transaction } from '../../packages/manager/manager.ts';
import { movesBetween, type Move } from '../../packages/manager/moves.ts';
import type { Survey } from '../../packages/manager/survey.ts';
import { installation, removal, surveyFor, unsatisfied, upgrades, type Wishes } from './steps.ts';

export interface Limits {
  readonly allow_downgrade: boolean;
  readonly lock_timeout: number;
}

const UNKNOWN_PACKAGE =
  /Unable to locate package|has no installation candidate|was not found|Unable to find a match|No match for argument/;

/** The result's three lists. */
export function listMoves(moves: readonly Move[]): Fields {
  const shown = moves
    .map(({ name, before, after }) => ({ name, before, after }))
    .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  return {
    installed: shown.filter(({ before, after }) => before === null && after !== null),
    upgraded: shown.filter(({ before, after }) => before !== null && after !== null),
    removed: shown.filter(({ after }) => after === null),
  };
}

export class Convergence {
  readonly #manager: PackageManager;
  /** The database now; in check mode, as it would be. */
  #survey: Survey;

  constructor(
    private readonly wishes: Wishes,
    private readonly start: Survey,
    private readonly context: Limits & { readonly host: Host; readonly task: Task },
  ) {
    this.#manager = managerOf(start);
    this.#survey = start;
  }

  /** Managed associations, `remove`, `install`, `upgrade`. Gives what has changed. */
  async run(): Promise<Move[]> {
    const { wishes } = this;
    const { host, task } = this.context;
    const managed = { include: wishes.managed, exclude: [] };
    const { entries: unwanted, spared } = removal(wishes, this.start);
    for (const name of spared) task.warn(`${name} is not removed, since a managed association needs it`);
    const mayHaveWork = unwanted.length > 0 || wishes.upgrade.include.length > 0;
    if (!mayHaveWork && (await this.#missing()).length === 0) return [];

    if (!task.check) this.#judge('refresh the indexes', await this.#manager.refresh(host, this.#patience));
    await this.#perform(await installation(managed, this.#survey, host));
    await this.#perform(removal(wishes, this.#untouched));
    await this.#perform(await installation(wishes.install, this.#survey, host));
    const missing = task.check ? [] : await this.#missing();
    if (missing.length > 0) this.#fail(`Not installed, although the package manager succeeded: ${missing.join(', ')}`);
    for (const transaction of upgrades(wishes, this.#untouched)) await this.#perform(transaction);
    return this.#moves;
  }

  get #moves(): Move[] {
    return movesBetween(this.start, this.#survey);
  }

  get #patience(): { lockTimeout: number; signal: AbortSignal } {
    return { lockTimeout: this.context.lock_timeout, signal: this.context.task.signal };
  }

  /** A manager cannot predict anything about a package that is itself only predicted. */
  get #untouched(): Survey {
    if (!this.context.task.check) return this.#survey;
    const original = new Set(this.start.packages);
    return { ...this.#survey, packages: this.#survey.packages.filter((known) => original.has(known)) };
  }

  async #missing(): Promise<string[]> {
    const lists = [{ include: this.wishes.managed, exclude: [] }, this.wishes.install];
    const missing = await Promise.all(lists.map((list) => unsatisfied(list, this.#survey, this.context.host)));
    return missing.flat().map(({ text }) => text);
  }

  async #perform(planned: Transaction): Promise<void> {
    if (planned.entries.length === 0) return;
    const { host, task, allow_downgrade } = this.context;
    const transaction = { ...planned, allowDowngrade: allow_downgrade };
    if (task.check) return this.#predict(transaction);
    const mayGoDown = planned.entries.some((entry) => entry.version && this.#versionOf(entry) !== null);
    if (mayGoDown && !allow_downgrade && planned.action !== 'remove') await this.#forecast(transaction);
    const output = await this.#manager.commit(host, transaction, this.#patience, this.#survey);
    this.#survey = await surveyFor(host, this.wishes);
    this.#judge(planned.action, output);
  }

  /** Fails on a downgrade that is not allowed: apt would refuse it, but dnf would go ahead. */
  async #forecast(transaction: Transaction): Promise<Output & { moves: Move[] }> {
    const afterRemovals = this.context.task.check && this.#moves.some(({ after }) => after === null);
    const asked = { ...transaction, allowDowngrade: true, afterRemovals };
    const forecast = await this.#manager.forecast(this.context.host, asked, this.#survey);
    const down = forecast.moves.find(
      ({ name, before, after }) =>
        before &&
        after &&
        this.#manager.syntax.compare(after, before) < 0 &&
        this.#versionOf({ text: name, name }) === before,
    );
    if (down && !transaction.allowDowngrade) {
      this.#fail(
        `${down.name} would be downgraded from ${down.before} to ${down.after}. Set allow_downgrade to let it`,
      );
    }
    return forecast;
  }

  async #predict(transaction: Transaction): Promise<void> {
    const forecast = await this.#forecast(transaction);
    if (forecast.rc === 0 || !UNKNOWN_PACKAGE.test(forecast.stdout + forecast.stderr)) {
      this.#judge(transaction.action, forecast);
      return this.#assume(forecast.moves);
    }
    const entries = transaction.entries.map(({ text }) => text).join(', ');
    this.context.task.warn(`Check mode refreshes no indexes, and assumes that fresh ones would offer: ${entries}`);
    this.#assume(
      transaction.entries.map(({ name, version = '*' }) => ({ name, arch: '', before: null, after: version })),
    );
  }

  #assume(moves: readonly Move[]): void {
    const { packages, arch: native } = this.#survey;
    const arrivals = moves.flatMap(({ name, arch, after }) => {
      const own = arch || (packages.find((known) => known.name === name)?.arch ?? native);
      return after === null ? [] : [{ name, arch: own, version: after, status: 'installed', held: false } as const];
    });
    const names = new Set(moves.map(({ name }) => name));
    this.#survey = { ...this.#survey, packages: [...packages.filter(({ name }) => !names.has(name)), ...arrivals] };
  }

  #versionOf(entry: Transaction['entries'][number]): string | null {
    return named(this.#manager.syntax, entry, this.#survey)[0]?.version ?? null;
  }

  #judge(action: string, { rc, stdout, stderr }: Output): void {
    if (rc !== 0) this.#fail(`${this.start.manager} failed to ${action}: ${stderr.trim()}`, { rc, stdout, stderr });
  }

  /** Nothing is undone, so a failure tells what did change. */
  #fail(message: string, fields: Fields = {}): never {
    const moves = this.#moves;
    return fail(message, { ...fields, changed: moves.length > 0, ...listMoves(moves) });
  }
}
