import { Command } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { declarations } from './declarations.ts';

const EXAMPLES = `
Examples:
  runner init
  runner play site.yml -i inventory
  runner play --help`;

const program = new Command('runner')
  .description(manifest.description)
  .version(manifest.version)
  .addHelpText('after', EXAMPLES)
  .showHelpAfterError('Add --help to see the options.')
  .enablePositionalOptions()
  // A wrong command line exits with 2, as Ansible's does.
  .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : 2));

for (const declare of declarations) declare(program);
// A failure here is our own bug, and Node prints its stack.
void program.parseAsync();
