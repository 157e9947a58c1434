import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export function setup(): void {
  // Workers inherit this, so the modes that tests expect do not depend on the user's umask.
  process.umask(0o022);
  const bundle = fileURLToPath(new URL('../../scripts/bundle.mjs', import.meta.url));
  execFileSync(process.execPath, [bundle], { stdio: 'inherit' });
}
