// The hashes of an htpasswd file.
import { createHash, randomInt } from 'node:crypto';
import { crypt, fail, Unsupported, type Task } from 'playbook-runner';

export const SCHEMES = [
  'apr_md5_crypt',
  'bcrypt',
  'sha256_crypt',
  'sha512_crypt',
  'md5_crypt',
  'ldap_sha1',
  'plaintext',
] as const;

export type Scheme = (typeof SCHEMES)[number];

const SALT_CHARACTERS = './0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';

const salt = (length: number): string => Array.from({ length }, () => SALT_CHARACTERS[randomInt(64)]).join('');

/** A new hash has the costs that Ansible's has. */
const SALTED: Readonly<Partial<Record<Scheme, { readonly start: RegExp; setting(): string }>>> = {
  apr_md5_crypt: { start: /^\$apr1\$/, setting: () => `$apr1$${salt(8)}$` },
  // The last character of its salt holds only two bits.
  bcrypt: { start: /^\$2[aby]\$/, setting: () => `$2b$12$${salt(21)}${'.Oeu'[randomInt(4)]}` },
  sha256_crypt: { start: /^\$5\$/, setting: () => `$5$rounds=535000$${salt(16)}$` },
  sha512_crypt: { start: /^\$6\$/, setting: () => `$6$rounds=656000$${salt(16)}$` },
  md5_crypt: { start: /^\$1\$/, setting: () => `$1$${salt(8)}$` },
};

/** A task that names one of these accepts the right password in any scheme. */
const CLASSIC: readonly Scheme[] = ['apr_md5_crypt', 'ldap_sha1', 'plaintext'];

export function schemeOf(hash: string): Scheme {
  return (
    SCHEMES.find((scheme) => SALTED[scheme]?.start.test(hash)) ?? (hash.startsWith('{SHA}') ? 'ldap_sha1' : 'plaintext')
  );
}

export async function newHash(password: string, scheme: Scheme, task: Pick<Task, 'rendering'>): Promise<string> {
  if (scheme === 'plaintext' && /[:\r\n]/.test(password))
    fail('A plaintext password cannot hold a colon or a line break');
  const setting = SALTED[scheme]?.setting();
  return setting ? (await crypt(password, setting, task))! : unsalted(password, scheme);
}

function unsalted(password: string, scheme: Scheme): string {
  return scheme === 'ldap_sha1' ? `{SHA}${createHash('sha1').update(password).digest('base64')}` : password;
}

/** Whether the hash may stay. One that cannot be checked is never taken for a wrong one. */
export async function isGoodHash(
  hash: string,
  password: string,
  wanted: Scheme,
  task: Pick<Task, 'rendering'>,
): Promise<boolean> {
  const scheme = schemeOf(hash);
  if (!CLASSIC.includes(wanted) && !CLASSIC.includes(scheme) && scheme !== wanted) return false;
  if (!SALTED[scheme]) {
    if (hash === unsalted(password, scheme)) return true;
    // The last two are DES, as BSDI has it and as it was at first.
    if (!/^(\$\w+\$.*\$.{20,}|_[./\w]{19}|[./\dA-Za-z]{13})$/.test(hash)) return false;
  }
  const again = await crypt(password, hash, task);
  if (again === undefined) throw new Unsupported('the scheme of the hash that this user has');
  return again === hash;
}
