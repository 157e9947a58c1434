import type { Attempt } from '../transports/transport.ts';
import { onAbort } from '../waiting.ts';
import type { SshLink } from './link.ts';

interface JumpHost {
  readonly link: Promise<SshLink>;
  readonly controller: AbortController;
  /** The connection attempts and connections that go through this jump host. */
  readonly users: Set<{ attempt: Attempt }>;
  isLost(): boolean;
}

/** One connection to each jump host, for as long as any host is reached through it. */
export class JumpHosts {
  private readonly hosts = new Map<string, JumpHost>();

  join(
    key: string,
    attempt: Attempt,
    connect: (attempt: Attempt) => Promise<SshLink>,
  ): { link: Promise<SshLink>; leave(): void } {
    const known = this.hosts.get(key);
    const host = known && !known.isLost() ? known : start(attempt.interactive, connect);
    this.hosts.set(key, host);
    const user = { attempt };
    host.users.add(user);
    let stopListening: (() => void) | undefined;
    const leave = (): void => {
      stopListening?.();
      if (!host.users.delete(user) || host.users.size > 0) return;
      host.controller.abort(attempt.signal.reason);
      host.link.then((link) => link.close()).catch(() => {});
    };
    stopListening = onAbort(attempt.signal, leave);
    return { link: host.link, leave };
  }
}

function start(interactive: boolean, connect: (attempt: Attempt) => Promise<SshLink>): JumpHost {
  const controller = new AbortController();
  const users: JumpHost['users'] = new Set();
  // The jump host's prompt is asked on behalf of the first host that a task is still waiting for.
  const ask: Attempt['ask'] = (question, options) =>
    [...users].reduce<ReturnType<Attempt['ask']>>(
      (asking, { attempt }) => asking.catch(() => attempt.ask(question, options)),
      Promise.reject(controller.signal.reason),
    );
  let isAlive = (): boolean => true;
  const link = connect({ signal: controller.signal, interactive, ask });
  link.then(
    (made) => (isAlive = () => made.alive),
    () => (isAlive = () => false),
  );
  return { link, controller, users, isLost: () => controller.signal.aborted || !isAlive() };
}
