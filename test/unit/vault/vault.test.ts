import fs from 'node:fs';
import { expect, test } from 'vitest';
import { loadSettings } from '../../../src/config/settings.ts';
import { ProjectFiles } from '../../../src/files/project-files.ts';
import { repr } from '../../../src/values/print.ts';
import { Secrets } from '../../../src/values/secrets.ts';
import { decrypt, encrypt, parseEnvelope } from '../../../src/vault/cipher.ts';
import { loadKeyring } from '../../../src/vault/keyring.ts';
import { scratchProject } from '../../support/project.ts';

const PASSWORD = 'example-password';
const PLAIN = 'token: swordfish\n';
const MADE_BY_ANSIBLE = `$ANSIBLE_VAULT;1.2;AES256;prod
65353738323665383433333233316466613265356564656338353064616131393139393062343437
3863306431653466386561653830646132306436666361390a393935623030326435323964313461
32623737323634316533663539643563363266623532313966373230333938343532343665353362
3536643061363363630a376237376264323333613830396263623966346166663839643364353566
31313131656338623164643362303639633234626264326235303839383964363565
`;

const seal = (text, password = PASSWORD, label?) => encrypt(Buffer.from(text), Buffer.from(password), label);

async function open(files, { ids = ['pw'], env = {}, answers = [] } = {}) {
  const project = scratchProject({ pw: `${PASSWORD}\n`, 'ansible.cfg': '', ...files });
  const [secrets, warnings] = [new Secrets(), []];
  const warn = (warning) => warnings.push(warning);
  const settings = loadSettings({ env, cwd: project.dir, warn });
  const vaultIds = ids.map((id) => (id.endsWith('prompt') ? id : id.replace(/[^@]+$/, (name) => project.path(name))));
  const prompter = { interactive: true, ask: async () => answers.shift() };
  const keyring = await loadKeyring({ settings, vaultIds, passwordFiles: [], ask: false, prompter, secrets, warn });
  const reader = new ProjectFiles({ keyring, secrets, warn, settings });
  return { project, reader, secrets, warnings, data: (name) => reader.data(project.path(name)) };
}

test('given its salt, we write the very text that ansible-vault wrote', () => {
  const envelope = parseEnvelope(MADE_BY_ANSIBLE);
  expect(decrypt(envelope, Buffer.from(PASSWORD))?.toString()).toBe(PLAIN);
  expect(decrypt(envelope, Buffer.from('wrong'))).toBeUndefined();
  expect(encrypt(Buffer.from(PLAIN), Buffer.from(PASSWORD), 'prod', envelope.salt)).toBe(MADE_BY_ANSIBLE);
});

test.each([0, 15, 16, 17])('%i bytes come back whole', (size) => {
  const plain = Buffer.alloc(size, 0xff);
  expect(decrypt(parseEnvelope(seal(plain)), Buffer.from(PASSWORD))).toEqual(plain);
});

test.each([
  [MADE_BY_ANSIBLE.replace(/\n.*\n$/, '\n'), /missing|cut short/],
  [`${MADE_BY_ANSIBLE}=======\n`, /hex digits/],
  [MADE_BY_ANSIBLE.replaceAll('\n', ' '), /damaged/],
  [MADE_BY_ANSIBLE.replace('1.2', '9.9'), /not supported/],
])('a damaged vault is told from a wrong password (%#)', (text, message) => {
  expect(() => parseEnvelope(text)).toThrow(message);
});

test.each([
  ['a byte order mark', (text) => `\uFEFF${text}`],
  ['CRLF', (text) => text.replaceAll('\n', '\r\n')],
  ['no final newline', (text) => text.trimEnd()],
])('a vault, its content and its password file may have %s', async (_, save) => {
  const { data } = await open({ pw: save('пароль-密码\n'), v: save(seal(save(PLAIN), 'пароль-密码')) });
  expect(repr(data('v'))).toBe("{'token': 'swordfish'}");
});

