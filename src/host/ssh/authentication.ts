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
  /** Whether the host has proved enough to be sent a password. */
  isTrusted(): boolean;
  /** If it rejects, the login is already given up. */
  ask: Attempt['ask'];
}

/** Chooses the ways to log in, in turn. A password is sent at most once, as wrong ones can lock an account. */
export class Authentication {
  private readonly tried = new Set<string>();
  private offered: readonly string[] | undefined;
  private readonly identities: Identity[];
  private passwordSent = false;
  /** A key was taken, and yet the login goes on: the server wants something more. */
  private mustAskServer = false;
  private readonly notes: string[] = [];

  constructor(
    private readonly config: SshConfig,
    private readonly credentials: Credentials,
  ) {
    this.identities = [...credentials.identities];
  }

  /** `offered` is what the server last said that it takes. */
  async next(offered: readonly string[] | null): Promise<AnyAuthMethod | false> {
    const { config, credentials } = this;
    const username = config.user;
    this.offered = offered ?? undefined;
    const identity =
      this.mustAskServer || !this.allows('publickey', 'pubkeyauthentication') ? undefined : this.identities.shift();
    if (identity) return { type: 'agent', username, agent: new Signer(identity, credentials.ask, this.onSigned) };
    // ssh2 keeps the server's list from us while keys are tried. This asks for it.
    if (this.mustAskServer || !offered) {
      this.mustAskServer = false;
      return { type: 'none', username };
    }
    if (!credentials.isTrusted() || config.isOn('batchmode')) return false;
    if (credentials.password !== undefined && this.isDue('password', 'passwordauthentication')) {
      this.passwordSent = true;
      return { type: 'password', username, password: credentials.password };
    }
    if (this.isDue('keyboard-interactive', 'kbdinteractiveauthentication')) {
      return {
        type: 'keyboard-interactive',
        username,
        prompt: (_name, _instructions, _language, prompts, finish) => void this.answer(prompts, finish),
      };
    }
    if (!this.isDue('password', 'passwordauthentication')) return false;
    const password = await credentials.ask(`${username}@${config.hostname}'s password: `, { secret: true });
    this.passwordSent = password !== undefined;
    return password !== undefined && { type: 'password', username, password };
  }

  /** Why the login failed, or what `ssh` might yet try. */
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
    else this.mustAskServer = true;
  };

  private allows(method: string, option: string): boolean {
    const preferred = this.config.get('preferredauthentications')?.split(',');
    return [preferred, this.offered].every((list) => list?.includes(method) ?? true) && this.config.isOn(option, true);
  }

  /** True once for a method that both sides allow. */
  private isDue(method: string, option: string): boolean {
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
      // The words are the host's, and go to the terminal.
      const question = `(${config.user}@${config.hostname}) ${prompt.replace(/\p{C}/gu, ' ').slice(0, 200)}`;
      answers.push((await credentials.ask(question, { secret: !echo }).catch(() => undefined)) ?? '');
    }
    finish(answers);
  }
}

/** A key in the guise of an agent, which lets it be unlocked only when a host takes it. */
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
      // ssh2 throws if the connection ended meanwhile, which is reported as such.
      .catch(() => {});
  }
}

/** ssh2 passes over an agent's certificates and FIDO keys without a word. */
function agentHoldsMore(socket: string | undefined): Promise<boolean> {
  if (socket === undefined) return Promise.resolve(false);
  const options = { env: { ...process.env, SSH_AUTH_SOCK: socket }, timeout: 10_000 };
  return new Promise((resolve) => {
    execFile('ssh-add', ['-L'], options, (_, listing) => resolve(/^(sk-|\S+-cert-v01@)/m.test(listing)));
  });
}
