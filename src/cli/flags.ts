// Flags that several commands share, with ansible-playbook's names.
import type { EventEmitter } from 'node:events';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { ROLLOUT_ID } from '../config/rollout.ts';
import type { KeyringOptions } from '../vault/keyring.ts';

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function rolloutId(text: string): string {
  if (!ROLLOUT_ID.pattern.test(text)) throw new InvalidArgumentError(ROLLOUT_ID.rule);
  return text;
}

export function positiveInteger(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

/** Where Ansible's program has `--output`, it names a file. On runner's own commands it names a format. */
export function outputFileOption(program: string): Option {
  const help = `write to this file, as ${program} does; on runner's other commands, --output is a format`;
  return new Option('--output <file>', help).argParser(outputFile);
}

/** Someone who means a format would otherwise find secrets in a file called "json". */
export function outputFile(text: string): string {
  if (/^(nd)?json$|^(yaml|plain|table)$/.test(text))
    throw new InvalidArgumentError(`Here it names a file, and no format. For a file of that name, write ./${text}.`);
  return text;
}

/** Accepts another spelling of a flag that is already declared. */
export function addAlias(command: Command, spelling: string, flag: string): Command {
  const { required } = command.options.find(({ long }) => long === flag)!;
  const name = spelling.slice(2);
  command.addOption(new Option(required ? `${spelling} <value>` : spelling).hideHelp());
  // A command is an event emitter, though its typings hide that.
  const emitter = command as unknown as EventEmitter;
  return command.on(`option:${name}`, (value?: string) => emitter.emit(`option:${flag.slice(2)}`, value));
}

export interface VaultFlags {
  readonly vaultId?: string[];
  readonly vaultPasswordFile?: string[];
  readonly askVaultPass?: boolean;
}

export function vaultSources(flags: VaultFlags): Pick<KeyringOptions, 'vaultIds' | 'passwordFiles' | 'ask'> {
  return {
    vaultIds: flags.vaultId ?? [],
    passwordFiles: flags.vaultPasswordFile ?? [],
    ask: flags.askVaultPass ?? false,
  };
}

export function addVaultFlags(command: Command): Command {
  command
    .optionsGroup('Vault:')
    .option('--vault-id <id>', 'a vault identity, as LABEL@FILE or LABEL@prompt; may be repeated', collect)
    .option('--vault-password-file <file>', 'a file or script that gives a vault password; may be repeated', collect)
    .option('-J, --ask-vault-pass', 'ask for the vault password');
  addAlias(command, '--vault-pass-file', '--vault-password-file');
  return addAlias(command, '--ask-vault-password', '--ask-vault-pass');
}

export interface InventoryFlags extends VaultFlags {
  readonly inventory?: string[];
  readonly limit?: string;
  readonly extraVars?: string[];
  readonly verbose?: number;
}

export function addInventoryFlags(command: Command): Command {
  command
    .optionsGroup('Hosts and variables:')
    .option('-i, --inventory <source>', 'an inventory file, folder, script or comma list; may be repeated', collect)
    .option('-l, --limit <pattern>', 'keep to the hosts that match')
    .option('-e, --extra-vars <vars>', 'variables as key=value, YAML, JSON or @FILE; may be repeated', collect)
    .option('-v, --verbose', 'say more; may be repeated', (_: string, count?: number) => (count ?? 0) + 1);
  addAlias(command, '--inventory-file', '--inventory');
  return addVaultFlags(command);
}

export function addModulePathFlag(command: Command): Command {
  const help = 'more folders of modules, separated by colons; may be repeated';
  return command.option('-M, --module-path <folders>', help, collect);
}

/** The flags that locate modules, for commands that read no playbook. */
export interface ModuleFlags {
  readonly modulePath?: string[];
  readonly playbookDir?: string;
}

export function addModuleFlags(command: Command): Command {
  const help = "where the project's modules and roles are, if not in this folder";
  return addModulePathFlag(command).option('--playbook-dir <folder>', help);
}
