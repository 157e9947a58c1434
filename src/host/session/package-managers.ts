// A package manager that is killed leaves its database half written, and every later one refuses to work.
import { quote } from '../script.ts';
import { connectToRelay, PASS_ON, startRelay } from './relays.ts';
import { END_RESIDENT, FIND_RESIDENT, OWNER } from './residents.ts';

/** By the names of their processes, which Linux cuts at 15 characters. */
export const PACKAGE_MANAGERS = [
  'apt apt-get apt-mark aptitude dpkg dpkg-reconfigur unattended-upgr',
  'dnf dnf-3 dnf4 dnf5 microdnf tdnf yum rpm zypper',
  'apk pacman pkg pip pip3 gem',
].flatMap((names) => names.split(' '));

/**
 * Runs `code` so that it outlives its session unharmed. It has relays in its own process group, and a file
 * `.keep.OWNER.PID` holds off the removal of the scratch folder.
 */
export function outlivingSession(code: string, scratch: string): string {
  return `set -- ${quote(scratch)}/.keep.$${OWNER}.$$
: >"$1" && mkfifo -m 600 "$1-out" "$1-err" || exit
(${startRelay(PASS_ON, '"$1-out"', '3<&- 2>/dev/null')}
${startRelay(PASS_ON, '"$1-err"', '3<&- >&2 2>/dev/null')})
${connectToRelay(1, '"$1-out"')}; ${connectToRelay(2, '"$1-err"')}; set --; ${code}`;
}

/** For the session's shell, once such a command has ended. `scratch` is a shell word. */
export function releaseScratch(scratch: string): string {
  return `rm -f ${scratch}/.keep.$$.*`;
}

/** Defines `__runner_remove`, which ends a scratch folder's residents, and removes it unless such a command still runs. */
export const REMOVE_SCRATCH = `${FIND_RESIDENT}
${END_RESIDENT}
__runner_remove() {
  for __runner_file in "$1"/.resident.*; do __runner_end_resident "$__runner_file"; done
  for __runner_file in "$1"/.keep.*[0-9]; do kill -0 "\${__runner_file##*.}" && return; done
  rm -rf "$1"
}`;
