import { Option, type Command } from 'commander';
import { lazyAction } from '../perform.ts';
import { addTaskFlags } from './play.ts';
import { addRunFlags } from './run-flags.ts';

const EXAMPLES = `
Exit codes: 0 if nothing will or may change, 3 if something does, 2 if a task would fail.

Examples:
  runner plan site.yml -i inventory
  runner plan site.yml -i inventory --probe --limit web
  runner plan site.yml -i inventory --out release.plan
  runner plan site.yml -i inventory --output markdown > plan.md`;

export function declarePlan(program: Command): void {
  const command = program
    .command('plan')
    .description('show what a run would do, and change nothing')
    .argument('<playbook...>')
    .optionsGroup('Planning:')
    .option('--out <file>', 'save the plan for "runner apply"')
    .option('--probe', 'run the commands that have "changed_when: false"')
    .option('--full', 'show every diff, host and file, however long');
  const output = new Option('--output <format>', 'auto is the review as text, and plain a line for each task')
    .choices(['auto', 'markdown', 'html', 'plain', 'json', 'ndjson'])
    .default('auto');
  addRunFlags(addTaskFlags(command), output)
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../plan.ts')).plan));
}
