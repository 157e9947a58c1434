// Undoing a new home. It goes only while it holds nothing but what it was made with.
import { posix } from 'node:path';
import { sh, type Inverse } from 'playbook-runner';
import { undoFolder } from '../undo/folders.ts';
import { DEFINE_BAR, printState, UNPLANNED } from '../undo/shell.ts';

/** For the folder `$home`. */
export const NEW_HOME = {
  keep: sh`[ -e "$home" ] || [ -L "$home" ] || : >home-is-new`,
  /** The first state that finds the home notes what it holds. */
  state: sh`if [ -e home-is-new ] && [ -e "$home" ]; then
  [ -e manifest ] || { find "$home" -exec stat -c '%f:%u:%g  %n' {} + && find "$home" -type f -exec sha1sum {} +; } >manifest
  ${printState(sh`"home $home"`, sh`present`)}
fi`,
  /** Prints a path in it that is new or changed. The empty folders for a task's temporary files do not count. */
  foreign: sh`foreign() { find "$home" ! \( -type d \( -path '*/.ansible' -o -path '*/.ansible/tmp' \) \) "$@" {} + 2>&1 |
  grep -vxFf manifest | sed 's/^[^ ]*  //' | ${UNPLANNED} | head -n 1 | grep .; }
[ ! -e manifest ] || [ ! -e "$home" ] || foreign -exec stat -c '%f:%u:%g  %n' || foreign -type f -exec sha1sum ||
  find "$home" >>"$planned"`,
  restore: sh`[ ! -e manifest ] || rm -rf -- "$home"`,
};

export function undoHome(name: string, home: string): Inverse[] {
  const inverse = {
    subject: `user ${name}`,
    state: sh`home=${home}; ${NEW_HOME.state}`,
    keep: sh`home=${home}; ${NEW_HOME.keep}`,
    obstacles: sh`home=${home}; ${DEFINE_BAR}
file=$(${NEW_HOME.foreign})
[ -z "$file" ] || bar "it holds other data, such as $file"`,
    restore: sh`home=${home}; ${NEW_HOME.restore}`,
  };
  return [undoFolder(posix.dirname(home)), inverse];
}
