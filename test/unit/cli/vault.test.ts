import fs from 'node:fs';
import { test } from 'vitest';
import { decrypt, encrypt, parseEnvelope } from '../../../src/vault/cipher.ts';
import { scratchProject } from '../../support/project.ts';
import { inShell } from './support.ts';

const seal = (text, password = 'first', label?) => encrypt(Buffer.from(text), Buffer.from(password), label);
const open = (text, password = 'first') => decrypt(parseEnvelope(text), Buffer.from(password))?.toString();

function setUp(files = {}) {
  const project = scratchProject({ pw: 'first\n', other: 'second\n', 'tmp/': '', ...files });
  const env = { TMPDIR: project.path('tmp'), EDITOR: project.path('editor') };
  return { project, vault: (line, input?) => project.runner(['vault', ...line.split(' ')], { env, input }) };
}

test.concurrent('encrypt and decrypt work in place, through links, for the owner alone', async ({ expect }) => {
  const { project, vault } = setUp({ a: 'one\r\n', b: '' });
  fs.symlinkSync('a', project.path('link'));
  (await vault('encrypt link b --vault-password-file pw')).succeeded();
  expect([open(project.read('a')), open(project.read('b')), project.mode('a')]).toEqual(['one\r\n', '', '0600']);
  (await vault('decrypt link --vault-password-file pw')).succeeded();
  expect([project.read('a'), fs.readlinkSync(project.path('link'))]).toEqual(['one\r\n', 'a']);
});

test.concurrent('one bad file leaves them all as they were', async ({ expect }) => {
  const files = { plain: 'x', mine: seal('1'), theirs: seal('2', 'second') };
  const { project, vault } = setUp(files);
  expect((await vault('encrypt plain mine --vault-id pw')).stderr).toContain('mine is already encrypted');
  expect((await vault('decrypt mine theirs --vault-id pw')).stderr).toContain(
    'none of the vault passwords opens theirs',
  );
  expect((await vault('rekey mine theirs --vault-id pw --new-vault-id other')).status).toBe(1);
  expect(Object.keys(files).map((name) => project.read(name))).toEqual(Object.values(files));
});

test.concurrent.for([
  ['encrypt', 'x'.repeat(30_000)],
  ['decrypt', seal('x'.repeat(100_000))],
  ['rekey --new-vault-id other', seal('x'.repeat(30_000))],
])('%s leaves the file whole when only part of the new one can be written', async ([command, before], { expect }) => {
  const { project } = setUp({ 'keys/v': before });
  const { status, stderr } = await inShell(project, `ulimit -f 64; runner vault ${command} keys/v --vault-id pw`);
  expect([status, stderr]).toEqual([1, expect.stringContaining('cannot write keys/v: EFBIG')]);
  expect([project.read('keys/v'), fs.readdirSync(project.path('keys'))]).toEqual([before, ['v']]);
});

test.concurrent('rekey takes the new password, not the configured one, and keeps the mode', async ({ expect }) => {
  const { project, vault } = setUp({ v: seal('x'), 'ansible.cfg': '[defaults]\nvault_password_file = pw\n' });
  fs.chmodSync(project.path('v'), 0o640);
  (await vault('rekey v --new-vault-id prod@other')).succeeded();
  expect([open(project.read('v'), 'second'), parseEnvelope(project.read('v')).label, project.mode('v')]).toEqual([
    'x',
    'prod',
    '0640',
  ]);
  expect((await vault('view v --vault-id other')).stdout).toBe('x\n');
});

test.concurrent('with several passwords, one has to be chosen to encrypt', async ({ expect }) => {
  const { vault } = setUp();
  expect((await vault('encrypt --vault-id a@pw --vault-id b@other', 'x')).stderr).toContain('--encrypt-vault-id');
  expect((await vault('encrypt --vault-id a@absent --vault-id b@other', 'x')).stderr).toContain('cannot read');
  expect(
    open((await vault('encrypt --vault-id a@pw --vault-id b@other --encrypt-vault-id b', 'x')).stdout, 'second'),
  ).toBe('x');
});

test.concurrent('encrypt_string prints YAML', async ({ expect }) => {
  const { stdout } = await setUp().vault('encrypt_string --vault-id pw one -n a --stdin-name b', 'two\n');
  const [, ...parts] = stdout.split(/^(\w+): !vault \|\n(?= {10}\$)/m);
  expect(parts.map((part, index) => (index % 2 ? open(part) : part))).toEqual(['b', 'two\n', 'a', 'one']);
});

