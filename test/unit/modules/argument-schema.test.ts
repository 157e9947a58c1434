import { Ajv } from 'ajv';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fits } from '../../../src/sdk/args/fits.ts';
import { moduleSchema } from '../../../src/sdk/args/schema.ts';
import { arg, defineModule } from '../../../src/sdk/index.ts';

const schema = moduleSchema(
  defineModule({
    name: 'sample',
    summary: 'Has an argument and a rule of each kind.',
    args: {
      name: arg.string({ required: true }),
      state: arg.choice(['present', 'absent'], { default: 'present' }),
      value: arg.float({ requiredIf: { state: 'present' } }),
      force: arg.bool({ default: false }),
      tags: arg.list(arg.string(), { default: [] }),
      limit: arg.object({ count: arg.int({ required: true }) }),
    },
    exclusive: [['force', 'tags', 'limit']],
    oneOf: [['value', 'tags']],
    run: async () => ({ result: {} }),
  }),
);

test('arguments fit exactly when ajv finds nothing wrong', () => {
  const validate = new Ajv({ strict: false }).compile(schema);
  const anything = fc.constantFrom<unknown>(
    undefined,
    null,
    1.5,
    'text',
    [1],
    {},
    { count: 1.5 },
    { count: 1, other: 1 },
  );
  const mostly = (...good: unknown[]) => fc.oneof({ weight: 6, arbitrary: fc.constantFrom(...good) }, anything);
  const args = fc.record({
    name: mostly('a'),
    state: mostly('present', 'absent'),
    value: mostly(2, undefined),
    force: mostly(true, false),
    tags: mostly([], ['a'], undefined),
    limit: mostly({ count: 1 }, undefined),
  });
  const samples = fc.sample(args, { seed: 1, numRuns: 2000 }).flatMap((one) => [one, { ...one, toString: 1 }]);
  expect(samples.filter((one) => fits(schema, one) !== validate(one))).toEqual([]);
  expect(samples.filter((one) => fits(schema, one)).length).toBeGreaterThan(100);
});
