// How an answer in debconf's database is undone. debconf-set-selections also makes it the default of its template.
import { sh, withAdminPath, type Inverse } from 'playbook-runner';
import { PATIENTLY } from '../../packages/undo/database.ts';

export function undoAnswer(owner: string, question: string): Inverse {
  const functions = sh`owner=${owner} question=${question}
field() {
  (cd /var/cache/debconf && cat "$@" 2>/dev/null) | name="Name: $question" awk -v start="$key: " '
    /^Name: / { own = $0 == ENVIRON["name"] }
    own && index($0, start) == 1 { print "=" substr($0, length(start) + 1); exit }'
}
of_question() { key=$1; field config.dat passwords.dat; }
of_template() { key=$1; field templates.dat; }`;
  return {
    subject: 'debconf answer',
    // A package blanks a password once it has used it, and registers its questions when it is installed.
    state: sh`${functions}
value=$(of_question Value)
[ -n "$value" ] || [ -z "$(of_question Name)" ] || value=$(of_template Default)
[ ! -e reset ] || [ "$value" != "$(of_template Default)" ] || exit 0
[ "\${value:-=}" = = ] || printf '%s\t%s\n' "$question" "$(printf %s "$value" | tr '\t' ' ')"`,
    keep: sh`${functions}
of_question Value >value; of_question Flags >flags; of_question Owners >owners; of_template Type >type; of_template Default >default`,
    restore: withAdminPath(sh`${functions}
${PATIENTLY}
send() { "$@" <commands; }
if [ -s type ]; then
  printf '%s %s %s %s\n' "$owner" "$question" "$(cut -c 2- type)" "$(cut -c 2- default)" >commands
  patiently send debconf-set-selections || exit
fi
{
  if [ -s value ]; then printf 'SET %s %s\n' "$question" "$(cut -c 2- value)"; else printf 'RESET %s\n' "$question"; fi
  if grep -qw seen flags; then seen=true; else seen=false; fi
  printf 'FSET %s seen %s\n' "$question" $seen
  # The scripts of a package that has come since may still ask its question.
  if [ -s owners ]; then ! tr -s '=, ' '\n\n\n' <owners | grep -Fxq -e "$owner"; else [ "$(of_template Description)" = '=Dummy template' ]; fi &&
    printf 'UNREGISTER %s\n' "$question"
} >commands
patiently send debconf-communicate "$owner" && { [ -s owners ] || : >reset; }`),
  };
}
