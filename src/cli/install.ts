import { basename, join, resolve } from 'node:path';
import type { Settings } from '../config/settings.ts';
import { UsageError, type Warn } from '../errors/error.ts';
import { expandHome } from '../files/search.ts';
import type { ServerFlags } from '../install/galaxy/servers.ts';
import { install } from '../install/install.ts';
import type { InstallChoices, Installed } from '../install/context.ts';
import {
  collectionRequirement,
  readRequirements,
  roleRequirement,
  type Requirements,
} from '../install/requirements.ts';
import { harmlessLine } from '../report/terminal/harmless.ts';
import { print } from '../report/terminal/print.ts';
import { INTERRUPTED, withInterrupt } from './interrupt.ts';
import { plainContext, type CommandContext } from './context.ts';

export interface InstallFlags extends ServerFlags {
  readonly requirementsFile?: string[];
  readonly role?: string[];
  readonly collection?: string[];
  readonly deps: boolean;
  readonly upgrade?: boolean;
  readonly pre?: boolean;
  readonly force?: boolean;
  readonly forceWithDeps?: boolean;
  readonly path?: string;
  readonly rolesPath?: string;
  readonly collectionsPath?: string;
}

export function runInstall(flags: InstallFlags): Promise<number> {
  const context = plainContext();
  const report = (installed: readonly Installed[]): string => installed.map(lineOf).join('') || 'Nothing is listed.\n';
  return installAndReport(gatherRequirements(flags, context.warn), flags, context, report);
}

export function installAndReport(
  requirements: Requirements,
  flags: InstallFlags,
  { settings, warn }: CommandContext,
  report: (installed: readonly Installed[]) => string,
): Promise<number> {
  const { env } = process;
  const choices = choicesOf(flags, requirements, settings);
  return withInterrupt(async (signal) => {
    try {
      const installed = await install(requirements, { ...flags, ...choices, settings, env, signal, warn });
      print(report(installed));
      return 0;
    } catch (error) {
      if (!signal.aborted) throw error;
      process.stderr.write('Interrupted. Nothing was installed.\n');
      return INTERRUPTED;
    }
  });
}

export function gatherRequirements(
  { requirementsFile = [], role = [], collection = [] }: InstallFlags,
  warn: Warn,
): Requirements {
  if (requirementsFile.length + role.length + collection.length === 0) {
    throw new UsageError('nothing-to-install', 'there is nothing to install', {
      hint: 'Give -r requirements.yml, --role or --collection.',
    });
  }
  const files = requirementsFile.map((path) => readRequirements(expandHome(path), warn));
  return {
    roles: [...files.flatMap((file) => file.roles), ...role.map((value) => roleRequirement({ value, at: undefined }))],
    collections: [
      ...files.flatMap((file) => file.collections),
      ...collection.map((value) => collectionRequirement({ value, at: undefined })),
    ],
  };
}

function choicesOf(flags: InstallFlags, { roles }: Requirements, settings: Settings): InstallChoices {
  const folders = (
    given: string | undefined,
    setting: 'DEFAULT_ROLES_PATH' | 'COLLECTIONS_PATHS',
  ): [string, ...string[]] => {
    const [first, ...rest] = given ? [resolve(expandHome(given))] : settings.get(setting);
    if (first === undefined) throw new UsageError('bad-setting', `the setting ${setting} names no folder`);
    return [first, ...rest];
  };

  const [first, ...rest] = folders(
    flags.collectionsPath ?? (roles.length === 0 ? flags.path : undefined),
    'COLLECTIONS_PATHS',
  );
  return {
    rolesFolder: folders(flags.rolesPath ?? flags.path, 'DEFAULT_ROLES_PATH')[0],
    collectionFolders: [collectionsFolder(first), ...rest.map(collectionsFolder)],
    force: flags.forceWithDeps ? 'everything' : flags.force ? 'listed' : 'nothing',
    upgrade: flags.upgrade ?? false,
    dependencies: flags.deps,
  };
}

/** A path of collections may or may not end in the folder that holds their namespaces. */
export function collectionsFolder(path: string): string {
  return basename(path) === 'ansible_collections' ? path : join(path, 'ansible_collections');
}

function lineOf({ kind, name, version, path, isNew }: Installed): string {
  const words = [isNew ? 'installed' : 'kept', kind, name, version, 'in', path];
  return `${harmlessLine(words.filter(Boolean).join(' '))}\n`;
}
