// Bundles the command and the SDK into dist/. Every `import()` becomes a chunk that loads only when it is reached.
import { chmodSync, cpSync, rmSync } from 'node:fs';
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

// The CommonJS libraries in the bundle expect these two names.
const commonJsGlobals = `import { createRequire as __createRequire } from 'node:module';
const require = __createRequire(import.meta.url), __dirname = import.meta.dirname;`;

await build({
  entryPoints: { runner: 'src/cli/main.ts', sdk: 'src/sdk/index.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.20',
  external: ['jiti', '*.node', 'cpu-features', 'chokidar', 'fsevents'],
  banner: { js: commonJsGlobals },
  logLevel: 'warning',
});
chmodSync('dist/runner.js', 0o755);
cpSync('src/bridge/python', 'dist/python', {
  recursive: true,
  filter: (path) => !/cache|\.toml$/.test(basename(path)),
});
