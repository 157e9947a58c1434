import { compareSync, hashSync } from 'bcryptjs';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { hashPassword } from '../../../../src/template/filters/crypt.ts';
import { shaCrypt, type ShaAlgorithm } from '../../../../src/template/filters/sha-crypt.ts';
import { builtinPlugins } from '../../../../src/template/library.ts';
import { repr } from '../../../../src/values/print.ts';
import { Dict } from '../../../../src/values/value.ts';
import { toYaml } from '../../../../src/values/yaml/dump.ts';
import { parseYamlDocuments } from '../../../../src/values/yaml/load.ts';
import { failure, marked, setUp } from '../core/harness.ts';

const evaluate = (expression: string) => setUp().templar.evaluate(expression);

test.for([
  ['filter', 'ansible.builtin.to_json', 'to_json'],
  ['filter', 'ansible.legacy.default', 'd'],
  ['filter', 'ansible.netcommon.ipaddr', 'ansible.utils.ipaddr'],
  ['filter', 'ansible.builtin.json_query', 'community.general.json_query'],
  ['test', 'ansible.builtin.version_compare', 'version'],
  ['lookup', 'flattened', 'community.general.flattened'],
] as const)('the %s %s is %s', ([kind, alias, name]) => {
  expect(builtinPlugins.find(kind, name)).toBeDefined();
  expect(builtinPlugins.find(kind, alias)).toBe(builtinPlugins.find(kind, name));
});

test.for(['constructor', 'dict_kv', 'community.general.upper'])('%s names no filter', (name) => {
  expect(builtinPlugins.find('filter', name)).toBeUndefined();
});

test.for([
  [`{'changed': true} | changed`, true, 'test-as-filter'],
  [`'1.10' | version_compare('1.9', '>')`, true, 'test-as-filter'],
  [`'abc' | search('b')`, true, 'test-as-filter'],
  [`'enabled' | bool`, false, 'unknown-boolean'],
] as const)('%s works, with a warning', ([expression, value, code]) => {
  const { templar, warnings } = setUp();
  expect(templar.evaluate(expression)).toBe(value);
  expect(warnings.map((warning) => warning.code)).toEqual([code]);
});

test.for([
  [`ghost | mandatory`, "Mandatory variable 'ghost' not defined."],
  [`ghost | mandatory('set it')`, 'set it'],
  [`'a' | indent(depth=2)`, 'has no argument "depth"'],
  [`[1] | dict2items`, 'expected a dict, but got list'],
  [`'1.a' is version('1.2', '<')`, 'cannot be compared'],
  [`'ok' is failed`, 'expected the result of a task'],
  [`{} | json_query('a[')`, 'invalid JMESPath query "a["'],
  [`'192.0.2.1' | ipaddr('adress')`, 'unknown query "adress"'],
  [`'x' | vault('right') | unvault('wrong')`, 'does not open the vault'],
  [`'x' | password_hash('sha512', 'a$b')`, 'a salt for sha512'],
  [`range(20) | permutations`, 'more than 10000000'],
  [`range(1000) | product(repeat=9)`, 'more than 10000000'],
  [`q('sequence', 'end=99999999999')`, 'more than 10000000'],
] as const)('%s says why it fails', ([expression, reason]) => {
  expect(failure(() => evaluate(expression)).message).toContain(reason);
});

test.for([
  [`[3, 1, 3] | union([2, 1.0])`, '[1, 2, 3]'],
  [`['b', 'a', 'c'] | difference(['a'])`, "['b', 'c']"],
  [`[{'a': 1, 'b': 2}] | intersect([{'b': 2.0, 'a': true}])`, "[{'a': 1, 'b': 2}]"],
  [`[['a,b'], ['a', 'b'], '1', 1] | unique`, "[['a,b'], ['a', 'b'], '1', 1]"],
  [`'/w==' | b64decode | b64encode`, "'/w=='"],
  [
    `'a\\nb' | ansible.utils.fact_diff('a\\nc')`,
    "['--- before', '+++ after', '@@ -1,2 +1,2 @@', ' a', '-b', '+c', '']",
  ],
] as const)('%s is %s', ([expression, printed]) => {
  expect(repr(evaluate(expression))).toBe(printed);
});

