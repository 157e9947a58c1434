// Which callback plugins a run has, decided from settings and files so that Python starts only if one needs it.
import { join } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { isFile } from '../../files/search.ts';
import type { PluginPaths } from '../names/plugin-paths.ts';
import { withoutLegacy } from '../names/qualified.ts';

const NATIVE_STDOUT =
  /^(?:(?:ansible\.builtin\.)?(?:default|minimal)|(?:ansible\.posix\.)?json|(?:community\.general\.)?yaml)$/;
const NATIVE_OTHERS = /^(?:(?:ansible\.posix\.)?(?:profile_tasks|timer)|(?:ansible\.builtin\.)?junit)$/;

export type NativeCallback = 'profile_tasks' | 'timer' | 'junit';

/** A plugin's name, and how the user asked for it. One that is `found` lies in a folder of callbacks. */
export type Wanted = readonly [name: string, chosen: 'stdout' | 'enabled' | 'found'];

/** Whether `stdout_callback` names a plugin in Python. A project's file replaces runner's format of the same name. */
export function hasStdoutPlugin(settings: Settings, playbookFolders: readonly string[]): boolean {
  if (!settings.get('RUNNER_CALLBACKS')) return false;
  const name = withoutLegacy(settings.get('DEFAULT_STDOUT_CALLBACK')) || 'default';
  const folders = [
    ...settings.get('DEFAULT_CALLBACK_PLUGIN_PATH'),
    ...playbookFolders.map((folder) => join(folder, 'callback_plugins')),
  ];
  return !NATIVE_STDOUT.test(name) || folders.some((folder) => isFile(join(folder, `${name}.py`)));
}

/** The callbacks beside the one that prints the run. */
export function chooseCallbacks(
  settings: Settings,
  paths: PluginPaths,
): { readonly native: NativeCallback[]; readonly python: Wanted[] } {
  const own = paths.ownFiles('callback');
  const stdout = withoutLegacy(settings.get('DEFAULT_STDOUT_CALLBACK'));
  const listed = new Set(settings.get('CALLBACKS_ENABLED').map(withoutLegacy));
  const enabled = [...listed].filter((name) => name !== '' && name !== stdout);
  const isNative = (name: string): boolean => !own.has(name) && NATIVE_OTHERS.test(name);
  const native = [...new Set(enabled.filter(isNative).map((name) => name.split('.').at(-1) as NativeCallback))];
  if (!settings.get('RUNNER_CALLBACKS')) return { native, python: [] };
  const found = [...own].filter(
    ([name, path]) => name !== stdout && !listed.has(name) && mayRunUnasked(paths.sourceOf(path)),
  );
  // As in Ansible, listing a format among the further callbacks does nothing.
  const inPython = enabled.filter((name) => own.has(name) || !(isNative(name) || NATIVE_STDOUT.test(name)));
  const python = [
    ...found.map(([name]): Wanted => [name, 'found']),
    ...inPython.map((name): Wanted => [name, 'enabled']),
  ];
  return { native, python };
}

function mayRunUnasked(source: string): boolean {
  const optsOut = /^\s+CALLBACK_(?:NEEDS_(?:ENABLED|WHITELIST)\s*=\s*True|TYPE\s*=\s*['"]stdout['"])/m;
  return /\bCallbackModule\b/.test(source) && !optsOut.test(source);
}
