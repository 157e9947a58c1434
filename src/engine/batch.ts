// One pass of a play over one `serial` batch of hosts.
import type { Strategy } from '../config/strategy.ts';
import type { Play, PlayNode, Task } from '../project/model.ts';
import { asParseError, type Loading } from '../project/project.ts';
import type { PlayFacts } from '../vars/magic.ts';
import { PlayVariables } from '../vars/play-variables.ts';
import type { Layer } from '../inventory/layer.ts';
import { remember } from '../values/remember.ts';
import type { Doubt } from '../values/unknown.ts';
import type { Run } from './run-state.ts';

/** Why a host takes no further steps, until a block or the end of its role says otherwise. */
export type Exit = 'failed' | 'refused' | 'unreachable' | 'ended' | 'left-role';

/** What all batches of a play share. */
export interface PlayRun {
  readonly run: Run;
  readonly play: Play;
  /** Counts the run's plays from 0. */
  readonly number: number;
  readonly name: string;
  /** The hosts of its pattern within `--limit` and `--slice`. */
  hosts: string[];
  /** The same, with those of the other slices. */
  wholeHosts: string[];
  /** The hosts of its pattern. */
  readonly unlimitedHosts: readonly string[];
  readonly strategy: Strategy;
  /** Failures stop in the debugger, whether or not their task asks for it. */
  readonly debugsFailures: boolean;
  readonly maxFailPercentage: number | undefined;
  readonly forceHandlers: boolean;
  /** What each module's cluster step keeps. */
  readonly stores: Map<string, Map<string, unknown>>;
  /** Set by `meta: end_play`. */
  ended: boolean;
}

/** Where in the play a walk is. */
export interface Position {
  readonly batch: Batch;
  /** The numbers of the play and of its section, such as `post_tasks`. */
  readonly section: string;
  /** A failure here leads to a `rescue`. */
  readonly rescuable: boolean;
  /** A failure here leads to a `rescue` or an `always`, so the host is not out of the play yet. */
  readonly guarded: boolean;
  /** The hosts that the same `rescue` or `always` is there for, whether or not they came this very way. */
  readonly peers: readonly string[];
  /** In a plan: by host, why it may not come here. */
  readonly doubts?: ReadonlyMap<string, Doubt> | undefined;
  /** In a plan: these tasks run only after a failure that is not expected, so their changes are shown and not foreseen. */
  readonly isContingent?: boolean | undefined;
  /** What comes after the nodes that are being walked, if nothing fails. */
  readonly following?: (() => Iterable<PlayNode>) | undefined;
  /** Handlers are running. */
  readonly flushing: boolean;
  /** Tells the blocks around this position that will try again, for which the handler is then due again. */
  readonly onHandlerFailed?: ((host: string, handler: Task) => void) | undefined;
  /** A host's items of the looping blocks around this position. */
  readonly locals: (host: string) => readonly Layer[];
}

export type Walk = (nodes: readonly PlayNode[], hosts: readonly string[], position: Position) => Promise<void>;

export class Batch implements PlayFacts {
  readonly run: Run;
  readonly id: number;
  readonly variables: PlayVariables;
  readonly loading: Loading;
  readonly exits = new Map<string, Exit>();
  /** The names and topics that each host has notified, and handlers that a flush left for the next. */
  readonly notified = new Map<string, Set<string | Task>>();
  /** By a role's identity: the hosts on which any of its tasks ran, and those that have been through all of it. */
  readonly rolesEntered = new Map<string, Set<string>>();
  readonly rolesDone = new Map<string, Set<string>>();
  /** The handlers that each name and topic reaches. The index is made again when an include adds a list of handlers. */
  handlerIndex: { readonly lists: number; readonly index: Map<string, Set<Task>> } | undefined;
  indexingHandlers: Promise<unknown> | undefined;
  /** Set when so many hosts have failed that the run must end. */
  abandoned = false;
  private live: { hosts: string[]; batch: string[] } | undefined;
  private loadingVariables: Promise<void> | undefined;
  private readonly retired = new Set<string>();

  constructor(
    readonly playRun: PlayRun,
    readonly hosts: readonly string[],
    /** With those of the other slices, whose failures this one cannot know of. */
    private readonly wholeBatch = hosts,
  ) {
    const { run, play } = playRun;
    this.run = run;
    this.id = run.nextId();
    // Includes add to these, and each batch starts afresh.
    const { handlers, roles, publicRoles } = play.additions;
    const additions = { handlers: [...handlers], roles: [...roles], publicRoles: [...publicRoles] };
    this.loading = {
      project: run.options.project,
      play: { vars: play.vars, varsFiles: play.keywords.get('vars_files'), additions },
    };
    this.variables = new PlayVariables(run.options.variables, this.loading.play, play.context.playbookFolder, this);
    for (const host of hosts) {
      if (run.dropped.has(host)) this.exits.set(host, 'ended');
    }
  }

