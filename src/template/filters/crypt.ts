// Password hashes in the form that /etc/shadow holds.
import { createHash } from 'node:crypto';
import { createRequire } from 'node:module';
import type * as Bcrypt from 'bcryptjs';
import { remember } from '../../values/remember.ts';
import { runProgram } from '../../waiting/programs.ts';
import { valueError } from '../python/errors.ts';
import { Random } from './random-source.ts';
import { ALPHABET, shaCrypt, type ShaAlgorithm } from './sha-crypt.ts';

export interface CryptOptions {
  readonly salt?: string | undefined;
  readonly saltSize?: number | undefined;
  readonly rounds?: number | undefined;
  /** The revision of bcrypt, such as `2b`. */
  readonly ident?: string | undefined;
}

interface Scheme {
  readonly saltSize: number;
  hash(password: string, salt: string, options: CryptOptions): string;
}

function shaScheme(algorithm: ShaAlgorithm, id: number, defaultRounds: number): Scheme {
  return {
    saltSize: 16,
    hash(password, salt, { rounds = defaultRounds }) {
      if (rounds < 1000 || rounds > 999_999_999) throw valueError('the rounds must be from 1000 to 999999999');
      const setting = `$${id}$${rounds === 5000 ? '' : `rounds=${rounds}$`}${salt}$`;
      const fast = rounds > 20_000 ? withSystemCrypt(password, setting) : undefined;
      return fast ?? setting + shaCrypt(algorithm, Buffer.from(password), Buffer.from(salt), rounds);
    },
  };
}

/**
 * The C library's `crypt`, which Ansible uses too, takes half the time, and other hosts go on meanwhile. Perl is the
 * commonest program that calls it. Undefined without Perl, or if the library lacks the scheme or would cut the password.
 * `start` is how a good answer begins.
 */
function withSystemCrypt(password: string, setting: string, start = setting): string | undefined {
  if (password.includes('\0')) return undefined;
  const program = 'binmode STDIN; local $/; print crypt(<STDIN>, $ARGV[0])';
  const hash = runProgram(['perl', '-e', program, setting], { input: password }).stdout.toString();
  return hash.startsWith(start) ? hash : undefined;
}

const bcrypt: Scheme = {
  saltSize: 22,
  hash(password, salt, { rounds = 12, ident = '2b' }) {
    if (salt.length !== 22) throw valueError('a salt for bcrypt has exactly 22 characters');
    if (rounds < 4 || rounds > 31) throw valueError('the rounds for bcrypt must be from 4 to 31');
    if (!/^2[aby]?$/.test(ident)) throw valueError('"ident" must be one of: 2, 2a, 2b, 2y');
    const setting = `$${ident}$${String(rounds).padStart(2, '0')}$${salt}`;
    // The C library gives `2a` another meaning for some bytes beyond ASCII.
    const fast =
      rounds >= 8 && /[by]/.test(ident) ? withSystemCrypt(password, setting, setting.slice(0, -1)) : undefined;
    return fast ?? (createRequire(import.meta.url)('bcryptjs') as typeof Bcrypt).hashSync(password, setting);
  },
};

const SCHEMES = new Map<string, Scheme>([
  ['md5', { saltSize: 8, hash: (password, salt) => md5Crypt(password, salt) }],
  ['sha256', shaScheme('sha256', 5, 535_000)],
  ['sha512', shaScheme('sha512', 6, 656_000)],
  ['bcrypt', bcrypt],
  ['blowfish', bcrypt],
]);

/** A hash takes seconds by design, and a task may ask for the same salted one on every host. */
const remembered = new Map<string, string>();

function schemeNamed(name: string): Scheme {
  const scheme = SCHEMES.get(name.replace(/_crypt$/, ''));
  if (!scheme) throw valueError(`the password hash "${name}" is not supported`, 'Use sha512, sha256, bcrypt or md5.');
  return scheme;
}

export function randomSalt(schemeName: string, size = schemeNamed(schemeName).saltSize): string {
  const random = new Random(null);
  return Array.from({ length: size }, () => random.choice(Array.from(ALPHABET))).join('');
}

export function hashPassword(password: string, schemeName: string, options: CryptOptions): string {
  const scheme = schemeNamed(schemeName);
  const saltSize = options.salt?.length ?? options.saltSize ?? scheme.saltSize;
  if (!/^[./\da-z]*$/i.test(options.salt ?? '') || saltSize > scheme.saltSize) {
    throw valueError(`a salt for ${schemeName} is at most ${scheme.saltSize} letters, digits, dots and slashes`);
  }
  const { salt } = options;
  // Each call gets a salt of its own, or equal hashes would show which accounts share a password.
  if (salt === undefined) return scheme.hash(password, randomSalt(schemeName, saltSize), options);
  return remember(remembered, JSON.stringify([password, schemeName, options]), () =>
    scheme.hash(password, salt, options),
  );
}

/** Poul-Henning Kamp's `$1$` scheme. Apache's differs only in its `magic`. */
export function md5Crypt(password: string, salt: string, magic = '$1$'): string {
  const md5 = (...parts: (Buffer | string)[]): Buffer =>
    parts.reduce((hash, part) => hash.update(part), createHash('md5')).digest();
  const secret = Buffer.from(password);
  const lengthBits = secret.length === 0 ? [] : Array.from(secret.length.toString(2)).toReversed();
  const marks = Buffer.from(lengthBits.map((bit) => (bit === '1' ? 0 : secret[0]!)));
  let digest = md5(secret, magic, salt, Buffer.alloc(secret.length, md5(secret, salt, secret)), marks);
  for (let round = 0; round < 1000; round++) {
    digest = md5(
      round % 2 ? secret : digest,
      round % 3 ? salt : '',
      round % 7 ? secret : '',
      round % 2 ? digest : secret,
    );
  }
  const order = [11, 4, 10, 5, 3, 9, 15, 2, 8, 14, 1, 7, 13, 0, 6, 12];
  const number = order.reduce((bits, index) => (bits << 8n) | BigInt(digest[index]!), 0n);
  const digits = Array.from({ length: 22 }, (_, index) => ALPHABET[Number((number >> BigInt(6 * index)) & 63n)]);
  return `${magic}${salt}$${digits.join('')}`;
}
