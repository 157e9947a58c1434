import type { Command } from 'commander';
import { positiveInteger } from '../flags.ts';
import { lazyAction } from '../perform.ts';
import { addRunFlags, addUndoFlags } from './run-flags.ts';

const EXAMPLES = `
Examples:
  runner run all -i inventory -m ping
  runner run web -i inventory -a uptime
  runner run web -i inventory -m file -a 'path=/tmp/cache state=directory' --check`;

export function declareRun(program: Command): void {
  const command = program
    .command('run')
    .description('run one task, as the ansible command does')
    .argument('<pattern>', 'the hosts')
    .optionsGroup('The task:')
    .option('-m, --module-name <module>', 'the module (default: command)')
    .option('-a, --args <args>', 'its arguments, as key=value or JSON')
    .option('-B, --background <seconds>', 'run it as an async job with this limit', positiveInteger)
    .option('-P, --poll <seconds>', 'how often to look at that job; 0 for never')
    .option('--task-timeout <seconds>', 'fail it after this long', positiveInteger)
    .option('--playbook-dir <folder>', 'where to find roles, modules and group_vars');
  addRunFlags(addUndoFlags(command))
    .optionsGroup('Output:')
    .option('-o, --one-line', "print each host's result on one line")
    .option('-t, --tree <folder>', "also write each host's result to a file there")
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../run.ts')).runAdHoc));
}
