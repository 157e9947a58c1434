import { arg, Data, defineModule, defineStage, fail, sh, splitWords, Unsupported } from 'playbook-runner';
import type { ArgsOf, Fields, Output, Plan, Reader, Stage } from 'playbook-runner';
import { queryTool } from '../../system/setting.ts';
import type { Delta } from '../manager/deltas.ts';
import { outdatedBy, runManager, SOME_VERSION, stillDue } from '../manager/program.ts';
import { printed } from '../planned/model.ts';
import { undoAdditions } from '../undo/additions.ts';
import { failWith, pacman, readDatabase, REMOVAL, targetsOf, type Database, type Target } from './database.ts';

const specs = {
  name: arg.list(arg.string(), { aliases: ['pkg', 'package'], doc: 'Packages, groups, or package files on the host.' }),
  state: arg.choice(['present', 'installed', 'latest', 'absent', 'removed'], {
    default: 'present',
    doc: 'What the packages should be.',
  }),
  update_cache: arg.bool({ doc: 'Refresh the indexes first.' }),
  upgrade: arg.bool({ doc: 'Upgrade the whole system.' }),
  force: arg.bool({ default: false, doc: 'Remove packages that others need, and refresh indexes that seem current.' }),
  remove_nosave: arg.bool({ default: false, doc: 'Keep no .pacsave of edited configuration files.' }),
  extra_args: arg.string({ default: '', doc: 'Further options for installing and removing.' }),
  upgrade_extra_args: arg.string({ default: '', doc: 'Further options for upgrade.' }),
  update_cache_extra_args: arg.string({ default: '', doc: 'Further options for update_cache.' }),
};

type Args = ArgsOf<typeof specs>;

/** Runs of pacman, and what they would do. */
interface Transaction {
  readonly commands: readonly (readonly string[])[];
  readonly deltas: readonly Delta[];
  readonly isGuess?: boolean | undefined;
}

const SETTINGS = ['/etc/pacman.conf', '/etc/pacman.d/*'];
/** With these a simulation would refresh the indexes, or the task would be about another database. */
const ELSEWHERE = /^(--(refresh|sysroot|root|dbpath|config|clean)|-[a-zA-Z]*[ybr])/;

export default defineModule({
  name: 'pacman',
  manages: 'package',
  summary: 'Install, upgrade or remove packages with pacman.',
  args: specs,
  oneOf: [['name', 'update_cache', 'upgrade']],
  exclusive: [['name', 'upgrade']],
  returns: {
    packages: 'Those that were installed, upgraded or removed.',
    cache_updated: 'Whether the indexes changed.',
    stdout: 'What pacman printed. There is stderr too.',
  },
  notes: [
    "It has been tested with Debian's build of pacman, and not on Arch Linux.",
    'A plan does not refresh the indexes or look into packages. Undo only removes packages that were new.',
  ],
  example: `- community.general.pacman:
    name: [git, rsync]
    update_cache: true`,
  async read(args, host) {
    if (args.name?.some((name) => name.includes('://'))) throw new Unsupported('a package that is given by its URL');
    const options = [args.extra_args, args.upgrade_extra_args].flatMap((text) => splitWords(text));
    const odd = options.find((word) => ELSEWHERE.test(word));
    if (odd) throw new Unsupported(`the option ${odd}`);
    return args.update_cache
      ? { indexes: await readIndexes(host) }
      : { transaction: await readTransaction(host, args) };
  },
  plan: (args, { indexes, transaction }) =>
    transaction ? planTransaction(args, transaction) : planRefresh(args, indexes!),
});

function isRemoval({ state }: Args): boolean {
  return state === 'absent' || state === 'removed';
}

async function readIndexes(host: Reader): Promise<string> {
  return (await queryTool(host, sh`pacman -Sl 2>/dev/null | cksum`)).stdout;
}

function planRefresh(args: Args, before: string): Plan {
  const script = pacman(['-Sy', args.force && '-y', splitWords(args.update_cache_extra_args)]);
  const refresh = runManager.plan({ script, undo: [] });
  const rest: Stage | undefined =
    args.name || args.upgrade
      ? defineStage({
          slow: true,
          read: (host) => readTransaction(host, args),
          plan: (found) => planTransaction(args, found),
        })
      : undefined;
  const next = defineStage({
    async read(host, outputOf): Promise<Fields> {
      const { forecast } = host;
      if (forecast && !args.force) {
        forecast.approximate('only a refresh can tell whether the indexes change');
        return { cache_updated: Data.unknown(forecast.task) };
      }
      const output = outputOf(refresh)!;
      if (output.rc !== 0) failWith('could not update package db', output);
      const changed = args.force || (await readIndexes(host)) !== before;
      return { changed, cache_updated: changed, msg: 'Updated package db', ...printed(output) };
    },
    plan: (result) => ({ changes: [], result, next: rest }),
  });
  const preview = {
    result: { changed: true, cache_updated: true, msg: 'Would have updated the package db' },
    next: rest,
  };
  return { changes: [refresh], result: { changed: false }, next, preview };
}

