// `runner undo`
import { existsSync } from 'node:fs';
import pLimit from 'p-limit';
import type { Settings } from '../config/settings.ts';
import { EXIT } from '../engine/run.ts';
import { RunnerError, UsageError } from '../errors/error.ts';
import { Connections } from '../host/connections.ts';
import { Unreachable } from '../host/failure.ts';
import { harmlessLine } from '../report/terminal/harmless.ts';
import { loadPalette, wantsColour } from '../report/terminal/palette.ts';
import { print } from '../report/terminal/print.ts';
import { describeFinding, isObstacle } from '../undo/findings.ts';
import { describeOmission, type RunRecord } from '../undo/record.ts';
import { groupBy } from '../values/group-by.ts';
import { plainContext, type CommandContext } from './context.ts';
import type { RunFlags } from './commands/run-flags.ts';
import { withInterrupt } from './interrupt.ts';
import { listJournals } from './journal/store.ts';
import { withFlags } from './session/flag-settings.ts';
import { lockMachines } from './session/locks.ts';
import { readPasswords } from './session/passwords.ts';
import { chooseRun, type ChosenRun } from './undo/choose.ts';
import { UndoMachine } from './undo/hosts.ts';
import { accountsAsJson, drawAccounts, isBack, type HostAccount } from './undo/output.ts';
import { openWorkspace, type Workspace } from './workspace.ts';

export interface UndoFlags extends Omit<RunFlags, 'output'> {
  readonly output: 'plain' | 'json';
  readonly yes?: boolean;
  readonly forget?: boolean;
}

const READING_FORKS = 100;

export async function undo(given: string | undefined, ownFlags: UndoFlags): Promise<number> {
  const run = chooseRun(given, plainContext().settings);
  const flags = inFolderOf(run, ownFlags);
  const plain = plainContext();
  const context = { ...plain, settings: withFlags(plain.settings, flags) };
  const workspace = await openWorkspace(context, { ...flags, limit: undefined }, run.header.playbooks);
  const hosts = hostsOf(run, workspace, flags.limit);
  const connections = new Connections({ ...context, passwords: await readPasswords(context) });
  if (!flags.check) lockMachines(connections, context.settings, 'runner undo');
  return withInterrupt(async (signal, killSignal) => {
    const undoContext = { header: run.header, variables: workspace.variables, connections, signal: killSignal };
    const machines = [...run.record.machines.values()].flatMap((recorded) => {
      const own = [...recorded.hosts.keys()].filter((host) => hosts.has(host));
      return own.length > 0 ? [new UndoMachine(recorded, own, undoContext)] : [];
    });
    try {
      return await (flags.forget ? forget : takeBack)({ run, flags, context, hosts, machines, signal });
    } catch (error) {
      if (!signal.aborted) throw error;
      process.stderr.write(`Interrupted. "runner undo ${run.file.id}" does the rest.\n`);
      return EXIT.interrupted;
    } finally {
      await connections.close();
    }
  });
}

interface Undoing {
  readonly run: ChosenRun;
  readonly flags: UndoFlags;
  readonly context: CommandContext;
  readonly hosts: ReadonlySet<string>;
  readonly machines: readonly UndoMachine[];
  readonly signal: AbortSignal;
}

/** The run's flags and settings hold again, and they name files from where it was started. */
function inFolderOf({ header }: ChosenRun, flags: UndoFlags): UndoFlags {
  // Flags that are given now name files from here.
  const namesFiles = flags.inventory ?? flags.privateKey ?? flags.vaultPasswordFile ?? flags.vaultId ?? flags.extraVars;
  if (header.cwd !== process.cwd() && !namesFiles && existsSync(header.cwd)) process.chdir(header.cwd);
  const replaced = {
    ...((flags.vaultId ?? flags.vaultPasswordFile ?? flags.askVaultPass) && {
      vaultId: [],
      vaultPasswordFile: [],
      askVaultPass: false,
    }),
    ...(flags.becomePasswordFile && { askBecomePass: false }),
    ...(flags.connectionPasswordFile && { askPass: false }),
  };
  return { ...header.flags, ...replaced, ...flags };
}

function hostsOf(
  { record, file }: ChosenRun,
  { variables: { inventory } }: Workspace,
  limit: string | undefined,
): Set<string> {
  // A host may have come from `add_host`, or have left the inventory since.
  const allowed = limit === undefined ? undefined : new Set([...inventory.match(limit), ...limit.split(/[,:]/)]);
  const hosts = record.hosts.filter((host) => allowed?.has(host) ?? true);
  if (hosts.length > 0) return new Set(hosts);
  throw new RunnerError('nothing-to-undo', `nothing of run ${file.id} is left to undo${limit ? ` on ${limit}` : ''}`);
}

