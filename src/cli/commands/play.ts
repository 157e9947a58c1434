import { Option, type Command } from 'commander';
import { collect } from '../flags.ts';
import { lazyAction } from '../perform.ts';
import { addRunFlags, addUndoFlags } from './run-flags.ts';

const EXAMPLES = `
Examples:
  runner play site.yml -i inventory
  runner play site.yml -i inventory --check --diff --limit web
  runner play site.yml -i inventory --resume
  runner play site.yml -i inventory -e welcome_greeting=Hi --slowest 3`;

export function addTaskFlags(command: Command): Command {
  return command
    .optionsGroup('Choosing tasks:')
    .option('-t, --tags <tags>', 'run only tasks with these tags; may be repeated', collect)
    .option('--skip-tags <tags>', 'leave out tasks with these tags; may be repeated', collect)
    .option('--start-at-task <name>', 'start at the first task with this name')
    .option('--force-handlers', 'run notified handlers on failed hosts too');
}

export function declarePlay(program: Command): void {
  const command = program
    .command('play')
    .description('run playbooks, as ansible-playbook does')
    .argument('<playbook...>');
  addTaskFlags(command)
    .option('--resume', 'go on from where the last run of this command stopped')
    .addOption(
      new Option('--start-over', 'run from the top, keeping the handlers that a stopped run left due').conflicts(
        'resume',
      ),
    )
    .option('--step', 'ask before each task')
    .option('--list-tasks', 'only list the tasks')
    .option('--list-tags', 'only list the tags')
    .option('--syntax-check', 'only load the playbooks');
  addRunFlags(addUndoFlags(command))
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../play.ts')).play));
}
