// The scripts of a package may give what was there another mode or owner, such as a configuration that the run wrote first.
import { sh, withAdminPath, type Inverse, type Script } from 'playbook-runner';
import { WATCHED_PATHS } from './traces.ts';

/** For a manager whose records of a removed package would keep its scripts from giving those permissions again. */
export interface SetupRecords {
  readonly keep: Script;
  /** Runs once the packages have gone. The file `paths` lists what goes back, and `versions.new` what the task brought. */
  readonly forget: Script;
}

/** It goes before the packages' own inverse, and so is undone after them. `packages` prints that one's state. */
export function undoPermissions(packages: Script, setup?: SetupRecords): Inverse {
  const versions = withAdminPath(sh`(${packages}) | cut -d ' ' -f 1`);
  return {
    subject: '',
    attributesOnly: true,
    // What has come or gone since the first look counts as unchanged.
    state: sh`${WATCHED_PATHS}
watched ! -type l ! -path ${'*[\t\n]*'} -printf '%p\t%m %U %G\n' | unless_ignored >found
[ -e first ] || cp found first
awk -F '\t' 'FILENAME == "found" { now[$1] = $0; next } { print ($1 in now) ? now[$1] : $0 }' found first`,
    keep: sh`{ ${versions}; } >versions.before${setup && sh` && (${setup.keep})`}`,
    note: sh`cmp -s before after || { ${versions}; } | grep -Fxv -f versions.before >versions.new`,
    obstacles: sh`{ ${versions}; } | grep -Fxq -f versions.new || exit 0
awk -F '\t' '{ print $1 "\ta package that stays has given it its mode or owner" }'`,
    restore: sh`cat >returning
${setup && sh`cut -f 1 returning >paths && (${setup.forget}) </dev/null || exit`}
while IFS=$(printf '\t') read -r path before _; do
  set -- $before
  chown -h "$2:$3" "$path" && [ ! -L "$path" ] && chmod "$(printf %05d "$1")" "$path"
done <returning`,
  };
}
