// The flags of those of Ansible's programs that differ from runner's own commands.
import { Option, type Command } from 'commander';
import { addAlias, addModuleFlags, collect } from '../flags.ts';
import { lazyAction, perform } from '../perform.ts';
import type { GalaxyInstallFlags, GalaxyKind } from './galaxy.ts';
import type { GalaxyListFlags } from './galaxy-list.ts';

const REST = '\nAny other command or flag goes to the real program, if that is further on PATH.';

export function declareAnsibleGalaxy(parent: Command): void {
  const galaxy = parent.command('ansible-galaxy').description('install and list roles and collections');
  galaxy.addHelpText('after', REST);
  addGalaxyCommands(galaxy, undefined);
  for (const kind of ['role', 'collection'] as const)
    addGalaxyCommands(galaxy.command(kind).description(`install and list ${kind}s`), kind);
}

function addGalaxyCommands(parent: Command, kind: GalaxyKind | undefined): void {
  const forCollections = kind === 'collection';
  const pathFlag = forCollections ? '-p, --collections-path <folder>' : '-p, --roles-path <folder>';
  const install = parent
    .command('install')
    .description('fetch what is named or listed')
    .argument('[names...]')
    .option('-r, --requirements-file <file>', 'a file that lists them')
    .option(pathFlag, 'where to put them')
    .option('-n, --no-deps', 'leave out what they depend on')
    .option('-f, --force', 'fetch what is listed again, although it is installed')
    .option('--force-with-deps', 'and what it depends on too')
    .option('-s, --server <server>', 'a URL, or a name from server_list')
    .option('--token <token>', "that server's API token")
    .option('-c, --ignore-certs', 'do not verify TLS certificates')
    // runner keeps no answers of a server.
    .addOption(new Option('--no-cache').hideHelp())
    .addOption(new Option('--clear-response-cache').hideHelp())
    .action((names: string[], flags: GalaxyInstallFlags) =>
      perform(async () => (await import('./galaxy.ts')).installFromGalaxy(kind, names, flags)),
    );
  addAlias(install, '--role-file', '--requirements-file');
  addAlias(install, '--api-key', '--token');
  const list = parent
    .command('list')
    .description('show what is installed')
    .argument('[name]')
    .option(pathFlag, 'a further folder to look in; may be repeated', collect)
    .action((name: string | undefined, flags: GalaxyListFlags) =>
      perform(async () => {
        const { listCollections, listRoles } = await import('./galaxy-list.ts');
        return (forCollections ? listCollections : listRoles)(name, flags);
      }),
    );
  if (!forCollections) return;
  install.option('-U, --upgrade', 'take the newest that fit').option('--pre', 'take pre-releases too');
  list.addOption(new Option('--format <format>').choices(['human', 'json', 'yaml']).default('human'));
}

export function declareAnsibleConfig(parent: Command): void {
  const config = parent.command('ansible-config').description('show the settings').addHelpText('after', REST);
  const withFile = (name: string): Command =>
    config.command(name).option('-c, --config <file>', 'the settings file, if not the usual one');
  const dump = withFile('dump')
    .description('print each setting that runner reads, and where it is from')
    .option('--only-changed', 'leave out those that are not set')
    .addOption(new Option('-f, --format <format>').choices(['display', 'json', 'yaml']).default('display'))
    .action(lazyAction(async () => (await import('./config.ts')).dumpSettings));
  addAlias(dump, '--changed-only', '--only-changed');
  withFile('view')
    .description('print the settings file')
    .action(lazyAction(async () => (await import('./config.ts')).viewSettings));
}

export function declareAnsibleDoc(parent: Command): void {
  const command = parent
    .command('ansible-doc')
    .description("show the manual of modules. The real program answers for all but the project's TypeScript")
    .argument('[modules...]')
    .option('-t, --type <type>', 'the kind of plugin', 'module')
    .option('-l, --list', 'list them')
    .option('-j, --json', 'print JSON');
  addModuleFlags(command)
    .addHelpText('after', REST)
    .action(lazyAction(async () => (await import('./doc.ts')).showAnsibleDoc));
}
