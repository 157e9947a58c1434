// ansible.cfg and the environment, read once into typed settings.
import { constants, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError, type Warn } from '../errors/error.ts';
import type { Span } from '../errors/source.ts';
import { didYouMean } from '../errors/suggest.ts';
import { decodeFile } from '../text/utf8.ts';
import type { Value } from '../values/value.ts';
import type { Setting } from './declare.ts';
import { findOption, optionNamed, parseIni, type Ini } from './ini.ts';
import { resolvePath, type Environment, type SettingOrigin } from './kinds.ts';
import { unreadKindOf } from './other-names.ts';
import { isReadable, readBytes } from './read.ts';
import { SETTINGS, type SettingName, type SettingValues } from './table.ts';

export type { SettingName, SettingValues };

/** The keys and variables that are set and that runner does not read, by what it knows of them. */
export type UnreadSettings = Readonly<Record<'passed-over' | 'callback' | 'unknown', string[]>>;

export class Settings {
  constructor(
    private readonly values: SettingValues,
    /** The ansible.cfg in use. */
    readonly file: string | undefined,
    readonly unread: UnreadSettings,
    private readonly given: ReadonlySet<string> = new Set(),
  ) {}

  /** Whether the user has set it, even if only to its default. */
  isSet(name: SettingName): boolean {
    return this.given.has(name);
  }

  get<Name extends SettingName>(name: Name): SettingValues[Name] {
    return this.values[name];
  }

  /** As a template sees it: null if it is not set, undefined if there is no such setting. */
  value(name: string): Value | undefined {
    if (name === 'CONFIG_FILE') return this.file ?? null;
    if (!Object.hasOwn(this.values, name)) return undefined;
    const value = this.values[name as SettingName];
    if (Array.isArray(value)) return [...value];
    return typeof value === 'number' ? BigInt(value) : (value ?? null);
  }

  /** These settings with some replaced, as by command-line options. Undefined ones are left as they are. */
  with(overrides: { readonly [Name in SettingName]?: SettingValues[Name] | undefined }): Settings {
    const given = Object.entries(overrides).filter(([, value]) => value !== undefined);
    const names = new Set([...this.given, ...given.map(([name]) => name)]);
    return new Settings({ ...this.values, ...Object.fromEntries(given) }, this.file, this.unread, names);
  }
}

export interface SettingsSources {
  readonly env: Environment;
  readonly cwd: string;
  readonly warn: Warn;
}

export function loadSettings(sources: SettingsSources): Settings {
  const file = findSettingsFile(sources);
  const ini = readSettingsFile(file);
  const home = readSetting(SETTINGS.ANSIBLE_HOME, ini, sources, {});
  const table: [string, Setting<unknown>][] = Object.entries(SETTINGS);
  const values = table.map(([name, setting]) => [name, readSetting(setting, ini, sources, { ANSIBLE_HOME: home })]);
  const given = new Set(table.filter(([, setting]) => isGiven(setting, ini, sources.env)).map(([name]) => name));
  const settings = new Settings(Object.fromEntries(values) as SettingValues, file, findUnread(ini, sources), given);
  // By its own convention, NO_COLOR counts whatever it is set to.
  return sources.env.NO_COLOR ? settings.with({ ANSIBLE_NOCOLOR: true }) : settings;
}

export function readSettingsFile(file: string | undefined): Ini {
  return file ? parseIni({ path: file, text: decodeFile(readBytes(file), file) }) : new Map();
}

/** The first that exists is used, and the others are not read. */
function findSettingsFile({ env, cwd, warn }: SettingsSources): string | undefined {
  if (env.ANSIBLE_CONFIG) {
    const named = resolvePath(env.ANSIBLE_CONFIG, { env, cwd });
    const file = [join(named, 'ansible.cfg'), named].find(isReadableFile);
    if (file) return file;
    // An empty device is the usual way to ask for no settings at all.
    if (named === '/dev/null') return undefined;
    warn({ code: 'settings-file-missing', message: `ANSIBLE_CONFIG names ${named}, which is not a readable file` });
  }
  const local = join(cwd, 'ansible.cfg');
  if (isReadableFile(local)) {
    if ((statSync(cwd).mode & constants.S_IWOTH) === 0) return local;
    warn({
      code: 'settings-file-unsafe',
      message: `${local} is not used, because anyone can write to its folder`,
      hint: 'Run "chmod o-w" on the folder, or name the file in ANSIBLE_CONFIG.',
    });
  }
  return [resolvePath('~/.ansible.cfg', { env, cwd }), '/etc/ansible/ansible.cfg'].find(isReadableFile);
}

function isReadableFile(path: string): boolean {
  return isReadable(path) && statSync(path).isFile();
}

function isGiven({ variables, keys }: Setting<unknown>, ini: Ini, env: Environment): boolean {
  return variables.some((name) => env[name] !== undefined) || keys.some((name) => optionNamed(ini, name));
}

function readSetting<Type>(setting: Setting<Type>, ini: Ini, sources: SettingsSources, forDefaults: Environment): Type {
  const { env, cwd, warn } = sources;

  function read(name: string, text: string, more: Partial<SettingOrigin>, at?: Span): Type {
    const subject = `the setting ${name} = ${text}`;
    return setting.read(text, {
      name,
      env,
      cwd,
      refuse(complaint, hint) {
        throw new UsageError('bad-setting', `${subject} ${complaint}`, { at, hint });
      },
      warn: (complaint, hint) => warn({ code: 'bad-setting', message: `${subject} ${complaint}`, at, hint }),
      ...more,
    });
  }

  const variable = setting.variables.findLast((name) => env[name] !== undefined);
  if (variable) return read(variable, env[variable]!, {});
  for (const name of setting.keys.toReversed()) {
    const [section = '', key = ''] = name.split('.');
    const option = findOption(ini, section, key);
    if (!option) continue;
    return read(key, option.value, { name: `[${section}] ${key}`, folder: dirname(option.at.file.path) }, option.at);
  }
  // Only a setting whose type includes undefined has no default.
  if (setting.fallback === undefined) return undefined as Type;
  return read('default', setting.fallback, { env: { HOME: env.HOME, ...forDefaults } });
}

function findUnread(ini: Ini, { env, warn }: SettingsSources): UnreadSettings {
  const known = new Set(Object.values(SETTINGS).flatMap(({ keys, variables }) => [...keys, ...variables]));
  const unread: UnreadSettings = { 'passed-over': [], callback: [], unknown: [] };
  const sort = (name: string, shown: string): void => {
    const kind = unreadKindOf(name) ?? 'unknown';
    if (kind !== 'read-elsewhere') unread[kind].push(shown);
  };
  for (const [section, options] of ini) {
    for (const [key, { at }] of options) {
      const name = `${section}.${key}`;
      if (section === 'DEFAULT' || known.has(name)) continue;
      if (section === 'runner') {
        const hint = didYouMean(name, known);
        warn({ code: 'unknown-setting', message: `[runner] has no setting "${key}"`, at, hint });
      } else sort(name, `[${section}] ${key}`);
    }
  }
  for (const name of Object.keys(env).sort()) if (name.startsWith('ANSIBLE_') && !known.has(name)) sort(name, name);
  return unread;
}
