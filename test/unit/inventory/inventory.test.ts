import fs from 'node:fs';
import { describe, expect, test } from 'vitest';
import { loadSettings } from '../../../src/config/settings.ts';
import { locate } from '../../../src/errors/source.ts';
import { ProjectFiles } from '../../../src/files/project-files.ts';
import { flatten } from '../../../src/inventory/flatten.ts';
import { loadInventory } from '../../../src/inventory/load.ts';
import { builtinPlugins } from '../../../src/template/library.ts';
import { VaultAccess } from '../../../src/template/runtime/vaults.ts';
import { Templar } from '../../../src/template/templar.ts';
import { parseJson, toJson } from '../../../src/values/json.ts';
import { Template } from '../../../src/values/markers.ts';
import { valueSpan } from '../../../src/values/positions.ts';
import { Secrets } from '../../../src/values/secrets.ts';
import { Dict } from '../../../src/values/value.ts';
import { encrypt } from '../../../src/vault/cipher.ts';
import { Keyring } from '../../../src/vault/keyring.ts';
import { scratchProject } from '../../support/project.ts';

const PASSWORD = Buffer.from('example');
const plain = (value) => JSON.parse(toJson(value));

async function load(given, { sources = ['inventory'], env = {}, plugin, prepare = (_project) => {} } = {}) {
  const project = scratchProject({ 'ansible.cfg': '', ...(typeof given === 'string' ? { inventory: given } : given) });
  prepare(project);
  const [warnings, secrets] = [[], new Secrets()];
  const warn = (warning) => warnings.push(warning);
  const settings = loadSettings({ env, cwd: project.dir, warn });
  const files = new ProjectFiles({ keyring: new Keyring([{ label: 'default', password: PASSWORD }]), secrets, warn });
  const environment = {
    plugins: builtinPlugins,
    vaults: new VaultAccess(),
    files,
    secrets,
    warn,
    matchHosts: () => [],
    setting: () => undefined,
  };
  const inventory = await loadInventory({
    sources: sources.map((source) => (source.includes(',') ? source : project.path(source))),
    templates: (variables) => new Templar(environment, variables, []),
    files,
    settings,
    warn,
    plugin,
  });
  const layers = (host) => inventory.layers(host, [project.dir]);
  function variables(host) {
    const {
      inventory_file: _file,
      inventory_dir: _dir,
      ...rest
    } = plain(
      flatten(
        layers(host).map(({ values }) => values),
        settings,
      ),
    );
    return rest;
  }
  return { project, inventory, warnings, secrets, layers, variables, groups: () => plain(inventory.groups()) };
}

const SAME_INVENTORY = {
  INI: '[prod:children]\nвеб\n[веб]\nw[1:2]:22 note="é 管理" n=5\n[веб:vars]\ntier=front\n',
  YAML: 'prod:\n  children:\n    веб:\n      hosts:\n        w[1:2]:22: {note: é 管理, n: 5}\n      vars:\n        tier: front\n',
  JSON: '{"prod": {"children": {"веб":\n{"hosts": {"w[1:2]:22": {"note": "é 管理", "n": 5}}, "vars": {"tier": "front"}}}}}\n',
};

describe.each(Object.entries(SAME_INVENTORY))('%s', (_, text) => {
  test.each([
    ['clean', (clean) => clean],
    ['with a byte order mark', (clean) => `\uFEFF${clean}`],
    ['with CRLF', (clean) => clean.replaceAll('\n', '\r\n')],
    ['with no final newline', (clean) => clean.trimEnd()],
    ['encrypted', (clean) => encrypt(Buffer.from(clean), PASSWORD)],
  ])('%s', async (_, save) => {
    const { groups, variables } = await load({ inventory: save(text), 'group_vars/веб.yml': save('extra: да\n') });
    expect(groups()).toEqual({ all: ['w1', 'w2'], ungrouped: [], prod: ['w1', 'w2'], веб: ['w1', 'w2'] });
    expect(variables('w2')).toEqual({ ansible_port: 22, note: 'é 管理', n: 5, tier: 'front', extra: 'да' });
  });

  test('in UTF-16 is refused', async () => {
    await expect(load({ inventory: Buffer.from(`\uFEFF${text}`, 'utf16le') })).rejects.toThrow(/not UTF-8/);
  });
});

