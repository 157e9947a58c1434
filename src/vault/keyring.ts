import { resolvePath } from '../config/kinds.ts';
import type { Prompter } from '../config/prompter.ts';
import type { Settings } from '../config/settings.ts';
import { RunnerError, type Warn } from '../errors/error.ts';
import { remember } from '../values/remember.ts';
import type { Secrets } from '../values/secrets.ts';
import { decrypt, isVault, parseEnvelope } from './cipher.ts';
import { askPassword, readPasswordFile, trimBytes } from './passwords.ts';

export interface VaultKey {
  /** The vault id. */
  readonly label: string;
  readonly password: Buffer;
  /** With its file's byte order mark. Ansible takes that for part of the password, so its vaults may need it. */
  readonly asSaved?: Buffer;
}

export interface OpenedVault {
  readonly plain: Buffer;
  /** The vault id written in it, and the password that opened it. */
  readonly key: VaultKey;
}

/** The vault passwords of a run. */
export class Keyring {
  /** Deriving a key takes milliseconds, and every host may ask for the same vault. */
  private readonly opened = new Map<string, OpenedVault>();

  constructor(
    readonly keys: readonly VaultKey[] = [],
    /** If set, only keys with a vault's own id are tried, and this is the id of vaults that have none. */
    private readonly strictDefault?: string,
  ) {}

  /** `subject` names the vault in errors. */
  open(text: string, subject: string): OpenedVault {
    return remember(this.opened, text, () => this.tryKeys(text, subject));
  }

  private tryKeys(text: string, subject: string): OpenedVault {
    if (this.keys.length === 0) {
      throw new RunnerError('vault-locked', `${subject} is encrypted, and no vault password was given`, {
        hint: 'Use --ask-vault-pass, --vault-password-file or --vault-id.',
      });
    }
    const envelope = parseEnvelope(text);
    const { label } = envelope;
    const matching = this.keys.filter((key) => key.label === (label ?? this.strictDefault));
    for (const key of new Set(this.strictDefault === undefined ? [...matching, ...this.keys] : matching)) {
      for (const password of key.asSaved ? [key.password, key.asSaved] : [key.password]) {
        const plain = decrypt(envelope, password);
        if (plain) return { plain, key: { label: label ?? 'default', password } };
      }
    }
    throw new RunnerError('vault-locked', `none of the vault passwords opens ${subject}`, {
      hint: label === undefined ? undefined : `It was encrypted under the vault id "${label}".`,
    });
  }
}

export interface KeyringOptions {
  readonly settings: Settings;
  /** Each is `label@source` or a bare source: a file, a script or `prompt`. */
  readonly vaultIds: readonly string[];
  readonly passwordFiles: readonly string[];
  readonly ask: boolean;
  readonly prompter: Prompter;
  readonly secrets: Secrets;
  /** Told of a source that fails while others work. Without it, any failure is an error. */
  readonly warn?: Warn | undefined;
  /** The passwords are for encrypting, so a prompt asks twice. */
  readonly isNew?: boolean | undefined;
  /** Leave out the passwords that the settings name. */
  readonly onlyGiven?: boolean | undefined;
}

const BYTE_ORDER_MARK = Buffer.from('\uFEFF');

export async function loadKeyring(options: KeyringOptions): Promise<Keyring> {
  const { settings, secrets, warn } = options;
  const defaultLabel = settings.get('DEFAULT_VAULT_IDENTITY');
  const keys: VaultKey[] = [];
  const failures: RunnerError[] = [];
  for (const id of identitiesOf(options)) {
    const [, given, source = ''] = /^(?:([^@]*)@)?([^]*)$/.exec(id) ?? [];
    const label = given || defaultLabel;
    try {
      const password = await (source === 'prompt'
        ? askPassword(options.prompter, given || undefined, options.isNew === true)
        : readPassword(source, label, keys));
      keys.push(keyOf(label, password, source));
    } catch (error) {
      if (!(error instanceof RunnerError) || !warn) throw error;
      failures.push(error);
    }
  }
  // People often list vault ids whose passwords only some of their team hold.
  if (keys.length === 0 && failures[0]) throw failures[0];
  for (const failure of failures) warn?.(failure);
  for (const { password } of keys) secrets.add(password.toString());
  return new Keyring(keys, settings.get('DEFAULT_VAULT_ID_MATCH') ? defaultLabel : undefined);
}

/** Every source of a password as `label@source`, in the order in which they are tried. */
export function identitiesOf({ settings, vaultIds, passwordFiles, ask, onlyGiven }: KeyringOptions): string[] {
  const given = [...vaultIds, ...passwordFiles.map((file) => `@${file}`)];
  if (onlyGiven) return ask ? [...given, 'prompt'] : given;
  const file = settings.get('DEFAULT_VAULT_PASSWORD_FILE');
  const asks = ask || settings.get('DEFAULT_ASK_VAULT_PASS');
  return [
    ...new Set([
      ...settings.get('DEFAULT_VAULT_IDENTITY_LIST'),
      ...given,
      ...(file ? [`@${file}`] : []),
      ...(asks ? ['prompt'] : []),
    ]),
  ];
}

/** A password file may itself be a vault, which one of the earlier keys opens. */
function readPassword(source: string, label: string, earlier: readonly VaultKey[]): Buffer {
  const path = resolvePath(source, { env: process.env, cwd: process.cwd() });
  const content = readPasswordFile(path, label);
  return isVault(content) ? trimBytes(new Keyring(earlier).open(content.toString(), path).plain, '\r\n') : content;
}

function keyOf(label: string, asSaved: Buffer, source: string): VaultKey {
  const marked = asSaved.subarray(0, BYTE_ORDER_MARK.length).equals(BYTE_ORDER_MARK);
  const password = marked ? trimBytes(asSaved.subarray(BYTE_ORDER_MARK.length)) : asSaved;
  if (password.length === 0) throw new RunnerError('vault-password', `the vault password from ${source} is empty`);
  if (password.includes(0) && /^(?:fffe|feff)/.test(password.toString('hex', 0, 2))) {
    throw new RunnerError('not-utf8', `the vault password file ${source} is saved as UTF-16`, {
      hint: 'Save it as UTF-8.',
    });
  }
  return marked ? { label, password, asSaved } : { label, password };
}
