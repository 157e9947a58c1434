// The built-in client: ssh2, with OpenSSH's handling of keys, known hosts and jump hosts.
import type { Attempt } from '../transports/transport.ts';
import { parseArguments, type Destination } from './arguments.ts';
import { operatorAnswerer, startAskpass, type Askpass } from './askpass.ts';
import { checkBuiltInCanServe } from './capabilities.ts';
import type { SshConfig } from './config.ts';
import { ConnectFailed } from './failure.ts';
import { forwardedAgent, performHandshake, type LoggedIn } from './handshake.ts';
import { HostKeyCheck, UnknownHostKey } from './host-key.ts';
import { JumpHosts } from './jump-hosts.ts';
import { Keys } from './keys.ts';
import { KnownHosts } from './known-hosts.ts';
import { SshLink } from './link.ts';
import { memoiseByKey, type SshRunState } from './run-state.ts';
import { directSocket, proxySocket, type SshSocket } from './socket.ts';

const MAX_JUMPS = 10;

const stateOf = memoiseByKey((shared: SshRunState) => ({
  keys: new Keys(shared.context.secrets),
  knownHosts: new KnownHosts(),
  jumpHosts: new JumpHosts(),
}));

/** Throws `NeedsSystemSsh` for a host that only `ssh` can reach. `jumps` is the depth in a ProxyJump chain. */
export async function connectBuiltIn(
  destination: Destination,
  config: SshConfig,
  shared: SshRunState,
  attempt: Attempt,
  jumps = 0,
): Promise<SshLink> {
  checkBuiltInCanServe(config);
  const { keys, knownHosts } = stateOf(shared);
  const { password, timeout } = destination;
  const hostKey = new HostKeyCheck(config, knownHosts, shared.context.warn);
  const identities = await keys.identities(config);
  const proxyCommand = config.get('proxycommand');
  const jump = proxyCommand ? undefined : joinJumpHost(destination, config, shared, attempt, jumps);

  try {
    const bastion = await jump?.link;
    const logIn = (): Promise<LoggedIn> =>
      shared.limitHandshakes(config, proxyCommand, async () => {
        let askpass: Promise<Askpass> | undefined;
        const openSocket = async (ask: Attempt['ask']): Promise<SshSocket> => {
          if (!proxyCommand) return bastion ? bastion.tunnel(config) : directSocket(config);
          if (attempt.interactive) askpass = startAskpass(operatorAnswerer(ask, shared.passphrases));
          return proxySocket(config, proxyCommand, (await askpass)?.env);
        };
        try {
          return await performHandshake({ config, hostKey, identities, password, timeout, attempt, openSocket });
        } finally {
          (await askpass)?.close();
        }
      });
    const connection = await logIn().catch(async (error: unknown) => {
      if (!(error instanceof UnknownHostKey)) throw error;
      await hostKey.confirm(error.key, attempt);
      return logIn();
    });
    return new SshLink(connection, {
      config,
      timeout,
      forwardAgent: !hostKey.keyMismatch && forwardedAgent(config) !== undefined,
      another: () => connectBuiltIn(destination, config, shared, attempt, jumps),
      closed: () => jump?.leave(),
    });
  } catch (error) {
    jump?.leave();
    throw error;
  }
}

/** The last host of `ProxyJump`, reached through those before it. As in `ssh`, it inherits only the `-F` option. */
function joinJumpHost(
  destination: Destination,
  config: SshConfig,
  shared: SshRunState,
  attempt: Attempt,
  jumps: number,
): ReturnType<JumpHosts['join']> | undefined {
  const hops = config.get('proxyjump');
  if (hops === undefined) return undefined;
  const earlier = config.fill(hops).split(',');
  const [, user, bracketed, plain, port] =
    /^(?:ssh:\/\/)?(?:(.+)@)?(?:\[(.+)\]|([^:]+))(?::(\d+))?$/.exec(earlier.pop()!) ?? [];
  const host = bracketed ?? plain;
  if (host === undefined || jumps >= MAX_JUMPS) throw new ConnectFailed(`ProxyJump ${hops} leads nowhere`, 'refused');
  const flags = { '-F': parseArguments(destination.args).configFile, '-l': user, '-p': port, '-J': earlier.join(',') };
  const args = Object.entries(flags).flatMap(([flag, value]) => (value ? [flag, value] : []));
  const bastion = { ...destination, host, args, password: undefined };
  return stateOf(shared).jumpHosts.join(JSON.stringify([host, args, jumps]), attempt, async (own) =>
    connectBuiltIn(bastion, await shared.configs.resolve(host, args), shared, own, jumps + 1),
  );
}
