// The inverses of creating, changing and removing a user.
import { posix } from 'node:path';
import { hasProgram, sh, withAdminPath, type Inverse, type Script } from 'playbook-runner';
import { undoFolder } from '../undo/folders.ts';
import { DEFINE_BAR, printState, UNPLANNED } from '../undo/shell.ts';
import type { User } from './database.ts';
import { undoGroup } from './undo-group.ts';
import { NEW_HOME } from './undo-home.ts';
import { DEFINE_EDITS, DEFINE_LOOKUPS, DEFINE_OWNED, KEEP_TABLES } from './undo-tables.ts';
import { isSet, type UserChange } from './user-state.ts';

/** The names are account, password, expiry, and a membership for each group. A bare lock counts as no password. */
function printAccount(withExpiry = true): Script {
  return sh`set -- /etc/passwd /etc/group
[ ! -r /etc/shadow ] || set -- "$@" /etc/shadow
name=$name awk -F : -v OFS='\t' -v expiry=${Number(withExpiry)} '
  FILENAME == "/etc/group" { if (index("," $4 ",", "," ENVIRON["name"] ",")) print "membership of " $1, "yes"; next }
  $1 "" != ENVIRON["name"] { next }
  FILENAME == "/etc/passwd" { gsub(/\t/, " "); print "account", $0; next }
  $2 !~ /^!!?$/ { print "password", $2 ":" $3 }
  expiry == 1 { print "expiry", $4 ":" $5 ":" $6 ":" $7 ":" $8 }' "$@" || exit`;
}

/** Reads the names to restore, and does the memberships. `chosen NAME` asks about another. */
const RESTORE_MEMBERSHIPS = sh`${DEFINE_EDITS}
cut -f 1 >names
chosen() { grep -qx "$1" names; }
sed -n 's/^membership of //p' names | while IFS= read -r one; do
  put_member gshadow 4 "$one" && put_member group 4 "$one" || exit
done || exit`;

/** A check expects the services that it will stop to take their processes along. */
const BAR_IF_BUSY = sh`for status in $(grep -ls "^Uid:[[:space:]]*$uid[[:space:]]" /proc/[0-9]*/status); do
  grep -q '^State:[[:space:]]*[^Z[:space:]]' "$status" 2>/dev/null || continue
  grep -q ' running state$' "$planned" && grep -qs /system.slice/ "\${status%/*}/cgroup" && continue
  process=\${status%/*}
  bar "the user has running processes, such as \${process##*/}"
done`;

const BAR_IF_UID_TAKEN = sh`other=$(newcomer passwd 3 "$(row passwd | cut -d : -f 3)")
[ -z "$other" ] || bar "its uid has been given to $other"`;

export function undoSave(change: UserChange): Inverse[] {
  const { name, found, edits } = change;
  const parents = edits.home ? [undoFolder(posix.dirname(edits.home))] : [];
  return found.user
    ? [...parents, undoChange(found.user, change)]
    : [...parents, undoGroup(name), undoCreation(change)];
}

/**
 * An account that still owns files stays, so that its uid does not hand them to the next user. It loses the password and
 * the groups that the run gave it.
 */
