import { Command, Option } from 'commander';
import { lazyAction } from '../perform.ts';
import { addRunFlags, addUndoFlags } from './run-flags.ts';

/** The flags of a run that say how to get in and what to print. What is done is the plan's to say. */
const RUN_FLAGS = `
  forks verbose vault-id vault-password-file ask-vault-pass rollout timeout private-key ask-pass connection-password-file
  ssh-common-args ssh-extra-args ask-become-pass become-password-file output stream slowest junit show-secrets rollback`
  .trim()
  .split(/\s+/);

const EXAMPLES = `
Exit codes: 1 if nothing was changed because the plan no longer holds or a host is locked, and otherwise as for play.

Examples:
  runner plan site.yml -i inventory --out release.plan
  runner apply release.plan`;

export function declareApply(program: Command): void {
  const command = program
    .command('apply')
    .description('do what a saved plan shows, and nothing else')
    .argument('<file>', 'a plan from "runner plan --out"')
    .showHelpAfterError('Hosts, tags and variables are given to "runner plan". Add --help to see the options.')
    .addOption(new Option('--resume').hideHelp());
  for (const option of addRunFlags(addUndoFlags(new Command())).options)
    if (RUN_FLAGS.includes(option.name())) command.addOption(option);
  command.addHelpText('after', EXAMPLES).action(lazyAction(async () => (await import('../apply.ts')).apply));
}
