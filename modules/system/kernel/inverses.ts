// The inverses of changes to the running kernel's parameters and modules.
import { sh, withAdminPath, type Inverse } from 'playbook-runner';

export function undoParameters(names: readonly string[]): Inverse[] {
  const plain = names.filter((name) => !/[*?[]/.test(name));
  const patterns = names
    .filter((name) => !plain.includes(name))
    .map((name) => ({ subject: `sysctl ${name}`, irreversible: 'the old values behind a pattern are not recorded' }));
  if (plain.length === 0) return patterns;
  // The `=` stays with a value, which may be empty.
  const inverse = {
    subject: 'sysctl',
    state: withAdminPath(
      sh`sysctl -e -- ${plain} 2>/dev/null | awk '{ gsub(/\t/, " "); if (sub(/ = ?/, "\t=")) print }'`,
    ),
    restore: withAdminPath(sh`while IFS=$(printf '\t') read -r name before _; do sysctl -w -- "$name$before"; done`),
  };
  return [...patterns, inverse];
}

/** Other modules are loaded and unloaded along with one. Each round unloads those that the round before has set free. */
export const UNDO_MODULES: Inverse = {
  subject: 'kernel module',
  state: withAdminPath(sh`lsmod 2>/dev/null | awk 'NR > 1 { print $1 "\tloaded" }'`),
  restore: withAdminPath(sh`new=
while read -r name before _; do
  if [ "$before" = - ]; then new="$new $name"; else modprobe "$name" </dev/null; fi
done
while [ -n "$new" ]; do
  busy=
  for name in $new; do rmmod "$name" || busy="$busy $name"; done
  [ "$busy" != "$new" ] || exit
  new=$busy
done`),
};
