import { hasProgram, sh, withAdminPath, type Inverse } from 'playbook-runner';
import { printState, UNPLANNED } from '../undo/shell.ts';
import { DEFINE_EDITS, DEFINE_LOOKUPS, DEFINE_OWNED, KEEP_TABLES } from './undo-tables.ts';

/** For any change that may create, renumber or remove the group. */
export function undoGroup(name: string): Inverse {
  const start = sh`name=${name}; ${DEFINE_LOOKUPS}`;
  return {
    subject: 'group',
    state: sh`name=${name} awk -F : '$1 "" == ENVIRON["name"] { print $1 "\t" $3 }' /etc/group`,
    keep: KEEP_TABLES,
    obstacles: sh`${start}; ${DEFINE_OWNED}
read -r _ before after
leave() { ${printState(name, sh`"$1"`)}; exit; }
if [ "$before" != - ]; then
  other=$(newcomer group 3 "$before")
  [ -z "$other" ] || leave "its number has been given to the group $other"
  exit 0
fi
user=$(row /etc/group | cut -d : -f 4 | tr , '\n' | grep . | name=$name awk '{ print "user " $0 " membership of " ENVIRON["name"] }' |
  ${UNPLANNED} | cut -d ' ' -f 2 | head -n 1)
[ -z "$user" ] || leave "$user is a member of it"
[ "$(holders /etc/group 3 "$after")" = "$name" ] || exit 0
user=$(holders /etc/passwd 4 "$after" | sed 's/.*/user & account/' | ${UNPLANNED} | cut -d ' ' -f 2 | head -n 1)
[ -z "$user" ] || leave "it is the primary group of $user"
set --
for user in $(sed -n 's/^user \(.*\) account$/\1/p' "$planned"); do set -- "$@" ! -user "$user"; done
file=$(owned -group "$after" "$@")
[ -z "$file" ] || leave "$file belongs to it, and would pass to the next group with its number"`,
    restore: withAdminPath(sh`${start}; ${DEFINE_EDITS}
read -r _ before after
if [ "$before" = - ] || [ "$after" = - ]; then
  put_rows gshadow group
elif ${hasProgram('groupmod')}; then
  groupmod -o -g "$before" "$name"
else
  put_fields group 3
fi`),
  };
}
