// The passwords that `runner vault` decrypts and encrypts with.
import type { Prompter } from '../config/prompter.ts';
import type { Settings } from '../config/settings.ts';
import { UsageError } from '../errors/error.ts';
import { encrypt } from '../vault/cipher.ts';
import { identitiesOf, loadKeyring, type Keyring, type KeyringOptions, type VaultKey } from '../vault/keyring.ts';
import { vaultSources, type VaultFlags } from './flags.ts';
import { plainContext } from './context.ts';

export interface VaultCommandFlags extends VaultFlags {
  readonly encryptVaultId?: string;
  readonly newVaultId?: string;
  readonly newVaultPasswordFile?: string;
  readonly output?: string;
  readonly skipTtyCheck?: boolean;
  readonly name?: string[];
  readonly stdinName?: string;
  readonly prompt?: boolean;
  readonly showInput?: boolean;
}

export class VaultKeys {
  readonly settings: Settings;
  readonly prompter: Prompter;
  private readonly options: KeyringOptions;

  constructor(private readonly flags: VaultCommandFlags) {
    const commandContext = plainContext();
    this.settings = commandContext.settings;
    this.prompter = commandContext.prompter;
    this.options = { ...commandContext, ...vaultSources(flags) };
  }

  forDecrypting(): Promise<Keyring> {
    return load(this.options);
  }

  async forEncrypting(): Promise<VaultKey> {
    // If no vault id is chosen, a password source that fails is an error: skipping it would encrypt with another password.
    const warn = this.chosenLabel === undefined ? undefined : this.options.warn;
    return this.choose(await load({ ...this.options, isNew: true, warn }));
  }

  async forRekeying(): Promise<VaultKey> {
    const { newVaultId, newVaultPasswordFile, encryptVaultId } = this.flags;
    const passwordFiles = newVaultPasswordFile === undefined ? [] : [newVaultPasswordFile];
    const named = newVaultId === undefined ? [] : [newVaultId];
    const known = encryptVaultId === undefined ? [] : this.settings.get('DEFAULT_VAULT_IDENTITY_LIST');
    const vaultIds = named.length + passwordFiles.length > 0 ? named : known;
    const keyring = await load({ ...this.options, vaultIds, passwordFiles, ask: false, isNew: true, onlyGiven: true });
    return encryptVaultId === undefined ? keyring.keys[0]! : this.choose(keyring);
  }

  choose({ keys }: Keyring): VaultKey {
    const { chosenLabel } = this;
    const hint = `The vault ids are: ${keys.map(({ label }) => label).join(', ')}.`;
    if (chosenLabel === undefined && keys.length > 1) {
      throw new UsageError('vault-id', 'there are several vault passwords: choose one with --encrypt-vault-id', {
        hint,
      });
    }
    const key = keys.find(({ label }) => label === (chosenLabel ?? label));
    if (key) return key;
    throw new UsageError('vault-id', `there is no password for the vault id "${chosenLabel}"`, { hint });
  }

  encrypt(plain: Buffer, { label, password }: VaultKey): string {
    const salt = this.settings.get('VAULT_ENCRYPT_SALT');
    return encrypt(plain, password, label === 'default' ? undefined : label, salt ? Buffer.from(salt) : undefined);
  }

  private get chosenLabel(): string | undefined {
    return this.flags.encryptVaultId ?? (this.settings.get('DEFAULT_VAULT_ENCRYPT_IDENTITY') || undefined);
  }
}

/** Asks for a password if nothing else would give one. */
function load(options: KeyringOptions): Promise<Keyring> {
  return loadKeyring(identitiesOf(options).length > 0 ? options : { ...options, ask: true });
}
