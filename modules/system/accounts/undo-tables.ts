// Shell code that puts rows of the account files back. No program of the shadow suite sets every field, and BusyBox has fewer still.
import { sh } from 'playbook-runner';
import { UNPLANNED } from '../undo/shell.ts';

export const KEEP_TABLES = sh`set --
for table in passwd shadow group gshadow subuid subgid; do [ ! -r "/etc/$table" ] || set -- "$@" "/etc/$table"; done
cp "$@" .`;

/** Each program reads the old table into `old`, and edits the rows of `name` in the present one. */
const PROGRAMS = {
  // A row goes back behind the nearest one that came before it.
  rows: `$1 != name { rows[++count] = $0; last[$1] = count }
END {
  for (at = 1; at <= olds && keys[at] != name; at++) if (keys[at] in last) place = last[keys[at]]
  for (at = 0; at <= count; at++) {
    if (at) print rows[at]
    if (at == place + 0 && name in old) print old[name]
  }
}`,
  fields: `$1 == name {
  count = split(ENVIRON["fields"], fields, " ")
  if (split(old[name], was, ":")) for (at = 1; at <= count; at++) $(fields[at]) = was[fields[at]]
  else $2 = "!"
}
{ print }`,
  // A member goes back ahead of the first one that came after it.
  members: `ENVIRON["group"] == "" || $1 == ENVIRON["group"] {
  field = ENVIRON["fields"]; split(old[$1], was, ":"); before = "," was[field] ","; list = ""
  place = index(before, "," name ",")
  if ((place > 0) != (index("," $field ",", "," name ",") > 0)) {
    count = split($field, members, ",")
    for (at = 1; at <= count; at++) {
      if (place && index(before, "," members[at] ",") > place) { list = list "," name; place = 0 }
      if (members[at] != name) list = list "," members[at]
    }
    $field = substr(list (place ? "," name : ""), 2)
  }
}
{ print }`,
};

const READ_OLD = `BEGIN { FS = OFS = ":"; name = ENVIRON["name"] "" }
FILENAME == ARGV[1] { keys[++olds] = $1; row = ($1 in old) ? old[$1] "\\n" $0 : $0; old[$1] = row; next }
`;

/** For the user or group `$name`. The lock is the one that the shadow suite takes. */
export const DEFINE_EDITS = sh`edit() (
  table=/etc/$1 tries=0
  [ -e "$table" ] || exit 0
  [ -e "$1" ] || : >"$1"
  umask 077
  trap 'rm -f "$table.$$"' EXIT
  printf %s $$ >"$table.$$" || exit
  until ln "$table.$$" "$table.lock" 2>/dev/null; do
    [ $((tries += 1)) -le 15 ] || { echo "$table is locked" >&2; exit 1; }
    if [ -d "/proc/$(tr -d '\0' <"$table.lock")" ]; then sleep 1; else rm -f "$table.lock"; fi
  done
  trap 'rm -f "$table.$$" "$table.lock" "$table+"' EXIT
  cp -a "$table" "$table+" && name=$name fields=$3 group=$4 awk ${READ_OLD}"$2" "./$1" "$table" >"$table+" || exit
  cmp -s "$table" "$table+" || { sync "$table+" 2>/dev/null; mv -f "$table+" "$table"; }
)
put_rows() { for one; do edit "$one" ${PROGRAMS.rows} || return; done; }
put_fields() { edit "$1" ${PROGRAMS.fields} "$2"; }
put_member() { edit "$1" ${PROGRAMS.members} "$2" "$3"; }
trap '{ nscd -i passwd; nscd -i group; sss_cache -UG; } >/dev/null 2>&1' EXIT`;

/**
 * `row FILE` prints the row of `$name`. `holders FILE FIELD VALUE` prints the names of the rows with that value, and
 * `newcomer TABLE FIELD VALUE` one that has got it since the change.
 */
export const DEFINE_LOOKUPS = sh`row() { name=$name awk -F : '$1 "" == ENVIRON["name"]' "$1" 2>/dev/null; }
holders() { awk -F : -v field="$2" -v value="$3" '$field "" == value { print $1 }' "$1" 2>/dev/null; }
newcomer() {
  if [ "$1" = group ]; then subject='group &'; else subject='user & account'; fi
  holders "/etc/$1" "$2" "$3" | grep -vxF -e "$name" -e "$(holders "$1" "$2" "$3"; echo :)" |
    sed "s/.*/$subject/" | ${UNPLANNED} | cut -d ' ' -f 2 | head -n 1
}`;

/**
 * `owned TEST...` prints a file that has been written since the change and passes these tests of `find`. A search of
 * whole disks could take hours, so it keeps to the top levels of the local ones.
 */
export const DEFINE_OWNED = sh`owned() {
  { echo /; awk '$3 ~ /^(ext[234]|xfs|btrfs|zfs|f2fs)$/ { print $2 }' /proc/self/mounts; } | sort -u | while read -r top; do
    find "$top" -xdev -maxdepth 5 \( -name 'runner-undo-*' -o -path /proc -o -path /sys -o -path /run -o -path /tmp -o -path /var/tmp \
      -o -path /usr/share -o -path /usr/lib -o -path /var/lib/docker -o -path /var/lib/containers -o -path "$skipped" \) -prune \
      -o -newer keep "$@" ! \( -path '/var/*mail/*' -size 0 \) -print 2>/dev/null
  done | ${UNPLANNED} | head -n 1
}`;
