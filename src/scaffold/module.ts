// The files of `runner init module NAME`.

export function testFileOf(name: string): string {
  return `tests/${name}.test.mjs`;
}

export function moduleFiles(name: string): Record<string, string> {
  return { [`modules/${name}.ts`]: moduleText(name), [testFileOf(name)]: testText(name) };
}

function moduleText(name: string): string {
  return `import { arg, defineModule, inspectFile, planFile } from 'playbook-runner';

export default defineModule({
  name: '${name}',
  summary: 'Keep a greeting in a file.',
  args: {
    path: arg.path({ required: true, doc: 'The file.' }),
    name: arg.string({ default: 'world', doc: 'Whom to greet.' }),
  },
  // Look at the host, and change nothing.
  read: ({ path }, host) => inspectFile(host, path, { content: true }),
  // Say what has to change. "changed", --check and --diff all follow from this.
  plan({ name }, file) {
    const greeting = \`Hello, \${name}!\`;
    return { changes: planFile(file, { content: \`\${greeting}\\n\` }), result: { greeting } };
  },
});
`;
}

/** It is JavaScript, so that Node 20 runs it with no other tool. */
function testText(name: string): string {
  return `import assert from 'node:assert/strict';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { tryModule } from 'playbook-runner/testing';

const moduleFile = new URL('../modules/${name}.ts', import.meta.url);

test('${name} writes the greeting once', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), '${name}-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const path = join(folder, 'greeting');

  // It runs on this machine three times: in check mode, for real, and again.
  const { check, first, again } = await tryModule(moduleFile, { path, name: 'Ada' });

  assert.equal(first.status, 'changed', first.result.msg);
  assert.equal(check.status, 'changed');
  assert.equal(again.status, 'ok');
  assert.equal(readFileSync(path, 'utf8'), 'Hello, Ada!\\n');
});
`;
}
