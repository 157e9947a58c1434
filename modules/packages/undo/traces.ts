// What packages leave on a host apart from their own files: accounts, data folders, logs, changes in /etc, and files that their scripts write elsewhere.
import { sh, type Script } from 'playbook-runner';
import { stoppingOrphans } from './units.ts';

/** The package managers' own records, and files that only follow from others. */
const IGNORED = [
  '^/var/(lib|log|cache)/(apt|dpkg|debconf|ucf|dnf5?|yum|rpm|hawkey|alternatives|ldconfig|man|systemd|runner-undo-[0-9]+)([./\t]|$)',
  '^/etc/((passwd|group|g?shadow|sub[ug]id)-?|\\.pwd\\.lock|ld\\.so\\.cache|rc.\\.d/.*|apt/apt\\.conf\\.d/01autoremove-kernels)(\t|$)',
].join('|');

/** Caches and indexes that follow from what is installed, and runner's own files. */
const REGENERATED = [
  '/(__pycache__|\\.cache|\\.ansible)/|\\.py[co]$|[./]cache$|^/var/(log|cache|run|lock|tmp)/',
  '^/usr/sbin/policy-rc\\.d|^/usr/share/(info/dir|mime/|glib-2.0/schemas/gschemas.compiled)|^/usr/lib/(udev/hwdb.bin|modules/[^/]*/modules\\.|sysimage/)',
].join('|');

/** What a package manager calls its copies of a configuration file. */
const COPY = '\\.(dpkg-(old|dist)|rpm(save|orig|new))$';

/** Defines `watched ACTION...`, which is `find` over the places where packages leave things, and the filter `unless_ignored`. */
export const WATCHED_PATHS = sh`watched() {
  find /etc -xdev -name .git -prune -o "$@"
  find /var /var/lib /var/log /var/cache /var/spool /var/www /srv /opt /home -mindepth 1 -maxdepth 1 "$@"
  find /var/lib -mindepth 2 -maxdepth 2 -type d "$@"
} 2>/dev/null
unless_ignored() { grep -Ev ${IGNORED} | sort -u; }`;

/** `look SUFFIX` writes the files `things.SUFFIX` and `sums.SUFFIX`. `existing` passes on the things that are there. */
const FUNCTIONS = sh`${WATCHED_PATHS}
accounts() { sed 's/:.*//; s/^/user /' /etc/passwd; sed 's/:.*//; s/^/group /' /etc/group; }
look() {
  { accounts; watched -print; } | unless_ignored >things.$1
  find /etc -xdev -name .git -prune -o -type f -size -512 -exec cksum {} + 2>/dev/null | sort >sums.$1
}
existing() {
  accounts >accounts
  while IFS= read -r thing; do
    case $thing in /*) [ -e "$thing" ] || [ -L "$thing" ] ;; *) grep -Fxq -e "$thing" accounts ;; esac && printf '%s\n' "$thing"
  done
}`;

/** How to ask a package manager. Each script prints. */
export interface PackageQueries {
  /** The paths of the packages whose names it reads. */
  readonly paths: Script;
  /** Their installation scripts. */
  readonly scripts: Script;
  /** The paths of all packages. */
  readonly allPaths: Script;
}

/** `changing` are the installed packages that may go or be replaced. */
export function keepTraces({ paths }: PackageQueries, changing: readonly string[]): Script {
  return sh`${FUNCTIONS}; look before
printf '%s\n' ${changing} | grep . | { ${paths}; } >owned.before 2>/dev/null
true >began`;
}

/** Searched in other ways, or holding only what programs and containers write for themselves. */
const NO_DATA = `/etc /usr /boot /bin /sbin /lib /lib64 /proc /sys /dev /run /tmp
  /var/log /var/cache /var/tmp /var/lib/docker /var/lib/containerd /var/lib/containers`.split(/\s+/);
const SEARCH_SECONDS = 10;

/**
 * Prints the files on local disks that have changed since `began`, and with a final slash the folders that have only lost
 * some. Disks can be huge, so it gives up in time, and then leaves the file `unsearched`.
 */
const CHANGED_DATA = sh`set -- /
for disk in $(awk '$2 != "/" && $3 ~ /^(ext[234]|xfs|btrfs|zfs|f2fs)$/ && $4 ~ /^rw/ { print $2 }' /proc/self/mounts); do
  set -- "$@" "$(printf %b "$disk")"
done
timeout ${SEARCH_SECONDS} find "$@" -xdev \( -name 'runner-undo-*' ${NO_DATA.map((path) => ['-o', '-path', path, '-o', '-path', `${path}/*`])} \) -prune \
  -o -cnewer began \( ! -type d -printf 'f%p\n' -o -newer began -printf 'd%p\n' -o -printf '-%p\n' \) >recent
[ $? -le 1 ] || true >unsearched
awk '{ path = parent = substr($0, 2); sub(/\/[^\/]*$/, "", parent); explained[parent] }
  /^f/ { print path }
  /^d\/./ { folders[path] }
  END { for (path in folders) if (!(path in explained)) print path "/" }' recent`;

/** It needs the names in `own`. A folder that the packages' scripts name is searched whatever its size or file system. */
export function noteTraces({ scripts, allPaths }: PackageQueries): Script {
  return sh`${FUNCTIONS}; look after
comm -13 things.before things.after >appeared
comm -23 things.before things.after >vanished
comm -13 sums.before sums.after |
  awk 'FILENAME != "-" { old[$0]; next } substr($0, length($1 $2) + 3) in old' things.before - >altered
named=$({ ${scripts}; } <own 2>/dev/null | grep -oE '/(var/[a-z]+|srv|home|root|opt)/[A-Za-z0-9_][A-Za-z0-9_.+/-]*' | sed 's,/*$,,' | unless_ignored)
{
  ${CHANGED_DATA}
  find /usr /boot /bin /sbin /lib /lib64 $named -xdev ! -type d -cnewer began
} 2>/dev/null | grep -Ev ${REGENERATED} | unless_ignored >found
{ ${allPaths}; } 2>/dev/null | cat - appeared | awk '
  FILENAME == "found" { found[$0]; next }
  { delete found[$0]; delete found["/usr" $0] }
  END { for (path in found) print path }' found - | awk '
  FILENAME == "appeared" { new[$0]; next }
  { path = $0; while (sub(/\/[^\/]*$/, "", path)) if (path in new) next; print }' appeared - | sort >written
true >ended`;
}

