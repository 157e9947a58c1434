// The inverse for managers that keep no old versions: the packages that were new are removed again.
import { sh, withAdminPath, type Inverse, type Script } from 'playbook-runner';
import { stacked } from '../../system/undo/stacked.ts';
import type { Delta } from '../manager/deltas.ts';
import { detached } from './database.ts';

export interface Removal {
  readonly subject: string;
  /** Prints `name<TAB>version` for each installed package. */
  readonly list: Script;
  /** Each of these takes names from `"$@"`. The first changes nothing, and fails if another package needs one of them. */
  readonly tryRemoving: Script;
  readonly remove: Script;
  /** Succeeds if the package `$name` ran a script when it was installed. */
  readonly hasScripts: Script;
}

export function undoAdditions(
  { subject, list, tryRemoving, remove, hasScripts }: Removal,
  deltas: readonly Delta[],
): Inverse {
  if (deltas.length === 0 || deltas.some(({ before }) => before !== null))
    return {
      subject: `${subject}s`,
      irreversible: 'only the installing of new ones can be undone, since old versions are not kept',
    };
  const names = deltas.map(({ name }) => name);
  // They go together or not at all. In a check, those that newer changes brought are still there, and are tried along.
  const obstacles = sh`cat >input
bar() { why=$1 awk -F '\t' '{ print $1 "\t" ENVIRON["why"] }' input; exit 0; }
printf '%s\n' ${names} >own
awk -F '\t' 'FILENAME == "own" { own[$0]; next } $2 != "-" || !($1 in own) { exit 1 }' own input ||
  bar 'other packages than the foreseen ones changed while the task ran'
set -f -- $(cut -f 1 input; [ -z "$checking" ] || of=${subject} awk -F '\t' '$1 == ENVIRON["of"] && $3 == "-" { print $2 }' "$expected")
said=$({ ${tryRemoving}; } 2>&1) || bar "$(echo "$said" | grep . | tail -n 1 | tr -d '\t')"`;
  return stacked({
    subject,
    state: list,
    note: withAdminPath(
      sh`for name in ${names}; do if { ${hasScripts}; } >/dev/null 2>&1; then echo "$name"; fi; done >scripted`,
    ),
    obstacles: withAdminPath(obstacles),
    restore: detached(withAdminPath(sh`set -f -- $(cut -f 1); { ${remove}; } </dev/null`)),
    remains: sh`of=${subject} awk '{ print ENVIRON["of"] " " $0 "\twhat its scripts have done is not known" }' scripted`,
  });
}
