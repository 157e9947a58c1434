import { messageOf, type Warn } from '../../errors/error.ts';
import type { Attempt } from '../transports/transport.ts';
import type { SshConfig } from './config.ts';
import { ConnectFailed, NeedsSystemSsh } from './failure.ts';
import { fingerprint, keyType, knownName, type KnownHosts, type KnownKey } from './known-hosts.ts';

/** The operator must confirm this key. The connection is closed first, so the server's login timeout cannot expire. */
export class UnknownHostKey extends Error {
  constructor(readonly key: Buffer) {
    super();
  }
}

/** Decides, as `ssh` does, whether a host's key is the right one. */
export class HostKeyCheck {
  /** The key is not the known one, and checking is off. As with `ssh`, such a host gets no password and no agent. */
  keyMismatch = false;
  private readonly known: KnownKey[];
  private accepted: Buffer | undefined;

  constructor(
    private readonly config: SshConfig,
    private readonly knownHosts: KnownHosts,
    private readonly warn: Warn,
  ) {
    this.known = knownHosts.lookUp(config);
    if (this.known.some(({ marker }) => marker === '@cert-authority') && config.sshInstalled) {
      throw new NeedsSystemSsh('a host certificate');
    }
  }

  /** The key types that known_hosts has for the host. They are negotiated first, or a known host could look changed. */
  get knownTypes(): string[] {
    return this.known.filter(({ marker }) => marker === '').map(({ type }) => type);
  }

  /** Throws unless the key is to be trusted. */
  verify(key: Buffer): void {
    if (this.accepted?.equals(key)) return;
    if (this.accepted) throw this.refusal('the host changed its key while we were connecting');
    const { config } = this;
    const policy = (config.get('stricthostkeychecking') ?? 'ask').toLowerCase();
    const unchecked = !config.isOn('stricthostkeychecking', true);
    const base64 = key.toString('base64');
    const [other] = this.known.filter(({ marker }) => marker === '');
    // A host on another port may be known by its bare name.
    const bare =
      other || config.port === 22 || config.get('hostkeyalias') ? [] : this.knownHosts.lookUp(config, config.hostname);
    const same = [...this.known, ...bare].filter((known) => known.base64 === base64);
    const revoked = same.find(({ marker }) => marker === '@revoked');
    const described = `the ${keyType(key)} key of ${knownName(config)} (${fingerprint(key)})`;

    if (revoked) throw this.refusal(`${described} is revoked in ${revoked.location}`);
    if (same.some(({ marker }) => marker === '')) this.accepted = key;
    else if (other) {
      const message = `REMOTE HOST IDENTIFICATION HAS CHANGED: ${described} is not the one in ${other.location}`;
      const hint = `Someone may be intercepting the connection. If the host was reinstalled, run: ssh-keygen -R '${knownName(config)}'`;
      if (!unchecked) throw this.refusal(message, hint);
      this.warn({ code: 'host-key-changed', message, hint });
      this.keyMismatch = true;
      this.accepted = key;
    } else if (unchecked || policy === 'accept-new') this.remember(key);
    else if (policy === 'ask' && !config.isOn('batchmode')) throw new UnknownHostKey(key);
    else throw this.unknown(key);
  }

  async confirm(key: Buffer, attempt: Attempt): Promise<void> {
    const answer = await attempt.ask(
      `The host ${knownName(this.config)} is not known. Its ${keyType(key)} key is ${fingerprint(key)}. Trust it (yes/no)? `,
    );
    if (answer?.trim().toLowerCase() !== 'yes' && answer?.trim() !== fingerprint(key)) throw this.unknown(key);
    this.remember(key);
  }

  private remember(key: Buffer): void {
    this.accepted = key;
    try {
      this.knownHosts.add(this.config, key);
    } catch (error) {
      this.warn({ code: 'known-hosts', message: `cannot record a host's key: ${messageOf(error)}` });
    }
  }

  private unknown(key: Buffer): ConnectFailed {
    return this.refusal(
      `${knownName(this.config)} is not in known_hosts. Its ${keyType(key)} key is ${fingerprint(key)}`,
      'Connect once with ssh, or pass --ssh-common-args="-o StrictHostKeyChecking=accept-new".',
    );
  }

  private refusal(cause: string, hint?: string): ConnectFailed {
    return new ConnectFailed(`Host key verification failed: ${cause}`, 'refused', { hint });
  }
}
