// Bundles the command and the SDK into dist/.
import { cpSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { bundleCommand } from './bundle-command.mjs';
import { noticesOf } from './notices.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

// The CommonJS libraries in the bundle expect these two names.
const commonJsGlobals = `import { createRequire as __createRequire } from 'node:module';
const require = __createRequire(import.meta.url), __dirname = import.meta.dirname;`;

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20.20',
  external: ['jiti', 'undici', '*.node', 'cpu-features', 'chokidar', 'fsevents'],
  // The same code as yaml's build for Node, but that one reads two debugging variables from the environment for each token.
  alias: { yaml: './node_modules/yaml/browser/index.js' },
  metafile: true,
  logLevel: 'warning',
};

const command = await bundleCommand(common);
const library = await build({
  ...common,
  entryPoints: { sdk: 'src/sdk/index.ts', run: 'src/api/run.ts', testing: 'src/api/testing.ts' },
  outdir: 'dist',
  splitting: true,
  format: 'esm',
  banner: { js: commonJsGlobals },
});
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', noticesOf([...command, library]));
cpSync('src/bridge/python', 'dist/python', {
  recursive: true,
  filter: (path) => !/cache|\.toml$/.test(basename(path)),
});
