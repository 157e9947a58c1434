import { once } from 'node:events';
import net from 'node:net';
import { outputOf } from '../support/process.ts';

const SSH_PORT = 22;
const NETWORK = '10.78.0';

/** Stands between the controller and SSH servers, delaying every byte and counting round trips. */
export class Relay {
  /** One for each target, on the lab's own loopback. */
  readonly addresses: string[] = [];
  readonly #servers: net.Server[] = [];
  readonly #sockets = new Set<net.Socket>();
  readonly #delayMs: number;
  #trips = new Map<string, number>();

  private constructor(delayMs: number) {
    this.#delayMs = delayMs;
  }

  /** `delayMs` applies in each direction. */
  static async start(targets: readonly string[], delayMs: number): Promise<Relay> {
    await outputOf(['ip', 'route', 'replace', 'local', `${NETWORK}.0/24`, 'dev', 'lo']);
    const relay = new Relay(delayMs);
    for (const [at, target] of targets.entries()) {
      const address = `${NETWORK}.${at + 1}`;
      const server = net.createServer({ noDelay: true, allowHalfOpen: true }, (client) => relay.#join(client, target));
      await once(server.listen(SSH_PORT, address), 'listening');
      relay.#servers.push(server);
      relay.addresses.push(address);
    }
    return relay;
  }

  /** The most round trips that any one host has had since the last call. */
  takeRoundTrips(): number {
    const most = Math.max(0, ...this.#trips.values());
    this.#trips = new Map();
    return most;
  }

  close(): void {
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #join(client: net.Socket, target: string): void {
    const server = net.connect({ host: target, port: SSH_PORT, noDelay: true, allowHalfOpen: true });
    // A round trip begins whenever the client speaks after it has been answered.
    let answered = true;
    client.on('data', () => {
      if (answered) this.#trips.set(target, (this.#trips.get(target) ?? 0) + 1);
      answered = false;
    });
    this.#forward(client, server);
    this.#forward(server, client, () => (answered = true));
  }

  #forward(from: net.Socket, to: net.Socket, onDelivery?: () => void): void {
    // Timers of one length fire in the order in which they were set.
    const later = (act: () => void): void => void setTimeout(act, this.#delayMs);
    this.#sockets.add(from);
    from.on('data', (bytes) =>
      later(() => {
        onDelivery?.();
        to.write(bytes);
      }),
    );
    from.on('end', () => later(() => to.end()));
    from.on('error', () => later(() => to.destroy()));
    from.on('close', () => this.#sockets.delete(from));
  }
}
