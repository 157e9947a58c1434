import pLimit, { type LimitFunction } from 'p-limit';
import { remember } from '../../values/remember.ts';
import { checkDescriptors } from '../descriptors.ts';
import type { TransportContext } from '../transports/transport.ts';
import { ConfigResolver, type SshConfig } from './config.ts';

/** By default, Dropbear drops a client's sixth connection that is still logging in, and OpenSSH its eleventh. */
const HANDSHAKES_PER_SERVER = 5;
/** A limit across all servers: more handshakes at once would only slow each other until they time out. */
const HANDSHAKES_IN_ALL = 100;

/** What all SSH connections of a run have in common. */
export class SshRunState {
  readonly configs: ConfigResolver;
  /** The passphrases given to `ssh` processes, by prompt. */
  readonly passphrases = new Map<string, Promise<string | undefined>>();
  private readonly servers = new Map<string, LimitFunction>();
  private readonly all = pLimit(HANDSHAKES_IN_ALL);

  constructor(readonly context: TransportContext) {
    this.configs = new ConfigResolver(context.warn);
  }

  /** Runs a handshake within both limits. `through` names a proxy that each handshake logs in to, and so must limit. */
  limitHandshakes<T>(config: SshConfig, through: string | undefined, handshake: () => Promise<T>): Promise<T> {
    const server = through ?? `${config.hostname} ${config.port}`;
    const limit = remember(this.servers, server, () => pLimit(HANDSHAKES_PER_SERVER));
    return limit(() =>
      this.all(() => {
        checkDescriptors(this.all.activeCount);
        return handshake();
      }),
    );
  }
}

/** Memoises `make` for each key, for as long as the key is alive. */
export function memoiseByKey<Key extends object, Item>(make: (key: Key) => Item): (key: Key) => Item {
  const made = new WeakMap<Key, Item>();
  return (key) => remember(made, key, () => make(key));
}

/** The seconds between keepalives, and how many may go unanswered before the connection counts as lost. */
export function keepalive(config: SshConfig, timeout: number): { interval: number; count: number } {
  const interval = Number(config.get('serveraliveinterval')) || timeout;
  return { interval, count: Math.max(2, Number(config.get('serveralivecountmax') ?? 3) || 0) };
}
