import { encrypt } from '../../../src/vault/cipher.ts';
import { dedent, scratchProject, type Files } from '../../support/project.ts';

export const VAULT_PASSWORD = 'Vp4-opens-the-vault';

export const vault = (text: string) => encrypt(Buffer.from(dedent(text)), Buffer.from(VAULT_PASSWORD));

export const inline = (name: string, text: string) => `${name}: !vault |\n${vault(text).replace(/^(?=.)/gm, '  ')}`;

/** A project whose vaults open with no flag. */
export function vaultedProject(files: Files) {
  const config = '[defaults]\nvault_password_file = vault-password\n';
  return scratchProject({ 'ansible.cfg': config, 'vault-password': VAULT_PASSWORD, ...files });
}
