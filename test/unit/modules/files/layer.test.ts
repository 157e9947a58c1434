import fs from 'node:fs';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import {
  checksumOf,
  decodeText,
  encodeText,
  inspectFile,
  listFolder,
  openText,
  planFile,
  planTree,
  resolveMode,
  sh,
} from 'playbook-runner';
import type { Change, Host } from 'playbook-runner';
import { expect, test } from 'vitest';
import { tarStream } from '../../../../src/host/files/archive.ts';
import { writeFile } from '../../../../src/host/files/write.ts';
import { rig } from '../../host/support.ts';

function localHost() {
  const { dir, host, connections } = rig({ ansible_connection: 'local' });
  const work = `${dir}/work`;
  fs.mkdirSync(work);
  return { work, host: host(), newHost: host, connections };
}

async function apply(host: Host, changes: Change[]) {
  for (const change of changes)
    await (typeof change.apply === 'function' ? change.apply(host) : host.run(change.apply));
}

const bytes = fc.uint8Array({ maxLength: 600 }).map((array) => Buffer.from(array));
const shellish = fc.constantFrom(
  '-',
  '--',
  "'",
  '"',
  '\\',
  '\n',
  '\r',
  ' ',
  '*',
  '$(touch ran)',
  '`',
  '%n',
  '%s',
  '~',
  'é',
  '.',
);
const anyByte = fc
  .integer({ min: 1, max: 255 })
  .filter((byte) => byte !== 47)
  .map((byte) => decodeText(Buffer.of(byte)));
const name = fc
  .array(fc.oneof(shellish, anyByte, fc.constant('x'.repeat(60))), { minLength: 1, maxLength: 4 })
  .map((parts) => decodeText(encodeText(parts.join(''))))
  .filter((text) => text !== '.' && text !== '..');

test('any bytes survive being text', () => {
  fc.assert(
    fc.property(bytes, (some) => encodeText(decodeText(some)).equals(some)),
    { seed: 1, numRuns: 500 },
  );
  expect(decodeText(Buffer.from([0xc3, 0xa9, 0xff, 0xf0, 0x9f, 0x92, 0xa9]))).toBe('é\udcff💩');
});

test('any bytes under any name arrive unchanged, alone and in a tree, and are then seen to be there', async () => {
  const { work, host } = localHost();
  const files = fc.uniqueArray(fc.record({ name, content: bytes }), {
    selector: (file) => file.name,
    minLength: 1,
    maxLength: 4,
  });
  const arrives = fc.asyncProperty(name, files, fc.boolean(), async (folderName, wanted, together) => {
    const top = fs.mkdtempSync(`${work}/`);
    const folder = `${top}/${folderName}`;
    const look = () =>
      Promise.all(
        wanted.map(async (file) => ({
          before: await inspectFile(host, `${folder}/${file.name}`, { checksum: true }),
          content: file.content,
        })),
      );
    const entries = await look();
    const alone = () =>
      entries.flatMap(({ before, content }) =>
        planFile(before, { content, createParents: true, validate: 'test -f %s' }),
      );
    await apply(
      host,
      together ? planTree([{ before: await inspectFile(host, folder), folder: true }, ...entries]) : alone(),
    );

    for (const file of wanted) expect(fs.readFileSync(encodeText(`${folder}/${file.name}`))).toEqual(file.content);
    expect((await listFolder(host, top)).names).toEqual(
      [folderName, ...wanted.map((file) => `${folderName}/${file.name}`)].sort(),
    );
    expect(planTree(await look())).toEqual([]);
  });
  await fc.assert(arrives, { seed: 2, numRuns: 30 });
  expect(fs.existsSync(`${work}/../ran`)).toBe(false);
});

test('inspections of one tick start one stat and one checksum program, in one round trip', async () => {
  const { work, host, newHost } = localHost();
  const paths = ['a', 'b', 'c', 'a'].map((file) => `${work}/${file}`);
  for (const path of paths) fs.writeFileSync(path, path);
  await host.account();
  const scripts: string[] = [];
  const watched = (one: Host): Host =>
    Object.assign(Object.create(one), {
      account: () => one.account(),
      query: (script, options) => (scripts.push(script.text), one.query(script, options)),
    });
  const shared = watched(newHost());
  const files = await Promise.all(paths.map((path) => inspectFile(shared, path, { checksum: true })));
  expect(files.map(({ checksum }) => checksum)).toEqual(paths.map(checksumOf));
  expect(scripts).toHaveLength(1);
});

