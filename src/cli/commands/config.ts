import { Option, type Command } from 'commander';
import { lazyAction } from '../perform.ts';

const EXAMPLES = `
Examples:
  runner config
  runner config --all --output json`;

export function declareConfig(program: Command): void {
  program
    .command('config')
    .description('show the settings that are set, and where each is from')
    .option('--all', 'also those that have their default')
    .addOption(new Option('--output <format>', 'how to print them').choices(['table', 'json']).default('table'))
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../config.ts')).showConfig));
}