test.concurrent('create and edit leave no clear text, and keep the vault id', async ({ expect }) => {
  const { project, vault } = setUp({ editor: '#!/bin/sh\necho line >> "$1"; cp "$1" "$1~"\n' });
  (await vault('create new/v.yml --vault-id prod@pw --skip-tty-check')).succeeded();
  (await vault('edit new/v.yml --vault-id other --vault-id pw')).succeeded();
  expect([open(project.read('new/v.yml')), parseEnvelope(project.read('new/v.yml')).label]).toEqual([
    'line\nline\n',
    'prod',
  ]);
  expect([fs.readdirSync(project.path('tmp')), fs.readdirSync(project.path('new'))]).toEqual([[], ['v.yml']]);
  expect((await vault('create new/v.yml --vault-id pw --skip-tty-check')).stderr).toContain('exists');
});

test.concurrent('an edit that changes nothing does not rewrite the file', async ({ expect }) => {
  const before = seal('x');
  const { project, vault } = setUp({ v: before, editor: '#!/bin/sh\n' });
  (await vault('edit v --vault-id pw')).succeeded();
  expect(project.read('v')).toBe(before);
});

test.concurrent.for([
  ['the editor fails', 'exit 1', 'old'],
  ['runner is told to stop', 'kill $PPID; exec sleep 60', 'old'],
  ['the file changes meanwhile', 'cp theirs v', 'theirs'],
])('when %s, the file and the edit both survive', async ([, ending, left], { expect }) => {
  const editor = `#!/bin/sh\nprintf new > "$1"; ${ending}\n`;
  const { project, vault } = setUp({ v: seal('old'), theirs: seal('theirs'), editor });
  const { status, stderr } = await vault('edit v --vault-id pw');
  const kept = /Your edit is in (\S+),/.exec(stderr)![1]!;
  expect([status, open(project.read('v')), open(project.read(kept))]).toEqual([1, left, 'new']);
  expect(fs.readdirSync(project.path('tmp'))).toEqual([expect.stringMatching(/^runner-unsaved-/)]);
});

test.concurrent('a signal just as the editor starts leaves no clear text', async ({ expect }) => {
  const { project } = setUp({
    v: seal('old'),
    'signal.cjs': `
      const processes = require('node:child_process');
      const { spawn } = processes;
      processes.spawn = (...args) => (process.kill(process.pid), spawn(...args));
    `,
  });
  const env = { TMPDIR: project.path('tmp'), EDITOR: 'true', NODE_OPTIONS: '--require ./signal.cjs' };
  await project.runner(['vault', 'edit', 'v', '--vault-id', 'pw'], { env });
  expect([open(project.read('v')), fs.readdirSync(project.path('tmp'))]).toEqual(['old', []]);
});

test.concurrent('a rekey that stops half way names the files that have the new password', async ({ expect }) => {
  const { project } = setUp({ a: seal('a'), b: seal('b'.repeat(30_000)), c: seal('c') });
  const { stderr } = await inShell(
    project,
    'ulimit -f 64; runner vault rekey a b c --vault-id pw --new-vault-id other',
  );
  expect(stderr).toMatch(/cannot write b: .*\nhint: Only these were done: a\.\n$/);
  expect([open(project.read('a'), 'second'), open(project.read('c'))]).toEqual(['a', 'c']);
});

test.concurrent('with no room for the clear text, edit says so and leaves none of it', async ({ expect }) => {
  const { project } = setUp({ v: seal('x'.repeat(100_000)) });
  const { status, stderr } = await inShell(project, 'ulimit -f 64; TMPDIR=tmp runner vault edit v --vault-id pw');
  expect([status, stderr]).toEqual([1, expect.stringMatching(/^error\[vault-edit\]: cannot keep a copy of v/)]);
  expect(fs.readdirSync(project.path('tmp'))).toEqual([]);
});

test.concurrent('an edit that fits on no disk is printed, encrypted', async ({ expect }) => {
  const { project } = setUp({ v: seal('old'), new: 'x'.repeat(30_000) });
  const line = 'ulimit -f 64; TMPDIR=tmp EDITOR="cp new" runner vault edit v --vault-id pw';
  const { status, stderr } = await inShell(project, line);
  const printed = stderr.slice(stderr.indexOf('$ANSIBLE_VAULT'));
  expect([status, open(project.read('v')), open(printed)]).toEqual([1, 'old', project.read('new')]);
});

test.concurrent('--output /dev/stdout adds to the log that it leads to', async ({ expect }) => {
  const { project } = setUp({ v: seal('two\n'), log: 'one\n' });
  await inShell(project, 'runner vault decrypt v --vault-id pw --output /dev/stdout >> log');
  expect(project.read('log')).toBe('one\ntwo\n');
});

test.concurrent('a file too large for a vault is refused', async ({ expect }) => {
  const { project, vault } = setUp({ image: '' });
  fs.truncateSync(project.path('image'), 121 * 2 ** 20);
  expect((await vault('encrypt image --vault-id pw')).stderr).toMatch(/^error\[vault-size\]: image is too large/);
});
