import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeUtf8, encodeUtf8 } from '../../../src/text/stray-bytes.ts';
import { playbook, scratchProject } from '../../support/project.ts';

test('any bytes survive as text, in which every well-formed character is itself', () => {
  const piece = fc.oneof(
    fc.uint8Array({ min: 0x7e, maxLength: 4 }),
    fc.string({ unit: 'binary', maxLength: 2 }).map((text) => Buffer.from(text)),
  );
  const property = fc.property(fc.array(piece), (pieces) => {
    const bytes = Buffer.concat(pieces);
    const text = decodeUtf8(bytes);
    expect(encodeUtf8(text).equals(bytes)).toBe(true);
    expect(text.replace(/[\udc80-\udcff\ufffd]/gu, '')).toBe(bytes.toString().replaceAll('\ufffd', ''));
  });
  fc.assert(property, { seed: 6, numRuns: 1000 });
});

test('output that is not UTF-8 keeps its bytes wherever it is passed, and across a resume', async () => {
  const project = scratchProject({
    'text.j2': '{{ said.stdout }}',
    'site.yml': playbook(String.raw`
      - { shell: printf 'caf\351\377\303\251' | tee /dev/stderr, register: said }
      - { shell: printf 'caf\351\377\303\251', register: job, async: 60, poll: 1 }
      - command: test -e mended
      - copy: { dest: out/copy, content: '{{ said.stdout }}' }
      - copy: { dest: out/stderr, content: '{{ said.stderr_lines[0] }}' }
      - copy: { dest: out/async, content: '{{ job.stdout }}' }
      - template: { dest: out/template, src: text.j2 }
      - shell: printf %s {{ said.stdout | quote }} >out/argument
      - { shell: printf %s "$SAID" >out/environment, environment: { SAID: '{{ said.stdout }}' } }
      - shell: { cmd: cat >out/stdin, stdin: '{{ said.stdout }}', stdin_add_newline: false }
      - shell: echo {{ said.stdout | b64encode }} | base64 -d >out/base64
    `),
    'out/': '',
  });
  expect((await project.play()).status).toBe(2);
  project.write({ mended: '' });
  (await project.play(['--resume'])).succeeded();
  const names = ['copy', 'stderr', 'async', 'template', 'argument', 'environment', 'stdin', 'base64'];
  const written = names.map((name) => [name, fs.readFileSync(project.path(`out/${name}`), 'hex')]);
  expect(written).toEqual(names.map((name) => [name, '636166e9ffc3a9']));
});

test.each([
  ['head -c 60000000 /dev/zero', 60_000_000, 1],
  ['yes | head -c 60000000', 59_999_999, 30_000_000],
  [String.raw`head -c 20000000 /dev/zero | LC_ALL=C tr '\0' '\377'`, 20_000_000, 1],
])('the output of %s is registered within a bounded heap', async (command, length, lines) => {
  const project = scratchProject({
    'site.yml': playbook(`
      - { shell: ${JSON.stringify(command)}, register: said }
      - assert: { that: ['said.stdout | length == ${length}', 'said.stdout_lines | length == ${lines}'] }
    `),
  });
  const run = await project.play([], { env: { NODE_OPTIONS: '--max-old-space-size=600' } });
  expect(run.succeeded().recap).toMatchObject({ a: { ok: 2 } });
});
