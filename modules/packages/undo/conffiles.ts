// Purging: when an undo may purge what the run installed, and what comes back of a package that the run purged.
import { sh, withAdminPath, type Inverse } from 'playbook-runner';

/**
 * `conffiles NAME...` prints `md5 path` for each. `is_harmless NAME` holds if the package's `postrm` has nothing but
 * what debhelper writes for services and libraries, since any other code may delete data.
 */
const FUNCTIONS = sh`conffiles() {
  dpkg-query -W -f '\${Conffiles}\n' -- "$@" 2>/dev/null | sed -En 's/( obsolete| remove-on-upgrade)+$//; s/^ (.*) ([^ ]+)$/\2 \1/p'
}
is_harmless() {
  scripts=$(dpkg-query --control-list "$1" 2>/dev/null) || return
  case $scripts in *postrm*) script=$(dpkg-query --control-show "$1" postrm) || return ;; *) return 0 ;; esac
  printf '%s\n' "$script" | awk '
    /^# Automatically added by dh_(installinit|installsystemd|installsystemduser|systemd_enable|systemd_start|makeshlibs|installmenu)(\/|$)/ { known = 1 }
    /^# End automatically added section/ { known = 0 }
    !known && !/^[ \t]*(#.*|set -e|exit 0)?$/ { exit 1 }'
}`;

/**
 * Defines `may_purge NAME`, which holds if that would delete only files that the run brought and nobody has edited. dpkg
 * deletes an editor's backups of them too.
 */
export const MAY_PURGE = sh`${FUNCTIONS}
may_purge() {
  is_harmless "$1" && conffiles "$1" | while read -r sum file; do
    case $file in /etc/*) ;; *) exit 1 ;; esac
    ! grep -Fxq -e "$file" things.before || exit
    [ ! -L "$file" ] && { [ ! -e "$file" ] || [ "$(md5sum <"$file")" = "$sum  -" ]; } || exit
    for backup in "$file"[~%]* "$file".~* "$file".bak "$file".dpkg-* "\${file%/*}/#\${file##*/}#"; do [ ! -e "$backup" ] || exit; done
  done
}`;

/** The files go back before their package does, so that its service never starts with the defaults. */
export function undoPurge(names: readonly string[]): Inverse {
  return {
    subject: '',
    state: withAdminPath(sh`${FUNCTIONS}
[ -e files ] || conffiles ${names} | cut -d ' ' -f 2- >files
tr '\n' '\0' <files | xargs -0r cksum 2>/dev/null | awk '{ print substr($0, length($1 $2) + 3) "\t" $1, $2 }'`),
    keep: withAdminPath(sh`${FUNCTIONS}
for name in ${names}; do is_harmless "$name" || printf '%s\n' "$name"; done >scripted
mkdir saved && cut -f 1 before | cut -c 2- | tr '\n' '\0' | (to=$PWD/saved && cd / && xargs -0r cp -a --parents -t "$to" --)`),
    note: withAdminPath(sh`while read -r name; do
  case $(dpkg-query -W -f '\${db:Status-Status}' -- "$name" 2>/dev/null) in '' | not-installed) printf '%s\n' "$name" ;; esac
done <scripted >purged`),
    restore: sh`make_folder() {
  [ -d "$1/" ] || { make_folder "\${1%/*}" && mkdir "$1" && chown --reference="saved$1" "$1" && chmod --reference="saved$1" "$1"; }
}
while IFS=$(printf '\t') read -r file before _; do
  [ "$before" != - ] || { rm -f "$file"; continue; }
  make_folder "\${file%/*}" && cp -a "saved$file" "$file.dpkg-tmp" && mv -f "$file.dpkg-tmp" "$file"
done`,
    remains: sh`awk '{ print "the data of package " $0 "\tthe run purged it, and nothing keeps what its script deleted" }' purged`,
  };
}