test('a vault that Ansible made from a password file with a byte order mark opens too', async () => {
  const { data } = await open({ pw: `\uFEFF${PASSWORD}\n`, v: seal(PLAIN, `\uFEFF${PASSWORD}`) });
  expect(data('v').get('token')).toBe('swordfish');
});

test.each([
  ['a script', { s: `#!/bin/sh\necho ${PASSWORD}\n` }, ['s']],
  [
    'a client script',
    { 's-client.sh': `#!/bin/sh\n[ "$*" = "--vault-id prod" ] && echo ${PASSWORD}\n` },
    ['prod@s-client.sh'],
  ],
  ['a prompt', {}, ['prod@prompt']],
  ['the second of two files, whatever its label', { other: 'wrong' }, ['prod@other', 'dev@pw']],
  ['a file that is itself a vault', { outer: 'outer', inner: seal(`${PASSWORD}\n`, 'outer') }, ['outer', 'inner']],
])('the password may come from %s', async (_, files, ids) => {
  const { data } = await open({ ...files, v: MADE_BY_ANSIBLE }, { ids, answers: [PASSWORD] });
  expect(data('v').get('token')).toBe('swordfish');
});

test.each([
  [{}, [], {}, /no vault password was given/],
  [{ pw: 'wrong' }, ['pw'], {}, /none of the vault passwords/],
  [{}, ['dev@pw'], { ANSIBLE_VAULT_ID_MATCH: 'yes' }, /none of the vault passwords/],
  [{ pw: '\n' }, ['pw'], {}, /is empty/],
  [{ pw: Buffer.from(`\uFEFF${PASSWORD}`, 'utf16le') }, ['pw'], {}, /UTF-16/],
  [{ s: '#!/bin/sh\nexit 3\n' }, ['s'], {}, /exit code 3/],
  [{}, ['absent'], {}, /cannot read the password file/],
  [{}, ['prompt'], {}, /no terminal/],
])('a vault that stays shut says why (%#)', async (files, ids, env, message) => {
  await expect(open({ ...files, v: MADE_BY_ANSIBLE }, { ids, env }).then(({ data }) => data('v'))).rejects.toThrow(
    message,
  );
});

test('one missing password among several is only a warning', async () => {
  const { data, warnings } = await open({ v: MADE_BY_ANSIBLE }, { ids: ['dev@absent', 'prod@pw'] });
  expect([data('v').size, warnings.map(({ code }) => code)]).toEqual([1, ['missing-file']]);
});

test('whatever a vault yields is a secret', async () => {
  const inline = `word: !vault |\n${seal('inline-secret').replace(/^(?=.)/gm, '  ')}`;
  const { project, reader, secrets, data } = await open({ v: MADE_BY_ANSIBLE, inline, key: seal('private key\n') });
  data('v');
  expect(data('inline').get('word').open()).toBe('inline-secret');
  expect(reader.source(project.path('key'))).toMatchObject({ text: 'private key\n', secret: true });
  expect([...secrets.texts]).toEqual([PASSWORD, 'swordfish', 'inline-secret', 'private key']);
});

test('a file is parsed once, and again only when it has changed', async () => {
  const { project, data } = await open({ v: 'a: 1\n' });
  expect(data('v')).toBe(data('v'));
  fs.writeFileSync(project.path('v'), 'a: 2\n');
  expect(data('v').get('a')).toBe(2n);
});

test('files that cannot be read name the cause', async () => {
  const files = {
    wide: Buffer.from('\uFEFFa: 1\n', 'utf16le'),
    old: Buffer.from('a: é\n', 'latin1'),
    twice: 'a: 1\na: 2\n',
  };
  const { data } = await open(files, { env: { ANSIBLE_DUPLICATE_YAML_DICT_KEY: 'error' } });
  expect(() => data('wide')).toThrow(/not UTF-8/);
  expect(() => data('old')).toThrow(/not UTF-8/);
  expect(() => data('absent')).toThrow(/does not exist/);
  expect(() => data('.')).toThrow(/is a folder/);
  expect(() => data('twice')).toThrow(/given twice/);
});