function undoCreation({ name, edits, options }: UserChange): Inverse {
  const usualHome = sh`
[ ! -r /etc/default/useradd ] || while IFS= read -r line || [ -n "$line" ]; do
  case $line in HOME=*) home=\${line#HOME=} ;; esac
done </etc/default/useradd
home=\${home:-/home}/$name`;
  const start = sh`name=${name}; [ ! -e home ] || IFS= read -r home <home`;
  return {
    subject: `user ${name}`,
    state: sh`${start}; ${printAccount(false)}; ${NEW_HOME.state}`,
    keep: sh`${start}; home=${edits.home ?? usualHome}
printf '%s\n' "$home" >home
${NEW_HOME.keep}
for spool in /var/mail/"$name" /var/spool/mail/"$name"; do [ -e "$spool" ] || printf '%s\n' "$spool"; done >spools
${KEEP_TABLES}`,
    obstacles: sh`${start}; ${DEFINE_BAR}; ${DEFINE_LOOKUPS}; ${DEFINE_OWNED}
uid=$(row /etc/passwd | cut -d : -f 3)
[ -n "$uid" ] || exit 0
[ "$(holders /etc/passwd 3 "$uid")" = "$name" ] || uid=
[ -z "$uid" ] || ${BAR_IF_BUSY}
stay() { ${printState('account', sh`"$1"`)}; ${printState(sh`"home $home"`, sh`"\${2:-its account stays}"`)}; exit; }
changed=$(grep -vxFf after now | cut -f 1 | name=$name awk '{ print "user " ENVIRON["name"] " " $0 }' | ${UNPLANNED})
[ -z "$changed" ] || stay 'it has changed since the run'
why='it stays without the password and groups that the run gave it, so that the next user with its uid does not get'
file=$(${NEW_HOME.foreign})
[ -z "$file" ] || stay "$why its home" "it holds other data, such as $file"
[ ! -e manifest ] || skipped=$home
[ -z "$uid" ] || file=$(owned -user "$uid")
[ -z "$file" ] || stay "$why $file"`,
    restore: withAdminPath(sh`${start}; ${RESTORE_MEMBERSHIPS}
! chosen password || put_fields shadow 2 || exit
! chosen 'home .*' || ${NEW_HOME.restore} || exit
chosen account || exit 0
while IFS= read -r spool; do [ -s "$spool" ] || rm -f "$spool"; done <spools
${isSet(options.seuser) && sh`semanage login -d "$name"`}
put_member gshadow 3 && put_rows subuid subgid shadow passwd`),
  };
}

function undoChange(user: User, { name, edits, options }: UserChange): Inverse {
  const home = edits.home ?? user.home;
  const start = sh`name=${name} home=${home} old_home=${user.home}; ${DEFINE_LOOKUPS}`;
  const moves = isSet(edits.home) && options.move_home;
  const wasMoved = sh`[ -e moved ] && [ -d "$home" ]`;
  // usermod gives the home's files to the new uid and group. Those that had them already could not be told apart later.
  const newOwners = [isSet(edits.uid) && ['-user', edits.uid], isSet(edits.group) && ['-group', edits.group]];
  const findShared = newOwners.map(
    (test) => test && sh`find ${moves ? user.home : home} -xdev ${test} 2>/dev/null | head -n 1 >>shared;`,
  );
  return {
    subject: `user ${name}`,
    state: sh`name=${name}; ${printAccount()}`,
    keep: sh`${start}
${moves && sh`[ ! -d "$old_home" ] || [ -e "$home" ] || : >moved`}
[ "$(stat -c %u ${moves ? user.home : home} 2>/dev/null)" != ${user.uid} ] || { ${findShared} :; }
${KEEP_TABLES}`,
    obstacles: sh`${start}
cat >input
bar() { ${printState('account', sh`"$1"`)}; exit; }
awk -F '\t' '$1 ~ /^membership of / { print substr($1, 15) }' input | while IFS= read -r group; do
  [ -n "$(name=$group; row /etc/group)" ] || grep -qxF "group $group" "$planned" ||
    ${printState(sh`"membership of $group"`, sh`'the group has gone'`)}
done
grep -q ^account input || exit 0
uid=$(row /etc/passwd | cut -d : -f 3)
${(isSet(edits.uid) || isSet(edits.home)) && BAR_IF_BUSY}
${BAR_IF_UID_TAKEN}
! { ${wasMoved} && [ -e "$old_home" ]; } || bar "its home cannot move back, since $old_home is there again"
[ ! -s shared ] || bar "$(head -n 1 shared) had the new owner or group before the run, and would lose it"`,
    restore: withAdminPath(sh`${start}; ${RESTORE_MEMBERSHIPS}
! chosen password || put_fields shadow '2 3' || exit
! chosen expiry || put_fields shadow '4 5 6 7 8' || exit
chosen account || exit 0
if ${wasMoved}; then mv -T -- "$home" "$old_home" || exit; fi
${(isSet(edits.uid) || isSet(edits.group)) && handBack(user, edits.uid)}
put_rows passwd`),
  };
}

