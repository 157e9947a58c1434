// How changes of dpkg's database are undone. A package's value is `version status mark selection`.
import { sh, withAdminPath, type Inverse, type Script } from 'playbook-runner';
import { aptScript } from '../manager/apt-get.ts';
import type { Command } from '../manager/command.ts';
import type { Delta } from '../manager/deltas.ts';
import { MAY_PURGE, undoPurge } from './conffiles.ts';
import { databaseFunctions, detached, keepOwnChanges, LOCK_SECONDS, PATIENTLY, startObstacles } from './database.ts';
import { undoPermissions } from './permissions.ts';
import { DPKG_SETUP } from './setup.ts';
import { keepTraces, noteTraces, remainingTraces, restoreWithTraces, type PackageQueries } from './traces.ts';

const SUBJECT = 'package';

/** A package that is removed but for its configuration counts as absent, and is listed in `removed`. */
const READ = sh`native=$(dpkg --print-architecture) &&
dpkg-query -W -f '\${Package} \${Architecture} \${db:Status-Status} \${db:Status-Want} \${Version}\n' >database &&
cat /var/lib/apt/extended_states 2>/dev/null | awk -v native="$native" '
  function named(name, arch) { return arch == native || arch == "all" ? name : name ":" arch }
  BEGIN { printf "" >"removed" }
  FILENAME != "database" {
    if ($1 == "Package:") name = $2
    else if ($1 == "Architecture:") name = named(name, $2)
    else if ($0 == "Auto-Installed: 1") automatic[name]
    next
  }
  { name = named($1, $2); sub(/^triggers-.*/, "installed", $3) }
  $3 == "config-files" { print name >"removed" }
  $3 == "config-files" || $3 == "not-installed" { if ($4 == "hold") print name "\tnone - - hold"; next }
  { print name "\t" $5, $3, (name in automatic) ? "auto" : "manual", $4 }' - database`;

/** Without its resolver, apt-get does exactly what it is told, or says which dependency that would break. */
const EXACTLY = [
  '--no-install-recommends',
  '--allow-downgrades',
  '--allow-change-held-packages',
  ...['CallResolver', 'AutoSolving', 'AutomaticRemove', 'Purge'].flatMap((name) => ['-o', `APT::Get::${name}=false`]),
];

function aptGet(words: readonly (string | Script)[], policy?: number): Script {
  return aptScript({ program: 'apt-get', words, policy }, LOCK_SECONDS);
}

/** Holds if they have been written since the run began. A file that has gone shows only in its folder's time. */
const SOURCES_CHANGED = sh`[ -n "$(find /etc/apt -maxdepth 2 -path /etc/apt -newer "$shared/../format" -o -path '/etc/apt/sources.list*' -cnewer "$shared/../format")" ]`;

/** `choose_words` writes apt-get's arguments to `words`, and prints the packages whose old version is nowhere. */
const FUNCTIONS = sh`export DEBIAN_FRONTEND=noninteractive DEBIAN_PRIORITY=critical APT_LISTCHANGES_FRONTEND=none NEEDRESTART_MODE=l
${databaseFunctions(SUBJECT, READ)}
${PATIENTLY}
choose_words() {
  targets | awk -F '\t' '{ split($2, real, " "); split($3, old, " "); sub(/^none$/, "-", real[1]); sub(/^none$/, "-", old[1]) }
    real[1] "" != old[1] "" { print $1, old[1] }' >moves
  awk '$2 != "-" { print $1 }' moves | xargs -r apt-cache madison | awk '$NF != "Sources" { print $1 "=" $3 }' >offered
  eval "$(apt-config shell archives Dir::Cache::archives/d)"
  unless=
  [ -z "$checking" ] || ! ${SOURCES_CHANGED} || unless=', unless the sources that come back do'
  while read -r name version; do
    if [ "$version" = - ]; then echo "$name-" >&3; continue; fi
    if grep -Fxq -e "$name=$version" offered; then echo "$name=$version" >&3; continue; fi
    case $name in *:*) arch=\${name#*:} ;; *) arch=$(dpkg --print-architecture) ;; esac
    stem=$archives\${name%:*}_$(echo "$version" | sed 's/:/%3a/')
    ls "\${stem}_$arch.deb" "\${stem}_all.deb" 2>/dev/null | head -n 1 | grep . >&3 ||
      printf '%s\t%s\n' "$name" "no repository and no cache has its old version, $version$unless"
  done <moves 3>words
}`;

