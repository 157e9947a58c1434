// How dnf's transactions are undone. A package's value lists its `version.arch`, since rpm can have several at once.
import { sh, withAdminPath, type Inverse, type Script } from 'playbook-runner';
import type { Command } from '../manager/command.ts';
import type { Delta } from '../manager/deltas.ts';
import { dnfScript } from '../manager/dnf-command.ts';
import { databaseFunctions, detached, keepOwnChanges, LOCK_SECONDS, PATIENTLY, startObstacles } from './database.ts';
import { undoPermissions } from './permissions.ts';
import { undoRpmKeys } from './rpm-keys.ts';
import { keepTraces, noteTraces, remainingTraces, restoreWithTraces, type PackageQueries } from './traces.ts';

/** The task's options that say where packages come from. */
const SOURCE_OPTION =
  /^--(config=|installroot=|releasever=|(en|dis)able(repo|plugin)=|nogpgcheck$|cacheonly$|setopt=(sslverify|disable_excludes)=)/;

const EXACTLY = ['clean_requirements_on_remove', 'install_weak_deps', 'obsoletes'].map((name) => `--setopt=${name}=0`);

const VERSION = '%|EPOCH?{%{EPOCH}:}|%{VERSION}-%{RELEASE}.%{ARCH}';

const QUERIES: PackageQueries = {
  paths: sh`xargs -r rpm -ql`,
  scripts: sh`xargs -r rpm -q --scripts`,
  allPaths: sh`rpm --nodigest --nosignature -qal`,
};

