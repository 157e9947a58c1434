// What makes two commands the same run.
import { resolve } from 'node:path';
import { digest } from '../../engine/journal/stamps.ts';
import { fingerprint } from '../../values/fingerprint.ts';
import { toText } from '../../values/print.ts';
import type { RunFlags } from '../commands/run-flags.ts';
import type { Workspace } from '../workspace.ts';

export interface RunIdentity {
  /** By flag, with settings counted under their flags. A journal of version 1 has only `words`. */
  readonly options?: Readonly<Record<string, string>>;
  /** Digests of the extra variables, by name. */
  readonly variables?: Readonly<Record<string, string>>;
  readonly words?: readonly string[] | undefined;
  readonly hosts: readonly string[];
}

export interface Command {
  readonly playbooks: readonly string[];
  readonly flags: RunFlags;
  readonly startAt?: string | undefined;
  readonly step?: boolean | undefined;
  /** Present in `runner apply`. */
  readonly plan?: object | undefined;
}

const SETTINGS_BY_FLAG = {
  '--tags': 'TAGS_RUN',
  '--skip-tags': 'TAGS_SKIP',
  '--force-handlers': 'DEFAULT_FORCE_HANDLERS',
  '--connection': 'DEFAULT_TRANSPORT',
  '--user': 'DEFAULT_REMOTE_USER',
  '--become': 'DEFAULT_BECOME',
  '--become-user': 'DEFAULT_BECOME_USER',
  '--become-method': 'DEFAULT_BECOME_METHOD',
} as const;

/** These choose among a playbook's tasks. */
export const TASK_FLAGS = ['--tags', '--skip-tags', '--start-at-task', '--step'];

export interface Digests {
  readonly playbooks: string;
  readonly command: string;
}

export function digestsOf({ playbooks, flags }: Command, { variables }: Workspace): Digests {
  const paths = playbooks.map((name) => resolve(name));
  const hosts = [...variables.inventory.sources, flags.limit, JSON.stringify(flags.slice)];
  return { playbooks: digest(JSON.stringify(paths)), command: digest(JSON.stringify([paths, hosts])) };
}

export function optionsOf(
  { flags, startAt, step }: Command,
  { variables, project }: Workspace,
): Record<string, string> {
  const fromSettings = Object.entries(SETTINGS_BY_FLAG).map(([flag, name]) => [flag, project.settings.get(name)]);
  const given = {
    '--rollback': flags.rollback,
    ...(Object.fromEntries(fromSettings) as object),
    '--inventory': variables.inventory.sources.join(),
    '--limit': flags.limit,
    '--slice': flags.slice && `${flags.slice.index}/${flags.slice.count}`,
    '--start-at-task': startAt,
    '--step': step,
  };
  const options = Object.entries(given).map(([flag, value]) => [flag, [value || []].flat().map(String).sort().join()]);
  return Object.fromEntries(options) as Record<string, string>;
}

export function identityOf(command: Command, workspace: Workspace): RunIdentity {
  const { variables, limit } = workspace;
  const extra = variables.extraVars.flatMap(({ values }) => values.entries());
  return {
    // `play --resume` must not take an apply further than its plan.
    options: { ...optionsOf(command, workspace), ...(command.plan && { 'a saved plan to keep to': 'true' }) },
    variables: Object.fromEntries(extra.map(([name, value]) => [toText(name), digest(fingerprint(value))])),
    hosts: limit([...variables.inventory.hostNames(), 'localhost']),
  };
}

/** What the earlier run had and this one has not, or the other way round. Values of variables are never named. */
export function differences(earlier: RunIdentity, now: RunIdentity): string[] {
  const { options = now.options!, variables = now.variables!, words } = earlier;
  const spell = (flag: string, value = ''): string => (value === 'true' ? flag : `${flag} ${value}`);
  const flags = Object.entries(options)
    .filter(([flag, value]) => now.options![flag] !== value)
    .map(([flag, value]) => (value ? `it had ${spell(flag, value)}` : `it had no ${flag}`));
  const names = [...new Set([...Object.keys(variables), ...Object.keys(now.variables!)])]
    .filter((name) => variables[name] !== now.variables![name])
    .map((name) => `it had ${!variables[name] ? 'no ' : now.variables![name] ? 'another value for ' : ''}-e ${name}`);
  const isOtherLine = words && words.join('\n') !== tellingWords(process.argv.slice(2)).join('\n');
  return [
    ...flags,
    ...names,
    ...(isOtherLine ? [`of the flags that matter, it had ${words.join(', ') || 'none'}`] : []),
  ];
}

const SHORT_FLAGS: Readonly<Record<string, string>> = {
  t: 'tags',
  e: 'extra-vars',
  u: 'user',
  c: 'connection',
  b: 'become',
};
const TELLING =
  /^--(?:(become|force-handlers|step)$|(tags|skip-tags|start-at-task|extra-vars|user|connection|become-user)(?:=(.*))?$)/s;

/** The flags of a command line that bear on what it does. The history keeps only the first name of each `-e`. */
export function tellingWords(commandLine: readonly string[]): string[] {
  const spelt = commandLine.map((word) =>
    word.replace(
      /^-([teucb])(.*)$/s,
      (_, letter: string, rest: string) => `--${SHORT_FLAGS[letter]}${rest && `=${rest}`}`,
    ),
  );
  return spelt
    .flatMap((word, index) => {
      const [, alone, flag, value = commandLine[index + 1] ?? ''] = TELLING.exec(word) ?? [];
      if (!flag) return alone ? [word] : [];
      return [`--${flag} ${flag === 'extra-vars' ? (/^@.*|^\w+(?==)/.exec(value)?.[0] ?? '') : value}`];
    })
    .sort();
}
