import { Option, type Command } from 'commander';
import { addInventoryFlags, addModulePathFlag, positiveInteger } from '../flags.ts';
import { lazyAction } from '../perform.ts';
import { addTaskFlags } from './play.ts';
import { addConnectionFlags, addUndoFlags, outputOption } from './run-flags.ts';

const EXAMPLES = `
With no playbook, it takes the first of FULL-HOST-NAME.yml, HOST-NAME.yml and local.yml.
Playbooks, -i and -e @FILE are relative to the checkout.

Examples:
  runner pull -U https://git.example.com/ops/site.git
  runner pull -U https://git.example.com/ops/site.git -C stable -i inventory --only-if-changed --sleep 300 site.yml`;

export function declarePull(program: Command): void {
  const command = program
    .command('pull')
    .description('fetch a git repository and run its playbook on this machine, as ansible-pull does')
    .argument('[playbook...]')
    .optionsGroup('The repository:')
    .requiredOption('-U, --url <url>', 'where it is')
    .option('-C, --checkout <version>', 'a branch, tag or commit (default: its HEAD)')
    .option('-d, --directory <folder>', 'where to keep the checkout (default: ~/.ansible/pull/HOST)')
    .option('-o, --only-if-changed', 'run only if the checkout has changed')
    .option('-f, --force', 'run even if it cannot be fetched')
    .option('-s, --sleep <seconds>', 'first wait for a random time up to this', positiveInteger)
    .option('--clean', 'discard changes to its files')
    .option('--purge', 'remove the checkout after the run')
    .option('--full', 'fetch the whole history')
    .option('--track-subs', "take the newest commit of each submodule's branch")
    .option('--verify-commit', 'require a good GPG signature')
    .option('--accept-host-key', "accept the SSH server's key if it is not yet known")
    .addOption(new Option('-m, --module-name <module>').choices(['git']).hideHelp());
  addModulePathFlag(addTaskFlags(command).optionsGroup('Running:'))
    .option('--check', 'update the checkout, and only say what the playbook would change')
    .option('--diff', 'show how files change')
    .option('--list-hosts', 'only list the hosts that match')
    .option('--flush-cache', 'forget cached facts first')
    .addOption(outputOption());
  addConnectionFlags(addInventoryFlags(addUndoFlags(command)))
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../pull/pull.ts')).pull));
}
