// Ansible starts the login shell and sudo for each task, so a task sees what earlier ones did to .bashrc, sudoers or groups.
// A shell therefore looks at those files when a task first uses it, and makes way for a new shell if one changed.
import type { Become } from '../become.ts';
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

/** Uses only built-ins. A file with the very time of the login counts as changed, since some shells compare whole seconds. */
export function watchCode(marker: Marker, become: Become | undefined): string {
  // Root's groups give it nothing, and many packages and accounts add one.
  const more = become ? [...BECOME_FILES, ...(become.user === 'root' ? [] : ['/etc/group'])] : [];
  return `true >"$__runner_pipe.login"
${RETIRE}() { trap - EXIT; ${marker.print('outdated')}; __runner_end 0; cat >/dev/null; exit; }
${CHECK_IF_OUTDATED}() {
  for __runner_file in ${[...START_FILES, ...more].join(' ')}; do
    [ ! -e "$__runner_file" ] || [ "$__runner_pipe.login" -nt "$__runner_file" ] || ${RETIRE}
  done
}`;
}
