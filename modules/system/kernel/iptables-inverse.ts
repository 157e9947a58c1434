// Rules are undone one by one, so those that Docker or fail2ban have added since stay.
import { option, sh, withAdminPath, type Inverse } from 'playbook-runner';
import { UNPLANNED } from '../undo/shell.ts';

/** The names are the lines of `iptables -S`. A rule that is there again gets its count. */
const NAME_LINES = `{ gsub(/\\t/, " ") }
$1 == "-P" { print $1 " " $2 "\\t" $3; next }
{ print $0 (seen[$0]++ ? " #" seen[$0] : "") "\\tpresent" }`;

/** Reads the chosen names, the present state and the old. A rule goes back behind the nearest one that came before it. */
const WRITE_COMMANDS = `function rule(name) { sub(/ #[0-9]+$/, "", name); sub(/^-A [^ ]+/, "", name); return name }
{ split($1, word, " "); verb = word[1]; chain = word[2] }
FILENAME == ARGV[1] {
  if (verb == "-P") last = last $1 " " $2 "\\n"
  else if (verb == "-N") { if ($2 == "-") last = last "-X " chain "\\n"; else print $1 }
  else if ($2 == "-") removals = removals "-D " chain rule($1) "\\n"
  else missing[$1]
}
FILENAME == ARGV[2] && verb == "-A" { position[$1] = ++count[chain] }
FILENAME == ARGV[3] && ($1 in position) { place[chain] = position[$1] + inserted[chain] }
FILENAME == ARGV[3] && ($1 in missing) { inserted[chain]++; print "-I " chain " " (++place[chain]) rule($1) }
END { printf "%s%s", removals, last }`;

export function undoRules(
  program: string,
  table: string,
  chain: string | undefined,
  wait: string | undefined,
): Inverse {
  const subject = `${program} -t ${table}`;
  return {
    subject,
    // It ends with 1 if there is no such chain. SELinux may keep it from a file of ours, but not from a pipe.
    state: withAdminPath(sh`listed=$(${program} ${option('-w', wait)} -t ${table} -S ${chain}) || [ $? = 1 ] || exit
printf %s "$listed" | awk ${NAME_LINES}`),
    // Without the rule, a stricter policy could lock everybody out.
    obstacles: sh`grep '^-P .*DROP$' now | grep -vxFf after | cut -f 1 | sed ${`s/^/${subject} /`} | ${UNPLANNED} | grep -q . || exit 0
awk -F '\t' '$2 == "-" && $1 ~ /^-A / && $1 !~ / -j (DROP|REJECT)/ { print $1 "\tthe policy has become DROP since the run" }'`,
    restore: withAdminPath(sh`cat >input
{ echo ${`*${table}`} && awk -F '\t' ${WRITE_COMMANDS} input now before && echo COMMIT; } >commands &&
  cat commands | ${`${program}-restore`} --noflush`),
  };
}
