// Python's `random`. With a seed it gives Python's own numbers, so cron minutes and passwords stay what they were.
import { createHash, randomBytes } from 'node:crypto';
import { typeName } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { byChance } from '../../waiting/replay.ts';
import { typeError } from '../python/errors.ts';
import { bitLength, exactFraction } from '../python/floats.ts';
import { asText } from '../python/objects.ts';

export class Random {
  private readonly nextWord: () => number;

  /** With None as the seed, it draws on the system's secure source. */
  constructor(seed: Value) {
    this.nextWord = seed === null ? secureWord : mersenneTwister(seedNumber(seed));
  }

  /** From 0 up to a positive `limit`, which is left out. */
  below(limit: bigint): bigint {
    const bits = bitLength(limit);
    for (;;) {
      let drawn = 0n;
      for (let filled = 0; filled < bits; filled += 32) {
        drawn |= BigInt(this.nextWord() >>> Math.max(0, 32 - (bits - filled))) << BigInt(filled);
      }
      if (drawn < limit) return drawn;
    }
  }

  choice<Item>(items: readonly Item[]): Item {
    if (items.length === 0) throw typeError('there is nothing to choose from');
    return items[Number(this.below(BigInt(items.length)))]!;
  }

  shuffled<Item>(items: readonly Item[]): Item[] {
    const result = [...items];
    for (let index = result.length - 1; index > 0; index--) {
      const other = Number(this.below(BigInt(index + 1)));
      [result[index], result[other]] = [result[other]!, result[index]!];
    }
    return result;
  }
}

function secureWord(): number {
  return byChance('chance', () => randomBytes(4).readUInt32LE());
}

function seedNumber(seed: Value): bigint {
  if (typeof seed === 'bigint' || typeof seed === 'boolean') return BigInt(seed) < 0n ? -BigInt(seed) : BigInt(seed);
  if (typeof seed === 'number' && Number.isFinite(seed)) return BigInt.asUintN(64, floatHash(seed));
  const text = asText(seed);
  if (text === undefined) throw typeError(`a seed is text or a number, not ${typeName(seed)}`);
  return BigInt(`0x${Buffer.from(text).toString('hex')}${createHash('sha512').update(text).digest('hex')}`);
}

/** Python hashes a float as its fraction modulo 2^61 - 1, where dividing by 2 is multiplying by 2^60. */
function floatHash(value: number): bigint {
  const [numerator, denominator] = exactFraction(value);
  const size = (numerator << BigInt((60 * (bitLength(denominator) - 1)) % 61)) % (2n ** 61n - 1n);
  return value >= 0 ? size : size === 1n ? -2n : -size;
}

const SIZE = 624;

/** MT19937 by Matsumoto and Nishimura, seeded with an array of words. */
function mersenneTwister(seed: bigint): () => number {
  const state = seededState(seed);
  let at = 0;
  return () => {
    const joined = (state[at]! & 0x80000000) | (state[(at + 1) % SIZE]! & 0x7fffffff);
    let word = (state[at] = state[(at + 397) % SIZE]! ^ (joined >>> 1) ^ (joined & 1 ? 0x9908b0df : 0));
    at = (at + 1) % SIZE;
    word ^= word >>> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return (word ^ (word >>> 18)) >>> 0;
  };
}

function seededState(seed: bigint): Uint32Array {
  const digits = seed.toString(16);
  const key = digits
    .padStart(Math.ceil(digits.length / 8) * 8, '0')
    .match(/.{8}/g)!
    .map((word) => parseInt(word, 16))
    .toReversed();
  const state = new Uint32Array(SIZE);
  const spread = (index: number, factor: number): number => Math.imul(state[index]! ^ (state[index]! >>> 30), factor);
  state[0] = 19650218;
  for (let index = 1; index < SIZE; index++) state[index] = spread(index - 1, 1812433253) + index;
  let at = 1;
  function mix(factor: number, addend: number): void {
    state[at] = (state[at]! ^ spread(at - 1, factor)) + addend;
    if (++at === SIZE) [state[0], at] = [state[SIZE - 1]!, 1];
  }
  for (let turn = 0; turn < Math.max(SIZE, key.length); turn++) {
    mix(1664525, key[turn % key.length]! + (turn % key.length));
  }
  for (let turn = 1; turn < SIZE; turn++) mix(1566083941, -at);
  state[0] = 0x80000000;
  return state;
}
