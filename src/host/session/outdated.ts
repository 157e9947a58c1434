// Ansible runs sudo for each task, so a task sees what earlier ones did to /etc/environment, sudoers, limits or groups.
// A `become` shell therefore looks at those files when a task first uses it, and makes way for a new shell if one changed.
import type { Become } from '../become.ts';
import type { Marker } from './marks.ts';

/** The shell has not run the request, and will run no other. It may be sent to the next shell. */
export class Outdated extends Error {}

/** As shell words. A folder's time tells of files that came or went. */
const LOGIN_FILES = [
  '/etc/environment /etc/default/locale /etc/security/pam_env.conf /etc/pam.d',
  '/etc/sudoers /etc/sudoers.d /etc/sudoers.d/* /etc/doas.conf',
  '/etc/security/limits.conf /etc/security/limits.d /etc/security/limits.d/*',
  '/etc/profile /etc/profile.d /etc/profile.d/* ~/.profile ~/.bash_profile ~/.bashrc',
];

export const CHECK_IF_OUTDATED = '__runner_check';

/** Uses only built-ins. A file with the very time of the login counts as changed, since some shells compare whole seconds. */
export function watchCode(marker: Marker, { user }: Become): string {
  // Root's groups give it nothing, and many packages and accounts add one.
  const files = user === 'root' ? LOGIN_FILES : [...LOGIN_FILES, '/etc/group'];
  return `true >"$__runner_pipe.login"
${CHECK_IF_OUTDATED}() {
  for __runner_file in ${files.join(' ')}; do
    [ ! -e "$__runner_file" ] || [ "$__runner_pipe.login" -nt "$__runner_file" ] && continue
    trap - EXIT; ${marker.print('outdated')}; __runner_end 0; cat >/dev/null; exit
  done
}`;
}
