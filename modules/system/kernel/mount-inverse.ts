import { sh, withAdminPath, type Inverse } from 'playbook-runner';
import { printState, UNPLANNED } from '../undo/shell.ts';

/** Prints how many file systems are mounted there, and the top one's root, options, type, source and own options. */
const DESCRIBE = `{ point = $5; gsub(/\\\\040/, " ", point); gsub(/\\\\011/, "\\t", point); gsub(/\\\\134/, "\\\\", point) }
point == ENVIRON["point"] { for (at = 7; $at != "-"; ) at++; top = ++count " " $4 " " $6 " " $(at + 1) " " $(at + 2) " " $(at + 3) }
END { print top }`;

export function undoMount(path: string, fstab: string | undefined): Inverse {
  const start = sh`point=$(readlink -f -- ${path}) || point=${path}
describe() { point=$point awk ${DESCRIBE} /proc/self/mountinfo; }
set -f`;
  return {
    subject: 'mount',
    state: sh`${start}; top=$(describe); [ -z "$top" ] || ${printState(path, sh`"$top"`)}`,
    // What is in memory goes with its last mount. A folder that is bound there has another.
    obstacles: sh`${start}
IFS=$(printf '\t') read -r _ before after
set -- $after
[ "$before" = - ] && [ "$2" = / ] || exit 0
case $4 in tmpfs | ramfs) ;; *) exit 0 ;; esac
[ "$(cut -d ' ' -f 3 /proc/self/mountinfo | grep -cxF "$(point=$point awk '$5 == ENVIRON["point"] { id = $3 } END { print id }' /proc/self/mountinfo)")" -lt 2 ] || exit 0
! find "$point" -mindepth 1 | ${UNPLANNED} | grep -q . || ${printState(path, sh`'it holds data that would be lost'`)}`,
    restore: withAdminPath(sh`${start}
IFS=$(printf '\t') read -r _ before after
[ "$before" != - ] || exec umount -- "$point"
set -- $before
count=$1 root=$2 options=$3 type=$4 source=$(printf %b "$(printf %s "$5" | sed 's/\\/\\0/g')") own=$6
set -- $after
if [ "$1" != "$count" ]; then
  mount ${fstab !== undefined && fstab !== '/etc/fstab' && ['-T', fstab]} -- "$point" ||
    { [ "$root" = / ] && mount -t "$type" -o "$own,$options" -- "$source" "$point"; } || exit
  set -- $(describe)
fi
case $options in *relatime* | *noatime*) ;; *) options=$options,strictatime ;; esac
[ "$6" = "$own" ] || mount -o "remount,$own" -- "$source" "$point"
[ "$(describe)" = "$before" ] || mount -o "remount,bind,exec,suid,dev,$options" -- "$source" "$point"`),
  };
}
