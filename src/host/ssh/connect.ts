// Reaches a host with the built-in client if that can do all that `ssh` would, and with `ssh` if not.
import { setTimeout as sleep } from 'node:timers/promises';
import { exhaustion } from '../descriptors.ts';
import type { Attempt, Link, TransportContext } from '../transports/transport.ts';
import type { Destination } from './arguments.ts';
import { ConnectFailed, NeedsSystemSsh } from './failure.ts';
import { memoiseByKey, SshRunState } from './run-state.ts';

const RETRIES_WHEN_DROPPED = 4;

const sharedBy = memoiseByKey((context: TransportContext) => new SshRunState(context));

export async function connectBySsh(
  destination: Destination,
  context: TransportContext,
  attempt: Attempt,
): Promise<Link> {
  const shared = sharedBy(context);
  for (let [drops, failures] = [0, 0]; ;) {
    try {
      return await connectOnce(destination, shared, attempt);
    } catch (error) {
      if (!(error instanceof ConnectFailed) || error.kind === 'refused') throw exhaustion(error) ?? error;
      const busy = error.kind === 'dropped' && drops < RETRIES_WHEN_DROPPED;
      if (!busy && failures >= destination.retries) throw error;
      const pause = busy ? 100 * 2 ** drops++ * (1 + Math.random()) : 1000 * Math.min(30, 2 ** failures++ - 1);
      await sleep(pause, undefined, { signal: attempt.signal });
    }
  }
}

async function connectOnce(destination: Destination, shared: SshRunState, attempt: Attempt): Promise<Link> {
  const { host, args, executable } = destination;
  const resolving = shared.configs.resolve(host, args);
  const [config, { connectBuiltIn }] = await Promise.all([resolving, import('./built-in.ts')]);
  try {
    if (executable === 'ssh') return await connectBuiltIn(destination, config, shared, attempt);
  } catch (error) {
    if (!(error instanceof NeedsSystemSsh)) throw error;
    if (!config.sshInstalled) throw new ConnectFailed(`it needs ${error.message}, and ssh is not installed`, 'refused');
  }
  return (await import('./system.ts')).connectSystem(destination, config, shared, attempt);
}