async function takeBack(undoing: Undoing): Promise<number> {
  const { run, flags, context, hosts, machines, signal } = undoing;
  const { settings, prompter } = context;
  const style = {
    palette: await loadPalette(wantsColour(process.stdout, settings)),
    isVerbose: Boolean(flags.verbose),
  };
  const isJson = flags.output === 'json';
  const tell = (isCheck: boolean): number => {
    const accounts = accountsOf(hosts, machines, run.record);
    if (!isJson) print(drawAccounts(accounts, isCheck, style));
    else if (!isCheck || flags.check) print(accountsAsJson(run.file.id, isCheck, accounts));
    return accounts.some(({ unreachable }) => unreachable)
      ? EXIT.unreachable
      : accounts.every(isBack)
        ? EXIT.ok
        : EXIT.failed;
  };
  if (!isJson) print(`${headingOf(run)}\n\n`);
  await each(machines, READING_FORKS, signal, (machine) => machine.undo('check'));
  const expected = tell(true);
  if (flags.check) return expected;
  if (
    prompter.interactive &&
    !flags.yes &&
    !/^y(es)?$/i.test((await prompter.ask('Undo it? [y/N] ', { signal }))?.trim() ?? '')
  ) {
    process.stderr.write('Nothing was changed.\n');
    return 1;
  }
  barResume(run, hosts, settings);
  await each(machines, settings.get('DEFAULT_FORKS'), signal, (machine) => machine.undo('restore'));
  const finished = accountsOf(hosts, machines, run.record).filter(({ left, error }) => left.length === 0 && !error);
  if (!isJson) print('\n');
  const status = tell(false);
  await close(
    undoing,
    finished.map(({ host }) => host),
  );
  if (!isJson && finished.length < hosts.size)
    print(`"runner undo" tries the rest again, and "runner undo --forget" gives it up.\n`);
  return status;
}

/** Old content goes only once the record says that it is no longer needed. */
async function close({ run: { file, record }, machines, signal }: Undoing, hosts: readonly string[]): Promise<void> {
  for (const host of hosts) {
    file.append({ undone: host });
    record.add({ undone: host });
  }
  const spent = machines.filter(({ recorded }) => [...recorded.hosts.keys()].every((host) => record.undone.has(host)));
  await each(spent, READING_FORKS, signal, (machine) => machine.forget());
  if (record.hosts.length === 0) file.remove();
}

async function forget(undoing: Undoing): Promise<number> {
  const { run, flags, hosts, machines, context } = undoing;
  if (flags.check) throw new UsageError('usage', '--forget cannot go with --check');
  await close(undoing, [...hosts]);
  const stuck = machines.filter(({ problem }) => problem && problem.code !== 'undo-gone');
  for (const { hosts: names, recorded, problem } of stuck) {
    const message = `old content stays on ${names.join(', ')}: ${problem!.message}`;
    context.warn({
      code: 'undo-kept',
      message,
      hint: `Remove ${recorded.stores.map(({ folder }) => folder).join(' and ')}.`,
    });
  }
  print(`Run ${run.file.id} can no longer be undone${flags.limit ? ` on ${harmlessLine(flags.limit)}` : ''}.\n`);
  return stuck.length > 0 ? EXIT.unreachable : EXIT.ok;
}

async function each(
  machines: readonly UndoMachine[],
  atOnce: number,
  signal: AbortSignal,
  work: (machine: UndoMachine) => Promise<void>,
): Promise<void> {
  await pLimit(atOnce).map(machines, (machine) => (signal.aborted ? undefined : work(machine)));
  signal.throwIfAborted();
}

/** A resume would count on steps that are no longer done. */
function barResume({ file }: ChosenRun, hosts: ReadonlySet<string>, settings: Settings): void {
  for (const journal of listJournals(settings))
    if (journal.id >= file.id) for (const host of hosts) journal.overtake(host);
}

function headingOf({ file, header }: ChosenRun): string {
  const what = header.playbooks.join(' ') || 'a one-off task';
  return harmlessLine(
    `Run ${file.id}: ${what}, started ${new Date(header.time).toISOString().slice(0, 19).replace('T', ' ')} UTC`,
  );
}

function accountsOf(hosts: ReadonlySet<string>, machines: readonly UndoMachine[], record: RunRecord): HostAccount[] {
  const omissions = groupBy(record.omissions.values(), ({ host }) => host);
  const byHost = groupBy(
    machines.flatMap((machine) => machine.hosts.map((host) => ({ host, machine }))),
    ({ host }) => host,
  );
  return Array.from(hosts, (host) => {
    const own = byHost.get(host)?.map(({ machine }) => machine) ?? [];
    const problem = own.find((machine) => machine.problem)?.problem;
    const findings = own.flatMap((machine) =>
      machine.problem ? [] : machine.findings.filter((one) => one.host === host || one.host === ''),
    );
    return {
      host,
      undone: findings.filter((one) => !isObstacle(one)).map(describeFinding),
      left: findings.filter(isObstacle).map(describeFinding),
      irreversible: [...new Set(omissions.get(host)?.map(describeOmission))],
      error: problem?.message,
      unreachable: problem instanceof Unreachable,
    };
  });
}
