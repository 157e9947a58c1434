// The shell code that the inverses of apt and dnf share. `read` prints `name<TAB>value` for each package.
import { sh, type Script } from 'playbook-runner';
import { LOCKED } from '../manager/lock.ts';

/** How long an undo waits for another program's lock. */
export const LOCK_SECONDS = 300;

/** Defines `patiently COMMAND...`, which runs it again while it fails on a lock. Its output is left in `output`. */
export const PATIENTLY = sh`patiently() {
  deadline=$(($(date +%s) + ${sh.raw(String(LOCK_SECONDS))}))
  until "$@" >output 2>complaint; do
    grep -Eiq ${LOCKED.source} complaint && [ "$(date +%s)" -lt $deadline ] || { cat complaint >&2; return 1; }
    sleep 1
  done
}`;

/** A command that outlives its caller, so that ending an undo never ends a package manager. */
export function detached(script: Script): Script {
  return sh`[ $# != 0 ] || ! setsid -w true 2>/dev/null || exec setsid -w sh "$0" detached
${script}`;
}

/**
 * `current` prints the state, in a check as newer changes' undo will have left it. `targets` prints
 * `name<TAB>real value<TAB>wanted value` for all that it takes to restore the lines in the file `candidates`.
 */
export function databaseFunctions(subject: string, read: Script): Script {
  return sh`tab=$(printf '\t')
read_database() { { ${read}; } >listing; }
wanted() {
  of=${subject} awk -F '\t' -v OFS='\t' '
    FILENAME == "listing" { real[$1] = value[$1] = $2; next }
    FILENAME == "candidates" { value[$1] = $2; next }
    $1 == ENVIRON["of"] { value[$2] = $3 }
    END { for (name in value) print name, (name in real) ? real[name] : "-", value[name] }' listing "$expected" "$@" | sort
}
current() { read_database && wanted | awk -F '\t' -v OFS='\t' '$3 != "-" { print $1, $3 }'; }
targets() { wanted candidates | awk -F '\t' '$2 "" != $3 ""'; }`;
}

/**
 * Starts `obstacles`. `bar` reads `name<TAB>reason`, prints the first for each candidate and strikes that out, and fails
 * if it has struck out none. `wait` returns once no other program is changing packages.
 */
export function startObstacles(wait: Script): Script {
  return sh`cat >candidates
bar() {
  awk -F '\t' 'FILENAME == "candidates" { open[$1]; next } $1 in open { print; delete open[$1] }' candidates - >barred
  [ -s barred ] || return
  awk -F '\t' 'FILENAME == "barred" { out[$1]; next } !($1 in out)' barred candidates >others
  mv -f others candidates && cat barred
}
bar_all() { cut -f 1 candidates | why=$1 awk '{ print $0 "\t" ENVIRON["why"] }' | bar; }
if [ -z "$checking" ]; then
  ${wait}
  read_database || exit
  targets | awk -F '\t' 'FILENAME == "candidates" { left[$1] = $3; next }
    $2 "" != left[$1] "" { print $1 "\tit has changed since the run" }' candidates - | bar
fi`;
}

/**
 * For `note`. Another program may have changed packages while the command waited for its lock, so a change of version
 * counts only for the names that `own` prints. The others are put back in `after`, and listed in `excluded`.
 */
export function keepOwnChanges(own: Script): Script {
  return sh`{ ${own}; } >own
awk -F '\t' -v OFS='\t' '
  function version(value, words) { split(value, words, " "); return words[1] == "none" ? " " : words[1] " " words[2] }
  FILENAME == "own" { sub(/:.*/, ""); own[$0]; next }
  FILENAME == "before" { before[$1] = $2; names[$1]; next }
  { after[$1] = $2; names[$1] }
  END {
    printf "" >"excluded"
    for (name in names) {
      bare = name; sub(/:.*/, "", bare); why = ""
      if (version(before[name]) == version(after[name])) why = ""
      else if (!(bare in own)) why = "it changed while the task ran, but perhaps through another program"
      else if (before[name] ~ / (half-|unpacked)/) why = "it was only half installed before the run"
      if (why) { print "package " name, why >"excluded"; after[name] = before[name] }
      if (after[name] != "") print name, after[name]
    }
  }' own before after >corrected && mv -f corrected after`;
}