/** The files go back to the old numbers in the way that they came to the new. */
function handBack({ uid, gid }: User, newUid: number | undefined): Script {
  const withFind = sh`[ "$(stat -c %u "$home" 2>/dev/null)" != ${newUid} ] || find "$home" -user ${newUid} -exec chown -h ${uid} {} +`;
  return sh`set --
[ ! -e moved ] || { home=$old_home; set -- -d "$home"; }
if ${hasProgram('usermod')}; then
  usermod ${isSet(newUid) && ['-o', '-u', uid]} -g ${gid} "$@" "$name"
else
  ${isSet(newUid) ? withFind : sh`:`}
fi || exit`;
}

export function undoRemoval({ name, uid, gid, home }: User, remove: boolean, force: boolean): Inverse[] {
  const eachFile = (work: Script): Script => sh`number=0
for path in ${remove && [home, `/var/mail/${name}`, `/var/spool/mail/${name}`]}; do
  old=$((number += 1)).old
  case $number in 1) kind=home ;; 2) kind=mail ;; *) kind=mail; [ ! /var/mail -ef /var/spool/mail ] || break ;; esac
  ${work}
done`;
  const account = {
    subject: `user ${name}`,
    // A removal that fails half way leaves fewer files.
    state: sh`name=${name}; ${printAccount()}
${eachFile(sh`[ -e "$path" ] && { [ -e "$old" ] || { [ ! -e passwd ] && ${isRemovable(uid, force)}; }; } || continue
  ${printState(sh`"$kind $path"`, sh`"$(find "$path" | wc -l)"`)}`)}`,
    keep: sh`${eachFile(sh`[ -e "$path" ] && ${isRemovable(uid, force)} || continue
  size=$(du -sk "$path")
  [ "\${size%%[!0-9]*}" -le "$most_kb" ] || { echo "$path is larger than undo_megabytes allows" >&2; exit 1; }
  (umask 0; cp -a "$path" "$old") || exit`)}
${KEEP_TABLES}`,
    obstacles: sh`name=${name}; ${DEFINE_BAR}; ${DEFINE_LOOKUPS}
[ -z "$(row /etc/passwd)" ] || [ "$(row /etc/passwd)" = "$(row passwd)" ] || bar 'there is another user of that name now'
${BAR_IF_UID_TAKEN}
other=$(newcomer group 3 ${gid})
[ -z "$other" ] || bar "the number of its group has been given to $other"
for table in subuid subgid; do
  for first in $(row $table | cut -d : -f 2); do
    other=$(newcomer $table 2 "$first")
    [ -z "$other" ] || bar "its range in /etc/$table has been given to $other"
  done
done`,
    restore: withAdminPath(sh`name=${name}; ${RESTORE_MEMBERSHIPS}
! chosen account || { put_member gshadow 3 && put_rows subuid subgid shadow passwd; } || exit
${eachFile(sh`grep -qxF "$kind $path" names || continue
  draft=\${path%/}.runner-undo
  if [ -e "$path" ]; then
    (umask 0; cp -an "$old/." "$path")
  else
    rm -rf "$draft" && (umask 0; cp -a "$old" "$draft") && mv -T "$draft" "$path" || rm -rf "$draft"
  fi`)}`),
  };
  return [account, undoGroup(name)];
}

/** userdel leaves what is not the user's own, unless it is forced. BusyBox does not ask. */
function isRemovable(uid: number, force: boolean): Script {
  return force ? sh`true` : sh`[ "$(stat -c %u "$path")" = ${uid} ]`;
}
