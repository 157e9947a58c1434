// `--slice K/N`: which hosts are this controller's, and what it cannot know of the others.
import { hash } from 'node:crypto';
import { RunnerError } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import type { Layer } from '../inventory/layer.ts';
import { DictView, type Dict } from '../values/value.ts';
import { isConnectionVariable, type HostMemory } from './host-memory.ts';
import type { Scope } from './scope.ts';

export const NEEDS_ALL_HOSTS = 'needs-all-hosts';

const HINT =
  'Run this part without --slice. If each slice is meant to act by itself, add --independent-slices or set RUNNER_INDEPENDENT_SLICES.';

export interface SliceOptions {
  /** Counted from 1. */
  readonly index: number;
  readonly count: number;
  /** The inventory's hosts at the start. A host that a task adds stays with the slice that added it. */
  readonly listed: readonly string[];
  /** The user has said that each slice is meant to act by itself. */
  readonly independent: boolean;
}

/** The variables and facts that a play's tasks may set on its hosts. */
export interface PlayAssignments {
  readonly names: readonly string[];
  /** Some names cannot be told without running it, as with `include_vars` or a dynamic include. */
  readonly open: boolean;
}

export class Slice {
  /** Whether what needs all hosts together is an error. */
  readonly guarded: boolean;
  private readonly others: ReadonlySet<string>;
  /** The other slices' hosts that the plays so far have run on, and what each of those plays may have set on them. */
  private readonly played = new Map<string, PlayAssignments[]>();
  /** The names of the facts and variables that this slice's hosts have been given. Other slices run the same tasks. */
  private readonly learnt = new Set<string>();
  /** Whether some of the other slices' hosts of this play were in an earlier one, and the play's tasks so far. */
  private play = { hasPast: false, tasks: new Set<object>() };
  private refusal: RunnerError | undefined;

  constructor({ index, count, listed, independent }: SliceOptions) {
    // By the name alone, so that no two slices disagree, even if the inventory changes between their starts.
    this.others = new Set(listed.filter((host) => hash('sha256', host, 'buffer').readUInt32BE() % count !== index - 1));
    this.guarded = !independent && count > 1;
  }

  has(host: string): boolean {
    return !this.others.has(host);
  }

  /** Ends the run. `subject` completes "... needs all hosts together". */
  refuse(subject: string, at?: Span, hint = HINT): never {
    const message = `${subject} needs all hosts together, and this run has only a slice of them`;
    throw (this.refusal ??= new RunnerError(NEEDS_ALL_HOSTS, message, { at, hint }));
  }

  /** A template, plugin or module may have caught the refusal, so the engine asks again before it acts. */
  throwIfRefused(): void {
    if (this.refusal) throw this.refusal;
  }

  notePlay(hosts: readonly string[], assignments: PlayAssignments): void {
    this.play = { hasPast: hosts.some((host) => this.played.has(host)), tasks: new Set() };
    for (const host of hosts)
      if (!this.has(host)) this.played.set(host, [...(this.played.get(host) ?? []), assignments]);
  }

  noteTask(task: object): void {
    this.play.tasks.add(task);
  }

  /** For a variable that leaves out failed hosts. Those of other slices may have failed once they have had a task. */
  requireFailuresKnown(variable: string): void {
    if (!this.guarded || (!this.play.hasPast && this.play.tasks.size <= 1)) return;
    const hint = `ansible_play_hosts_all lists the play's hosts whether or not they have failed. ${HINT}`;
    this.refuse(`${variable}, which depends on the hosts that have failed,`, undefined, hint);
  }

  noteLearnt(names: Iterable<string>): void {
    for (const name of names) this.learnt.add(name);
  }

  /**
   * `hostvars[host]`, refusing whatever the host's own slice may have added to it or changed. `viewOf` renders a scope,
   * in which one variable may be built from another.
   */
  watch(
    host: string,
    scope: Scope,
    viewOf: (scope: Scope) => Dict,
    run: { memoryOf(host: string): HostMemory; extraVars: readonly Layer[] },
  ): Dict {
    const plays = this.played.get(host);
    if (!this.guarded || !plays) return viewOf(scope);
    const memory = run.memoryOf(host);
    // Facts from a shared cache or from `delegate_facts` are known here too.
    const isKnown = (name: string): boolean =>
      (memory.facts.size > 0 && memory.factsLayer.values.has(name)) ||
      [...memory.runtimeLayers, ...run.extraVars].some(({ values }) => values.has(name));
    const isLearnt = (name: string): boolean =>
      this.learnt.has(name) || plays.some(({ names }) => names.includes(name));
    const mayBeFact = (name: string): boolean => name.startsWith('ansible_') && !isConnectionVariable(name);
    const isOpen = plays.some(({ open }) => open);
    const check = (name: string): undefined => {
      if (isKnown(name)) return;
      const found = scope.layers.findLast(({ values }) => values.has(name));
      if (isLearnt(name) || (isOpen && found?.origin !== 'runner itself') || (!found && mayBeFact(name)))
        this.refuse(`hostvars['${host}'].${name}, which a task may have set,`);
    };
    const variables = viewOf(scope.with({ origin: 'runner itself', values: new DictView(() => [], check) }));
    return new DictView(
      () => {
        const isPartial =
          isOpen || [...this.learnt, ...plays.flatMap(({ names }) => names)].some((one) => !isKnown(one));
        return isPartial ? this.refuse(`the whole of hostvars['${host}']`) : variables.keys().map(String);
      },
      (name) => check(name) ?? variables.get(name),
    );
  }
}
