import type { Command } from 'commander';
import { addAlias, collect } from '../flags.ts';
import { lazyAction } from '../perform.ts';

const EXAMPLES = `
Examples:
  runner install -r requirements.yml
  runner install -r requirements.yml --roles-path roles --collections-path collections
  runner install --collection 'community.general:>=9.0.0,<11.0.0'
  runner install --role git+https://git.example.com/ops/nginx.git,v2.1 --force`;

export function declareInstall(program: Command): void {
  const command = program
    .command('install')
    .description('fetch roles and collections, as ansible-galaxy does')
    .optionsGroup('What:')
    .option('-r, --requirements-file <file>', 'a file that lists roles and collections; may be repeated', collect)
    .option('--role <source>', 'a role, as SOURCE[,VERSION[,NAME]]; may be repeated', collect)
    .option('--collection <source>', 'a collection, as NAME[:RANGE], a URL or a path; may be repeated', collect)
    .option('-n, --no-deps', 'leave out what they depend on')
    .option('-U, --upgrade', 'take the newest collections that fit')
    .option('--pre', 'take pre-releases of collections too')
    .option('-f, --force', 'fetch what is listed again, although it is installed')
    .option('--force-with-deps', 'and what it depends on too')
    .optionsGroup('Where to:')
    .option('-p, --path <folder>', 'for roles or, if there are none, for collections')
    .option('--roles-path <folder>', 'for roles (default: the first of roles_path)')
    .option('--collections-path <folder>', 'for collections (default: the first of collections_path)')
    .optionsGroup('Galaxy:')
    .option('-s, --server <server>', 'a URL, or a name from server_list')
    .option('--token <token>', "that server's API token")
    .option('-c, --ignore-certs', 'do not verify TLS certificates');
  addAlias(command, '--role-file', '--requirements-file');
  addAlias(command, '--api-key', '--token')
    .addHelpText('after', EXAMPLES)
    .action(lazyAction(async () => (await import('../install.ts')).runInstall));
}
