import { PACKAGE_MANAGERS } from './package-managers.ts';

/** A number, or the shell variable that holds one. */
type ProcessId = number | `$${string}`;

/**
 * Ends these processes, all that descend from them, and their groups. They get a second to tidy up.
 * Each is known by its start time too, since its number may go to another process in that second.
 * A package manager among them is spared with its descendants, and something is left to read what it prints.
 * `stopped` lists processes that count as the shell's children, and get no time to tidy up.
 */
export function killCode(shell: ProcessId | '', groups: readonly ProcessId[], stopped: `$${string}` | '' = ''): string {
  return `pairs=$(if [ -r /proc/self/status ]
  then grep -s '^PPid:' /proc/[0-9]*/status | sed 's,^/proc/,,; s,/status:PPid:[^0-9]*,:,'
  else ps -A -o pid= -o ppid= | sed 's,^ *,,; s,  *,:,'
fi)
descend() {
  family=" $* " before=
  while [ "$family" != "$before" ]; do
    before=$family
    for pair in $pairs; do
      case $family in *" \${pair%:*} "*) ;; *" \${pair#*:} "*) family="$family\${pair%:*} " ;; esac
    done
  done
}
is_package_manager() {
  read -r name <"/proc/$1/comm" || name=$(ps -o comm= -p "$1")
  case \${name##*/} in
    ${PACKAGE_MANAGERS.join('|')}|pip3.*) ;;
    *[Pp]ython*) { tr '\\0' ' ' <"/proc/$1/cmdline" || ps -o args= -p "$1"; } | grep -Eq '( -m ?|/)(pip[0-9.]*|dnf|yum) ' ;;
    *) return 1 ;;
  esac
}
descend ${[shell, ...groups, stopped].join(' ')}
all=\${family# ${shell} } spared=
for pid in $all; do
  case $spared in *" $pid "*) continue ;; esac
  is_package_manager "$pid" || continue
  descend $spared "$pid"; spared=$family
  for stream in "/proc/$pid/fd/1" "/proc/$pid/fd/2"; do
    [ -p "$stream" ] || continue
    { $(command -v setsid) cat <&3 >/dev/null 2>&1 & } 3<"$stream"
  done
done
look() {
  state= began=
  read -r line <"/proc/$1/stat" && set -- \${line##*) } && state=$1 began=\${20}
}
family=
for pid in $all; do
  case $spared in *" $pid "*) continue ;; esac
  look "$pid"; family="$family $pid:$began"
done
kill -9 ${shell} ${stopped}
is_still_ours() { pid=\${1%:*}; look "$pid"; [ -z "$began" ] || [ "$began" = "\${1#*:}" ]; }
signal() {
  for member in $family; do
    is_still_ours "$member" || continue
    [ -n "$spared" ] || kill "-$1" "-$pid"
    kill "-$1" "$pid"
  done
}
alive() {
  for member in $family; do is_still_ours "$member" && [ "$state" != Z ] && kill -0 "$pid" && return; done
  return 1
}
signal TERM
for pause in 0.02 0.08 0.2 0.3 0.4; do sleep $pause; alive || break; done
signal KILL`;
}
