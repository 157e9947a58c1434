import type { Prompter } from '../config/prompter.ts';
import { remember } from '../values/remember.ts';
import { becomePrefix } from './become.ts';
import { Connection } from './connection.ts';
import { EarlyReads } from './early-reads.ts';
import { Unreachable } from './failure.ts';
import type { Host, Route } from './host.ts';
import type { MachineLocks, Placement } from './lock.ts';
import { becomePasswordsIn, shellOptions, type ShellOptions } from './options.ts';
import type { HostPlugins } from './plugins.ts';
import type { Target } from './target.ts';
import { TaskHost } from './task-host.ts';
import { endpointOf } from './transports/catalog.ts';
import type { Endpoint, TransportContext } from './transports/transport.ts';
import { ConnectionVariables } from './variables.ts';

export interface ConnectionsOptions extends TransportContext {
  readonly prompter: Prompter;
  /** For a plan, which must not even make the folder for temporary files. */
  readonly leavesNothing?: boolean | undefined;
  readonly plugins?: HostPlugins | undefined;
}

/** A run's connections: one for each host and set of connection options. */
export class Connections {
  /** Set for a run that locks its machines. */
  locks: MachineLocks | undefined;
  readonly earlyReads = new EarlyReads();
  private readonly connections = new Map<string, Connection>();
  private closed = false;

  constructor(private readonly options: ConnectionsOptions) {
    const passwords = [...Object.values(options.passwords), ...becomePasswordsIn(options.settings)];
    for (const password of passwords) if (password) options.secrets.add(password);
  }

  /** Nothing is read or connected until the host is used. */
  host(target: Target): Host {
    return new TaskHost(target, this.place, this.locks, this.earlyReads);
  }

  /** Ends every command, shell and connection, and removes the scratch folders. */
  async close(): Promise<void> {
    this.closed = true;
    await this.locks?.release();
    await Promise.all([...this.connections.values()].map((connection) => connection.close({ forGood: true })));
    this.connections.clear();
  }

  /** Which machine and user a target comes to. Nothing is connected. */
  destinationOf(target: Target): string {
    return this.resolve(target).destination;
  }

  /** Equal for targets that log in the same way. It may hold a password. */
  loginOf(target: Target): string {
    return JSON.stringify(this.resolve(target).endpoint.identity);
  }

  /** Further connections, each of which is a new login. */
  anew(): Connections {
    return new Connections({ ...this.options, sharesNoLogin: true });
  }

  /** Nothing is connected. */
  routeOf(target: Target): Route {
    const { endpoint, shell } = this.resolve(target);
    return { ...endpoint.create().route(), become: shell.become ? becomePrefix(shell.become) : [] };
  }

  machineOf(target: Target): string {
    return this.resolve(target).endpoint.machine;
  }

  private resolve(target: Target): { endpoint: Endpoint; shell: ShellOptions; destination: string } {
    const { settings, secrets, passwords, leavesNothing, plugins } = this.options;
    const variables = new ConnectionVariables(target, secrets);
    const endpoint = endpointOf(variables, this.options, plugins);
    const shell = shellOptions(
      variables,
      { settings, loginUser: endpoint.user, becomePassword: passwords.become, leavesNothing },
      plugins?.become.bind(plugins),
    );
    return {
      endpoint,
      shell,
      destination: `${endpoint.machine} ${endpoint.user ?? endpoint.givenUser ?? ''} ${shell.become?.user ?? ''}`,
    };
  }

  private readonly place = (target: Target): Placement => {
    if (this.closed) throw new Unreachable('the connection was closed');
    const { prompter, settings } = this.options;
    const { endpoint, shell, destination } = this.resolve(target);
    target.observer?.onDestination(destination);
    const key = JSON.stringify([target.name, endpoint.identity]);
    const connect = (): Connection =>
      new Connection(endpoint.create(), prompter, settings.get('BECOME_ALLOW_SAME_USER'));
    return { connection: remember(this.connections, key, connect), shell, machine: endpoint.machine };
  };
}
