import { Option, type Command } from 'commander';
import { addInventoryFlags, positiveInteger } from '../flags.ts';
import { lazyAction } from '../perform.ts';
import { addConnectionFlags } from './run-flags.ts';

const EXAMPLES = `
The hosts are reached as the run reached them. Give -i, -e and the like only where that has changed.

Exit codes: 0 if every host is wholly back, 2 if anything is left, 4 if a host cannot be reached.

Examples:
  runner undo --check
  runner undo --limit web`;

export function declareUndo(program: Command): void {
  const command = program
    .command('undo')
    .description('take back a run that was made undoable')
    .argument('[run]', "by default this project's latest that is not undone")
    .optionsGroup('Undoing:')
    .option('-C, --check', 'only say what would be undone')
    .option('-y, --yes', 'do not ask first, even on a terminal')
    .option('-f, --forks <count>', 'how many hosts are undone at once (default: 5)', positiveInteger)
    .option('--forget', 'undo nothing, and remove the old content from the hosts')
    .addOption(new Option('--output <format>', 'how to print the result').choices(['plain', 'json']).default('plain'));
  addConnectionFlags(addInventoryFlags(command))
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../undo.ts')).undo));
}
