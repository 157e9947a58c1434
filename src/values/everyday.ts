// Which of a vault's values may well turn up in text that has nothing to do with the vault.

/** A plain word, two as short as `www-data` or `/var/www`, or an address that every host has. */
const EVERYDAY = /^(?:[A-Z]?[a-z]{1,13}|[A-Z]{1,14}|\/?[a-z]{1,4}[-_./][a-z]{1,4}|127\.0\.0\.1|0\.0\.0\.0)$/;
/** Keys are joined by dots. All that is below `passwords` is one, but `secrets` may be a name for the whole vault. */
const CREDENTIAL_NAME =
  /passw|passphrase|(?:pass|pwd?|secret|token|key|cred(?:ential)?|salt|auth|psk|community|pin)(?:s?\d*|[^a-z.][^.]*)(?:\.txt)?$/i;

export function isEveryday(text: string): boolean {
  return EVERYDAY.test(text);
}

/** Under such a name, even a plain word is somebody's password. */
export function namesCredential(name: string): boolean {
  return CREDENTIAL_NAME.test(name);
}
