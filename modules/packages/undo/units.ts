// Not every package stops its services when it is removed.
import { sh, type Script } from 'playbook-runner';

/** Runs `restore`, and then stops the units that still run although it has removed their files. */
export function stoppingOrphans(restore: Script): Script {
  return sh`[ ! -d /run/systemd/system ] || systemctl list-units --plain --no-legend --state=active --type=service,socket,timer,path |
  cut -d ' ' -f 1 | tr '\n' '\0' | xargs -0r systemctl show -p Id -p FragmentPath -- |
  awk -v RS= '{ id = file = ""; for (at = 1; at <= NF; at++) if (sub(/^Id=/, "", $at)) id = $at; else if (sub(/^FragmentPath=/, "", $at)) file = $at }
    file ~ /^(\/usr)?\/lib\// { print id, file }' | while read -r unit file; do [ ! -e "$file" ] || printf '%s\n' "$unit $file"; done >units
(${restore}
)
status=$?
[ ! -e units ] || while read -r unit file; do
  [ -e "$file" ] || ! systemctl --quiet is-active -- "$unit" || { systemctl stop -- "$unit"; systemctl reset-failed -- "$unit" 2>/dev/null; } </dev/null
done <units
exit $status`;
}
