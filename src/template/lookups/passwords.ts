// Random passwords and strings.
import { existsSync, linkSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { makeLocalFolder } from '../../config/folders.ts';
import { readBytes } from '../../config/read.ts';
import { messageOf, RunnerError } from '../../errors/error.ts';
import { expandHome } from '../../files/search.ts';
import { realPath } from '../../text/paths.ts';
import { truthy } from '../../values/compare.ts';
import { parseKeyValue } from '../../values/key-value.ts';
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { isVault } from '../../vault/cipher.ts';
import { hashPassword, randomSalt } from '../filters/crypt.ts';
import { Random } from '../filters/random-source.ts';
import type { RenderContext } from '../plugins.ts';
import { valueError } from '../python/errors.ts';
import { expectText } from '../python/expect.ts';
import { checkSize } from '../python/limits.ts';
import { integerOption } from '../python/parse-numbers.ts';
import { booleanOption, type Lookups, type Options, overridden, withOptions } from './define.ts';

const [LOWER, UPPER, DIGITS] = ['abcdefghijklmnopqrstuvwxyz', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', '0123456789'];
const PUNCTUATION = '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~';
const WHITESPACE = ' \t\n\r\v\f';
const CHARACTER_SETS = new Map(
  Object.entries({
    ascii_letters: LOWER + UPPER,
    ascii_lowercase: LOWER,
    ascii_uppercase: UPPER,
    digits: DIGITS,
    hexdigits: `${DIGITS}abcdefABCDEF`,
    octdigits: '01234567',
    punctuation: PUNCTUATION,
    whitespace: WHITESPACE,
    printable: DIGITS + LOWER + UPPER + PUNCTUATION + WHITESPACE,
  }),
);

const PASSWORD = { length: 20n, chars: ['ascii_letters', 'digits', '.,:-_'], encrypt: null, ident: null, seed: null };
const RANDOM_STRING = {
  length: 8n,
  upper: true,
  lower: true,
  numbers: true,
  special: true,
  base64: false,
  seed: null,
  min_numeric: 0n,
  min_upper: 0n,
  min_lower: 0n,
  min_special: 0n,
  override_special: null,
  override_all: null,
  ignore_similar_chars: false,
  similar_chars: 'il1LoO0',
};

function draw(random: Random, characters: string, count: bigint): string[] {
  checkSize(Number(count));
  const pool = Array.from(characters);
  return Array.from({ length: Number(count) }, () => random.choice(pool));
}

function newPassword({ chars, length, seed }: Options<keyof typeof PASSWORD>): string {
  // In text, two commas in a row stand for a comma.
  const text = toText(chars);
  const sets = Array.isArray(chars) ? chars.map(toText) : [...(text.includes(',,') ? [','] : []), ...text.split(',')];
  const pool = sets.map((set) => CHARACTER_SETS.get(set) ?? set).join('');
  return draw(new Random(seed === null ? null : toText(seed)), pool.replace(/["']/g, ''), integerOption(length)).join(
    '',
  );
}

/** The file appears whole or not at all. Unless `replace` is set, one that another run made first is kept. */
function store(path: string, line: string, replace: boolean): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    makeLocalFolder(dirname(path), 0o700);
    writeFileSync(draft, `${line}\n`, { mode: 0o600, flag: 'wx' });
    try {
      (replace ? renameSync : linkSync)(draft, path);
    } catch (error) {
      // Some file systems have no hard links.
      if (replace) throw error;
      if (!existsSync(path)) renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  } catch (error) {
    throw new RunnerError('cannot-write', `cannot store the password in ${path}: ${messageOf(error)}`);
  }
}

/** The file holds `password`, then ` salt=...` and ` ident=...` once it has been hashed. */
function password(path: string, options: Options<keyof typeof PASSWORD>, { environment }: RenderContext): string {
  const isKept = path !== '/dev/null';
  if (isKept && !existsSync(path)) store(path, newPassword(options), false);
  const line = isKept ? environment.files.bytes(path).toString().trimEnd() : newPassword(options);
  const [, plain = '', storedSalt, storedIdent] = /^(.*?)(?: salt=(\S*)(?: ident=(\S*))?)?$/s.exec(line)!;
  environment.secrets.add(plain);
  if (!truthy(options.encrypt)) return plain;
  const scheme = toText(options.encrypt);
  const wantedIdent = options.ident === null ? undefined : toText(options.ident);
  if (storedIdent && wantedIdent && storedIdent !== wantedIdent) {
    throw valueError(`${path} was hashed with the ident ${storedIdent}, not ${wantedIdent}`);
  }
  const salt = storedSalt || randomSalt(scheme);
  const ident = storedIdent ?? wantedIdent ?? (scheme === 'bcrypt' ? '2b' : undefined);
  const hash = hashPassword(plain, scheme, { salt, ident });
  environment.secrets.add(hash);
  if (isKept && (salt !== storedSalt || ident !== storedIdent)) {
    if (isVault(readBytes(path))) throw valueError(`cannot add a salt to the vault ${path}`, 'Use "password_hash".');
    store(path, `${plain} salt=${salt}${ident ? ` ident=${ident}` : ''}`, true);
  }
  return hash;
}

function randomString(options: Options<keyof typeof RANDOM_STRING>): string {
  const random = new Random(options.seed === null ? null : toText(options.seed));
  const similar = booleanOption(options.ignore_similar_chars) ? toText(options.similar_chars) : '';
  const usable = (set: string): string => Array.from(set, (one) => (similar.includes(one) ? '' : one)).join('');
  const kinds: [characters: string, used: Value, least: Value][] = [
    [usable(UPPER), options.upper, options.min_upper],
    [usable(LOWER), options.lower, options.min_lower],
    [usable(DIGITS), options.numbers, options.min_numeric],
    [toText(options.override_special ?? '') || usable(PUNCTUATION), options.special, options.min_special],
  ];
  const only = toText(options.override_all ?? '');
  const required = only
    ? []
    : [2, 1, 0, 3].flatMap((kind) => draw(random, kinds[kind]![0], integerOption(kinds[kind]![2])));
  const pool = only || kinds.map(([characters, used]) => (booleanOption(used) ? characters : '')).join('');
  const drawn = [...required, ...draw(random, pool, integerOption(options.length) - BigInt(required.length))];
  const text = (options.seed === null ? random.shuffled(drawn) : drawn).join('');
  return booleanOption(options.base64) ? Buffer.from(text).toString('base64') : text;
}

export const passwordLookups: Lookups = {
  password: withOptions(PASSWORD, (terms, options, context) =>
    terms.map(expectText).map((term) => {
      const [, name = '', settings = ''] = /^(.*?)(?: +(\w+=.*))?$/s.exec(term)!;
      const { pairs, rest } = parseKeyValue(settings);
      if (rest.trim() !== '') throw valueError(`"${rest}" is not an option of the password lookup`);
      const path = realPath(resolve(context.searchPath.at(-1) ?? '.', expandHome(name)));
      return password(path, overridden(options, pairs), context);
    }),
  ),

  'community.general.random_string': withOptions(RANDOM_STRING, (_, options) => [randomString(options)]),
};
