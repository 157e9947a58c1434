// Hands a call to the Python that an earlier call left on the host, if there is one. `runner_host/server.py` is its side.
import { basename } from 'node:path';
import type { Host } from '../../host/host.ts';
import { sh, type Script, type Word } from '../../host/script.ts';
import { END_RESIDENT, FIND_RESIDENT, OWNER, residentFile } from '../../host/session/residents.ts';
import type { Task } from '../../sdk/task.ts';
import { toJson } from '../../values/json.ts';
import { remember } from '../../values/remember.ts';
import { Dict } from '../../values/value.ts';
import type { RemoteCodeDir } from './remote-code-dir.ts';

export interface WarmPython {
  /** The interpreter, as a path or a name on `PATH`. */
  readonly program: string;
  /** Stands for the code directory, the command line and the `environment`, all of which Python reads as it starts. */
  readonly setup: string;
  readonly file: Script;
}

/** A shell keeps at most this many, so that a loop with an `environment` for each item does not fill the host. */
const MAX_PYTHONS = 4;

/** The warm Python for this call, whether or not it runs yet. `words` is the interpreter's command line. */
export async function warmPython(
  words: readonly string[],
  codeDir: RemoteCodeDir,
  host: Host,
  task: Task,
): Promise<WarmPython | undefined> {
  const [program, ...options] = basename(words[0] ?? '') === 'env' ? words.slice(1) : words;
  if (program === undefined || options.some((word) => !word.startsWith('-'))) return undefined;
  const environments = (await task.rendering(() => task.internals.keywords().get('environment'))) as Dict[];
  // /proc shows a process's environment for as long as it runs.
  if (task.internals.hidden && environments.some(({ size }) => size > 0)) return undefined;
  const { setups, folder } = codeDir;
  const number = remember(setups, toJson([[...words], environments]), () => setups.size);
  const file = residentFile((await host.account()).scratch, `python${number % MAX_PYTHONS}`);
  return { program, setup: `${basename(folder)}-${number}`, file };
}

/** Runs launcher.py with the interpreter in `"$@"`, unless the warm Python takes the request. */
export function launcherCall({ folder }: RemoteCodeDir, warm: WarmPython | undefined, request: string[]): Script {
  // There is no `exec`, so that the shell names a signal that ends the module, as it does for a fork.
  const afresh = (...more: Word[]): Script => sh`"$@" ${folder} ${request} ${more}; exit`;
  if (!warm) return afresh();
  const { program, setup, file } = warm;
  const owner = sh.raw(`"$${OWNER}"`);
  return sh`${sh.raw(FIND_RESIDENT)}
${sh.raw(END_RESIDENT)}
if __runner_resident ${file} && [ "\${__runner_rest#* }" = ${setup} ]; then
  { ${askServer(request)}; } 5</proc/self/fd/0 6>&1 7>&2 2>/dev/null 8<"/proc/$__runner_pid/fd/\${__runner_rest% *}"
fi
__runner_end_resident ${file}
${afresh(program, owner, file, setup)}`;
}

/**
 * Ends the script as the module ends, and goes on only if it has not begun. A signal is repeated on a child, for the
 * shell to name. The module's standard streams are descriptors 5 to 7, and the answers come on 8. Descriptor 5 is opened
 * anew, because bash crashes if it copies an input that has replaced its script.
 */
function askServer(request: string[]): Script {
  return sh`read -r __runner_self __runner_line </proc/self/stat
  __runner_status=
  printf '%s %s\n' "$__runner_self" ${request.join(' ')} 1<>"/proc/$__runner_pid/fd/$__runner_pipe_fd" &&
  while read -r __runner_client __runner_line <&8; do
    [ "$__runner_client" = "$__runner_self" ] || continue
    __runner_status=$__runner_line
    [ "$__runner_status" = begun ] || break
  done
  case $__runner_status in
    begun) exit 137 ;;
    -*) ulimit -c 0; { /bin/sh -c 'kill "$1" $$' sh "$__runner_status"; exit; } 2>&7 ;;
    ?*) exit "$__runner_status" ;;
  esac`;
}
