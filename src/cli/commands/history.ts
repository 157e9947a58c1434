import type { Command } from 'commander';
import { positiveInteger } from '../flags.ts';
import { perform } from '../perform.ts';

const EXAMPLES = `
Examples:
  runner history
  runner history -n 50`;

export function declareHistory(program: Command): void {
  program
    .command('history')
    .description('list past runs, newest first')
    .option('-n, --last <count>', 'how many to list', positiveInteger, 20)
    .addHelpText('after', EXAMPLES)
    .action(({ last }: { last: number }) => perform(async () => (await import('../history.ts')).listHistory(last)));
}
