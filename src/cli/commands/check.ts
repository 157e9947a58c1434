import { Option, type Command } from 'commander';
import { addInventoryFlags, addModulePathFlag } from '../flags.ts';
import { lazyAction } from '../perform.ts';

const EXAMPLES = `
Examples:
  runner check site.yml
  runner check site.yml -i inventory --vault-password-file ~/.vault-password
  runner check site.yml -i inventory --format sarif > runner.sarif`;

export function declareCheck(program: Command): void {
  const command = program
    .command('check')
    .description('find the mistakes in playbooks, without contacting a host')
    .argument('<playbook...>')
    .addOption(new Option('--format <format>', 'how to print them').choices(['text', 'json', 'sarif']).default('text'));
  addInventoryFlags(addModulePathFlag(command))
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../check.ts')).check));
}
