// The inverses of commands that make or remove folders.
import { sh, type Inverse } from 'playbook-runner';
import { printState, UNPLANNED } from './shell.ts';

/** For a command that may make this folder and those above it, or remove it if it is empty. */
export function undoFolder(folder: string): Inverse {
  return {
    subject: '',
    state: sh`path=${folder.replace(/\/+$/, '')}
while [ -n "$path" ]; do
  [ ! -d "$path" ] || ${printState(sh`"$path"`, sh`folder`)}
  case $path in */*) path=\${path%/*} ;; *) path= ;; esac
done`,
    keep: sh`[ ! -d ${folder} ] || stat -c '%a %u:%g' -- ${folder} >permissions`,
    obstacles: sh`cat >input
cut -f 1 input >folders
while IFS=$(printf '\t') read -r path before _; do
  # What is mounted on it will have gone by then.
  ! grep -qxF "mount $path" "$planned" || continue
  [ "$before" != - ] || ! find "$path" -mindepth 1 2>/dev/null | grep -vxFf folders | ${UNPLANNED} | grep -q . ||
    ${printState(sh`"$path"`, sh`'it holds other data'`)}
done <input`,
    restore: sh`sort -r | while IFS=$(printf '\t') read -r path before _; do
  if [ "$before" = - ]; then
    rmdir -- "$path"
  else
    read -r mode owner <permissions && mkdir -m "$mode" -- "$path" && chown -h "$owner" -- "$path"
  fi
done`,
  };
}
