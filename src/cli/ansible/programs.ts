// The command line under each of Ansible's names.
import type { EventEmitter } from 'node:events';
import { Command, CommanderError } from 'commander';
import type { AnsibleProgram } from '../../config/shims.ts';
import { allowAbbreviations } from '../abbreviations.ts';
import { declarations } from '../declarations.ts';
import { outputFile } from '../flags.ts';
import { perform } from '../perform.ts';
import { declareAnsibleConfig, declareAnsibleDoc, declareAnsibleGalaxy } from './declarations.ts';

interface Program {
  /** The declared command that has its flags. */
  readonly command: string;
  /** Whether a command or flag that runner lacks goes to the real program. Never so for one that touches hosts. */
  readonly handsOver: boolean;
}

const PROGRAMS: Readonly<Record<AnsibleProgram, Program>> = {
  'ansible-playbook': { command: 'play', handsOver: false },
  ansible: { command: 'run', handsOver: false },
  'ansible-vault': { command: 'vault', handsOver: false },
  'ansible-inventory': { command: 'inventory', handsOver: true },
  'ansible-galaxy': { command: 'ansible-galaxy', handsOver: true },
  'ansible-config': { command: 'ansible-config', handsOver: true },
  'ansible-doc': { command: 'ansible-doc', handsOver: true },
};

const LACKING = ['commander.unknownOption', 'commander.unknownCommand'];
const VERSION = 'runner.version';

export async function runAs(name: AnsibleProgram, words: readonly string[]): Promise<void> {
  const { command, handsOver } = PROGRAMS[name];
  const parent = new Command();
  for (const declare of [...declarations, declareAnsibleGalaxy, declareAnsibleConfig, declareAnsibleDoc])
    declare(parent);
  const program = parent.commands.find((one) => one.name() === command)!.name(name);
  program.parent = null;
  let complaint = '';
  adapt(program, (text) => (complaint += text));
  try {
    await program.parseAsync(words, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    await perform(async () => {
      if (error.code === VERSION) return (await import('./version.ts')).printVersion(name);
      if (handsOver && LACKING.includes(error.code))
        return (await import('./hand-over.ts')).handOver(name, error.message.split('\n')[0]!.replace(/^error: /, ''));
      process.stderr.write(complaint);
      return error.exitCode === 0 ? 0 : 2;
    });
  }
}

/** Every level of each of Ansible's programs takes `--version` and `-v`. */
function adapt(command: Command, writeErr: (text: string) => void): void {
  const has = (flag: string): boolean => command.options.some(({ long }) => long === flag);
  if (!has('--version')) allowAbbreviations(command.option('--version', 'print the version, as Ansible does'));
  if (!has('--verbose')) command.option('-v, --verbose', 'changes nothing here');
  // Ansible takes any name for a file.
  for (const option of command.options) if (option.parseArg === outputFile) delete option.parseArg;
  // A command is an event emitter, though its typings hide that.
  (command as unknown as EventEmitter).removeAllListeners('option:version').on('option:version', () => {
    throw new CommanderError(0, VERSION, '');
  });
  command.enablePositionalOptions().exitOverride().configureOutput({ writeErr });
  for (const subcommand of command.commands) adapt(subcommand, writeErr);
}