export function undoDnf({ words, root = '/' }: Command, deltas: readonly Delta[]): Inverse[] {
  // dnf imports a repository's key when it first installs from there.
  const keys = undoRpmKeys({ root });
  if (words.includes('--downloadonly')) return [keys, { subject: 'downloaded packages', irreversible: 'they stay' }];
  const isHost = root === '/';
  const subject = isHost ? 'package' : `${root}: package`;
  const database = sh`root=${root.replace(/\/$/, '')}
rpm() { command rpm \${root:+--root "$root"} "$@"; }
${databaseFunctions(subject, READ)}`;
  const functions = sh`${database}; ${dnfFunctions(words.filter((word) => SOURCE_OPTION.test(word)))}`;
  const state = withAdminPath(sh`${database}; current`);
  const changing = deltas.flatMap(({ name, before }) => (before === null ? [] : [name]));
  const packages: Inverse = {
    subject,
    state,
    keep: sh`${database}
${deltas.some(({ before }) => before !== null) && sh`mkdir history && cp "$root"/var/lib/dnf/history.sqlite* "$root"/usr/lib/sysimage/libdnf5/*.toml history 2>/dev/null`}
${isHost ? keepTraces(QUERIES, changing) : sh`true`}`,
    note: withAdminPath(sh`${database}; ${keepOwnChanges(ownNames(deltas))}; ${isHost && noteTraces(QUERIES)}`),
    obstacles: withAdminPath(sh`${functions}; ${OBSTACLES}`),
    restore: detached(
      withAdminPath(
        sh`${functions}; cat >candidates; read_database || exit; ${isHost ? restoreWithTraces(RESTORE, sh`rpm -qf`) : RESTORE}`,
      ),
    ),
    remains: withAdminPath(
      sh`cat excluded; ${isHost ? remainingTraces(sh`xargs -r rpm -ql <own`) : sh`printf '%s\t%s\n' ${root} 'what the scripts of packages have left there is not known'`}`,
    ),
  };
  return isHost ? [keys, undoPermissions(state), packages] : [keys, packages];
}

const READ = sh`rpm --nodigest --nosignature -qa --qf ${`%{NAME} ${VERSION}\n`} >database && sort database |
  awk '$1 != "gpg-pubkey" { all[$1] = all[$1] "," $2 } END { for (name in all) print name "\t" substr(all[name], 2) }'`;

/** The simulated packages, and those that they replace. A group is not simulated, so there every change counts. */
function ownNames(deltas: readonly Delta[]): Script {
  if (deltas.length === 0) return sh`cut -f 1 before after`;
  const names = deltas.map(({ name }) => name);
  return sh`printf '%s\n' ${names}
[ -z "$(cut -f 1 after | awk -F '\t' 'FILENAME == "-" { now[$1]; next } !($1 in now)' - before)" ] ||
  rpm -q --qf '[%{OBSOLETENAME}\n]' ${names}`;
}

/**
 * `choose_words` writes the packages to install to `coming` and those to remove to `going`, and prints those whose old
 * version is nowhere. `change OPTION` runs the one transaction that does both.
 */
function dnfFunctions(options: readonly string[]): Script {
  return sh`${PATIENTLY}
run_dnf() { arguments=$*; set -f; ${dnfScript([...options, ...EXACTLY, sh`$arguments`])}; set -- $?; set +f; return $1; } </dev/null
choose_words() {
  targets | awk -F '\t' '
    function each(list, others, verb, at, count, versions) {
      count = split(list, versions, ",")
      for (at = 1; at <= count; at++) if (list != "-" && !index("," others ",", "," versions[at] ",")) print verb, $1, versions[at]
    }
    { each($3, $2, "install"); each($2, $3, "remove") }' >moves
  # An installation replaces the other version by itself, unless it is a kernel.
  awk '$1 == "install" { back[$2] }
    $1 == "remove" && (!($2 in back) || $2 ~ /^kernel/) { print $2 "-" $3 }' moves >going
  missing=$(awk '$1 == "install" { print $2 "-" $3 }' moves)
  [ -z "$missing" ] || run_dnf -q list --showduplicates $missing 2>/dev/null | tr -s ' \n' '\n\n' |
    awk '{ arch = name = last; sub(/.*\./, "", arch); sub(/\.[^.]*$/, "", name); sub(/^0:/, ""); print name "-" $0 "." arch; last = $0 }' >offered
  while read -r verb name version; do
    [ "$verb" = install ] || continue
    if grep -Fxq -e "$name-\${version#0:}" offered; then echo "$name-$version" >&3; continue; fi
    find "$root"/var/cache/dnf "$root"/var/cache/libdnf5 "$root"/var/cache/yum -name "$name-\${version#*:}.rpm" 2>/dev/null | head -n 1 | grep . >&3 ||
      printf '%s\t%s\n' "$name" "no repository and no cache has its old version, $version"
  done <moves 3>coming
}
change() {
  if [ ! -s coming ]; then run_dnf "$1" '--disablerepo=*' remove $(cat going)
  elif [ ! -s going ]; then run_dnf "$1" install $(cat coming)
  elif command -v dnf5 >/dev/null; then run_dnf "$1" do --action=install $(cat coming) --action=remove $(cat going)
  else
    printf 'remove %s\ninstall %s\nrun\n' "$(xargs <going)" "$(xargs <coming)" >commands
    run_dnf "$1" shell commands
  fi
}`;
}

const WAIT = sh`waited=0
while pid=$(cat "$root/var/lib/dnf/rpmdb_lock.pid" "$root/var/run/yum.pid" 2>/dev/null | head -n 1); [ -n "$pid" ] && [ -d "/proc/$pid" ]; do
  [ $((waited += 1)) -le ${LOCK_SECONDS} ] || { echo "process $pid holds the lock of dnf" >&2; exit 1; }
  sleep 1
done`;

/** dnf takes along whatever depends on a package, or dnf5 refuses to. Those that such a package needs are left, and dnf is asked again. */
const OBSTACLES = sh`${startObstacles(WAIT)}
needed_by() {
  while read -r other; do
    rpm -q --qf '[%{REQUIRENAME}\n]' "$other" | tr -s '() ' '\n\n\n' >needed
    { rpm -q --qf '[%{REQUIRENAME}\n]' "$other"; cat needed; } | tr '\n' '\0' |
      xargs -0 rpm \${root:+--root "$root"} -q --qf '%{NAME}\n' --whatprovides -- 2>/dev/null | awk -v other="$other" '{ print $0 "\t" other " needs it" }'
  done
}
awk -F '\t' -v kernel="$(uname -r)" '$1 ~ /^kernel/ && index($3, kernel) && !index($2, kernel) { print $1 "\tit is the running kernel" }' candidates | bar
while [ -s candidates ]; do
  choose_words | bar && continue
  [ -s moves ] || break
  change --assumeno >simulated 2>&1
  if ! grep -q '^Transaction Summary' simulated; then
    sed -n 's/.*installed package \([^ ]*\)-[^-]*-[^-]* requires .*/\1/p' simulated | needed_by | bar && continue
    why="dnf refuses: $(grep -E '^ *(Error|Problem|- )' simulated | head -n 3 | tr -s ' \n' '  ')"
    grep -E '^ *(Problem|- )' simulated | tr -s ' ' '\n' | sed 's/-[^-]*-[^-]*$//' | why=$why awk '{ print $0 "\t" ENVIRON["why"] }' | bar || bar_all "$why"
    continue
  fi
  awk 'FILENAME == "moves" { own[$2]; next }
    /^[^ ]/ { listing = /^(Installing|Upgrading|Updating|Downgrading|Removing).*:$/ }
    listing && /^ [^ ]/ && !($1 in own) { print $1 }' moves simulated >foreign
  [ -s foreign ] || break
  needed_by <foreign | bar || bar_all "dnf would change $(head -n 1 foreign) too"
done
true`;

/** dnf 4 has the reason for each package in its history, and dnf5 in its system state. `keep` has a copy of either. */
const RESTORE = sh`choose_words >&2
[ -s moves ] || exit 0
patiently change -y || exit
cat complaint >&2
[ -s coming ] && [ -z "$root" ] || exit 0
if command -v dnf5 >/dev/null; then set -- packages.toml system_state_dir dependency; else set -- history.sqlite persistdir remove; fi
[ -e history/$1 ] || exit 0
mark=$3
automatic=$($(command -v dnf5 || echo dnf) -q --disablerepo='*' --setopt=$2="$PWD/history" repoquery --installed --qf '%{name} %{reason}\n' $(cut -f 1 candidates) |
  awk '/[Dd]ependency$/ { print $1 }')
[ -z "$automatic" ] || patiently run_dnf -y '--disablerepo=*' mark $mark $automatic`;
