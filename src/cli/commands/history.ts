import { Option, type Command } from 'commander';
import { positiveInteger } from '../flags.ts';
import { lazyAction } from '../perform.ts';

const EXAMPLES = `
Examples:
  runner history
  runner history --host web1 -n 50
  runner history --all --output json`;

export function declareHistory(program: Command): void {
  program
    .command('history')
    .description("list this project's past runs, newest first")
    .option('-n, --last <count>', 'how many to list', positiveInteger, 20)
    .option('--all', 'list the runs of every project')
    .option('--host <name>', 'list the runs on this host, with its own result')
    .addOption(new Option('--output <format>', 'how to print them').choices(['table', 'json']).default('table'))
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../history.ts')).listHistory));
}
