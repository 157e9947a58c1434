import { Option, type Command } from 'commander';
import { addInventoryFlags, outputFileOption } from '../flags.ts';
import { lazyAction } from '../perform.ts';

const EXAMPLES = `
Examples:
  runner inventory -i inventory --graph
  runner inventory -i inventory --host localhost --yaml
  runner inventory -i inventory --list --limit web`;

export function declareInventory(program: Command): void {
  const command = program
    .command('inventory')
    .description('show hosts, groups and their variables')
    .argument('[group]', 'where --graph starts', 'all')
    .addOption(new Option('--list', 'print everything, as an inventory script would').conflicts(['graph', 'host']))
    .addOption(new Option('--graph', 'draw the tree of groups and hosts').conflicts('host'))
    .option('--host <name>', "print one host's variables")
    .option('--vars', 'add variables to --graph')
    .option('-y, --yaml', 'print YAML instead of JSON')
    .option('--export', "keep each group's variables on the group, instead of on its hosts")
    .addOption(outputFileOption('ansible-inventory'))
    .option('--playbook-dir <folder>', 'where else group_vars and host_vars are, if not in this folder');
  addInventoryFlags(command)
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../inventory.ts')).showInventory));
}
