// Bundles the command and the SDK into dist/.
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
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
  // npm installs the dependencies, so the bundle holds only the libraries among the development dependencies.
  external: Object.keys(JSON.parse(readFileSync('package.json', 'utf8')).dependencies),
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
cpSync('src/undo/shell', 'dist/shell', { recursive: true });
