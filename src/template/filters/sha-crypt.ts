// The `$5$` and `$6$` password hashes, after Ulrich Drepper's "Unix crypt using SHA-256 and SHA-512".
import { hash } from 'node:crypto';

export const ALPHABET = './0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz';

export type ShaAlgorithm = 'sha256' | 'sha512';

/** A round's input depends on whether 2, 3 and 7 divide its number, so the inputs repeat. */
const CYCLE = 2 * 3 * 7;
const NOTHING = Buffer.alloc(0);

/** The part of the hash that follows the salt. */
export function shaCrypt(algorithm: ShaAlgorithm, password: Buffer, salt: Buffer, rounds: number): string {
  const digestOf = (...parts: Buffer[]): Buffer => hash(algorithm, Buffer.concat(parts), 'buffer');
  const alternate = digestOf(password, salt, password);
  const lengthBits = password.length === 0 ? [] : Array.from(password.length.toString(2)).toReversed();
  const marks = lengthBits.map((bit) => (bit === '1' ? alternate : password));
  const first = digestOf(password, salt, Buffer.alloc(password.length, alternate), ...marks);
  const passwordBytes = Buffer.alloc(password.length, digestOf(Buffer.alloc(password.length ** 2, password)));
  const saltBytes = Buffer.alloc(salt.length, digestOf(Buffer.alloc(salt.length * (16 + first[0]!), salt)));

  const inputs = Array.from({ length: CYCLE }, (_, round) => {
    const middle = [round % 3 ? saltBytes : NOTHING, round % 7 ? passwordBytes : NOTHING];
    return Buffer.concat(round % 2 ? [passwordBytes, ...middle, first] : [first, ...middle, passwordBytes]);
  });
  // Node makes a string several times as fast as a buffer.
  let digest = first.toString('binary');
  for (let round = 0; round < rounds; round++) {
    const input = inputs[round % CYCLE]!;
    input.write(digest, round % 2 ? input.length - digest.length : 0, 'binary');
    digest = hash(algorithm, input, 'binary');
  }
  return encode(Buffer.from(digest, 'binary'), algorithm === 'sha512' ? 1 : 2);
}

/** Each group has a byte from each third of the digest, and begins `turn` thirds further on than the group before. */
function encode(digest: Buffer, turn: number): string {
  const third = Math.floor(digest.length / 3);
  const groups = Array.from({ length: third }, (_, at) =>
    [0, 1, 2].map((place) => digest[at + third * ((place + at * turn) % 3)]!),
  );
  const digitsOf = (bytes: readonly number[]): string[] => {
    const number = bytes.reduce((bits, byte) => (bits << 8) | byte, 0);
    return Array.from({ length: bytes.length + 1 }, (_, index) => ALPHABET[(number >> (6 * index)) & 63]!);
  };
  return [...groups, Array.from(digest.subarray(3 * third)).toReversed()].flatMap(digitsOf).join('');
}
