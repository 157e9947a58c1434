// A resident is a process that a command leaves behind to serve later commands of the same shell. It is killed with
// an interrupted command, and has gone before the scratch folder is removed. Only on Linux.
//
// It is registered in a file of the scratch folder, with one line: its process id, its start time, the descriptor of a
// pipe that ends when it does, and anything that its clients need.
import { sh, type Script } from '../script.ts';

/** Set in each `run` to the process id of the session's shell. */
export const OWNER = '__runner_owner';

/** The file that registers one of the residents of a shell, as a shell word. */
export function residentFile(scratch: string, name: string): Script {
  return sh`${scratch}/.resident."$${sh.raw(OWNER)}".${name}`;
}

/**
 * Defines `__runner_resident FILE`, which succeeds if that very process still runs. It sets `__runner_pid`,
 * `__runner_pipe_fd` and `__runner_rest` from the file, and starts no process. It runs in a trap too, where bash gives
 * a bare `return` the status from before the trap.
 */
export const FIND_RESIDENT = `__runner_resident() {
  [ -O "$1" ] && read -r __runner_pid __runner_started __runner_pipe_fd __runner_rest <"$1" || return 1
  read -r __runner_line <"/proc/$__runner_pid/stat" || return 1
  set -- \${__runner_line##*) }
  [ "\${20}" = "$__runner_started" ]
} 2>/dev/null`;

/** Defines `__runner_end_resident FILE`, which kills it and waits until it has gone. It needs `FIND_RESIDENT`. */
export const END_RESIDENT = `__runner_end_resident() {
  __runner_resident "$1" || return 0
  { kill -9 "$__runner_pid" && while read -r __runner_line; do :; done; } <"/proc/$__runner_pid/fd/$__runner_pipe_fd"
} 2>/dev/null`;

/** Stops a shell's residents, so that they start nothing more, and lists them in `$residents`. */
export function stopResidentsCode(shell: number): string {
  return `residents=
for file in "$__runner_scratch"/.resident.${shell}.*; do
  __runner_resident "$file" && kill -STOP "$__runner_pid" && residents="$residents $__runner_pid"
done`;
}
