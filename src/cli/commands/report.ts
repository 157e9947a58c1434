import type { Command } from 'commander';
import { rolloutId } from '../flags.ts';
import { lazyAction } from '../perform.ts';

const EXAMPLES = `
Examples:
  runner report
  runner report 20261225-1332 --html run.html
  runner report --rollout 1482 /shared/runs/*`;

export function declareReport(program: Command): void {
  program
    .command('report')
    .description("show a past run's changes, failures and recap")
    .argument('[runs...]', "a run's id or folder, or one for each of its slices; the latest run by default")
    .option('--rollout <id>', 'report the slices of this rollout, and no others', rolloutId)
    .option('--html <file>', 'also write a self-contained page with a grid, a timeline and diffs')
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../report.ts')).reportRuns));
}
