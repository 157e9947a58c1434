import type { Command } from 'commander';
import { addModuleFlags } from '../flags.ts';
import { lazyAction } from '../perform.ts';

const EXAMPLES = `
Examples:
  runner schema > playbook.schema.json
  runner schema --tasks > tasks.schema.json`;

export function declareSchema(program: Command): void {
  const command = program
    .command('schema')
    .description('print a JSON Schema of playbooks, for editors')
    .option('--tasks', 'describe a file of tasks or handlers instead');
  addModuleFlags(command)
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../reference.ts')).showSchema));
}
