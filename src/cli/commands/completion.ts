import { Argument, type Command } from 'commander';
import { perform } from '../perform.ts';

const EXAMPLES = `
Examples:
  eval "$(runner completion bash)"    # in ~/.bashrc
  eval "$(runner completion zsh)"     # in ~/.zshrc, after compinit
  runner completion zsh > ~/.zfunc/_runner`;

export function declareCompletion(program: Command): void {
  program
    .command('completion')
    .description('print the script that completes commands and flags in a shell')
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh']))
    .addHelpText('after', EXAMPLES)
    .action((shell: 'bash' | 'zsh') =>
      perform(async () => (await import('../completion.ts')).printCompletion(program, shell)),
    );
}
