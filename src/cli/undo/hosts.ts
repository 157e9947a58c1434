// The machines of a recorded run, reached as that run reached them.
import { dirname, resolve } from 'node:path';
import { RunnerError } from '../../errors/error.ts';
import type { Connections } from '../../host/connections.ts';
import type { Host } from '../../host/host.ts';
import type { Target } from '../../host/target.ts';
import { Templar } from '../../template/templar.ts';
import { movedAccess, reach, variableOf, type Access } from '../../undo/access.ts';
import type { Finding } from '../../undo/findings.ts';
import { firstWay, forgetMachine, undoMachine, type Reach } from '../../undo/machine.ts';
import type { RecordedMachine } from '../../undo/record.ts';
import { runInStore, type Store } from '../../undo/store.ts';
import { remember } from '../../values/remember.ts';
import type { Value } from '../../values/value.ts';
import type { RunVariables } from '../../vars/run-variables.ts';
import { Scope } from '../../vars/scope.ts';
import { withWaits } from '../../waiting/replay.ts';
import type { Header } from './records.ts';

export interface UndoContext {
  readonly header: Header;
  readonly variables: RunVariables;
  readonly connections: Connections;
  readonly signal: AbortSignal;
}

export class UndoMachine {
  findings: Finding[] = [];
  /** Why nothing, or nothing more, can be done there. */
  problem: RunnerError | undefined;
  private readonly reached = new Map<Store, Promise<Host>>();

  /** `hosts` are those of the machine's that are to be undone. */
  constructor(
    readonly recorded: RecordedMachine,
    readonly hosts: readonly string[],
    private readonly context: UndoContext,
  ) {}

  undo(how: 'check' | 'restore'): Promise<void> {
    const only = this.hosts.length < this.recorded.hosts.size ? this.hosts : [];
    return this.attempt(async () => (this.findings = await undoMachine(this.recorded.stores, this.reach, only, how)));
  }

  forget(): Promise<void> {
    return this.attempt(() => forgetMachine(this.recorded.stores, this.reach));
  }

  private async attempt(work: () => Promise<unknown>): Promise<void> {
    try {
      if (!this.problem) await work();
    } catch (error) {
      if (!(error instanceof RunnerError)) throw error;
      this.problem = error;
    }
  }

  private readonly reach: Reach = (store) =>
    remember(this.reached, store, () => {
      const ways = this.hosts.flatMap((host) =>
        this.recorded.hosts.get(host)!.map((access) => this.targetOf(host, access)),
      );
      const attempt = (target: Target) => async (): Promise<Host> => {
        const host = await reach(target, store, this.context.connections);
        await runInStore(host, store, ['undo.sh', 'probe']);
        return host;
      };
      // The run may have moved the way in, and the inventory been corrected since. Another machine would lack the store.
      const moved = (host: string) => (): Promise<Host> => {
        const access = movedAccess(this.recorded.hosts.get(host)![0]!, this.finder(host));
        if (!access) throw new RunnerError('unreachable', `the inventory has no other way to ${host}`);
        return attempt(this.targetOf(host, access))();
      };
      return firstWay([...ways.map(attempt), ...this.hosts.map(moved)]);
    });

  private get localFolder(): string {
    const { cwd, playbooks } = this.context.header;
    return dirname(resolve(cwd, playbooks[0] ?? 'ad-hoc'));
  }

  /** Looks in the inventory as it is now, and in `-e`. */
  private finder(name: string): Target['variable'] {
    const { inventory, extraVars, templates } = this.context.variables;
    const folders = [this.localFolder];
    return (variable): Value | undefined => {
      const layers = inventory.has(name) ? inventory.layers(name, folders) : [];
      const scope = new Scope([...layers, ...extraVars], false);
      const found = scope.find(variable);
      return found && new Templar(templates, scope, folders).render(found.value);
    };
  }

  /** `-e` beats what the run had, for a host that has moved since. Secrets come from the inventory again. */
  private targetOf(name: string, access: Access): Target {
    const { variables, signal } = this.context;
    const find = this.finder(name);
    const isGiven = (variable: string): boolean => variables.extraVars.some(({ values }) => values.has(variable));
    return {
      name,
      keywords: access.keywords,
      variable: (variable) => (isGiven(variable) ? find(variable) : variableOf(access, variable, find)),
      rendering: (work) => withWaits({ signal, slots: (hold) => hold() }, work),
      // The undo may take away the very rule that let us in, and must still be able to finish.
      keepsLogin: true,
      localFolder: this.localFolder,
      env: {},
      signal,
    };
  }
}
