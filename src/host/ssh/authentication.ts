import { execFile } from 'node:child_process';
import ssh2, { type AnyAuthMethod, type ParsedKey, type Prompt, type SignCallback } from 'ssh2';
import { messageOf } from '../../errors/error.ts';
import type { Attempt } from '../transports/transport.ts';
import type { SshConfig } from './config.ts';
import { ConnectFailed, NeedsSystemSsh } from './failure.ts';
import { agentSocket, type Identity } from './keys.ts';

export interface Credentials {
  readonly identities: readonly Identity[];
  readonly password: string | undefined;
  /** Whether the host's key is trusted enough for it to be sent a password. */
  isTrusted(): boolean;
  /** Prompts the operator. If the promise rejects, the login has already failed. */
  ask: Attempt['ask'];
}

/** Chooses the ways to log in, in turn. A password is sent at most once, as wrong ones can lock an account. */
export class Authentication {
  private readonly tried = new Set<string>();
  private offered: readonly string[] | undefined;
  private readonly identities: Identity[];
  private passwordSent = false;
  private readonly notes: string[] = [];

  constructor(
    private readonly config: SshConfig,
    private readonly credentials: Credentials,
  ) {
    this.identities = [...credentials.identities];
  }

  /** The next method to try. `offered` is the server's latest list of the methods that it accepts. */
  async next(offered: readonly string[] | undefined): Promise<AnyAuthMethod | false> {
    const { config, credentials } = this;
    const username = config.user;
    this.offered = offered;
    const identity = this.allows('publickey', 'pubkeyauthentication') ? this.identities.shift() : undefined;
    if (identity) return { type: 'agent', username, agent: new Signer(identity, credentials.ask, this.onSigned) };
    // The method "none" fetches the server's list. Only as the first attempt does it not count towards MaxAuthTries.
    if (!offered) return { type: 'none', username };
    if (!credentials.isTrusted() || config.isOn('batchmode')) return false;
    if (credentials.password !== undefined && this.shouldTry('password', 'passwordauthentication')) {
      this.passwordSent = true;
      return { type: 'password', username, password: credentials.password };
    }
    if (this.shouldTry('keyboard-interactive', 'kbdinteractiveauthentication')) {
      return {
        type: 'keyboard-interactive',
        username,
        prompt: (_name, _instructions, _language, prompts, finish) => void this.answer(prompts, finish),
      };
    }
    if (!this.shouldTry('password', 'passwordauthentication')) return false;
    const password = await credentials.ask(`${username}@${config.hostname}'s password: `, { secret: true });
    this.passwordSent = password !== undefined;
    return password !== undefined && { type: 'password', username, password };
  }

  /** The error for a failed login. It is `NeedsSystemSsh` if the system's `ssh` has a method that we lack. */
  async failure(cause?: string): Promise<Error> {
    const { config, offered = [] } = this;
    if (config.sshInstalled && !this.passwordSent) {
      if (config.isOn('gssapiauthentication') && offered.includes('gssapi-with-mic'))
        return new NeedsSystemSsh('GSSAPI');
      if (await agentHoldsMore(agentSocket(config))) return new NeedsSystemSsh('a certificate or security key');
    }
    const denial = `${config.user}@${config.hostname}: ${cause ?? `Permission denied (${offered.join(',')})`}.`;
    const notes = this.passwordSent ? ['The password was refused'] : this.notes;
    return new ConnectFailed([denial, ...notes].join(' '), 'refused');
  }

  private readonly onSigned = (error?: unknown): void => {
    if (error) this.notes.push(messageOf(error));
  };

  private allows(method: string, option: string): boolean {
    const preferred = this.config.get('preferredauthentications')?.split(',');
    return [preferred, this.offered].every((list) => list?.includes(method) ?? true) && this.config.isOn(option, true);
  }

  /** Whether to try this method now: both sides allow it, and it has not been tried. It then counts as tried. */
  private shouldTry(method: string, option: string): boolean {
    if (this.tried.has(method) || !this.allows(method, option)) return false;
    // The same password would only be refused again.
    if (this.passwordSent && this.offered?.includes('password')) return false;
    this.tried.add(method);
    return true;
  }

  private async answer(prompts: readonly Prompt[], finish: (answers: string[]) => void): Promise<void> {
    const { config, credentials } = this;
    const answers: string[] = [];
    for (const { prompt, echo } of prompts) {
      if (credentials.password !== undefined && !this.passwordSent && !echo) {
        this.passwordSent = true;
        answers.push(credentials.password);
        continue;
      }
      // The prompt is text from the host, so control characters are removed before it reaches the terminal.
      const question = `(${config.user}@${config.hostname}) ${prompt.replace(/\p{C}/gu, ' ').slice(0, 200)}`;
      answers.push((await credentials.ask(question, { secret: !echo }).catch(() => undefined)) ?? '');
    }
    finish(answers);
  }
}

/** Presents one key to ssh2 as an agent, so that it is decrypted only after a host has accepted its public half. */
class Signer extends ssh2.BaseAgent<ParsedKey> {
  constructor(
    private readonly identity: Identity,
    private readonly ask: Attempt['ask'],
    private readonly onSigned: (error?: unknown) => void,
  ) {
    super();
  }

  getIdentities(callback: (error: undefined, keys: ParsedKey[]) => void): void {
    callback(undefined, [this.identity.publicKey]);
  }

  sign(_key: ParsedKey, data: Buffer, options: object, callback?: SignCallback): void {
    const { hash } = options as { hash?: 'sha256' | 'sha512' };
    this.identity
      .sign(data, hash, this.ask)
      .then(
        (signature) => (this.onSigned(), callback?.(undefined, signature)),
        (error: unknown) => (this.onSigned(error), callback?.(new Error(messageOf(error)))),
      )
      // The callback throws if the connection has ended meanwhile. The handshake reports that loss itself.
      .catch(() => {});
  }
}

/** Whether the agent holds certificates or FIDO keys, which ssh2 silently ignores. */
function agentHoldsMore(socket: string | undefined): Promise<boolean> {
  if (socket === undefined) return Promise.resolve(false);
  const options = { env: { ...process.env, SSH_AUTH_SOCK: socket }, timeout: 10_000 };
  return new Promise((resolve) => {
    execFile('ssh-add', ['-L'], options, (_, listing) => resolve(/^(sk-|\S+-cert-v01@)/m.test(listing)));
  });
}