/** Prints `needer<TAB>relation<TAB>needed` for each dependency that the simulation would break, and each provider. */
const BROKEN = sh`dpkg-query -W -f '\${Package} \${Provides}\n' | awk -v OFS='\t' '
  FILENAME != "simulated" { for (at = 2; at <= NF; at++) { sub(/,$/, "", $at); providers[$at] = providers[$at] " " $1 }; next }
  /unmet dependencies:$/ { listing = 1; next }
  !/^ / { listing = 0 }
  !listing { next }
  $2 == ":" { needer = $1; sub(/^ [^ ]+ :/, "") }
  $1 ~ /^[A-Z].*:$/ { kind = $1; sub(/^ *[^ ]+/, "") }
  kind ~ /Depends|Conflicts|Breaks/ {
    sub(/:any$/, "", $1)
    count = split($1 providers[$1], needed, " ")
    for (at = 1; at <= count; at++) print needer, kind ~ /Depends/ ? "needs" : "conflicts with", needed[at]
  }' - simulated`;

const OBSTACLES = sh`${FUNCTIONS}
${startObstacles(sh`${aptGet(['check'])} 2>&1 | grep -i '^E:.*lock' >&2 && exit 1`)}
awk -F '\t' -v kernel="-$(uname -r)" '$2 == "-" && $1 ~ /^linux-(image|modules)/ && substr($1, length($1) - length(kernel) + 1) == kernel {
  print $1 "\tit is the running kernel" }' candidates | bar
while [ -s candidates ]; do
  choose_words | bar && continue
  [ -s words ] || break
  if ${aptGet(['--simulate', ...EXACTLY, 'install', sh`$(cat words)`])} >simulated 2>complaint; then
    other=$(awk 'FILENAME == "moves" { own[$1]; next } /^(Inst|Remv|Purg) / && !($2 in own) { print $2; exit }' moves simulated)
    [ -z "$other" ] || bar_all "apt-get would change $other too"
    break
  fi
  ${BROKEN} >broken
  awk -F '\t' '{ print $3 "\t" $1, $2, ($2 == "needs" ? "it" : "its old version") }' broken | bar ||
    awk -F '\t' '{ print $1 "\tits old version", $2, $3 }' broken | bar ||
    bar_all "apt-get refuses: $(tail -n 1 complaint)"
done
true`;

const RESTORE_MARKS = sh`read_database || exit
targets | awk -F '\t' '
  BEGIN { printf "" >"auto"; printf "" >"manual"; printf "" >"selections" }
  { split($2, real, " "); split($3 == "-" ? "none - - deinstall" : $3, old, " "); sub(/^-$/, "none", real[1]) }
  real[1] "" != old[1] "" { next }
  old[3] != "-" && old[3] != real[3] { print $1 >(old[3]) }
  old[4] != real[4] { print $1, old[4] >"selections" }'
select_packages() { dpkg --set-selections <selections; }
for mark in auto manual; do [ ! -s $mark ] || patiently apt-mark $mark $(cat $mark); done
[ ! -s selections ] || patiently select_packages`;

/** The packages that the run brought, and whose configuration an earlier installation had not left. */
const BROUGHT = sh`awk -F '\t' 'FILENAME != "after" { old[$1]; next } !($1 in old) { print $1 }' before removed.before after`;

/** The task's `policy-rc.d` holds again, unless packages only go: their services must then stop. */
function restorePackages(policy: number | undefined): Script {
  const install = [...EXACTLY, 'install', sh`$(cat words)`];
  return sh`choose_words >&2
change() { if grep -qv -e '-$' words; then (${aptGet(install, policy)}); else ${aptGet(install)}; fi </dev/null; }
[ ! -s words ] || patiently change
${RESTORE_MARKS}
${MAY_PURGE}
purged=$(${BROUGHT} | grep -Fx -f removed | while read -r name; do ! may_purge "$name" || echo "$name"; done)
[ -z "$purged" ] || patiently ${aptGet([...EXACTLY, 'purge', sh`$purged`])} </dev/null`;
}