test('set operations cope with many dicts', () => {
  const many = `(range(30000) | map('community.general.dict_kv', 'n'))`;
  expect(evaluate(`${many} | symmetric_difference(${many}[1:]) | unique | length`)).toBe(1n);
});

test('each hash has a salt of its own, and bcrypt hashes verify', () => {
  const hash = evaluate(`'pw' | password_hash('bcrypt', rounds=4)`) as string;
  expect(compareSync('pw', hash)).toBe(true);
  expect(evaluate(`'pw' | password_hash('bcrypt', rounds=4)`)).not.toBe(hash);
});

test.for(['', 'pé', 'x'.repeat(80)])('a slow bcrypt hash of %j is the same by any means', (password) => {
  // Most bits of the salt's last character are not used, and the hash has them as zeros.
  const salt = 'z'.repeat(22);
  expect(hashPassword(password, 'bcrypt', { salt, rounds: 8 })).toBe(hashSync(password, `$2b$08$${salt}`));
});

// The answers are libxcrypt's. The lengths lie around multiples of the digest's.
test.for([
  ['sha256', 0, '$5$salt$HrcUzzoef72uxM/YhTU5BAi419Fblqlq//zyM.rIOG0'],
  ['sha256', 31, '$5$salt$qLuprqxZrrlsfR3JAL/ocVjpkYQ/.edFktc.Vt1JMR7'],
  ['sha256', 32, '$5$salt$AQonpl1Z0pkAqXhEsOhv8UzvU5BhS/GMjXS.2FNyrF8'],
  ['sha256', 64, '$5$salt$04a.SsDOX7E5smetx3GNakMHRa7F4pH8/w1hExO9/2C'],
  ['sha512', 1, '$6$salt$TfbP0Ge1gqNJmxZYvNhvDmmKx9BigkML6b3w1kfEiAHpkKpCRu.SKIYV70wlcWGmbdh1koH3a0UmC0b0AcWDQ0'],
  ['sha512', 64, '$6$salt$ShXmBksv1N2SV.aggOsympDqCNl/ZR7JEY.wK.aFTm0jtphNeJkSLXOlKeQ6n0y6pYqTHuCMOeYbduHE6tNua.'],
  ['sha512', 65, '$6$salt$4wBGHMlm48oEMAF6r3/QvRvDmy.2L71ARusqVXc99HXUkU2Y60J.XKiO52Q3J2PpkBrAlNgy6NMyp.g9gOkYI.'],
  ['sha512', 128, '$6$salt$IAAMIFbyY1KF5Dfp4D13NDiBqN15v5T1.6MTtz0pb/aRORqwejYvsk4dJAtMkc07cNYsRhfftFHTJZDzj.uHM1'],
] as const)('the %s hash of a password of %i bytes', ([scheme, length, hash]) => {
  expect(hashPassword(''.padEnd(length, 'abcdefg'), scheme, { salt: 'salt', rounds: 5000 })).toBe(hash);
});

test.for(['', 'plain', ' é$ -x ', 'two\nlines\n', 'a\0b', 'x'.repeat(600)])(
  'a slow hash of %j is the same by any means',
  (password) => {
    const options = { salt: 'salt', rounds: 20_001 };
    const own = (scheme: ShaAlgorithm): string => shaCrypt(scheme, Buffer.from(password), Buffer.from('salt'), 20_001);
    expect(hashPassword(password, 'sha512', options)).toBe(`$6$rounds=20001$salt$${own('sha512')}`);
    vi.stubEnv('PATH', '/absent');
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(hashPassword(password, 'sha256', options)).toBe(`$5$rounds=20001$salt$${own('sha256')}`);
  },
);