async function readTransaction(host: Reader, args: Args): Promise<Transaction> {
  const names = args.name?.filter(Boolean) ?? [];
  const wantsUpgrades = args.upgrade === true || args.state === 'latest';
  const database = await readDatabase(host, names, wantsUpgrades);
  const outdater = outdatedBy(host.forecast, SETTINGS);
  const hedge = (): void => {
    if (outdater)
      host.forecast!.approximate(`pacman cannot be asked about the host as "${outdater}" leaves it`, outdater);
  };
  const found = await Promise.all(names.map((name) => targetsOf(host, name, database)));
  const unknown = isRemoval(args) ? [] : names.filter((_, index) => found[index]!.length === 0);
  if (unknown.length > 0 && !outdater)
    fail(`Failed to list package ${unknown[0]}: there is no such package, group or file`);
  const targets = [...found.flat(), ...unknown.map((name) => ({ name, source: name, isFile: false }))];
  const { commands, due } = choose(args, targets, database);
  if (wantsUpgrades || commands.length > 0) hedge();
  const outputs = await Promise.all(commands.map((words) => simulate(host, words)));
  const refusal = outputs.find(({ rc }) => rc !== 0);
  if (refusal && !outdater) failWith(`Failed to list package(s) to ${isRemoval(args) ? 'remove' : 'install'}`, refusal);
  if (refusal) host.forecast!.doubt(`pacman refuses now, but may not after "${outdater}"`, outdater);
  const delta = (name: string, version: string): Delta => ({
    name,
    arch: '',
    before: database.installed.get(name) ?? null,
    after: isRemoval(args) && !args.upgrade ? null : version,
  });
  const lines = outputs.flatMap(({ stdout }) => [...stdout.matchAll(/^package (\S+) (\S+)$/gm)]);
  const told = new Map(lines.map(([, name, version]) => [name!, delta(name!, version!)]));
  // The real host may still have what a plan has removed.
  const untold = outdater ? due.filter((name) => !told.has(name)).map((name) => delta(name, SOME_VERSION)) : [];
  const isGuess = outdater !== undefined && (args.upgrade || refusal !== undefined || untold.length > 0);
  return { commands, deltas: stillDue(host.forecast, [...told.values(), ...untold]), isGuess };
}

/** The commands that are called for, and the packages that they surely change. */
function choose(
  args: Args,
  targets: readonly Target[],
  { installed, upgradable }: Database,
): { commands: string[][]; due: string[] } {
  if (args.upgrade)
    return { commands: upgradable.size > 0 ? [['-Su', ...splitWords(args.upgrade_extra_args)]] : [], due: [] };
  const command = (words: string[], operands: string[]): string[][] =>
    operands.length > 0 ? [[...words, ...splitWords(args.extra_args), '--', ...new Set(operands)]] : [];
  if (isRemoval(args)) {
    const due = targets.map(({ name }) => name).filter((name) => installed.has(name));
    return { commands: command(['-R', ...(args.force ? ['-dd'] : [])], due), due };
  }
  const wanted = targets.filter(({ name, isFile }) => isFile || !installed.has(name) || upgradable.has(name));
  const sources = (areFiles: boolean): string[] =>
    wanted.filter(({ isFile }) => isFile === areFiles).map(({ source }) => source);
  return {
    commands: [...command(['-S', '--needed'], sources(false)), ...command(['-U', '--needed'], sources(true))],
    due: wanted.map(({ name }) => name).filter((name) => !installed.has(name)),
  };
}

function simulate(host: Reader, words: readonly string[]): Promise<Output> {
  // pacman refuses to print a removal with --nosave.
  const printable = words.filter((word) => word !== '--nosave' && word !== '-n');
  return queryTool(host, pacman(['--print-format', 'package %n %v', printable]), { ok: 'any' });
}

function planTransaction(args: Args, { commands, deltas, isGuess }: Transaction): Plan {
  const removes = isRemoval(args) && !args.upgrade;
  if (deltas.length === 0) {
    if (args.upgrade) return { changes: [], result: { msg: 'Nothing to upgrade' } };
    return { changes: [], result: { packages: [], msg: `package(s) already ${removes ? 'absent' : 'installed'}` } };
  }
  const operation = runManager.plan({
    script: sh.all(commands.map((words) => pacman([removes && args.remove_nosave && '--nosave', words]))),
    deltas,
    isGuess,
    listFiles: sh`pacman -Qlq -- "$@"`,
    undo: [undoAdditions(REMOVAL, deltas)],
  });
  const listed = args.upgrade ? deltas.filter(({ before }) => before !== null) : deltas;
  const packages = removes
    ? listed.map(({ name, before }) => `${name}-${before}`)
    : listed.map(({ name }) => name).sort();
  const msg = args.upgrade ? 'System upgraded' : `${removes ? 'Removed' : 'Installed'} ${packages.length} package(s)`;
  const next = defineStage({
    read: (_, outputOf) => outputOf(operation)!,
    plan(output) {
      if (output.rc !== 0)
        failWith(`Failed to ${args.upgrade ? 'upgrade' : removes ? 'remove' : 'install'} package(s)`, output);
      return { changes: [], result: { msg, ...printed(output) } };
    },
  });
  return {
    changes: [operation],
    result: { packages },
    next,
    preview: { result: { msg: `Would have changed ${packages.length} package(s)` } },
  };
}