test.each([
  ['p[08:10].test', ['p08.test', 'p09.test', 'p10.test']],
  ['s[:6:3]', ['s0', 's3', 's6']],
  ['g[1:2][y:A]', ['g1y', 'g1z', 'g1A', 'g2y', 'g2z', 'g2A']],
  ['[fd00::[1:2]]:22 a=1', ['fd00::1', 'fd00::2']],
  ['fd00::1', ['fd00::1']],
])('%s names %j', async (line, names) => {
  expect((await load(line)).inventory.hostNames()).toEqual(names);
});

test('INI values are literals, and their text is authored', async () => {
  const { variables, layers } = await load(
    `a p="8" q="'8'" r=true s=007 l="['{{ x }}']" e= # c\n[all:vars]\nv="8"\nw = x # y\n`,
  );
  expect(variables('a')).toEqual({ p: 8, q: '8', r: 'true', s: '007', l: ['{{ x }}'], e: '', v: '8', w: 'x # y' });
  const { values } = layers('a').at(-1)!;
  expect(values.get('l')![0]).toBeInstanceOf(Template);
  expect(locate(valueSpan(values, 'r')!)).toEqual({ line: 1, column: 17 });
});

test("an encrypted INI inventory's values are secrets", async () => {
  const { secrets } = await load(encrypt(Buffer.from('a token=swordfish\n'), PASSWORD));
  expect(secrets.texts).toContain('swordfish');
});

test.each([
  ['a\n[web]\nb two words', 3, /name=value/],
  ['[web]\nb x="open', 2, /quotation/],
  ['[web servers]', 1, /section header/],
  ['[web:var]', 1, /section header/],
  ['[web]\n[wbe:vars]\na=1', 2, /never declared/],
  ['[prod:children]\nweb', 2, /never declared/],
  ['[a:children]\nb\n[b:children]\na', 4, /inside itself/],
  ['a\nw[3:1]', 2, /backwards/],
  ['w[01:100]', 1, /differ in length/],
  ['w[1-3]', 1, /not a range/],
  ['w[1:999][1:999]', 1, /more than 100000/],
  ['w[1:99999999999999]', 1, /more than 100000/],
  ['web:\n  hosts:\n    - a', 3, /must be a mapping/],
  ['web:\n  hosts:\n    a\n    b', 3, /run together/],
  ['web:\n  hosts:\n    010:', 3, /not text/],
  ['web:\n  hosts:\n    a: b: c', 3, /invalid YAML/],
  ['- a', 1, /mapping of groups/],
  ['web:\n  vars:\n    ansible_group_priority: high', 3, /whole number/],
  ['\nplugin: some.other.cloud', 2, /not available/],
])('%j is refused on line %i', async (text, line, message) => {
  const error = await load(text).catch((thrown) => thrown);
  expect([error.message, locate(error.at).line]).toEqual([expect.stringMatching(message), line]);
});

test('a missing source is an error, and an empty folder a warning', async () => {
  await expect(load('a', { sources: ['inventory', 'absent'] })).rejects.toThrow(/does not exist/);
  expect((await load({ 'inventory/': '' })).warnings.map(({ code }) => code)).toEqual(['no-inventory']);
});

test('a folder is read in name order, with lists and plugins after it', async () => {
  const files = {
    'inventory/2.yml': 'db: {hosts: {a: {v: 2}}}',
    'inventory/1.ini': 'a v=1',
    'inventory/3.bak': 'old',
    cloud: 'plugin: x.y.z',
  };
  const plugin = async (_path, name) => parseJson(`{"cloud": ["c"], "_meta": {"hostvars": {"c": {"by": "${name}"}}}}`);
  const { groups, variables } = await load(files, { sources: ['inventory', 'b:22,', 'cloud'], plugin });
  expect(groups()).toEqual({ all: ['b', 'a', 'c'], ungrouped: ['b'], db: ['a'], cloud: ['c'] });
  expect(['a', 'b', 'c'].map(variables)).toEqual([{ v: 2 }, { ansible_port: 22 }, { by: 'x.y.z' }]);
});

