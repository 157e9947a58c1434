// A package manager that is killed leaves its database half written, and every later one refuses to work.
import { quote } from '../script.ts';
import { connectToRelay, startRelay } from './relays.ts';
import { END_RESIDENT, FIND_RESIDENT } from './residents.ts';

/** By the names of their processes, which Linux cuts at 15 characters. */
export const PACKAGE_MANAGERS = [
  'apt apt-get apt-mark aptitude dpkg dpkg-reconfigur unattended-upgr',
  'dnf dnf-3 dnf4 dnf5 microdnf tdnf yum rpm zypper',
  'apk pacman pkg pip pip3 gem',
].flatMap((names) => names.split(' '));

const AS_A_WORD = new RegExp(
  `(?:^|[\\s'";&|(\`]|bin/)(?:${PACKAGE_MANAGERS.map((name) => (name.length === 15 ? `${name}\\w*` : name)).join('|')})[\\s'"]`,
);

/** Whether this shell code may start one. A wrong yes costs only a few processes. */
export function namesPackageManager(code: string): boolean {
  return AS_A_WORD.test(code);
}

/**
 * Runs `code` so that it outlives its session unharmed. Its output passes through relays that go on reading when nobody
 * listens any more, so it gets no SIGPIPE, and a `.keep.PID` file holds off the removal of the scratch folder.
 */
export function outlivingSession(code: string, scratch: string): string {
  const relay = 'cat || exec cat >/dev/null 2>&1';
  return `set -- ${quote(scratch)}/.keep.$$
: >"$1" && mkfifo -m 600 "$1-out" "$1-err" || exit
${startRelay(relay, '"$1-out"', '3<&- 2>/dev/null')}
${startRelay(relay, '"$1-err"', '3<&- >&2 2>/dev/null')}
(${connectToRelay(1, '"$1-out"')}; ${connectToRelay(2, '"$1-err"')}; set --; ${code})
set -- $? "$1"; rm -f "$2" "$2-out" "$2-err"; exit "$1"`;
}

/** Defines `__runner_remove`, which ends a scratch folder's residents, and removes it unless such a command still runs. */
export const REMOVE_SCRATCH = `${FIND_RESIDENT}
${END_RESIDENT}
__runner_remove() {
  for __runner_file in "$1"/.resident.*; do __runner_end_resident "$__runner_file"; done
  for __runner_file in "$1"/.keep.*[0-9]; do kill -0 "\${__runner_file##*.}" && return; done
  rm -rf "$1"
}`;
