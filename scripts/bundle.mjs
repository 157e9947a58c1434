// Bundles the command and the SDK into dist/.
import { cpSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { bundleCommand } from './bundle-command.mjs';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

// The CommonJS libraries in the bundle expect these two names.
const commonJsGlobals = `import { createRequire as __createRequire } from 'node:module';
const require = __createRequire(import.meta.url), __dirname = import.meta.dirname;`;

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20.20',
  external: ['jiti', '*.node', 'cpu-features', 'chokidar', 'fsevents'],
  logLevel: 'warning',
};

await bundleCommand(common);
await build({
  ...common,
  entryPoints: { sdk: 'src/sdk/index.ts' },
  outdir: 'dist',
  splitting: true,
  format: 'esm',
  banner: { js: commonJsGlobals },
});
cpSync('src/bridge/python', 'dist/python', {
  recursive: true,
  filter: (path) => !/cache|\.toml$/.test(basename(path)),
});