/**
 * Runs `restore`, and then tidies up after the package manager: a configuration file that it has set aside goes back to
 * its name, and the new ones that it has offered go. So does a new, empty folder in /etc, unless `isNeeded PATH` holds. It
 * needs the functions of `databaseFunctions`.
 */
export function restoreWithTraces(restore: Script, isNeeded: Script): Script {
  return sh`${FUNCTIONS}; look start
(${stoppingOrphans(restore)}
)
status=$?
look end
is_whole=
read_database && [ -z "$(targets)" ] && ! grep -q ^left compared && [ ! -s reasons ] && is_whole=yes
sum_in() { file=$2 awk 'substr($0, length($1 $2) + 3) == ENVIRON["file"] { print $1, $2 }' sums.$1; }
comm -13 things.start things.end | sort -u - appeared | grep -E ${COPY} | while IFS= read -r copy; do
  file=\${copy%.*}
  [ -f "$copy" ] || continue
  case $copy in
    *.dpkg-dist | *.rpmnew) [ -z "$is_whole" ] || rm -f "$copy"; continue ;;
  esac
  [ "$(cksum <"$copy")" = "$(sum_in before "$file")" ] || continue
  if [ ! -e "$file" ] || { [ -n "$is_whole" ] && [ "$(sum_in start "$file")" = "$(sum_in after "$file")" ]; }; then mv -f "$copy" "$file"; fi
done
[ -z "$is_whole" ] || grep ^/etc/ appeared | sort -r | while IFS= read -r folder; do
  [ ! -d "$folder" ] || [ -n "$(ls -A "$folder")" ] || ${isNeeded} "$folder" >/dev/null 2>&1 || rmdir "$folder"
done
look end
comm -13 things.start things.end | comm -23 - things.before | sort -u -o appeared - appeared
comm -23 things.start things.end | comm -12 - things.before | sort -u - vanished | comm -23 - things.end >others && mv -f others vanished
comm -12 altered sums.end >others && mv -f others altered
exit $status`;
}

/**
 * Until the packages have gone, whatever is not among the paths that `owned` prints is expected to stay. So are the links
 * that start services, if `keepsConfiguration` holds. A written file that has changed again is no longer the run's.
 */
export function remainingTraces(owned: Script, keepsConfiguration: Script = sh`false`): Script {
  return sh`${FUNCTIONS}
topmost() {
  awk 'FILENAME != "-" { all[$0]; next }
    { while ((parent = $0) && sub(/\/[^\/]*$/, "", parent) && parent in all) $0 = parent }
    !seen[$0]++' "$1" -
}
because() { why=$1 awk '{ print $0 "\t" ENVIRON["why"] }'; }
without_passing_links() {
  while IFS= read -r thing; do
    [ -z "$unless" ] || [ ! -L "$thing" ] || case "$thing $(readlink "$thing")" in
      */etc/alternatives/*) continue ;;
      /etc/systemd/*) ${keepsConfiguration} || continue ;;
    esac
    printf '%s\n' "$thing"
  done
}
unless=
if [ -e undone ]; then
  true >returning
elif [ -s chosen ]; then
  [ -z "$checking" ] || unless=', unless a script of the package takes that back'
  { ${owned}; cat owned.before; } | awk '{ do print; while (sub(/\/[^\/]*$/, "")) }' | sort -u >returning
else
  exit 0
fi
comm -13 returning appeared | { if [ -e undone ]; then cat; else grep -Ev ${COPY}; fi; } | existing | without_passing_links >staying
if [ -e undone ] || [ -n "$checking" ]; then
  existing <vanished | comm -13 - vanished | comm -13 returning - | { if [ -e undone ]; then cat; else grep -Ev '^/etc/(alternatives|systemd)/'; fi; } |
    topmost vanished | because "it went with a package, and stays away$unless"
  cut -d ' ' -f 3- altered | tr '\n' '\0' | xargs -0r cksum | sort | comm -12 - altered | cut -d ' ' -f 3- | sort | comm -13 returning - |
    because "a package has changed it$unless"
  tr '\n' '\0' <written | xargs -0r sh -c 'find "$@" -prune ! -cnewer ended' sh | without_passing_links | awk '
    { folder = $0; sub(/\/[^\/]*$/, "", folder); all[NR] = $0; of[NR] = folder; count[folder]++ }
    END { for (at = 1; at <= NR; at++) if (count[of[at]] <= 3) print all[at]; else if (!told[of[at]]++) print of[at] "/*" }' |
    because "it was written while a package was installed$unless"
  [ ! -e unsearched ] || echo 'data on local disks' | because 'there was too much to search for what the packages changed'
fi
grep '^/' staying | topmost appeared | because 'it came with a package, and may hold data or settings'
grep -v '^/' staying | because 'a package has made it, and files may belong to it'`;
}
