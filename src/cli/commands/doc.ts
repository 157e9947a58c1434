import type { Command } from 'commander';
import { addModuleFlags, type ModuleFlags } from '../flags.ts';
import { perform } from '../perform.ts';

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
    .action((name: string | undefined, flags: ModuleFlags) =>
      perform(async () => (await import('../reference.ts')).showDoc(name, flags)),
    );
}