describe('scripts', () => {
  test('one without _meta is asked about each host', async () => {
    const { variables, layers } = await load(
      `#!/bin/sh\n[ $1 = --list ] && echo '{"g": ["a"]}' || echo "{\\"me\\": \\"{{ $2 }}\\"}"\n`,
    );
    expect(variables('a')).toEqual({ me: '{{ a }}' });
    expect(layers('a').at(-1)!.values.get('me')).toBeInstanceOf(Template);
  });

  test.each([
    ['echo no token >&2; exit 3', /exit code 3\): no token/],
    ['true', /did not give a mapping/],
    [`echo '{"g": {"hosts": "a"}}'`, /list of names/],
  ])('%s is an error', (body, message) => expect(load(`#!/bin/sh\n${body}\n`)).rejects.toThrow(message));

  test('the execute bit alone does not decide', async () => {
    const chmod = (mode) => ({ prepare: (project) => fs.chmodSync(project.path('inventory'), mode) });
    expect((await load('a\n', chmod(0o755))).inventory.hostNames()).toEqual(['a']);
    await expect(load('#!/bin/sh\ntrue\n', chmod(0o644))).rejects.toThrow(/cannot be run/);
  });
});

describe('patterns', () => {
  const TEXT = 'fd00::1\n[web]\nw1\nw2\nw3\n[db]\nd1\nd2\n[prod]\nw1\nd2\n[none]\n';
  test.each([
    ['db:web', 'd1 d2 w1 w2 w3'],
    ['!w1, web', 'w2 w3'],
    ['&prod', 'w1 d2'],
    [['d2', 'web:&prod'], 'd2 w1'],
    ['d*', 'd1 d2'],
    ['~(w|d)[2]', 'w2 d2'],
    ['web[-1]:db[0]', 'w3 d1'],
    ['web[1:]', 'w2 w3'],
    ['web[0:1]', 'w1 w2'],
    ['fd00::1', 'fd00::1'],
    ['localhost,127.0.0.1', 'localhost'],
    ['none', ''],
    ['', ''],
  ])('%j matches %j', async (pattern, names) => {
    const { inventory, warnings } = await load(TEXT);
    expect([inventory.match(pattern).join(' '), warnings]).toEqual([names, []]);
  });

  test('a file of terms, a typo and an index past the end', async () => {
    const { inventory, project, warnings } = await load({ inventory: TEXT, some: '\uFEFFw3\r\nd1\r\n', empty: '' });
    expect(['some', 'empty'].map((name) => inventory.match(`@${project.path(name)}`))).toEqual([['w3', 'd1'], []]);
    expect([inventory.match('prd'), warnings[0].hint]).toEqual([[], 'Did you mean "prod"?']);
    expect(() => inventory.match('web[3]')).toThrow(/3 hosts/);
  });
});

test('layers are in order of precedence, shared and placed', async () => {
  const { layers, project } = await load({
    'inventory/hosts':
      '[z]\na v=1\nb\n[y]\na\nb\n[top:children]\nkid\n[kid]\na\nb\n[all:vars]\nv=1\n[z:vars]\nv=1\n[kid:vars]\nv=1\n[y:vars]\nansible_group_priority=2\nv=1',
    'inventory/group_vars/z.yml': 'v: 1',
    'inventory/group_vars/y.yml': '',
    'inventory/host_vars/a/deep/x.yml': 'v: 1',
    'group_vars/all': 'v: 1',
    'host_vars/a.json': '{"v": 1}',
  });
  const places = layers('a').flatMap(({ origin, values }) => {
    const at = valueSpan(values, 'v');
    return at ? [`${origin}, ${at.file.path.slice(project.dir.length + 1)}:${locate(at).line}`] : [];
  });
  expect(places).toEqual([
    'inventory vars of all, inventory/hosts:13',
    'inventory vars of z, inventory/hosts:15',
    'inventory vars of y, inventory/hosts:20',
    'inventory vars of kid, inventory/hosts:17',
    'group_vars of all, group_vars/all:1',
    'group_vars of z, inventory/group_vars/z.yml:1',
    'inventory entry of a, inventory/hosts:2',
    'host_vars of a, inventory/host_vars/a/deep/x.yml:1',
    'host_vars of a, host_vars/a.json:1',
  ]);
  expect(layers('a')).toBe(layers('a'));
  expect(layers('b').every((layer) => layers('a').includes(layer))).toBe(true);
});