/** A package that is not purged may have made the folder at its first installation, and would not do so again. */
const IS_NEEDED = sh`is_needed() { dpkg-query -S "$1" || ${BROUGHT} | grep -Fxq -f removed; }`;

const HISTORY = '/var/log/apt/history.log';

/** The packages in what apt has logged of runner's commands since `keep`. */
const LOGGED = sh`tail -c "+$(($(cat logged) + 1))" ${HISTORY} 2>/dev/null | awk '
  /^Start-Date:/ { own = 0 }
  /^Commandline:.*APT::Cmd::Pattern-Only=true/ { own = 1 }
  own && /^(Install|Upgrade|Downgrade|Remove|Purge|Disappeared):/ { gsub(/\([^)]*\),?/, ""); for (at = 2; at <= NF; at++) print $at }'`;

const REMAINS = sh`${FUNCTIONS}
${MAY_PURGE}
cat excluded
read_database
${BROUGHT} >brought
{
  grep -Fx -f brought removed
  [ -z "$checking" ] || [ -e undone ] || cut -f 1 chosen | grep -Fx -f brought | while read -r name; do
    is_harmless "$name" || echo "$name"
  done
} | tee unpurged | awk '{ print "the configuration of package " $0 "\tpurging it may delete data or settings" }'
${remainingTraces(sh`cut -f 1 after | grep -Fx -f own | grep -Fxv -f removed | xargs -r dpkg-query -L`, sh`[ -s unpurged ]`)}`;

const QUERIES: PackageQueries = {
  paths: sh`xargs -r dpkg-query -L`,
  scripts: sh`while read -r name; do printf '/var/lib/dpkg/info/%s\n' "$name.preinst" "$name.postinst"; done | xargs -r cat`,
  allPaths: sh`find /var/lib/dpkg/info -name '*.list' -exec cat {} +`,
};

const state = withAdminPath(sh`${databaseFunctions(SUBJECT, READ)}; current`);
const obstacles = withAdminPath(OBSTACLES);

export function undoApt({ words, policy }: Command, deltas: readonly Delta[]): Inverse[] {
  const changing = deltas.flatMap(({ name, arch, before }) =>
    before === null ? [] : [arch ? `${name}:${arch}` : name],
  );
  const packages: Inverse = {
    subject: SUBJECT,
    state,
    keep: sh`cp removed removed.before && { stat -c %s ${HISTORY} 2>/dev/null || echo 0; } >logged && { ${keepTraces(QUERIES, changing)}; }`,
    note: sh`${keepOwnChanges(sh`printf '%s\n' ${deltas.map(({ name }) => name)}; ${LOGGED}`)}; ${noteTraces(QUERIES)}`,
    obstacles,
    restore: detached(
      withAdminPath(
        sh`${FUNCTIONS}; cat >candidates; read_database || exit; ${IS_NEEDED}; ${restoreWithTraces(restorePackages(policy), sh`is_needed`)}`,
      ),
    ),
    remains: withAdminPath(REMAINS),
  };
  const going = deltas.flatMap(({ name, arch, after }) => (after === null ? [arch ? `${name}:${arch}` : name] : []));
  const purges = going.length > 0 && (words.includes('purge') || words.includes('--purge'));
  return [undoPermissions(state, DPKG_SETUP), packages, ...(purges ? [undoPurge(going)] : [])];
}

/** For a command that changes only marks or selections. */
export const UNDO_MARKS: Inverse = {
  subject: SUBJECT,
  state,
  note: keepOwnChanges(sh`:`),
  restore: withAdminPath(sh`${FUNCTIONS}; cat >candidates; ${RESTORE_MARKS}`),
};

/** A refresh drops the indexes of sources that have gone, so another must follow once the sources are back. */
export const UNDO_REFRESH: Inverse = {
  subject: "apt's indexes",
  preview: sh`${SOURCES_CHANGED} || exit 0; echo refresh`,
  afterwards: withAdminPath(sh`${SOURCES_CHANGED} || exit 0
${PATIENTLY}
patiently apt-get -q -o Acquire::Retries=0 -o Acquire::http::Timeout=15 update </dev/null && echo refresh`),
};
