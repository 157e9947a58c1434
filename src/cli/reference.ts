// `runner doc` and `runner schema`
import { join, resolve } from 'node:path';
import { RunnerError, UsageError, type Warn } from '../errors/error.ts';
import { isFolder, listFolder } from '../files/search.ts';
import { rootContext } from '../project/context.ts';
import type { ModuleEntry } from '../project/modules/entry.ts';
import type { ModuleLibrary } from '../project/modules/library.ts';
import { isStatement, META_ACTIONS, STATEMENT_ARGUMENTS } from '../project/statements.ts';
import { print } from '../report/terminal/print.ts';
import { builtinName } from '../text/plugin-name.ts';
import { gather, type NamedModule } from '../reference/manual.ts';
import { playbookSchema } from '../reference/playbook-schema.ts';
import { describeModule, listModules } from '../reference/text.ts';
import { harmless } from '../report/terminal/harmless.ts';
import type { ModuleFlags } from './flags.ts';
import { plainContext } from './context.ts';
import { openWorkspace } from './workspace.ts';

export interface SchemaFlags extends ModuleFlags {
  readonly tasks?: boolean;
}

const WIDEST_TEXT = 110;

export function textWidth(): number {
  return Math.min(process.stdout.columns || WIDEST_TEXT, WIDEST_TEXT);
}

export async function showDoc(name: string | undefined, flags: ModuleFlags): Promise<number> {
  const { modules, folder, warn } = await openLibrary(flags);
  const width = textWidth();
  const lines =
    name === undefined
      ? listModules(await loadAll(modules.entries(), warn), width)
      : await describe(name, modules, folder, width);
  print(`${harmless(lines.join('\n'))}\n`);
  return 0;
}

export async function showSchema(flags: SchemaFlags): Promise<number> {
  const { modules, warn } = await openLibrary(flags);
  const schema = playbookSchema(await loadAll(modules.entries(), warn), flags.tasks ? 'tasks' : 'playbook');
  print(`${JSON.stringify(schema, undefined, 2)}\n`);
  return 0;
}

async function describe(name: string, modules: ModuleLibrary, folder: string, width: number): Promise<string[]> {
  const statement = builtinName(name);
  if (isStatement(statement)) {
    const words = statement === 'meta' ? META_ACTIONS : STATEMENT_ARGUMENTS[statement];
    return [`${statement} is part of the playbook language. It takes: ${words.join(', ')}.`];
  }
  const entry = modules.find(name, rootContext(folder)) ?? modules.require(name, rootContext(folder), undefined);
  if (!modules.entries().includes(entry)) {
    throw new UsageError('foreign-module', `${entry.name} is not written for runner, so runner has no manual of it`, {
      hint: `Try "ansible-doc ${entry.name}".`,
    });
  }
  return describeModule({ names: [entry.name], module: await entry.load(), path: entry.path }, width);
}

/** Finds the built-in modules and the project's: beside its playbooks, in its roles and on the module path. */
export async function openLibrary(flags: ModuleFlags): Promise<{ modules: ModuleLibrary; folder: string; warn: Warn }> {
  const commandContext = plainContext(flags.modulePath);
  // Documentation needs no hosts or vaults, so no password is asked for and no inventory script is run.
  const settings = commandContext.settings.with({
    DEFAULT_ASK_VAULT_PASS: false,
    DEFAULT_VAULT_IDENTITY_LIST: [],
    DEFAULT_VAULT_PASSWORD_FILE: '',
  });
  const { modules } = (await openWorkspace({ ...commandContext, settings }, { inventory: ['localhost,'] })).project;
  const folder = resolve(flags.playbookDir ?? settings.get('PLAYBOOK_DIR') ?? '.');
  if (!isFolder(folder)) throw new UsageError('missing-file', `${folder} is not a folder`);
  const roleFolders = [join(folder, 'roles'), ...settings.get('DEFAULT_ROLES_PATH')].filter(isFolder);
  const roles = roleFolders.flatMap((parent) => listFolder(parent).map((role) => join(parent, role)));
  for (const place of [folder, ...roles]) modules.addBeside(place);
  return { modules, folder, warn: commandContext.warn };
}

/** Loads every module. One that fails to load gives a warning, and the rest are still listed. */
export async function loadAll(entries: readonly ModuleEntry[], warn: Warn): Promise<NamedModule[]> {
  const loaded = entries.map(async (entry) => {
    try {
      return [[entry.name, await entry.load(), entry.path] as const];
    } catch (error) {
      if (!(error instanceof RunnerError)) throw error;
      warn(error);
      return [];
    }
  });
  return gather((await Promise.all(loaded)).flat());
}
