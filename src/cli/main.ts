import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { startedAs } from '../config/shims.ts';
import { didYouMean } from '../errors/suggest.ts';
import { declarations } from './declarations.ts';

const EXAMPLES = `
Examples:
  runner init
  runner play site.yml -i inventory
  runner play --help`;

/** What people who come from Ansible type first, and the command that they want. */
const MISTAKEN_COMMANDS: readonly [RegExp, string][] = [
  [/\.ya?ml$|^playbook$/, 'runner play site.yml -i inventory'],
  [/^galaxy$/, 'runner install -r requirements.yml'],
  [/^(?:all|localhost)$/, 'runner run all -i inventory -m ping'],
];

const program = new Command('runner')
  .description(manifest.description)
  .version(manifest.version)
  .addHelpText('after', EXAMPLES)
  .showHelpAfterError('Add --help to see the options.')
  .enablePositionalOptions()
  // A wrong command line exits with 2, as Ansible's does.
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));

program.on('command:*', ([word = '']: string[]) => {
  const [, meant] = MISTAKEN_COMMANDS.find(([pattern]) => pattern.test(word)) ?? [];
  const guess = meant
    ? `Try: ${meant}`
    : didYouMean(
        word,
        program.commands.map((command) => command.name()),
      );
  program.error([`error: unknown command '${word}'`, guess].filter(Boolean).join('\n'));
});

async function start(): Promise<void> {
  const ansibleProgram = startedAs();
  if (ansibleProgram) return (await import('./ansible/programs.ts')).runAs(ansibleProgram, process.argv.slice(3));
  for (const declare of declarations) declare(program);
  await program.parseAsync();
}

// A failure here is our own bug, and Node prints its stack.
void start();
