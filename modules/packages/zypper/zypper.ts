import { defineModule, defineStage, fail, fnmatch, sh, succeeds, Unsupported } from 'playbook-runner';
import type { Output, Plan, Reader } from 'playbook-runner';
import { describeDeltas, type Delta } from '../manager/deltas.ts';
import { outdatedBy, runManager, SOME_VERSION, stillDue } from '../manager/program.ts';
import { surveyHost } from '../manager/survey.ts';
import { consultPackages, PlannedPackages, printed } from '../planned/model.ts';
import { undoAdditions, type Removal } from '../undo/additions.ts';
import { undoRpmKeys } from '../undo/rpm-keys.ts';
import { zypperArgs, type ZypperArgs } from './arguments.ts';
import { askZypper, deltasIn, failWith, hasSucceeded, RUN_AGAIN, wordsOf, zypper, type Command } from './command.ts';

interface Entry {
  readonly name: string;
  /** With its operator. */
  readonly version: string;
  readonly isWanted: boolean;
  readonly isFile: boolean;
}

/** A command that may be called for, and the packages that it surely changes. */
interface Choice extends Command {
  readonly due: readonly Delta[];
}

interface Simulation {
  readonly deltas: readonly Delta[];
  /** zypper has refused, and the command itself may not. */
  readonly refusal?: Output | undefined;
  readonly isGuess?: boolean | undefined;
}

const IS_TRANSACTIONAL = sh`[ -e /usr/sbin/transactional-update ] && grep -q '^[^ ]* / btrfs ro[, ]' /proc/mounts`;

const REMOVAL: Removal = {
  subject: 'package',
  list: sh`rpm -qa --qf '%{NAME}\t%{VERSION}-%{RELEASE}\n' >listed && sort listed |
  awk '$1 != "gpg-pubkey" { all[$1] = all[$1] " " $2 } END { for (name in all) print name "\t" substr(all[name], 2) }'`,
  tryRemoving: sh`rpm -e --test -- "$@"`,
  remove: zypper(sh`--disable-repositories remove --no-clean-deps --name -- "$@"`),
  hasScripts: sh`rpm -q --quiet -- "$name" && rpm -q --scripts -- "$name" | grep .`,
};

export default defineModule({
  name: 'zypper',
  manages: 'package',
  summary: 'Install, upgrade or remove packages with zypper.',
  args: zypperArgs,
  returns: {
    rc: "zypper's exit code. 102 asks for a reboot.",
    stdout: 'What it printed, if it changed anything. There is stderr too.',
    name: 'The argument of that name, as are state and update_cache.',
  },
  notes: [
    "It has been tested with Debian's build of zypper, and not on SUSE.",
    'A plan does not refresh the repositories or look into packages. Undo only removes packages that were new.',
  ],
  example: `- community.general.zypper:
    name: [git, rsync]`,
  async read(args, host) {
    const [isTransactional, choice] = await Promise.all([succeeds(host, IS_TRANSACTIONAL, []), choose(host, args)]);
    if (isTransactional) throw new Unsupported('a system with transactional updates');
    return choice;
  },
  plan(args, choice) {
    const { state, update_cache } = args;
    const result = { changed: false, rc: 0, name: args.name.filter(Boolean), state, update_cache };
    const rest =
      choice &&
      defineStage({
        slow: true,
        read: (host) => simulate(host, args, choice),
        plan: (found) => planCommand(args, choice, found),
      });
    if (!update_cache) return { changes: [], result, next: rest };
    const refresh = runManager.plan({
      script: zypper([args.disable_gpg_check && '--no-gpg-checks', 'refresh']),
      undo: [],
    });
    const next = defineStage({
      read: (_, outputOf) => outputOf(refresh),
      plan: (output) => (output && output.rc !== 0 ? failWith(output) : { changes: [], next: rest }),
    });
    return { changes: [refresh], result, next };
  },
});

function entryOf(written: string, removes: boolean): Entry {
  if (written.includes('://') || written.endsWith('.rpm')) {
    if (removes) fail('A package cannot be removed by its file or URL.');
    return { name: written, version: '', isWanted: true, isFile: true };
  }
  const [, prefix, name = '', version = ''] = /^([-~+])?(.*?)\s*([<>=].*)?$/s.exec(written)!;
  if (removes && prefix === '+') fail("A name cannot have the prefix '+' when state is absent.");
  return { name, version, isWanted: prefix ? prefix === '+' : !removes, isFile: false };
}

