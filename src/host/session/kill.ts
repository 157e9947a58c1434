/** Ends these processes, all that descend from them, and their groups. They get a second to tidy up. */
export function killCode(shell: number, groups: readonly number[]): string {
  return `family=' ${[shell, ...groups].join(' ')} ' before= targets=
pairs=$(if [ -r /proc/self/status ]
  then grep -s '^PPid:' /proc/[0-9]*/status | sed 's,^/proc/,,; s,/status:PPid:[^0-9]*,:,'
  else ps -A -o pid= -o ppid= | sed 's,^ *,,; s,  *,:,'
fi)
while [ "$family" != "$before" ]; do
  before=$family
  for pair in $pairs; do
    case $family in *" \${pair%:*} "*) ;; *" \${pair#*:} "*) family="$family\${pair%:*} " ;; esac
  done
done
kill -9 ${shell}
family=\${family# ${shell} }
for pid in $family; do targets="-$pid $targets $pid"; done
signal() { for target in $targets; do kill "-$1" "$target"; done; }
alive() {
  for pid in $family; do
    read -r state <"/proc/$pid/stat" && case $state in *') Z '*) continue ;; esac
    kill -0 "$pid" && return
  done
  return 1
}
signal TERM
for pause in 0.02 0.08 0.2 0.3 0.4; do sleep $pause; alive || break; done
signal KILL`;
}
