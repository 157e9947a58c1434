import type { Command } from 'commander';
import { lazyAction } from '../perform.ts';

const EXAMPLES = `
Examples:
  runner init && runner play site.yml -i inventory
  runner init module greeting`;

const MODULE_EXAMPLES = `
Examples:
  runner init module greeting`;

export function declareInit(program: Command): void {
  program
    .command('init')
    .description('write a small project into this folder, overwriting nothing')
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../init.ts')).initProject))
    .command('module')
    .description('write a module and its test')
    .argument('<name>', 'what playbooks will call it')
    .addHelpText('after', MODULE_EXAMPLES)
    .action(lazyAction(async () => (await import('../init.ts')).initModule));
}
