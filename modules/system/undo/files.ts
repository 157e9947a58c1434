import { sh, withAdminPath, type Inverse, type Script } from 'playbook-runner';
import { printState, SUM } from './shell.ts';

interface WrittenFiles {
  /** What undo calls them. */
  readonly name: string;
  /** A script prints them before the change, one a line. */
  readonly paths: readonly string[] | Script;
  /** Follows a restore. */
  readonly notify?: Script | undefined;
}

const DESCRIBE = sh`describe() {
  if [ -L "$1" ]; then echo "link $(readlink "$1")"; elif [ -e "$1" ]; then echo "$(stat -c '%f %u %g' "$1") $(${SUM} <"$1")"; else echo; fi
}`;

/** Takes back what a program does to some files and links. They belong together, so all go back or none. */
export function undoFiles({ name, paths, notify }: WrittenFiles): Inverse {
  const list = 'text' in paths ? paths : sh`printf '%s\n' ${paths}`;
  return {
    subject: '',
    // A restore that was cut off has left a mixture, which is still the run's.
    state: sh`[ ! -e restoring ] || exec cat after
[ -e paths ] || { ${list}; } >paths || exit
${DESCRIBE}
all=$(while IFS= read -r path; do describe "$path"; done <paths)
[ -z "$all" ] || ${printState(name, sh`"$(echo "$all" | ${SUM})"`)}`,
    keep: sh`number=0
while IFS= read -r path; do
  number=$((number + 1))
  if [ -f "$path" ] || [ -L "$path" ]; then (umask 0; cp -a "$path" "$number.old") || exit; fi
done <paths`,
    obstacles: sh`cat paths >>"$planned"`,
    restore: withAdminPath(sh`${DESCRIBE}
: >restoring
number=0
while IFS= read -r path; do
  old=$((number += 1)).old draft=$path.runner-undo
  if [ "$(describe "$path")" = "$(describe "$old")" ]; then
    :
  elif [ -e "$old" ] || [ -L "$old" ]; then
    rm -f "$draft" && (umask 0; cp -a "$old" "$draft") && mv -fT "$draft" "$path" || { rm -f "$draft"; false; }
  else
    rm -f "$path"
  fi || { [ "$number" != 1 ] || rm -f restoring; exit 1; }
done <paths
rm -f restoring
${notify}`),
  };
}
