// Writes the declarations of the package's exports into dist/types.
import { execFileSync } from 'node:child_process';
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
const [everything, kept] = ['dist/all-types', 'dist/types'];
execFileSync('node_modules/.bin/tsc', ['-p', 'scripts/tsconfig.types.json', '--outDir', everything], {
  stdio: 'inherit',
});

// tsc declares every file that the code imports. Only those that the declarations import are of use.
const { exports } = JSON.parse(readFileSync('package.json', 'utf8'));
const needed = new Set(Object.values(exports).map(({ types }) => relative(kept, types)));
for (const file of needed) {
  cpSync(join(everything, file), join(kept, file));
  for (const [, stem] of readFileSync(join(kept, file), 'utf8').matchAll(
    /(?:from |import[ (])['"](\.[^'"]*)\.ts['"]/g,
  )) {
    needed.add(join(dirname(file), `${stem}.d.ts`));
  }
}
rmSync(everything, { recursive: true });
