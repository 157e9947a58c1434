import { sh, type Inverse, type Script } from 'playbook-runner';

/** Takes back whatever a program does to the symbolic links below some folders. `then` follows a restore. */
export function undoLinks(folders: Script, then: Script): Inverse {
  return {
    subject: 'link',
    state: sh`set -- ${folders}
if find / -maxdepth 0 -printf '' 2>/dev/null; then
  find "$@" -type l -printf '%p\t%l\n'
else
  find "$@" -type l | while IFS= read -r path; do printf '%s\t%s\n' "$path" "$(readlink "$path")"; done
fi 2>/dev/null
true`,
    obstacles: sh`cut -f 1 | while IFS= read -r path; do
  [ -L "$path" ] || [ ! -e "$path" ] || printf '%s\t%s\n' "$path" 'a file has taken its place'
done`,
    restore: sh`while IFS=$(printf '\t') read -r path before _; do
  if [ "$before" != - ]; then
    mkdir -p "\${path%/*}" && ln -sfn -- "$before" "$path"
  else
    rm -f "$path"
    case \${path%/*} in *.wants | *.requires | *.upholds) rmdir "\${path%/*}" 2>/dev/null ;; esac
  fi
done
${then}`,
  };
}
