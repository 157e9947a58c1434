// How a run of pip is undone: package by package, or by removing the virtual environment if the run has made it.
import { sh, type Inverse, type Script } from 'playbook-runner';
import { databaseFunctions, detached } from '../../packages/undo/database.ts';
import { LIST_DISTRIBUTIONS, RESTORE_DISTRIBUTIONS } from './distributions.ts';

export interface Undoable {
  /** Goes to the task's folder, and leaves the pip command in `"$@"`. It exits if the virtual environment is missing. */
  readonly locate: Script;
  /** As an absolute path. */
  readonly virtualenv: string | undefined;
  /** What the task's environment says about PATH, pip and proxies, as `NAME=value`. */
  readonly variables: readonly string[];
  readonly requirements: string | undefined;
  readonly words: readonly string[];
}

const INDEX_OPTIONS =
  '-i|-f|--index-url|--extra-index-url|--find-links|--trusted-host|--proxy|--cert|--client-cert|--no-index';

export function undoPip(undoable: Undoable): Inverse[] {
  const { virtualenv, words, variables } = undoable;
  if ([...words, ...variables].some((word) => /^(-t|(--|PIP_)(target|prefix|root|python))(=|$)/i.test(word)))
    return [{ subject: 'pip', irreversible: 'an option sends the packages to another place' }];
  return [...(virtualenv ? [undoVirtualenv(virtualenv)] : []), undoPackages(undoable)];
}

/** Sets `$made`, a file that exists if the run has made the environment. It lists what pip has put there. */
function madeFile(virtualenv: string): Script {
  return sh`venv=${virtualenv} made=$shared/virtualenv.$(printf %s ${virtualenv} | cksum | tr ' ' .)`;
}

function undoVirtualenv(virtualenv: string): Inverse {
  const functions = sh`${madeFile(virtualenv)}
list() {
  find "$venv/" -name __pycache__ -prune -o -type d -exec stat -c 'folder - %n' {} + -o -exec stat -c '%s %Y %n' {} + 2>/dev/null | sort
}`;
  return {
    subject: 'virtualenv',
    state: sh`${functions}
[ ! -e creator ] || [ -z "$(list | comm -12 - "$made" | grep -v '^folder ' | head -n 1)" ] || printf '%s\tpresent\n' "$venv"`,
    keep: sh`${functions}
if [ ! -e "$made" ] && [ ! -e "$venv/bin/activate" ]; then
  : >"$made" >creator
  folder=$venv
  while folder=\${folder%/*}; [ ! -e "$folder/" ]; do printf '%s\n' "$folder"; done >parents
fi
[ ! -e "$made" ] || list >earlier`,
    note: sh`${functions}
[ -e "$made" ] || exit 0
list | comm -13 earlier - | sort -u - "$made" >all && mv -f all "$made"
sh ./state >after`,
    obstacles: sh`${functions}
[ -n "$checking" ] || : >"$made.reached"
list | comm -23 - "$made" | comm -23 - earlier | grep -v '^folder ' | cut -d ' ' -f 3- | head -n 100 |
  venv=$venv awk 'FILENAME != "-" { if (sub(/^folder - /, "")) { sub(/\/$/, ""); own[$0] }; next }
    { folder = $0; sub(/\/[^\/]*$/, "", folder); while (!(folder in own) && sub(/\/[^\/]*$/, "", folder)) continue }
    folder in own { print ENVIRON["venv"] "\tit holds other data, such as " $0 "\t" $0 }' "$made" -`,
    restore: sh`${functions}
list | comm -12 - "$made" >own
sed -n 's/^folder - //p' "$made" | sort -r >folders
sed 's|$|/__pycache__|' folders | tr '\n' '\0' | xargs -0 rm -rf
grep -v '^folder ' own | cut -d ' ' -f 3- | tr '\n' '\0' | xargs -0 rm -f
list | sed -n 's/^folder - //p' | sort -r | venv=$venv awk 'FILENAME != "-" { old[$0]; next } !(("folder - " $0) in old)' earlier - |
  grep -F -f folders | cat - parents | tr '\n' '\0' | xargs -0 rmdir 2>/dev/null
true`,
    remains: sh`${functions}
[ -e "$made" ] && [ ! -e creator ] && [ ! -e "$made.reached" ] && [ -z "$checking" ] && [ -e "$venv/bin/activate" ] || exit 0
[ -z "$(list | comm -13 earlier - | head -n 1)" ] || printf '%s\t%s\n' "the packages in $venv" 'they go only with that environment'`,
  };
}

function undoPackages({ locate, virtualenv, variables, requirements, words }: Undoable): Inverse {
  const subject = virtualenv ? `${virtualenv}: Python package` : 'Python package';
  const start = sh`${virtualenv !== undefined && sh`${madeFile(virtualenv)}; [ ! -e "$made" ] && [ -e "$venv/bin/activate" ] || exit 0`}
export PYTHONDONTWRITEBYTECODE=1 LC_ALL=C.UTF-8 subject=${subject} ${variables}`;
  const findPython = sh`(${locate}
if [ $# -gt 1 ]; then python=$1; else python=$(sed -n '1s/^#! *\([^ ]*python[^ /]*\).*/\1/p' "$1"); fi
command -v "\${python:-\${1%/*}/python3}") >python 2>/dev/null`;
  const python = (program: string): Script => sh`"$(cat python)" -c ${program}`;
  const isOption = new RegExp(`^(${INDEX_OPTIONS})(=|$)`);
  const takesValue = (word = ''): boolean => isOption.test(word) && !/=|^--no-index$/.test(word);
  const options = words.filter((word, index) => isOption.test(word) || takesValue(words[index - 1]));
  return {
    subject,
    state: sh`${start}
[ -e python ] || ${findPython}
[ -s python ] || exit 0
${databaseFunctions(subject, sh`[ ! -x "$(cat python)" ] || ${python(LIST_DISTRIBUTIONS)}`)}
current`,
    keep: sh`${start}
cut -f 2 before | tr '|' '\n' | sed -n 's|\.dist-info$|&/RECORD|p' | tr '\n' '\0' | xargs -0 grep -s ,sha256= /dev/null >records
(${requirements === undefined ? sh`:` : sh`${locate}; grep -E ${`^(${INDEX_OPTIONS})([ =]|$)`} -- ${requirements}`}) >indexes 2>/dev/null
true`,
    obstacles: sh`${start}; ${python(RESTORE_DISTRIBUTIONS)} obstacles ${options}`,
    restore: detached(
      sh`${start}; unset PYTHONDONTWRITEBYTECODE PIP_USER PIP_FIND_LINKS PIP_CONSTRAINT
PIP_CONFIG_FILE=/dev/null PIP_BREAK_SYSTEM_PACKAGES=1 ${python(RESTORE_DISTRIBUTIONS)} restore`,
    ),
    remains: sh`[ ! -e python ] || [ -s python ] || [ ! -e after ] || printf '%s\t%s\n' 'what pip did' 'its Python could not be found'`,
  };
}