async function choose(host: Reader, args: ZypperArgs): Promise<Choice | undefined> {
  const { state } = args;
  const names = args.name.filter(Boolean);
  if (names.join() === '*' && (state === 'latest' || state === 'dist-upgrade'))
    return { verb: state === 'latest' ? 'update' : state, operands: [], due: [] };
  if (state === 'dist-upgrade') fail('dist-upgrade takes only the name "*".');
  const removes = state === 'absent' || state === 'removed';
  const entries = names.map((name) => entryOf(name, removes));
  const about = entries.flatMap(({ name, isFile }) => (isFile ? [] : name));
  const { packages } = await surveyHost(host, { database: 'rpm', about });
  const versionOf = ({ name }: Entry): string | undefined => packages.find((one) => one.name === name)?.version;
  const isThere = ({ name }: Entry): boolean => packages.some((one) => fnmatch(one.name, name));
  // Only zypper can compare versions, and tell all that a wildcard or a file stands for.
  const open = entries.filter((entry) =>
    entry.isWanted ? state === 'latest' || entry.version || versionOf(entry) === undefined : isThere(entry),
  );
  if (open.length === 0) return undefined;
  const operands = open.map(
    ({ name, version, isWanted, isFile }) => (isFile || removes ? '' : isWanted ? '+' : '-') + name + version,
  );
  const due = open
    .filter((entry) => !entry.isFile && entry.isWanted === (versionOf(entry) === undefined))
    .map((entry) => ({
      name: entry.name,
      arch: '',
      before: versionOf(entry) ?? null,
      after: entry.isWanted ? SOME_VERSION : null,
    }));
  return { verb: removes ? 'remove' : 'install', operands, due };
}

async function simulate(host: Reader, args: ZypperArgs, choice: Choice): Promise<Simulation> {
  const output = await askZypper(host, wordsOf(args, choice, true));
  const refusal = hasSucceeded(output) || output.rc === RUN_AGAIN ? undefined : output;
  const told = refusal ? [] : deltasIn(output.stdout);
  const { forecast } = host;
  if (!forecast) return { deltas: told, refusal };
  if (choice.operands.length === 0) consultPackages(forecast);
  const task = outdatedBy(forecast, ['/etc/zypp/*', ...choice.operands.filter((one) => one.startsWith('/'))]);
  if (task) forecast.approximate(`zypper cannot be asked about the host as "${task}" leaves it`, task);
  const wantsNewest = args.state === 'latest' || args.state === 'dist-upgrade';
  if (wantsNewest) forecast.approximate('zypper may refresh its repositories when it runs');
  // Even without an earlier task, the run's own refresh may find a package that is not found now.
  if (refusal) forecast.doubt('zypper refuses with its repositories and packages as they are', task);
  const { packages } = forecast.model(PlannedPackages);
  const untold = choice.due.filter(
    ({ name }) => (refusal || packages.has(name)) && !told.some((one) => one.name === name),
  );
  const deltas = stillDue(forecast, [...told, ...untold]);
  return {
    deltas,
    isGuess: refusal !== undefined || untold.length > 0 || (task !== undefined && choice.operands.length === 0),
  };
}

function planCommand(args: ZypperArgs, choice: Choice, { deltas, refusal, isGuess }: Simulation): Plan {
  if (deltas.length === 0 && !refusal) return { changes: [] };
  const words = wordsOf(args, choice, false);
  const operation = runManager.plan({
    // zypper upgrades itself first, and then asks to be run again for the rest.
    script: sh`${zypper(words)}; status=$?; [ $status = ${RUN_AGAIN} ] || exit $status; ${zypper(words)}`,
    deltas,
    isGuess,
    listFiles: sh`rpm -ql -- "$@"`,
    undo: [...(args.auto_import_keys ? [undoRpmKeys({ root: '/' })] : []), undoAdditions(REMOVAL, deltas)],
  });
  const cmd = ['zypper', '--non-interactive', '--xmlout', '--quiet', ...words];
  const foreseen = new Set(deltas.map((delta) => JSON.stringify(delta)));
  const next = defineStage({
    read: (_, outputOf) => outputOf(operation)!,
    plan(output) {
      if (!hasSucceeded(output)) failWith(output);
      const done = output.foreseenBy === undefined ? deltasIn(output.stdout) : deltas;
      const result = { changed: done.length > 0, rc: output.rc, cmd, ...(done.length > 0 && printed(output)) };
      return {
        changes: [],
        result,
        differences: describeDeltas(done.filter((one) => !foreseen.has(JSON.stringify(one)))),
      };
    },
  });
  const preview = defineStage({
    read: () => refusal && failWith(refusal),
    plan: () => ({ changes: [], result: { changed: true, cmd } }),
  });
  return { changes: [operation], result: { changed: false }, next, preview };
}
