// The flags of the commands that run tasks.
import { InvalidArgumentError, Option, type Command } from 'commander';
import manifest from '../../../package.json' with { type: 'json' };
import type { Slice } from '../../report/formats/entries.ts';
import { allowAbbreviations } from '../abbreviations.ts';
import {
  addInventoryFlags,
  addModulePathFlag,
  addAlias,
  positiveInteger,
  rolloutId,
  type InventoryFlags,
} from '../flags.ts';

function parseSlice(text: string): Slice {
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) throw new InvalidArgumentError('It must be K/N with K from 1 to N, such as 2/4.');
  return { index, count };
}

export interface RunFlags extends InventoryFlags {
  readonly slice?: Slice;
  readonly rollout?: string;
  readonly independentSlices?: boolean;
  readonly check?: boolean;
  readonly diff?: boolean;
  readonly forks?: number;
  readonly modulePath?: string[];
  readonly listHosts?: boolean;
  readonly flushCache?: boolean;
  readonly user?: string;
  readonly connection?: string;
  readonly timeout?: number;
  readonly privateKey?: string;
  readonly askPass?: boolean;
  readonly connectionPasswordFile?: string;
  readonly sshCommonArgs?: string;
  readonly sshExtraArgs?: string;
  readonly become?: boolean;
  readonly becomeUser?: string;
  readonly becomeMethod?: string;
  readonly askBecomePass?: boolean;
  readonly becomePasswordFile?: string;
  readonly output: 'auto' | 'plain' | 'json' | 'ndjson' | 'markdown' | 'html';
  readonly full?: boolean;
  readonly stream?: boolean;
  readonly slowest?: number;
  readonly junit?: string;
  readonly oneLine?: boolean;
  readonly tree?: string;
  readonly failOnChange?: boolean;
  readonly showSecrets?: boolean;
  readonly undoable?: boolean;
  readonly rollback?: boolean;
}

export function outputOption(): Option {
  return new Option(
    '--output <format>',
    'what to print, and no file: auto is a live view on a terminal, and plain elsewhere',
  )
    .choices(['auto', 'plain', 'json', 'ndjson'])
    .default('auto');
}

export function addRunFlags(command: Command, output = outputOption()): Command {
  addModulePathFlag(command.optionsGroup('Running:'))
    .option('-C, --check', 'change nothing, and say what would change')
    .option('-D, --diff', 'show how files change')
    .option('-f, --forks <count>', 'how many hosts work at once (default: 5 change, 100 read)', positiveInteger)
    .option('--list-hosts', 'only list the hosts that match')
    .option('--flush-cache', 'forget cached facts first')
    .option('--fail-on-change', 'exit with 3 if anything changed, or with --check may change');
  addInventoryFlags(command)
    .optionsGroup('Hosts and variables:')
    .option('--slice <K/N>', 'keep to share K of N of the hosts', parseSlice)
    .option('--rollout <id>', 'what the slices of one run share, for "runner report"', rolloutId)
    .option('--independent-slices', 'let run_once, serial and their kin hold within each slice');
  addConnectionFlags(command)
    .option('-b, --become', 'run tasks as another user')
    .option('--become-user <name>', 'that user (default: root)')
    .optionsGroup('Output:')
    .addOption(output)
    .option('--stream', "print commands' output as it comes")
    .option('--slowest <count>', 'name the slowest tasks after the recap', positiveInteger)
    .option('--junit <file>', 'write a JUnit report')
    .option('--show-secrets', 'do not mask vault values and passwords')
    .optionsGroup('Options:')
    .version(manifest.version, '--version');
  return allowAbbreviations(command);
}

export function addConnectionFlags(command: Command): Command {
  command
    .optionsGroup('Connection:')
    .option('-u, --user <name>', 'log in as this user')
    .option('-c, --connection <transport>', 'ssh, local, docker, podman, kubectl or chroot')
    .option('-T, --timeout <seconds>', 'how long to wait for a connection', positiveInteger)
    .option('--private-key <file>', 'log in with this key')
    .option('-k, --ask-pass', 'ask for the login password')
    .option('--connection-password-file <file>', 'a file or script that gives the login password')
    .option('--ssh-common-args <args>', 'options as for ssh')
    .option('--ssh-extra-args <args>', 'more options as for ssh')
    // runner uses neither scp nor sftp, so their options cannot matter.
    .addOption(new Option('--scp-extra-args <args>').hideHelp())
    .addOption(new Option('--sftp-extra-args <args>').hideHelp())
    .option('--become-method <method>', 'sudo, su, doas or a plugin (default: sudo)')
    .option('-K, --ask-become-pass', 'ask for the password to become another user')
    .option('--become-password-file <file>', 'a file or script that gives that password');
  addAlias(command, '--key-file', '--private-key');
  addAlias(command, '--conn-pass-file', '--connection-password-file');
  addAlias(command, '--become-pass-file', '--become-password-file');
  return command;
}

export function addUndoFlags(command: Command): Command {
  return command
    .optionsGroup('Going back:')
    .option('--undoable', 'keep on each host what "runner undo" needs')
    .option('--rollback', 'also undo the run on a host that fails or can no longer be reached');
}
