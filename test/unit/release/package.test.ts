import fs from 'node:fs';
import { isBuiltin } from 'node:module';
import { expect, test } from 'vitest';
import manifest from '../../../package.json' with { type: 'json' };

/** runner is built on these. The bundle has their code, and the manifest shows them to those who audit it. */
const FOUNDATIONS = ['ajv', 'chalk', 'listr2', 'nunjucks', 'ssh2', 'yaml'];
/** Native code that ssh2 and the AWS client mention, and do without. */
const OPTIONAL = ['cpu-features', '@aws-sdk/signature-v4-crt'];
const LOADS_A_LIBRARY =
  /(?:require(?<![."'`]require)|\((?:bundleUrl|import\.meta\.url)\)(?:\.resolve)?)\("([@\w][^"]*)"\)/g;

const built = (name: string) => fs.readFileSync(`dist/${name}`, 'utf8');
const scripts = fs.readdirSync('dist').filter((name) => /\.c?js$/.test(name));

test('users install only the libraries that the bundle loads from outside, and those that runner is built on', () => {
  const loaded = scripts.flatMap((name) =>
    Array.from(built(name).matchAll(LOADS_A_LIBRARY), ([, library]) => library!),
  );
  const needed = [...FOUNDATIONS, ...loaded].filter((name) => !isBuiltin(name) && !OPTIONAL.includes(name));
  expect(new Set(Object.keys(manifest.dependencies))).toEqual(new Set(needed));
});

test('the notices have the licence of every library in the bundle', () => {
  // esbuild puts each file's path in a comment above its code.
  const paths = scripts.flatMap((name) => [...built(name).matchAll(/^\/\/ .*node_modules\/((?:@[^/]+\/)?[^/]+)/gm)]);
  const libraries = [...new Set(paths.map(([, library]) => library!))];
  const notices = built('THIRD-PARTY-NOTICES.txt');
  expect(libraries).toEqual(expect.arrayContaining([...FOUNDATIONS, 'minipass']));
  expect(libraries.filter((library) => !notices.includes(`\n${library} `))).toEqual([]);
});