test('a file of variables that is not a mapping is an error', async () => {
  const { layers } = await load({ inventory: 'a', 'group_vars/all': 'port=80\n' });
  expect(() => layers('a')).toThrow(/must be a mapping/);
});

test('localhost is there without being listed, or is the listed host with one of its names', async () => {
  const { inventory, variables } = await load('a\n[all:vars]\nansible_connection=ssh\nv=1');
  expect([inventory.has('::1'), inventory.has('b'), inventory.groupNames('localhost')]).toEqual([true, false, []]);
  expect(variables('localhost')).toMatchObject({ ansible_connection: 'local', v: 1 });
  inventory.addToGroup('localhost', 'mine', ['all']);
  expect([inventory.match('mine'), inventory.match('all'), inventory.hostNames()]).toEqual([
    ['localhost'],
    ['a'],
    ['a'],
  ]);
  expect((await load('127.0.0.1')).inventory.match('localhost')).toEqual(['127.0.0.1']);
});

test('hosts and groups added during a run', async () => {
  const { inventory, groups, variables } = await load({ inventory: 'a\nb', 'group_vars/top': 'v: top' });
  const before = inventory.groups();
  expect([inventory.match('ungrouped'), variables('a'), inventory.groups() === before]).toEqual([['a', 'b'], {}, true]);
  const add = (port) => inventory.addHost('new', ['fresh'], Dict.of({ port }));
  expect([add(1n), add(1n), add(2n), inventory.version]).toEqual([true, false, true, 2]);
  expect([inventory.addToGroup('a', 'red', []), inventory.addToGroup('a', 'red', []), variables('a')]).toEqual([
    true,
    false,
    {},
  ]);
  inventory.addToGroup('b', 'red', ['top']);
  expect([variables('a'), variables('new'), inventory.groupNames('a')]).toEqual([
    { v: 'top' },
    { port: 2 },
    ['red', 'top'],
  ]);
  expect(groups()).toEqual({ all: ['new', 'a', 'b'], ungrouped: [], fresh: ['new'], red: ['a', 'b'], top: ['a', 'b'] });
  expect([inventory.match('ungrouped'), plain(before)]).toEqual([[], { all: ['a', 'b'], ungrouped: ['a', 'b'] }]);
});

test('group names are made valid only on request', async () => {
  const env = { ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS: 'silently' };
  expect((await load('[1-a.b]\nh')).inventory.groupNames('h')).toEqual(['1-a.b']);
  expect((await load('[1-a.b]\nh', { env })).inventory.groupNames('h')).toEqual(['__a_b']);
});

describe('constructed', () => {
  const hosts = `a n=1 labels="{'env': 'prod', 'tier': ''}" roles="['web', '']"\nb`;

  test('composes variables, then makes groups from them', async () => {
    const rules = `
      plugin: ansible.builtin.constructed
      compose: {twice: n * 2, chained: twice}
      groups: {is-even: twice == 2, never: n > 5}
      keyed_groups:
        - {key: labels, prefix: tag, trailing_separator: false, parent_group: 'top{{ n }}'}
        - {key: roles, default_value: none}
    `;
    const { inventory, variables } = await load({ 'inventory/1': hosts, 'inventory/2.yml': rules });
    expect(inventory.groupNames('a')).toEqual(['_none', '_web', 'is_even', 'tag_env_prod', 'tag_tier', 'top1']);
    expect([variables('a').twice, variables('a').chained, inventory.groupNames('b')]).toEqual([
      2,
      undefined,
      ['ungrouped'],
    ]);
  });

  test('when strict, names the host that an expression fails for', async () => {
    const rules = 'plugin: constructed\nstrict: true\ncompose: {twice: n * 2}';
    await expect(load({ 'inventory/1': hosts, 'inventory/2.yml': rules })).rejects.toThrow(/for the host b/);
  });
});
