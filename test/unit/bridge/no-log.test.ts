import { expect, test } from 'vitest';
import { maskOption } from '../../../src/bridge/callbacks/masking.ts';
import { noLogArguments } from '../../../src/bridge/modules/no-log.ts';
import { Secrets } from '../../../src/values/secrets.ts';

test.each<[string, string[] | 'any']>([
  ["spec = dict(a=dict(type='str', no_log=True, aliases=['b', 'c']), d=dict(no_log=False))", ['a', 'b', 'c']],
  ['spec = {"a": {"options": {"b": {"default": ")", "no_log": True}}}}', ['b']],
  ["spec['a'] = dict(no_log=True)\nspec.update(b=option(no_log=hide))", ['a', 'b']],
  ['DOCUMENTATION = """\nno_log: true\n"""\n# no_log=True', []],
  ['HIDDEN = dict(no_log=True)', 'any'],
  ["spec[name]['no_log'] = True", 'any'],
  ['spec = {name: dict(no_log=True) for name in names}', 'any'],
  ['module.no_log_values.add(value)', 'any'],
])('the secret arguments of %j', (source, names) => {
  expect(noLogArguments(new Map([['module.py', source]]))).toEqual(names === 'any' ? names : new Set(names));
});

test.each([
  ['env=test db_password=a,b token="c d"', 'env=test db_password=******** token="********"'],
  ['{"db": {"password": "a \\" b"}, "env": "test"}', '{"db": {"password": "********"}, "env": "test"}'],
  ['@secrets.yml', '@secrets.yml'],
])('callbacks get the option %s masked', (text, masked) => {
  expect(maskOption(text, new Secrets())).toBe(masked);
});
