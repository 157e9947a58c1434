// The variables that a template file has on top of the task's. Each is worked out only if it is read.
import { spawnSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { DateTime, instantOf, now, strftime } from '../values/dates.ts';
import { authored } from '../values/markers.ts';
import { toText } from '../values/print.ts';
import { remember } from '../values/remember.ts';
import { Dict, type Value } from '../values/value.ts';
import type { TemplateEnvironment } from './plugins.ts';
import { braceFormat } from './python/brace-format.ts';
import { getAttribute, getItem } from './python/members.ts';
import type { Variable, Variables } from './variables.ts';

const ABOUT_THE_FILE = new Map<string, (path: string) => Value>([
  ['template_path', (path) => path],
  ['template_fullpath', (path) => resolve(path)],
  ['template_destpath', () => null],
  ['template_host', () => hostname()],
  ['template_uid', ownerOf],
  ['template_mtime', modifiedAt],
  ['template_run_date', () => now()],
]);

export const FILE_VARIABLE_NAMES: readonly string[] = [...ABOUT_THE_FILE.keys(), 'ansible_managed'];

/** What `{file}` and its kin in the `ansible_managed` setting become. A file's name is never itself a template. */
const MANAGED_FIELDS = Dict.of({ file: '{{ template_path }}', host: '{{ template_host }}', uid: '{{ template_uid }}' });

function modifiedAt(path: string): DateTime {
  return DateTime.fromInstant(instantOf(statSync(path).mtimeMs / 1000), false);
}

const userNames = new Map([[0, 'root']]);

/** The number, where the user has no name. Node can look up only the user that it runs as. */
function ownerOf(path: string): Value {
  const { uid } = statSync(path);
  const lookUp = (): string => spawnSync('id', ['-nu', String(uid)], { encoding: 'utf8' }).stdout?.trim() ?? '';
  const name = remember(userNames, uid, lookUp);
  return name === '' || name === String(uid) ? BigInt(uid) : name;
}

function managedText(path: string, environment: TemplateEnvironment): Value {
  const setting = toText(environment.setting('DEFAULT_MANAGED_STR') ?? 'Ansible managed');
  const named = (name: string): Value | undefined => MANAGED_FIELDS.get(name);
  const text = braceFormat(setting, { positional: [], named, attribute: getAttribute, item: getItem });
  return authored(text.includes('%') ? strftime(text, modifiedAt(path)) : text);
}

export function fileVariables(
  path: string,
  given: Dict | undefined,
  base: Variables,
  environment: TemplateEnvironment,
): Variables {
  function find(name: string): Variable | undefined {
    const value = given?.get(name);
    // Nothing tells where a caller's values came from.
    if (value !== undefined) return { value, tainted: true };
    const about = ABOUT_THE_FILE.get(name);
    if (about) return { value: about(path), tainted: false };
    return (
      base.find(name) ??
      (name === 'ansible_managed' ? { value: managedText(path, environment), tainted: false } : undefined)
    );
  }
  return {
    find,
    names: () => new Set([...base.names(), ...FILE_VARIABLE_NAMES, ...(given?.keys().map(toText) ?? [])]),
  };
}
