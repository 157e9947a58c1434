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

/** What newcomers type first, by the error that it draws, and the command that they want. */
const COMMON_MISTAKES: readonly [RegExp, string][] = [
  [/unknown command '(?:.*\.ya?ml|playbook)'/, 'runner play site.yml -i inventory'],
  [/unknown command 'galaxy'/, 'runner install -r requirements.yml'],
  [/unknown command '(?:all|localhost)'|too many arguments for 'run'/, 'runner run all -i inventory -m ping'],
  [/too many arguments for 'install'/, 'runner install --role NAME, or --collection NAME'],
  [/unknown option '--(?:dry-run|noop)'/, 'runner plan site.yml -i inventory'],
  [/'--output <format>' argument '[^']*\.plan'/, 'runner plan site.yml -i inventory --out release.plan'],
];

function withAdvice(error: string): string {
  const [, meant] = COMMON_MISTAKES.find(([pattern]) => pattern.test(error)) ?? [];
  return meant ? `${error.split('\n')[0]}\nTry: ${meant}\n` : error;
}

const program = new Command('runner')
  .description(manifest.description)
  .version(manifest.version)
  .addHelpText('after', EXAMPLES)
  .showHelpAfterError('Add --help to see the options.')
  .configureOutput({ outputError: (error, write) => write(withAdvice(error)) })
  .enablePositionalOptions()
  // A wrong command line exits with 2, as Ansible's does.
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));

program.on('command:*', ([word = '']: string[]) => {
  const names = program.commands.map((command) => command.name());
  program.error([`error: unknown command '${word}'`, didYouMean(word, names)].filter(Boolean).join('\n'));
});

async function start(): Promise<void> {
  const ansibleProgram = startedAs();
  if (ansibleProgram) return (await import('./ansible/programs.ts')).runAs(ansibleProgram, process.argv.slice(3));
  for (const declare of declarations) declare(program);
  await program.parseAsync();
}

// A failure here is our own bug, and Node prints its stack.
void start();
