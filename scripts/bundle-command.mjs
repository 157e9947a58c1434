// Builds dist/main.cjs, all of the command as one script, and dist/runner.js, which starts it with cached code.
import { hash } from 'node:crypto';
import { chmodSync, readFileSync } from 'node:fs';
import { build } from 'esbuild';

// It is nearly as large as all the rest.
const awsApart = {
  name: 'aws-apart',
  setup: (bundler) =>
    bundler.onResolve({ filter: /\/aws-sdk\.ts$/ }, () => ({ path: './aws-sdk.cjs', external: true })),
};

// ssh2 loads all of Node's HTTP for them, on every run that connects.
const withoutHttpAgents = {
  name: 'without-http-agents',
  setup: (bundler) => bundler.onLoad({ filter: /ssh2\/lib\/http-agents\.js$/ }, () => ({ contents: '' })),
};

/** `common` has the options that the SDK's bundle shares. Gives esbuild's results for the scripts. */
export async function bundleCommand(common) {
  const script = await build({
    ...common,
    entryPoints: ['src/cli/main.ts'],
    outfile: 'dist/main.cjs',
    format: 'cjs',
    plugins: [awsApart, withoutHttpAgents],
    // What `import()` names is in the script, but is still evaluated only when it is reached.
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'bundleUrl' },
    banner: { js: `(function (require, __dirname, bundleUrl) { 'use strict';` },
    footer: { js: '})' },
  });
  const aws = await build({
    ...common,
    entryPoints: ['modules/cluster/agnosticd-odcr/aws-sdk.ts'],
    outfile: 'dist/aws-sdk.cjs',
    format: 'cjs',
    mainFields: ['module', 'main'],
  });
  const id = hash('sha1', readFileSync('dist/main.cjs'));
  await build({
    ...common,
    entryPoints: ['src/cli/launch.ts'],
    outfile: 'dist/runner.js',
    format: 'esm',
    define: { BUILD_ID: JSON.stringify(id) },
  });
  chmodSync('dist/runner.js', 0o755);
  return [script, aws];
}
