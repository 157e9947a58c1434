import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export function setup(): void {
  // Workers inherit this, so the modes that tests expect do not depend on the user's umask.
  process.umask(0o022);
  // A failed build prints why and leaves no dist/: the tests that need the command fail, and the others still run.
  const bundle = fileURLToPath(new URL('../../scripts/bundle.mjs', import.meta.url));
  spawnSync(process.execPath, [bundle], { stdio: 'inherit' });
}
