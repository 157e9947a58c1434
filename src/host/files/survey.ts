// One script that looks at many paths, starting as few programs as it can.
import { RunnerError } from '../../errors/error.ts';
import { decodeUtf8, encodeUtf8 } from '../../text/stray-bytes.ts';
import { groupBy } from '../../values/group-by.ts';
import type { Account, Reader } from '../host.ts';
import { sh, type Script } from '../script.ts';
import { defineFormat, newMarker, parseStats, statCommand, type FileStat, type Unknowns } from './stat.ts';
import { anchored, operand } from './names.ts';
import { toolsOf, usePlainPath, type Algorithm } from './tools.ts';

export interface Depth {
  readonly follow: boolean;
  readonly algorithm: Algorithm | undefined;
}

export interface PathStatus {
  /** The letters of the shell's file tests that hold for the path. */
  readonly tests: string;
  /** How many folders above it are missing, and the tests that hold for the nearest thing above that is not. `s` is for SELinux. */
  readonly missingFolders: number;
  readonly ancestorTests: string;
  readonly stat: FileStat | undefined;
  readonly target: string | undefined;
  readonly resolved: string | undefined;
  readonly followed: FileStat | undefined;
  readonly checksum: string | undefined;
  readonly unknown?: Unknowns | undefined;
}

// Built-ins only, and it prints nothing, as each print is a packet.
// `$links` and `$files` collect references to the arguments, such as "${3}", and never a name.
const TEST_EACH = sh`
i=0 any= links= files= seen= rows= selinux=
[ ! -e /sys/fs/selinux/enforce ] || selinux=s
for p do
  i=$((i + 1)) t=
  [ ! -L "$p" ] || t=L any=1 links="$links \"\$""{$i}\""
  if [ -e "$p" ]; then
    t=$t'e' any=1
    [ ! -r "$p" ] || t=$t'r'
    [ ! -w "$p" ] || t=$t'w'
    [ ! -x "$p" ] || t=$t'x'
    if [ -f "$p" ]; then t=$t'f'; elif [ -d "$p" ]; then t=$t'd'; fi
  fi
  case $t in $summed) t=$t'S' files="$files \"\$""{$i}\""; esac
  while :; do case $p in ?*/) p=\${p%/};; *) break; esac; done
  p=\${p%/*}
  if [ "$seen" != "$p/" ]; then
    seen=$p/ n=0 a=
    until [ -e "\${p:-/}" ] || [ "$p" = "\${p%/*}" ]; do n=$((n + 1)) p=\${p%/*}; done
    p=\${p:-/}
    [ ! -d "$p" ] || a=d
    [ ! -x "$p" ] || a=$a'x'
    [ ! -w "$p" ] || a=$a'w'
    [ ! -g "$p" ] || a=$a'g'
  fi
  rows="$rows$t $n $a$selinux,"
done`;

export async function survey(host: Reader, account: Account, paths: string[], depth: Depth): Promise<PathStatus[]> {
  const [section, record] = [newMarker(), newMarker()];
  const { bytes } = await host.query(surveyScript(account, paths, depth, section, record), { reads: [] });
  const [answers = '', stats = '', sums = '', targets = '', resolved = '', followed = ''] =
    decodeUtf8(bytes).split(section);
  const rows = answers.split(',').map((line) => line.split(' '));
  const names = paths.map(anchored);
  const having = (test: string): string[] => names.filter((_, index) => rows[index]?.[0]?.includes(test));
  const found = {
    stats: parseStats(stats, record),
    sums: parseChecksums(sums, having('S')),
    targets: pairUp(having('L'), targets),
    resolved: pairUp(having('L'), resolved),
    followed: parseStats(followed, record),
  };
  if (account.tools === 'uutils') {
    respell(found.stats, new Set([...having('e'), ...having('L')]));
    if (depth.follow) respell(found.followed, new Set(having('Le')));
  }
  return names.map((name, index) => ({
    tests: rows[index]?.[0] ?? '',
    missingFolders: Number(rows[index]?.[1]),
    ancestorTests: rows[index]?.[2] ?? '',
    stat: found.stats.get(name),
    target: found.targets.get(name),
    resolved: found.resolved.get(name),
    followed: found.followed.get(name),
    checksum: found.sums.get(name),
  }));
}

/** uutils prints U+FFFD for a byte that is not UTF-8, or refuses the name. Such a file must not pass for absent. */
function respell(stats: Map<string, FileStat>, names: ReadonlySet<string>): void {
  const printed = groupBy(names, (name) => encodeUtf8(name).toString());
  for (const [spelling, [name, ...alike]] of printed) {
    if (stats.has(name!) && alike.every((other) => stats.has(other))) continue;
    if (name === spelling && alike.length === 0) continue;
    const stat = alike.length === 0 ? stats.get(spelling) : undefined;
    if (!stat)
      throw new RunnerError(
        'failed',
        `the host's stat, from uutils, cannot describe ${spelling}: its name is not UTF-8`,
      );
    stats.set(name!, stat);
  }
}

function surveyScript(account: Account, paths: string[], depth: Depth, section: string, record: string): Script {
  const tools = toolsOf(account);
  const next = sh`printf %s ${section}`;
  const readableFiles = depth.follow ? '*r*f' : 'er*f';
  // A path that is missing, or goes while we look, is an answer. A program that is missing is not.
  const tolerant = (command: Script): Script => sh`${command} || [ $? -lt 126 ] || exit`;
  return sh`${usePlainPath(account)}; ${defineFormat(account, record)}; summed=${depth.algorithm ? readableFiles : '-'}
set -- ${paths.map(operand)}
${TEST_EACH}
printf %s "$rows"${section}
[ -n "$any" ] || exit 0
${tolerant(sh`${statCommand(account)} "$@"`)}
[ -n "$files$links" ] || exit 0
sums() { ${tolerant(sh`${tools.checksum(depth.algorithm ?? 'sha1')} "$@"`)}; }
${next}; [ -z "$files" ] || eval "sums $files"
[ -n "$links" ] || exit 0
eval "set -- $links"
${next}; ${tolerant(tools.readLinks)}
${depth.follow && sh`${next}; ${tolerant(tools.resolveLinks)}; ${next}; ${tolerant(sh`${statCommand(account, true)} "$@"`)}`}`;
}

/** Nothing is known unless there is an answer for each name. */
function pairUp(names: string[], output: string): Map<string, string> {
  const answers = output.split('\0').slice(0, -1);
  return new Map(answers.length === names.length ? names.map((name, index) => [name, answers[index]!]) : []);
}

/** Lines come in the order of `names`, but a file that could not be read has none. */
function parseChecksums(output: string, names: string[]): Map<string, string> {
  const sums = new Map<string, string>();
  const head = /(\\?)([0-9a-f]+) [ *]?/y;
  let at = 0;
  for (const name of names) {
    head.lastIndex = at;
    const [start, escaped, sum] = head.exec(output) ?? [];
    if (start === undefined) break;
    const plain = name.replaceAll('\\', '\\\\').replaceAll('\n', '\\n');
    const spellings = escaped ? [plain, plain.replaceAll('\r', '\\r')] : [name];
    const spelled = spellings.find((spelling) => output.startsWith(`${spelling}\n`, at + start.length));
    if (spelled === undefined) continue;
    sums.set(name, sum!);
    at += start.length + spelled.length + 1;
  }
  return sums;
}
