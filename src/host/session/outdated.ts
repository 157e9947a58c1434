// Ansible starts the login shell and sudo for each task, so a task sees what earlier ones did to .bashrc, sudoers or groups.
// A shell therefore looks at those files when a task first uses it, and makes way for a new shell if one changed.
import type { Become } from '../become.ts';
import { quote } from '../script.ts';
import type { Marker } from './marks.ts';

/** The shell has not run the request, and will run no other. It may be sent to the next shell. */
export class Outdated extends Error {}

/** What a login shell reads before it runs a command, as shell words. A folder's time tells of files that came or went. */
const START_FILES = [
  ...['.bashrc', '.bashrc.d', '.zshenv', '.cshrc', '.tcshrc', '.ssh/environment'].map(
    (name) => `"$__runner_login_folder"/${name}`,
  ),
  '/etc/bash.bashrc /etc/bashrc /etc/zshenv /etc/zsh/zshenv /etc/profile.d',
];

const BECOME_FILES = [
  '/etc/environment /etc/default/locale /etc/security/pam_env.conf /etc/pam.d',
  '/etc/sudoers /etc/sudoers.d /etc/sudoers.d/* /etc/doas.conf',
  '/etc/security/limits.conf /etc/security/limits.d /etc/security/limits.d/*',
  '/etc/profile /etc/profile.d/* ~/.profile ~/.bash_profile ~/.bashrc',
];

export const CHECK_IF_OUTDATED = '__runner_check';
export const RETIRE = '__runner_retire';
/** Before a change: from then on, the shell also looks at the files that those above include. */
export const WATCH_INCLUDED = '__runner_watch_included';

/** Finds the word after `.` or `source`, if it has nothing to expand but `~` and variables. */
const INCLUDE = String.raw`s,",,g; s,^([^#]*[;&|[:space:]])?(\.|source)[[:space:]]+([~/$][-A-Za-z0-9_./{}$]*)([;&|[:space:]].*)?$,\3,p`;

/** The check uses only built-ins. A file with the very time of the login counts as changed, since some shells compare whole seconds. */
export function watchCode(marker: Marker, become: Become | undefined): string {
  // Root's groups give it nothing, and many packages and accounts add one.
  const more = become ? [...BECOME_FILES, ...(become.user === 'root' ? [] : ['/etc/group'])] : [];
  const files = [...START_FILES, ...more].join(' ');
  return `true >"$__runner_pipe.login"
${RETIRE}() { trap - EXIT; ${marker.print('outdated')}; __runner_end 0; cat >/dev/null; exit; }
__runner_included=
__runner_list_included() {
  [ "$1" -gt 0 ] || return
  depth=$1; shift
  for file; do shift; [ ! -f "$file" ] || [ ! -r "$file" ] || set -- "$@" "$file"; done
  [ $# != 0 ] || return
  words=$(sed -En ${quote(INCLUDE)} "$@"); set --
  for word in $words; do
    case $word in *'$'*) word=$(eval "echo $word") ;; '~/'*) word=$HOME\${word#?} ;; esac
    [ -e "$word" ] && [ ! -f "$word" ] || { echo "$word"; set -- "$@" "$word"; }
  done
  __runner_list_included $((depth - 1)) "$@"
}
${WATCH_INCLUDED}() {
  [ -n "$__runner_included" ] || __runner_included="$(__runner_list_included 3 ${files} </dev/null) "
}
${CHECK_IF_OUTDATED}() {
  for __runner_file in ${files} $__runner_included; do
    [ ! -e "$__runner_file" ] || [ "$__runner_pipe.login" -nt "$__runner_file" ] || ${RETIRE}
  done
}`;
}
