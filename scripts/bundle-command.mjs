// Builds dist/main.cjs, all of the command as one script, and dist/runner.js, which starts it with cached code.
import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

// The CommonJS dependencies that most runs need, which src/cli/link-library.ts loads.
const LINKED_LIBRARIES = ['ajv', 'nunjucks', 'ssh2', 'yaml'];

// The AWS SDK is nearly as large as all the rest, and few runs need it.
const awsApart = {
  name: 'aws-apart',
  setup: (bundler) =>
    bundler.onResolve({ filter: /\/aws-sdk\.ts$/ }, () => ({ path: './aws-sdk.cjs', external: true })),
};

/** `common` has the options that the SDK's bundle shares. Gives esbuild's results for the scripts. */
export async function bundleCommand(common) {
  const script = await build({
    ...common,
    entryPoints: ['src/cli/main.ts'],
    outfile: 'dist/main.cjs',
    format: 'cjs',
    plugins: [awsApart],
    // What `import()` names is in the script, but is still evaluated only when it is reached.
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'bundleUrl' },
    banner: { js: `(function (require, __dirname, bundleUrl) { 'use strict';` },
    footer: { js: '})' },
  });
  // esbuild puts each file into an object with its path as the key, and V8 is slow to make a thousand shapes of object.
  const text = readFileSync('dist/main.cjs', 'utf8');
  writeFileSync('dist/main.cjs', text.replace(/(= __(?:esm|commonJS)\(\{\s+)"[^"]+"\(/g, '$1load('));
  const aws = await build({
    ...common,
    entryPoints: ['modules/cluster/agnosticd-odcr/aws-sdk.ts'],
    outfile: 'dist/aws-sdk.cjs',
    format: 'cjs',
    mainFields: ['module', 'main'],
  });
  const pluginWorker = await build({
    ...common,
    entryPoints: ['src/project/plugin-threads/worker.ts'],
    outfile: 'dist/plugin-worker.cjs',
    format: 'cjs',
    define: { 'import.meta.url': '__filename' },
  });
  const required = [...new Set(script.metafile.outputs['dist/main.cjs'].imports.map(({ path }) => path))];
  const linked = LINKED_LIBRARIES.map((name) => [name, required.filter((path) => path.split('/')[0] === name)]);
  await build({
    ...common,
    entryPoints: ['src/cli/launch.ts'],
    outfile: 'dist/runner.js',
    format: 'esm',
    define: { LINKED_LIBRARIES: JSON.stringify(Object.fromEntries(linked)) },
  });
  chmodSync('dist/runner.js', 0o755);
  return [script, aws, pluginWorker];
}
