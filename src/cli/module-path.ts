import { resolve } from 'node:path';
import type { Settings } from '../config/settings.ts';
import { expandHome } from '../files/search.ts';

/** The settings with the folders of `-M` in front of their own. */
export function withModulePath(settings: Settings, given: readonly string[] = []): Settings {
  const folders = given.flatMap((list) => list.split(':')).map((folder) => resolve(expandHome(folder)));
  return settings.with({ DEFAULT_MODULE_PATH: [...folders, ...settings.get('DEFAULT_MODULE_PATH')] });
}
