// The byte stream that an SSH connection runs over.
import { connect, type Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { getSystemErrorMap } from 'node:util';
import { messageOf } from '../../errors/error.ts';
import { quoteWord } from '../../text/words.ts';
import { tailOf, startProcess } from '../transports/process.ts';
import type { SshConfig } from './config.ts';

export interface SshSocket {
  readonly stream: Duplex;
  /** The last of what a proxy command has printed on standard error. */
  stderr?(): string;
}

export function directSocket(config: SshConfig): SshSocket {
  const family = { inet: 4, inet6: 6 }[config.get('addressfamily') ?? ''];
  const localAddress = config.get('bindaddress');
  // Node's default gives each of a name's addresses a quarter of a second, which a distant host can miss.
  const attemptTimeout = { autoSelectFamilyAttemptTimeout: 2000 };
  const options = { host: config.hostname, port: config.port, family, localAddress, noDelay: true, ...attemptTimeout };
  return { stream: gatherWrites(connect(options)) };
}

/** ssh2 writes each packet in three pieces, and each piece would wake the host. Those of one tick leave together. */
function gatherWrites(socket: Socket): Socket {
  const write = socket.write.bind(socket);
  socket.write = (chunk: Uint8Array): boolean => {
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    return write(chunk);
  };
  return socket;
}

export async function proxySocket(
  config: SshConfig,
  command: string,
  env: NodeJS.ProcessEnv | undefined,
): Promise<SshSocket> {
  const proxy = await startProcess(['/bin/sh', '-c', `exec ${config.fill(command, quoteWord)}`], { env });
  const stream = new Duplex({
    read: () => void proxy.output.resume(),
    write: (chunk: Buffer, _encoding, done) => void proxy.input.write(chunk, () => done()),
    destroy: (error, done) => (proxy.destroy(), done(error)),
  });
  proxy.output.on('data', (chunk: Buffer) => stream.push(chunk) || proxy.output.pause());
  void proxy.ended.then(() => stream.destroy());
  return { stream, stderr: tailOf(proxy.errors) };
}

/** Describes a socket error as `ssh` would, since people know those messages and search for them. */
export function describeSocketError(error: unknown, { hostname, port }: SshConfig): string {
  const first = (error instanceof AggregateError ? error.errors[0] : error) as NodeJS.ErrnoException;
  if (first.syscall === 'getaddrinfo') return `Could not resolve hostname ${hostname} (${first.code})`;
  const words = getSystemErrorMap().get(first.errno ?? 0)?.[1] ?? messageOf(first);
  return `connect to host ${hostname} port ${port}: ${words.charAt(0).toUpperCase()}${words.slice(1)}`;
}
