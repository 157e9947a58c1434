import fs from 'node:fs';
import { isBuiltin } from 'node:module';
import { expect, test } from 'vitest';
import manifest from '../../../package.json' with { type: 'json' };
import lock from '../../../package-lock.json' with { type: 'json' };

/** runner is built on these, so they are among its dependencies. */
const FOUNDATIONS = ['ajv', 'chalk', 'listr2', 'nunjucks', 'ssh2', 'yaml'];
/** Native code that the AWS client mentions, and does without. */
const OPTIONAL = ['@aws-sdk/signature-v4-crt'];
const LOADS_A_LIBRARY =
  /(?:require(?<![."'`]require)|\((?:bundleUrl|import\.meta\.url)\)(?:\.resolve)?)\("([@\w][^"]*)"\)/g;

const built = (name: string) => fs.readFileSync(`dist/${name}`, 'utf8');
const scripts = fs.readdirSync('dist').filter((name) => /\.c?js$/.test(name));

test('users install only the libraries that the bundle loads from outside', () => {
  const loaded = scripts.flatMap((name) =>
    Array.from(built(name).matchAll(LOADS_A_LIBRARY), ([, library]) => library!),
  );
  const needed = loaded
    .filter((name) => !isBuiltin(name) && !OPTIONAL.includes(name))
    .map((name) => /^(?:@[^/]+\/)?[^/]+/.exec(name)![0]);
  expect(needed).toEqual(expect.arrayContaining(FOUNDATIONS));
  expect(new Set(Object.keys(manifest.dependencies))).toEqual(new Set(needed));
});

test('the notices have the licence of every library in the bundle', () => {
  // esbuild puts each file's path in a comment above its code.
  const paths = scripts.flatMap((name) => [...built(name).matchAll(/^\/\/ .*node_modules\/((?:@[^/]+\/)?[^/]+)/gm)]);
  const libraries = [...new Set(paths.map(([, library]) => library!))];
  const notices = built('THIRD-PARTY-NOTICES.txt');
  expect(libraries).toEqual(expect.arrayContaining(['commander', 'minipass']));
  expect(libraries.filter((library) => !notices.includes(`\n${library} `))).toEqual([]);
});

test('the bundle holds no library that npm installs too', () => {
  const packages: Record<string, { dev?: boolean; version: string }> = lock.packages;
  const installed = Object.entries(packages).flatMap(([folder, { dev, version }]) =>
    dev ? [] : `\n${folder.split('node_modules/').at(-1)} ${version} `,
  );
  expect(installed).toContain(`\nyaml ${manifest.dependencies.yaml} `);
  expect(installed.filter((heading) => built('THIRD-PARTY-NOTICES.txt').includes(heading))).toEqual([]);
});
