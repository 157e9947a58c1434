// `runner undo`: finds the run, and the way to its hosts.
import { existsSync } from 'node:fs';
import { EXIT } from '../engine/run.ts';
import { RunnerError } from '../errors/error.ts';
import { Connections } from '../host/connections.ts';
import { CLAIM_SECONDS } from '../host/lock-code.ts';
import { harmlessLine } from '../report/terminal/harmless.ts';
import { plainContext } from './context.ts';
import { withInterrupt } from './interrupt.ts';
import { withSavedOptions } from './plan-file/options.ts';
import { withFlags } from './session/flag-settings.ts';
import { lockMachines } from './session/locks.ts';
import { readPasswords } from './session/passwords.ts';
import { chooseRun, type ChosenRun } from './undo/choose.ts';
import { UndoMachine } from './undo/hosts.ts';
import { forget, takeBack, type UndoFlags } from './undo/take-back.ts';
import { openWorkspace, type Workspace } from './workspace.ts';

export async function undo(given: string | undefined, ownFlags: UndoFlags): Promise<number> {
  const run = chooseRun(given, plainContext().settings);
  const flags = inFolderOf(run, ownFlags);
  const plain = plainContext();
  const context = { ...plain, settings: withFlags(plain.settings, flags) };
  const workspace = await openWorkspace(context, { ...flags, limit: undefined }, run.header.playbooks);
  const hosts = hostsOf(run, workspace, flags.limit);
  const connections = new Connections({
    ...context,
    passwords: await readPasswords(context),
    plugins: workspace.hostPlugins,
  });
  if (!flags.check) lockMachines(connections, context.settings, 'runner undo', sayWaiting);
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

/** A run or an undo that was killed keeps its lock until its last command on the host has ended. */
function sayWaiting(host: string, holder: string): void {
  process.stderr.write(
    `${harmlessLine(`Waiting up to ${CLAIM_SECONDS} seconds for ${host}, which is locked by ${holder}`)}.\n`,
  );
}

/** The run's flags and settings hold again, and they name files from where it was started. */
function inFolderOf({ header }: ChosenRun, flags: UndoFlags): UndoFlags {
  // Flags that are given now name files from here.
  const namesFiles = flags.inventory ?? flags.privateKey ?? flags.vaultPasswordFile ?? flags.vaultId ?? flags.extraVars;
  if (header.cwd !== process.cwd() && !namesFiles && existsSync(header.cwd)) process.chdir(header.cwd);
  return withSavedOptions(flags, header.flags);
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
