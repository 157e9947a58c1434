import type { Command } from 'commander';
import { addModuleFlags } from '../flags.ts';
import { lazyAction } from '../perform.ts';

const EXAMPLES = `
Examples:
  runner doc
  runner doc copy
  runner doc ansible.builtin.template`;

export function declareDoc(program: Command): void {
  const command = program
    .command('doc')
    .description("list the modules, or show one's arguments, results and example")
    .argument('[module]');
  addModuleFlags(command)
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../reference.ts')).showDoc));
}