test('a write that arrives short leaves the old file and no other', async () => {
  const { work, host } = localHost();
  fs.writeFileSync(`${work}/conf`, 'old');
  const before = await inspectFile(host, `${work}/conf`);
  await expect(writeFile(host, before, { command: sh`cat`, stdin: 'ne', size: 3 }, {}, [])).rejects.toThrow(
    'did not all arrive',
  );
  expect([fs.readdirSync(work), fs.readFileSync(`${work}/conf`, 'utf8')]).toEqual([['conf'], 'old']);
});

test.each([
  ['private, if it replaces a file', true, '0644', '-rw-------'],
  ['private, if others may later write to it', false, '0666', '-rw-------'],
  ['private, if not everyone may read it', false, '0640', '-rw-------'],
  ['as open as the finished file, if that is new', false, '0644', '-rw-r--r--'],
])('new content arrives in a file that is %s', async (_, exists, mode, shown) => {
  const { work, host } = localHost();
  if (exists) fs.writeFileSync(`${work}/key`, 'old');
  const before = await inspectFile(host, `${work}/key`);
  await writeFile(host, before, { command: sh`ls -l "$temporary"`, size: undefined }, { mode }, []);
  expect(fs.readFileSync(`${work}/key`, 'utf8').slice(0, 10)).toBe(shown);
});

test("a write removes a dead shell's temporary file, and not a live one's", async () => {
  const { work, host } = localHost();
  const before = await inspectFile(host, `${work}/conf`);
  await writeFile(host, before, { command: sh`printf %s "$temporary"`, size: undefined }, {}, []);
  const dead = fs.readFileSync(`${work}/conf`, 'utf8');
  const live = dead.replace(/\d+(?=-\w+$)/, String(process.pid));
  for (const path of [dead, live]) fs.writeFileSync(path, 'partial');
  await apply(host, planFile(await inspectFile(host, `${work}/conf`, { content: true }), { content: 'new' }));
  expect([fs.existsSync(dead), fs.existsSync(live)]).toEqual([false, true]);
});

test('a tree whose file has changed size is not sent', async () => {
  const { work } = localHost();
  fs.writeFileSync(`${work}/grown`, 'longer');
  const { stream } = tarStream([
    { name: 'grown', mode: 0o644, body: { localPath: `${work}/grown`, size: 2, checksum: '' } },
  ]);
  await expect(Readable.from(stream).toArray()).rejects.toThrow('changed while it was being sent');
});

test.for([
  ['644', 0o777, 0o644],
  ['0o2750', 0, 0o2750],
  ['u=rw,g=r,o=', 0o4777, 0o640],
  ['+wx', 0o444, 0o755],
  ['a+X', 0o644, 0o644],
  ['a+X', 0o744, 0o755],
  ['g=u,o-r', 0o644, 0o660],
  ['go-r+w', 0o644, 0o622],
  ['ug+s,o+t', 0o755, 0o7755],
] as const)('the mode %s', ([wanted, mode, result]) => {
  expect(resolveMode(wanted, { mode, isFolder: false, umask: 0o022 })).toBe(result);
});

test.for(['u+q', '888', '17777', 'u'])('"%s" is no mode', (wanted) => {
  expect(() => resolveMode(wanted, { mode: 0, isFolder: false, umask: 0 })).toThrow('octal or symbolic');
});

test('opening and saving keeps every byte, and a new line changes no other', () => {
  const piece = fc.constantFrom('a', 'b', '\r', '\n', '\r\n', '\xff', '\xef\xbb\xbf', '\xc3\xa9');
  const kept = fc.property(
    fc.array(piece, { maxLength: 12 }),
    fc.constantFrom('utf-8', 'latin-1', 'cp1252', 'ascii'),
    (pieces, encoding) => {
      const original = Buffer.from(`${pieces.join('')}\n`, 'latin1');
      const file = openText(original, encoding);
      expect(file.save(file.text)).toEqual(original);
      expect(
        file
          .save(`${file.text}new\n`)
          .toString('latin1')
          .replace(/new\r?\n$/, ''),
      ).toBe(original.toString('latin1'));
    },
  );
  fc.assert(kept, { seed: 3, numRuns: 1000 });
});

test.for([
  ['cp1252', '€é', '80e9'],
  ['latin-1', 'é', 'e9'],
  ['iso-8859-15', '€', 'a4'],
  ['utf-16', 'a', 'fffe6100'],
  ['utf-16-be', 'a', '0061'],
  ['utf-8-sig', 'a', 'efbbbf61'],
])('text in %s', ([encoding, text, hex]) => {
  expect(openText(undefined, encoding!).save(text!).toString('hex')).toBe(hex);
});
