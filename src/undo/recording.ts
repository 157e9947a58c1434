// Applies changes such that their inverses are on the host before anything is changed.
import { RunnerError } from '../errors/error.ts';
import { CommandFailed, Unreachable } from '../host/failure.ts';
import type { CommandOptions, Host, Output } from '../host/host.ts';
import { sh, type Script } from '../host/script.ts';
import { fileName, recordCode, sealCode, type EntryFile } from './entries.ts';
import { recording, type Store } from './store.ts';

/** ENOSPC. Other programs use it too, so the mark must match as well. */
const UNRECORDED = 28;
const MARK = '[runner: not recorded]';

export function unrecorded(reason: string): RunnerError {
  return new RunnerError(
    'undo-unrecorded',
    `nothing was changed, since the way back could not be recorded: ${reason}`,
    {
      hint: reason.endsWith('which the host lacks')
        ? 'Install it first (find and xargs are in findutils), or run without undo.'
        : 'Make room on the host, or see the settings undo_dir and undo_megabytes.',
    },
  );
}

/** `roomKb`, if not 0, is checked against the store's limit. `spare` is a way to the host that outlasts the task's timeout. */
export async function applyRecorded<T>(
  { host, spare }: { readonly host: Host; readonly spare: () => Host },
  store: Store,
  file: EntryFile,
  roomKb: number,
  apply: (host: Host) => Promise<T>,
): Promise<T> {
  const scripted = file.inverses.flatMap((inverse, index) => ('file' in inverse ? [] : [file.first + index]));
  const seal = sealCode(file);
  let pending: Script | undefined =
    sh`${recording(store, recordCode(file, roomKb))} >&2 || { echo ${MARK} >&2; exit ${UNRECORDED}; }`;

  async function send(script: Script, options: CommandOptions = {}): Promise<Output> {
    const first = pending;
    pending = undefined;
    const output = await host.run(sh`${first}${sh.raw('\n')}${script}`, { ...options, ok: 'any' });
    const { rc, stderr } = output;
    if (first && rc === UNRECORDED && stderr.trimEnd().endsWith(MARK)) {
      pending = first;
      throw unrecorded(stderr.slice(0, stderr.lastIndexOf(MARK)).trim());
    }
    const { ok = [0] } = options;
    if (ok !== 'any' && !ok.includes(rc)) throw new CommandFailed(output);
    return output;
  }

  // The seal shares the change's request, so that it is made even if the change cuts the connection.
  const sealed = (script: Script): Script =>
    seal
      ? sh`${markBusy(store, file)}; (${script}${sh.raw('\n')}); set -- $?; ${recording(store, seal)} >/dev/null 2>&1; exit "$1"`
      : script;
  // File operations change nothing but through `run`, so their first command can take the record along.
  if (scripted.length > 0) await send(sh`:`, { brief: true });
  let output: T;
  let hasRun = false;
  const run: Host['run'] = (script, options) => {
    hasRun = true;
    return send(sealed(script), options);
  };
  try {
    output = await apply(withRun(host, run));
  } catch (error) {
    if (!pending && error instanceof RunnerError && !(error instanceof Unreachable))
      await discard(spare(), store, file);
    throw error;
  }
  // An inverse that has been sealed needs no further request.
  const isSealed = hasRun && file.inverses.every((one) => 'file' in one || 'members' in one || one.state);
  if (scripted.length > 0 && !isSealed) await host.run(recording(store, sh`complete ${scripted}`), { brief: true });
  return output;
}

/** Notes the process that makes the change, which an undo waits for if the controller is killed meanwhile. */
function markBusy({ folder }: Store, { first }: EntryFile): Script {
  return sh`{ read -r __runner_busy </proc/self/stat && printf '%s\n' "$__runner_busy" >${`${folder}/${first}.busy`}; } 2>/dev/null`;
}

/**
 * Notes what a failed change has left, since one that was killed has not. Then it closes the entries that have nothing
 * to undo, so that later edits are not put down to the run.
 */
async function discard(host: Host, store: Store, file: EntryFile): Promise<void> {
  const seal = recording(store, sealCode(file) ?? sh`:`);
  // The failure of the change is the one to report.
  await host.run(sh`set -- 1; ${seal}; sh ${store.folder}/undo.sh discard ${fileName(file)}`).catch(() => undefined);
}

function withRun(host: Host, run: Host['run']): Host {
  return {
    name: host.name,
    account: () => host.account(),
    query: (command, options) => host.query(command, options),
    expand: (text) => host.expand(text),
    disconnect: (user) => host.disconnect(user),
    route: () => host.route(),
    run,
  };
}
