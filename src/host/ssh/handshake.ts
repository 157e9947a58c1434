import ssh2, { type AuthHandlerMiddleware, type Client } from 'ssh2';
import { exhaustion } from '../descriptors.ts';
import { TIMEOUTS_OF_SILENCE } from '../options.ts';
import type { Attempt } from '../transports/transport.ts';
import { onAbort } from '../waiting.ts';
import { chooseAlgorithms, isShortRsaKey } from './algorithms.ts';
import { Authentication } from './authentication.ts';
import type { SshConfig } from './config.ts';
import { Deadline } from './deadline.ts';
import { ConnectFailed, NeedsSystemSsh } from './failure.ts';
import type { HostKeyCheck } from './host-key.ts';
import { agentSocket, type Identity } from './keys.ts';
import { acknowledgeAtOnce, authenticateEarly, onMethodsOffered, signAtOnce, skipHostKeyProofs } from './internals.ts';
import { keepalive } from './run-state.ts';
import { describeSocketError, type SshSocket } from './socket.ts';

export interface Handshake {
  readonly config: SshConfig;
  readonly hostKey: HostKeyCheck;
  readonly identities: readonly Identity[];
  readonly password: string | undefined;
  readonly timeout: number;
  readonly attempt: Attempt;
  /** Opens the stream to the host. `ask` passes on a proxy command's prompts. */
  openSocket(ask: Attempt['ask']): Promise<SshSocket>;
}

export interface LoggedIn {
  readonly client: Client;
  readonly sock: SshSocket;
}

type ClientError = Error & { level?: string };

/** Connects, checks the host's key and logs in. */
export async function performHandshake(handshake: Handshake): Promise<LoggedIn> {
  const { config, hostKey, identities, password, timeout, attempt } = handshake;
  attempt.signal.throwIfAborted();
  const algorithms = chooseAlgorithms(config, hostKey.knownTypes);
  const client = new ssh2.Client();
  let sock: SshSocket | undefined;
  let verified = false;
  let result: Promise<unknown> | undefined;
  let settle: (result: Promise<unknown>) => void;
  const outcome = new Promise((resolve) => (settle = resolve));
  // The first success or failure is final, even while the failure's reason is still being worked out.
  const fail = (reason: () => unknown): void => {
    if (!result) settle((result = Promise.resolve(reason()).then((error) => Promise.reject(error))));
  };

  const location = `${config.hostname} port ${config.port}`;
  const deadline = new Deadline((seconds) =>
    fail(() => new ConnectFailed(`connect to host ${location}: Connection timed out after ${seconds} seconds`)),
  );
  const ask: Attempt['ask'] = (question, options) =>
    deadline.pauseFor(attempt.ask(question, options)).catch((error: unknown) => {
      fail(() => error);
      throw error;
    });
  const sign = (identity: Identity): Identity => ({
    publicKey: identity.publicKey,
    // Signing may wait for a passphrase prompt, even another host's, or for an agent's confirmation.
    sign: (data, hash) => deadline.pauseFor(identity.sign(data, hash, attempt.ask)),
  });
  const usable = identities.filter(({ publicKey }) => !isShortRsaKey(config, publicKey.getPublicSSH()));
  const isTrusted = (): boolean => !hostKey.keyMismatch;
  const authentication = new Authentication(config, { identities: usable.map(sign), password, isTrusted, ask });
  let offered: readonly string[] | undefined;
  const authHandler: AuthHandlerMiddleware = (_offered, _partial, next) => {
    authentication
      .next(offered)
      .then((method) => (method ? next(method) : fail(() => authentication.failure())))
      .catch((error: unknown) => fail(() => error));
  };
  // The verifier must return a plain boolean: ssh2 treats any promise as approval.
  const hostVerifier = (key: Buffer): boolean => {
    try {
      if (isShortRsaKey(config, key)) throw new NeedsSystemSsh('a host key that is shorter than RequiredRSASize');
      hostKey.verify(key);
      return (verified = true);
    } catch (error) {
      fail(() => error);
      return false;
    }
  };
  const explain = (error: ClientError): unknown => {
    const stderr = sock?.stderr?.();
    if (/no matching/.test(error.message)) return new NeedsSystemSsh('other algorithms');
    if (/too many auth/i.test(error.message)) return authentication.failure(error.message);
    if (stderr) return new ConnectFailed(stderr, /exchange_identification/.test(stderr) ? 'dropped' : 'unknown');
    if (error.level === 'client-socket' && !/ECONNRESET|EPIPE/.test(error.message)) {
      return exhaustion(error) ?? new ConnectFailed(describeSocketError(error, config));
    }
    return new ConnectFailed(`Connection closed by ${location}: ${error.message}`, verified ? 'unknown' : 'dropped');
  };

  client.on('error', (error: ClientError) => error.level === 'agent' || fail(() => explain(error)));
  client.once('close', () => fail(() => explain(new Error('it hung up'))));
  client.once('change password', () => fail(() => new ConnectFailed('the password has expired', 'refused')));
  client.once('handshake', () => {
    skipHostKeyProofs(client);
    authenticateEarly(client);
    signAtOnce(client);
  });
  client.once('ready', () => settle((result ??= Promise.resolve())));
  const stopListening = onAbort(attempt.signal, () => fail(() => attempt.signal.reason));
  deadline.restart(Number(config.get('connecttimeout')) || timeout);
  handshake
    .openSocket(ask)
    .then((opened) => {
      sock = opened;
      if (result) return void sock.stream.on('error', () => {}).destroy();
      // ssh2 only sends the keepalives. `SshLink` decides when the host is lost, because it sees all incoming data.
      const pings = { keepaliveInterval: keepalive(config, timeout).interval * 1000, keepaliveCountMax: Infinity };
      const security = { algorithms, hostVerifier, authHandler, agent: forwardedAgent(config) };
      client.connect({ sock: sock.stream, username: config.user, readyTimeout: 0, ...pings, ...security });
      onMethodsOffered(client, (methods) => (offered = methods));
      sock.stream.once('data', () => deadline.restart(TIMEOUTS_OF_SILENCE * timeout));
    })
    .catch((error: unknown) => fail(() => error));

  try {
    await outcome;
    sock!.stream.prependOnceListener('data', () => acknowledgeAtOnce(client));
    return { client, sock: sock! };
  } catch (error) {
    sock?.stream.destroy();
    throw error;
  } finally {
    deadline.finish();
    stopListening();
  }
}

/** The socket of the agent that the host may use, if any. */
export function forwardedAgent(config: SshConfig): string | undefined {
  const setting = config.get('forwardagent');
  if (setting === undefined || !config.isOn('forwardagent')) return undefined;
  if (/^(yes|true)$/i.test(setting)) return agentSocket(config);
  return setting.startsWith('$') ? process.env[setting.slice(1)] : config.path(setting);
}