  /** Whether hosts go through the play each at its own pace. */
  get free(): boolean {
    return this.playRun.strategy !== 'linear';
  }

  get name(): string {
    return this.playRun.name;
  }

  get allHosts(): string[] {
    return this.playRun.wholeHosts;
  }

  get liveHosts(): string[] {
    return this.whoIsLive().hosts;
  }

  get liveBatch(): string[] {
    return this.whoIsLive().batch;
  }

  get failedHosts(): string[] {
    return this.hosts.filter((host) => this.run.dropped.get(host) === 'failed');
  }

  requireFailuresKnown(variable: string): void {
    if (this.playRun.hosts.length < this.allHosts.length)
      this.run.options.variables.slice?.requireFailuresKnown(variable);
  }

  /** Reads the hosts' files of variables before the first task, so that `ignore_errors` cannot excuse a broken or locked one. */
  loadVariables(): Promise<void> {
    return (this.loadingVariables ??= this.readVariableFiles());
  }

  private async readVariableFiles(): Promise<void> {
    const { context } = this.playRun.play;
    const hosts = this.going(this.hosts);
    try {
      let done = 0;
      await this.run.rendering(() => {
        // A pass that had to wait for a vars or cache plugin goes on with the host that it had come to.
        for (let host; (host = hosts[done]) !== undefined; done++) {
          this.run.inventory.layers(host, [context.playbookFolder]);
          this.run.options.variables.memoryOf(host);
        }
      });
    } catch (error) {
      throw asParseError(error);
    }
    // Ansible's exit code for `vars_files` is the error's own.
    const load = async (host: string): Promise<unknown> =>
      this.run.rendering(() => this.variables.scope(context, host));
    // Hosts share the files unless a name is a template, and a pipe can be read only once.
    await Promise.all((this.variables.varsFilesVary ? hosts : hosts.slice(0, 1)).map(load));
  }

  going(hosts: readonly string[]): readonly string[] {
    return this.exits.size === 0 ? hosts : hosts.filter((host) => !this.exits.has(host));
  }

  exitedBy(exit: Exit, hosts: readonly string[]): string[] {
    return this.exits.size === 0 ? [] : hosts.filter((host) => this.exits.get(host) === exit);
  }

  /** Takes the host out of the rest of the run, unless a block at this position may still save it. */
  fail(host: string, { guarded, rescuable }: Pick<Position, 'guarded' | 'rescuable'>): void {
    this.exits.set(host, 'failed');
    if (!guarded) this.drop(host, 'failed');
    // It still has an `always` or forced handlers before it, but no longer counts among the play's hosts.
    else if (!rescuable) this.retire(host);
  }

  /** Lets the failed ones among these hosts go on, for a `rescue` or an `always`, and returns them. */
  revive(hosts: readonly string[]): string[] {
    const failed = this.abandoned ? [] : this.exitedBy('failed', hosts);
    for (const host of failed) this.exits.delete(host);
    return failed;
  }

  /** Ends the run if more hosts have failed than `max_fail_percentage` allows. */
  enforceFailureLimit(): void {
    const { maxFailPercentage } = this.playRun;
    if (maxFailPercentage === undefined || this.abandoned || this.exits.size === 0) return;
    const failed = [...this.exitedBy('failed', this.hosts), ...this.exitedBy('refused', this.hosts)].filter((host) =>
      this.run.dropped.has(host),
    );
    if (failed.length * 100 <= maxFailPercentage * this.hosts.length) return;
    this.abandoned = true;
    for (const host of this.going(this.hosts)) this.fail(host, { guarded: false, rescuable: false });
    this.run.emit({ type: 'no-hosts-left' });
  }

  /** Fails the host for good: no `rescue`, `always` or handler runs on it. */
  refuse(host: string): void {
    this.exits.set(host, 'refused');
    this.drop(host, 'failed');
  }

  lose(host: string): void {
    this.exits.set(host, 'unreachable');
    this.drop(host, 'unreachable');
  }

  /** Ends the play for the host without failing it. */
  end(host: string): void {
    this.exits.set(host, 'ended');
    this.retire(host);
  }

  private drop(host: string, reason: 'failed' | 'unreachable'): void {
    this.run.dropped.set(host, reason);
    this.retire(host);
  }

  private retire(host: string): void {
    this.retired.add(host);
    this.live = undefined;
  }

  private whoIsLive(): { hosts: string[]; batch: string[] } {
    const isLive = (host: string): boolean => !this.retired.has(host) && !this.run.dropped.has(host);
    return (this.live ??= { hosts: this.allHosts.filter(isLive), batch: this.wholeBatch.filter(isLive) });
  }
}

export function addTo<Key, Item>(sets: Map<Key, Set<Item>>, key: Key, item: Item): void {
  remember(sets, key, () => new Set()).add(item);
}
