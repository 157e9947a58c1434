import type { ClientChannel, ExecOptions } from 'ssh2';
import { messageOf } from '../../errors/error.ts';
import { Unreachable } from '../failure.ts';
import { commandLine } from '../script.ts';
import { DRAIN_TIMEOUT_MS, type Channel, type Link } from '../transports/transport.ts';
import { wildcard } from './config-files.ts';
import type { SshConfig } from './config.ts';
import { ConnectFailed } from './failure.ts';
import type { LoggedIn } from './handshake.ts';
import { keepalive } from './run-state.ts';
import type { SshSocket } from './socket.ts';

export interface LinkOptions {
  readonly config: SshConfig;
  readonly timeout: number;
  readonly forwardAgent: boolean;
  /** Opens another connection, for when the server allows no more sessions on this one. */
  readonly another: () => Promise<SshLink>;
  readonly closed: () => void;
}

/** A connection made by ssh2. */
export class SshLink implements Link {
  private lost: Unreachable | undefined;
  /** Called when the connection is lost. */
  private readonly lossListeners = new Set<(lost: Unreachable) => void>();
  private readonly watchdog: NodeJS.Timeout;
  private overflow: Promise<SshLink> | undefined;
  /** If the server has granted a session before, a refusal means that it allows no more. */
  private granted = false;
  private agentRefused = false;

  constructor(
    private readonly connection: LoggedIn,
    private readonly options: LinkOptions,
  ) {
    const { client, sock } = connection;
    const { interval, count } = keepalive(options.config, options.timeout);
    let silences = 0;
    sock.stream.on('data', () => (silences = 0));
    this.watchdog = setInterval(() => {
      if (++silences > count) this.lose(`the host has not answered for ${count * interval} seconds`);
    }, interval * 1000);
    client.on('error', (error) => this.lose(messageOf(error)));
    for (const event of ['end', 'close'])
      sock.stream.once(event, () => this.lose(sock.stderr?.() || 'the host closed it'));
  }

  get alive(): boolean {
    return this.lost === undefined;
  }

  async open(command: readonly string[], terminal: boolean): Promise<Channel> {
    const { config, forwardAgent } = this.options;
    const options: ExecOptions & { agentForward: boolean } = {
      env: sentEnvironment(config),
      agentForward: forwardAgent && !this.agentRefused,
    };
    if (terminal) options.pty = { term: 'dumb' };
    try {
      return await this.request<Channel>((done) =>
        this.connection.client.exec(commandLine(command), options, (error, stream) =>
          done(error, stream && this.channelOf(stream)),
        ),
      );
    } catch (error) {
      if (this.lost) throw this.lost;
      // `ssh` carries on where the server allows no agent.
      if (options.agentForward && /agent forwarding/.test(messageOf(error))) {
        this.agentRefused = this.granted = true;
        return this.open(command, terminal);
      }
      if (!this.granted || !/open fail/.test(messageOf(error))) {
        throw new Unreachable(`the host refused to start a shell: ${messageOf(error)}`);
      }
      const further = await this.further();
      further.agentRefused = this.agentRefused;
      return further.open(command, terminal);
    }
  }

  /** Opens a TCP connection from this host to another, as a jump host does. */
  async tunnel({ hostname, port }: SshConfig): Promise<SshSocket> {
    try {
      const { client } = this.connection;
      return {
        stream: await this.request<ClientChannel>((done) => client.forwardOut('127.0.0.1', 0, hostname, port, done)),
      };
    } catch (error) {
      const jump = this.options.config.hostname;
      throw new ConnectFailed(`connect to host ${hostname} port ${port} through ${jump}: ${messageOf(error)}`);
    }
  }

  close(): void {
    if (this.alive) this.connection.client.end();
    this.lose('it was closed');
  }

  private async further(): Promise<SshLink> {
    const known = this.overflow;
    const link = await known?.catch(() => undefined);
    if (link?.alive) return link;
    if (this.overflow === known) this.overflow = this.options.another();
    return this.overflow!;
  }

  private request<T>(send: (done: (error: Error | undefined, result: T) => void) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.lost) throw this.lost;
      this.lossListeners.add(reject);
      send((error, result) => {
        this.lossListeners.delete(reject);
        if (error) reject(error);
        else resolve(result);
      });
    });
  }

  private channelOf(stream: ClientChannel): Channel {
    this.granted = true;
    let end: (lost?: Unreachable) => void;
    const ended = new Promise<Unreachable | undefined>((resolve) => {
      // The channel's last output may still be in the streams, so the end is reported one turn of the event loop later.
      end = (lost) => {
        this.lossListeners.delete(end);
        setImmediate(resolve, lost);
      };
      this.lossListeners.add(end);
    });
    stream.on('error', () => {}).once('close', () => end(this.lost));
    stream.once('exit', () => setTimeout(() => end(), DRAIN_TIMEOUT_MS).unref());
    const destroy = (): void => {
      if (this.alive) stream.resume().close();
      end();
    };
    return { input: stream, output: stream, errors: stream.stderr, ended, destroy };
  }

  private lose(cause: string): void {
    if (this.lost) return;
    const { config, closed } = this.options;
    this.lost = new Unreachable(`the connection to ${config.hostname} was lost: ${cause}`);
    clearInterval(this.watchdog);
    for (const listener of this.lossListeners) listener(this.lost);
    this.connection.sock.stream.destroy();
    this.overflow?.then((link) => link.close()).catch(() => {});
    closed();
  }
}

/** What `SendEnv` and `SetEnv` ask for: usually the locale. */
function sentEnvironment(config: SshConfig): NodeJS.ProcessEnv {
  const patterns = config.all('sendenv').flatMap((line) => line.split(' ').map((name) => wildcard(name)));
  const names = Object.keys(process.env).filter((name) => patterns.some((pattern) => pattern.test(name)));
  const sent = names.map((name) => [name, process.env[name]] as const);
  const set = config.all('setenv').map((entry) => entry.split(/=(.*)/s, 2) as [string, string]);
  return Object.fromEntries([...sent, ...set]);
}
