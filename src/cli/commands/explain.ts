import type { Command } from 'commander';
import { addInventoryFlags, addModulePathFlag } from '../flags.ts';
import { lazyAction } from '../perform.ts';

const EXAMPLES = `
Examples:
  runner explain welcome_folder site.yml -i inventory --limit localhost
  runner explain welcome_folder site.yml -i inventory --task 'Write the*'
  runner explain welcome_folder site.yml -i inventory --task roles/welcome/tasks/main.yml:7`;

export function declareExplain(program: Command): void {
  const command = program
    .command('explain')
    .description("show a variable's value for one host, where it was set, and what it overrode")
    .argument('<name>', 'the variable')
    .argument('<playbook>', 'the playbook that uses it')
    .option('--task <task>', 'answer only for tasks with this name, or for the one at FILE:LINE')
    .option('--show-secrets', 'do not mask vault values and passwords');
  addInventoryFlags(addModulePathFlag(command))
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../explain.ts')).explain));
}
