// The private keys and agents of a run. A file is read, and its passphrase asked for, once.
import { existsSync } from 'node:fs';
import ssh2, { type ParsedKey } from 'ssh2';
import type { Secrets } from '../../values/secrets.ts';
import type { Attempt } from '../transports/transport.ts';
import { readIfThere } from './config-files.ts';
import { DEFAULT_IDENTITIES, type SshConfig } from './config.ts';
import { NeedsSystemSsh } from './failure.ts';
import { decodeOnce } from './internals.ts';

const PASSPHRASE_TRIES = 3;

export interface Identity {
  readonly publicKey: ParsedKey;
  sign(data: Buffer, hash: 'sha256' | 'sha512' | undefined, ask: Attempt['ask']): Promise<Buffer>;
}

interface KeyFile {
  readonly path: string;
  readonly text: string;
  readonly publicKey: ParsedKey;
  readonly encrypted: boolean;
  unlocking?: Promise<ParsedKey | undefined> | undefined;
}

export class Keys {
  private readonly files = new Map<string, KeyFile>();

  constructor(private readonly secrets: Secrets) {}

  /** The keys to offer. Servers allow few tries, so keys named for this host come before the agent's others. */
  async identities(config: SshConfig): Promise<Identity[]> {
    if (!config.isOn('pubkeyauthentication', true)) return [];
    const names = config.all('identityfile');
    const read = (name: string): KeyFile[] => this.read(config.path(name), config.sshInstalled);
    const named = names.filter((name) => !DEFAULT_IDENTITIES.includes(name)).flatMap(read);
    const usual = names.filter((name) => DEFAULT_IDENTITIES.includes(name)).flatMap(read);
    const held = await agentIdentities(agentSocket(config));
    const inAgent = (file: KeyFile): Identity | undefined =>
      held.find(({ publicKey }) => isSame(publicKey, file.publicKey));
    const offer = (file: KeyFile): Identity[] => {
      const fromAgent = file.publicKey.isPrivateKey() ? undefined : inAgent(file);
      return fromAgent ? [fromAgent] : file.publicKey.isPrivateKey() || file.encrypted ? [this.fromFile(file)] : [];
    };
    const all = [
      ...[...named, ...usual.filter(inAgent)].flatMap(offer),
      ...(config.isOn('identitiesonly') ? [] : held),
      ...usual.flatMap(offer),
    ];
    return all.filter((one, index) => all.findIndex(({ publicKey }) => isSame(publicKey, one.publicKey)) === index);
  }

  private read(path: string, sshInstalled: boolean): KeyFile[] {
    const text = readIfThere(path) || readIfThere(`${path}.pub`);
    if (text === '') return [];
    if (sshInstalled && existsSync(`${path}-cert.pub`)) throw new NeedsSystemSsh(`the certificate ${path}-cert.pub`);
    const cached = this.files.get(path);
    if (cached?.text === text) return [cached];
    const open = parse(text);
    const publicKey = open ?? publicHalf(text, path);
    if (!publicKey && sshInstalled) throw new NeedsSystemSsh(`the key ${path}`);
    if (!publicKey) return [];
    const file = { path, text, publicKey, encrypted: !open };
    this.files.set(path, file);
    return [file];
  }

  private fromFile(file: KeyFile): Identity {
    return {
      publicKey: file.publicKey,
      sign: async (data, hash, ask) => {
        const key = file.encrypted ? await (file.unlocking ??= this.unlock(file, ask)) : file.publicKey;
        if (!key) throw new Error(`${file.path} needs its passphrase: load it with ssh-add, or run on a terminal`);
        decodeOnce(key);
        return key.sign(data, hash);
      },
    };
  }

  private async unlock(file: KeyFile, ask: Attempt['ask']): Promise<ParsedKey | undefined> {
    for (let tries = 0; tries < PASSPHRASE_TRIES; tries++) {
      const passphrase = await ask(`Enter passphrase for key '${file.path}': `, { secret: true }).catch((error) => {
        file.unlocking = undefined;
        throw error;
      });
      if (!passphrase) break;
      this.secrets.add(passphrase);
      const key = parse(file.text, passphrase);
      if (key) return key;
    }
    return undefined;
  }
}

export function agentSocket(config: SshConfig): string | undefined {
  const [named = 'SSH_AUTH_SOCK'] = config.all('identityagent');
  if (named === 'none') return undefined;
  return /^(SSH_AUTH_SOCK|\$\w+)$/.test(named) ? process.env[named.replace('$', '')] || undefined : config.path(named);
}

/** As in `ssh`, an agent that does not answer counts as having no keys. */
async function agentIdentities(socket: string | undefined): Promise<Identity[]> {
  if (socket === undefined) return [];
  const agent = new ssh2.OpenSSHAgent(socket);
  const keys = await new Promise<ParsedKey[]>((resolve) =>
    agent.getIdentities((_, found) => resolve((found ?? []) as ParsedKey[])),
  );
  return keys.map((publicKey) => ({
    publicKey,
    sign: (data, hash) =>
      new Promise((resolve, reject) => {
        agent.sign(publicKey, data, { hash }, (error, signature) => (signature ? resolve(signature) : reject(error)));
      }),
  }));
}

function isSame(one: ParsedKey, other: ParsedKey): boolean {
  return one.getPublicSSH().equals(other.getPublicSSH());
}

function parse(text: string | Buffer, passphrase?: string): ParsedKey | undefined {
  const key = ssh2.utils.parseKey(text, passphrase);
  return key instanceof Error ? undefined : key;
}

/** The public half of an encrypted key that ssh2 can decrypt, so the passphrase can wait until a host accepts it. */
function publicHalf(text: string, path: string): ParsedKey | undefined {
  if (text.includes('Proc-Type: 4,ENCRYPTED')) return parse(readIfThere(`${path}.pub`));
  const body = Buffer.from(text.replace(/-----.*-----/g, ''), 'base64');
  const magic = 'openssh-key-v1\0';
  if (body.toString('latin1', 0, magic.length) !== magic) return undefined;
  let at = magic.length;
  const field = (): Buffer =>
    at + 4 > body.length ? Buffer.alloc(0) : body.subarray(at + 4, (at += 4 + body.readUInt32BE(at)));
  const [cipher] = [field(), field(), field()];
  at += 4;
  return /^aes\d+-(ctr|cbc)$/.test(cipher.toString()) ? parse(field()) : undefined;
}
