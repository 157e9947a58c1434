// The types that a setting can have, and how each is read from text.
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { builtinName } from '../text/plugin-name.ts';
import { parseBoolean } from '../values/boolean.ts';
import { unquote } from '../values/key-value.ts';
import { ROLLOUT_ID } from './rollout.ts';
import { isDebugStrategy, STRATEGIES, strategyNamed, type Strategy } from './strategy.ts';

export type Environment = Readonly<Record<string, string | undefined>>;

/** Where a setting's text was found. */
export interface SettingOrigin {
  /** The variable, or the key as `[section] key`. */
  readonly name: string;
  readonly env: Environment;
  readonly cwd: string;
  /** The folder of the settings file, if it came from there. */
  readonly folder?: string | undefined;
  /** Each completes a sentence that starts with the setting's name and value. */
  refuse(complaint: string, hint?: string): never;
  warn(complaint: string, hint: string): void;
}

export type Kind<Type> = (text: string, origin: SettingOrigin) => Type;

export const text: Kind<string> = (given, { folder }) => (folder === undefined ? given : unquote(given));

/** One of ansible-core's may be written in full. */
export const pluginName: Kind<string> = (given, origin) => builtinName(text(given, origin));

export const list: Kind<string[]> = (given) => split(given, ',').map(unquote);

export const flag: Kind<boolean> = (given, origin) => {
  const value = parseBoolean(given);
  if (value === undefined && given !== '') {
    origin.warn('is neither true nor false, so it counts as false', 'After a value, only ";" starts a comment.');
  }
  return value ?? false;
};

export function integer(least: number): Kind<number> {
  return (given, origin) => {
    if (!/^\s*[-+]?\d+(?:\.0*)?\s*$/.test(given)) origin.refuse('is not a whole number');
    return Number(given) >= least ? Number(given) : origin.refuse(`is less than ${least}`);
  };
}

/** With `~` and `$NAME` expanded, and relative to the settings file if it was written there. */
export function resolvePath(
  given: string,
  { env, cwd, folder }: Pick<SettingOrigin, 'env' | 'cwd' | 'folder'>,
): string {
  const expanded = given
    .replaceAll('{{CWD}}', () => cwd)
    .replace(/\$(?:(\w+)|\{([^}]*)\})/g, (whole, bare?: string, braced?: string) => env[bare ?? braced!] ?? whole)
    .replace(/^~(?=\/|$)/, () => env.HOME ?? homedir());
  return resolve(folder ?? cwd, expanded);
}

export const path: Kind<string> = (given, origin) => resolvePath(text(given, origin), origin);

/** A folder on the hosts, so nothing in it is expanded here. */
export const hostFolder: Kind<string> = (given, origin) => {
  const folder = text(given, origin).replace(/\/+$/, '');
  return /^\/[^\n]+$/.test(folder) ? folder : origin.refuse('is not the absolute path of a folder');
};

export const optionalPath = optional(path);

export function paths(separator: ':' | ','): Kind<string[]> {
  return (given, origin) => split(given, separator).map((part) => resolvePath(part, origin));
}

/** One of the values that runner supports. The name of a plugin may be written in full. */
export function choice<const Choice extends string>(...choices: Choice[]): Kind<Choice> {
  return (given, origin) => {
    const name = builtinName(text(given, origin));
    const hint = `The supported values are: ${choices.join(', ')}.`;
    return choices.find((one) => one === name) ?? origin.refuse('is not supported', hint);
  };
}

export function choices<const Choice extends string>(...allowed: Choice[]): Kind<Choice[]> {
  return (given, origin) => list(given, origin).map((item) => choice(...allowed)(item, origin));
}

/** A setting that would change the outcome, and that runner does not have. Only switching it off is accepted. */
export function unsupported(hint: string): Kind<undefined> {
  return (given, origin) => {
    return ['', 'none'].includes(given) || parseBoolean(given) === false
      ? undefined
      : origin.refuse('is not supported', hint);
  };
}

/** For a setting with no default, where an empty value means "none", as `ansible-config init` writes it. */
export function optional<Type>(read: Kind<Type>): Kind<Type | undefined> {
  return (given, origin) => (given === '' ? undefined : read(given, origin));
}

/** Also takes a list of plain texts as Python prints it, which is how `ansible-config init` writes some defaults. */
export function unbracketed<Type>(read: Kind<Type>): Kind<Type> {
  return (given, origin) => read(/^\[('[^',]*'(, )?)*\]$/.test(given) ? given.replace(/[[\]']/g, '') : given, origin);
}

/** A list to which runner can only add. */
export function including(needed: readonly string[], hint: string): Kind<string[]> {
  return (given, origin) => {
    const items = list(given, origin);
    return needed.every((item) => items.includes(item)) ? items : origin.refuse('is not supported', hint);
  };
}

/** For a setting that is refused only where it would apply. The value, which may be a secret, is not kept. */
export const nameIfSet: Kind<string | undefined> = (given, { name }) => (given === '' ? undefined : name);

/** Like `nameIfSet`, except that the `usual` value counts as not set. */
export function nameUnless(usual: boolean | number): Kind<string | undefined> {
  return (given, origin) =>
    (typeof usual === 'number' ? Number(given) : parseBoolean(given)) === usual ? undefined : nameIfSet(given, origin);
}

export const strategy: Kind<Strategy | 'debug'> = (given, origin) =>
  (isDebugStrategy(text(given, origin)) ? 'debug' : strategyNamed(text(given, origin))) ??
  choice(...STRATEGIES)(given, origin);

export const rollout: Kind<string | undefined> = (given, origin) => {
  if (given === '') return undefined;
  return ROLLOUT_ID.pattern.test(given) ? given : origin.refuse('is not an id', ROLLOUT_ID.rule);
};

export const count = integer(0);
export const countOrAll: Kind<number> = (given, origin) => (given === 'all' ? Infinity : count(given, origin));

function split(given: string, separator: string): string[] {
  return given
    .split(separator)
    .map((part) => part.trim())
    .filter((part) => part !== '');
}
