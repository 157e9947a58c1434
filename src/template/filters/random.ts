// Chance, repeatable when given a seed.
import { iterate, truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import { typeError, valueError } from '../python/errors.ts';
import { expectInteger, expectText } from '../python/expect.ts';
import { countInRange, like, Markup, Range } from '../python/objects.ts';
import { type Filters, withArguments } from './define.ts';
import { isIterable } from './lists.ts';
import { Random } from './random-source.ts';

function randomInRange(random: Random, start: bigint, stop: bigint, step: bigint): bigint {
  const count = countInRange(start, stop, step);
  if (count <= 0n) throw valueError(`there is no number from ${start} up to ${stop}`);
  return start + step * random.below(count);
}

export const randomFilters: Filters = {
  random: withArguments({ start: null, step: null, seed: null }, (input, { start, step, seed }) => {
    const random = new Random(seed);
    if (typeof input === 'bigint' || typeof input === 'boolean') {
      const [from, stride] = [truthy(start) ? expectInteger(start) : 0n, truthy(step) ? expectInteger(step) : 1n];
      return randomInRange(random, from, BigInt(input), stride);
    }
    if (truthy(start) || truthy(step)) throw typeError('"start" and "step" go only with an int');
    if (input instanceof Markup) return like(input, toText(random.choice(iterate(input))));
    return input instanceof Range
      ? randomInRange(random, input.start, input.stop, input.step)
      : random.choice(iterate(input));
  }),

  shuffle: withArguments({ seed: null }, (input, { seed }) => {
    if (!isIterable(input)) return input;
    return new Random(truthy(seed) ? seed : null).shuffled(iterate(input));
  }),

  'community.general.random_mac': withArguments({ seed: null }, (input, { seed }) => {
    const prefix = expectText(input).toLowerCase();
    const octets = prefix.split(':');
    if (octets.length > 5 || !octets.every((octet) => /^[\da-f]{2}$/.test(octet))) {
      throw valueError(`"${prefix}" is not the start of a MAC address`, 'Give up to five octets, such as 52:54:00.');
    }
    const digits = randomInRange(new Random(seed), 2n ** 36n, 2n ** 40n, 1n).toString(16);
    return prefix + digits.slice(0, 2 * (6 - octets.length)).replace(/../g, ':$&');
  }),
};
