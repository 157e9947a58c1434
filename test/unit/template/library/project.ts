import { readFileSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import type { Problem } from '../../../../src/errors/error.ts';
import { builtinPlugins } from '../../../../src/template/library.ts';
import { VaultAccess } from '../../../../src/template/runtime/vaults.ts';
import { Templar } from '../../../../src/template/templar.ts';
import { repr } from '../../../../src/values/print.ts';
import { Secrets } from '../../../../src/values/secrets.ts';
import { ProjectFolder, type Files } from '../../../support/folder.ts';
import { yaml } from '../core/harness.ts';

/** Templates of a role `r` in a playbook's folder. `show` prints a value with that folder left out of paths. */
export function project(files: Files = {}, vars = '') {
  const folder = new ProjectFolder(files);
  onTestFinished(() => folder.remove());
  const [secrets, warnings, stored] = [new Secrets(), [] as Problem[], yaml(vars)];
  const source = (path: string) => ({ path, text: readFileSync(path, 'utf8') });
  const templar = new Templar(
    {
      plugins: builtinPlugins,
      vaults: new VaultAccess(),
      files: { bytes: (path) => readFileSync(path), source, data: (path) => yaml(source(path).text) },
      secrets,
      warn: (warning) => warnings.push(warning),
      matchHosts: (pattern) => [pattern],
      setting: (name) => (name === 'DEFAULT_FORKS' ? 7n : undefined),
    },
    {
      find: (name) => (stored.has(name) ? { value: stored.get(name)!, tainted: false } : undefined),
      names: () => stored.keys() as string[],
    },
    [folder.path('roles/r'), folder.path('roles/r/tasks'), folder.dir],
  );
  const show = (expression: string) => repr(templar.evaluate(expression)).replaceAll(`${folder.dir}/`, '');
  return { folder, templar, secrets, warnings, show };
}
