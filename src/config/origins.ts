// Where each setting comes from, for `runner config` and `ansible-config dump`.
import type { Span } from '../errors/source.ts';
import type { Value } from '../values/value.ts';
import type { Setting } from './declare.ts';
import { optionNamed, type Ini } from './ini.ts';
import type { Environment } from './kinds.ts';
import { unreadKindOf, type UnreadKind } from './other-names.ts';
import { readSettingsFile, type Settings } from './settings.ts';
import { SETTINGS, type SettingName } from './table.ts';

/** A variable, or a key as `section.key` with its place in the file. */
export interface Origin {
  readonly name: string;
  readonly at?: Span | undefined;
}

export interface TracedSetting {
  readonly name: SettingName;
  /** What users call it: its key, or else its variable. */
  readonly label: string;
  /** Passwords are masked. */
  readonly value: Value;
  /** Everything that sets it, the winner first. */
  readonly origins: readonly Origin[];
}

/** Its value is left out, since runner cannot know whether that is a secret. */
export interface OtherSetting extends Origin {
  readonly kind: UnreadKind | 'unknown';
}

const SECRET = /(?<!ASK)_PASS$|_SALT$|^SSH_PRIVATE_KEY$/;

export function traceSettings(
  settings: Settings,
  env: Environment,
): { readonly traced: TracedSetting[]; readonly others: OtherSetting[] } {
  const ini = readSettingsFile(settings.file);
  const table = Object.entries(SETTINGS) as [SettingName, Setting<unknown>][];
  const traced = table.flatMap(([name, setting]): TracedSetting[] => {
    const label = setting.keys.at(-1) ?? setting.variables.at(-1);
    if (label === undefined) return [];
    return [{ name, label, value: shownValue(settings, name), origins: originsOf(setting, ini, env) }];
  });
  const known = new Set(table.flatMap(([, { keys, variables }]) => [...keys, ...variables]));
  const keys = [...ini]
    .filter(([section]) => section !== 'DEFAULT')
    .flatMap(([section, options]) => Array.from(options, ([key, { at }]) => ({ name: `${section}.${key}`, at })));
  const variables = Object.keys(env).filter((name) => name.startsWith('ANSIBLE_') && name !== 'ANSIBLE_CONFIG');
  const others = [...keys, ...variables.sort().map((name) => ({ name }))]
    .filter(({ name }) => !known.has(name))
    .map((origin): OtherSetting => ({ ...origin, kind: unreadKindOf(origin.name) ?? 'unknown' }));
  return { traced, others };
}

function originsOf({ keys, variables }: Setting<unknown>, ini: Ini, env: Environment): Origin[] {
  const inFile = keys.flatMap((name) => {
    const option = optionNamed(ini, name);
    return option ? [{ name, at: option.at }] : [];
  });
  return [...inFile, ...variables.filter((name) => env[name] !== undefined).map((name) => ({ name }))].reverse();
}

function shownValue(settings: Settings, name: SettingName): Value {
  // A count with no limit has no integer.
  if (settings.get(name) === Infinity) return 'all';
  const value = settings.value(name) ?? null;
  if (typeof value !== 'string') return value;
  return SECRET.test(name) ? '********' : value.replace(/(?<=:\/\/)[^/\s]*@/g, '********@');
}
