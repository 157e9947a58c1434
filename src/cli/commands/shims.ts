import type { Command } from 'commander';
import { lazyAction } from '../perform.ts';

const EXAMPLES = `
Examples:
  runner shims ~/.local/share/runner/bin
  PATH=~/.local/share/runner/bin:$PATH molecule test`;

export function declareShims(program: Command): void {
  program
    .command('shims')
    .description('write ansible-playbook and its kin, as scripts that start runner')
    .argument('<folder>', 'a folder to put first on PATH')
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../shims.ts')).writeShims));
}