test('any text reads back from YAML as itself', () => {
  const text = fc.string({ unit: fc.constantFrom(...Array.from('a1 .:-#\'"\n\t\\,[é😀')), maxLength: 60 });
  const property = fc.property(text, text, fc.boolean(), (key, item, flowStyle) => {
    const value = new Dict([[key, [item]]]);
    const written = toYaml(value, { width: 20, flowStyle });
    expect(repr(parseYamlDocuments({ path: '<test>', text: written })[0]!)).toBe(repr(value));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

// Each answer is ansible-core 2.20.3's, in the same zone.
test.for([
  ["('2023-12-31 23:59:59+0530' | to_datetime('%Y-%m-%d %H:%M:%S%z')).strftime('%s')", '1704085199'],
  ["'%s' | strftime(86400, utc=true)", '104400'],
  ["'%s' | strftime(1699162200)", '1699162200'],
  ["'%s' | strftime(1699165800)", '1699165800'],
] as const)('%%s reads the clock as local time: %s', ([expression, seconds]) => {
  vi.stubEnv('TZ', 'America/New_York');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(evaluate(expression)).toBe(seconds);
});

test('a salt size is checked before the salt is made', () => {
  expect(failure(() => evaluate("'a' | password_hash(salt_size=10 ** 9)")).message).toContain('at most 16');
});

test('a byte that is not ASCII is kept, and not read in some other encoding', () => {
  expect(evaluate("'gA==' | b64decode(encoding='ascii') | b64encode")).toBe('gA==');
});

test('a mistake in the text that from_yaml reads is placed at the filter', () => {
  const error = failure(() => setUp({ vars: 'text: "a: 1\\nb: *c"' }).render('{{ text | from_yaml }}'));
  expect(marked(error)).toBe('from_yaml');
  expect(error.message).toContain('line 2, column 4');
});

// Each answer is ansible-core 2.14's.
test.for([
  ...'none boolean true false integer float number string mapping sequence sameas(true)'
    .split(' ')
    .map((name) => [`{}.b is ${name}`, 'False']),
  ['ghost is not mapping', 'True'],
  ["['a', {'keys': [1]}] | selectattr('keys', 'sequence')", "[{'keys': [1]}]"],
])('a test of the kind of an undefined value is false, and warns: %s', ([expression, printed]) => {
  const { templar, warnings } = setUp();
  expect(repr(templar.evaluate(expression!))).toBe(printed);
  expect(warnings.map(({ code }) => code)).toEqual(['undefined-in-test']);
});

test.for(['ghost is iterable', 'ghost is eq 1', '1 is sameas ghost'])(
  'other tests still need a value: %s',
  (expression) => {
    expect(failure(() => evaluate(expression)).code).toBe('undefined-variable');
  },
);

test.for([
  ["'&eacute;&yuml; &amp &ltx &#150; AT&T R&Dx' | striptags", 'éÿ & <x – AT&T R&Dx'],
  ["['x'.encode()] | to_yaml", '- !!binary |\n  eA==\n'],
  [
    String.raw`('[s]\nk = a ;x\n  b ;y\n\n  c\n  ; z\n  d\n\nj = 1' | community.general.from_ini).s.k`,
    'a ;x\nb ;y\n\nc\nd',
  ],
  [
    "['<a>' | e | reverse, '/x/<a>' | e | basename, '<' | safe | random] | map('e') | join(' ')",
    ';tg&a;tl& &lt;a&gt; <',
  ],
  ['75.6 | pow(-4.4)', 5.4263037380401174e-9],
  ['9.4 | pow(-8.5)', 5.350732557130441e-9],
  ['21.5 | pow(-1.4)', 0.013632834299950198],
] as const)('%s gives what Python gives', ([expression, expected]) => {
  expect(evaluate(expression)).toBe(expected);
});

test.for([
  ["'&alpha;' | striptags", '&alpha;'],
  ["['nan' | float] | to_json(allow_nan=false)", 'strict JSON'],
] as const)('%s is an error', ([expression, message]) => {
  expect(failure(() => evaluate(expression)).message).toContain(message);
});

test('%Z names a zone outside the United States', () => {
  vi.stubEnv('TZ', 'CET-1CEST,M3.5.0,M10.5.0/3');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(evaluate("['%Z' | strftime(1704067200), '%Z' | strftime(1719792000)]")).toEqual(['CET', 'CEST']);
});
