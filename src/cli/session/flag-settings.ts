import { resolve } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { expandHome } from '../../files/search.ts';
import type { RunFlags } from '../commands/run-flags.ts';
import { STANDARD_INPUT } from './passwords.ts';

/** A flag that stands for a setting takes its place, so that the rest of runner reads only settings. */
export function withFlags(settings: Settings, flags: Omit<RunFlags, 'output'>): Settings {
  const path = (given: string | undefined): string | undefined => given && resolve(expandHome(given));
  const passwordFile = (given: string | undefined): string | undefined =>
    given === STANDARD_INPUT ? given : path(given);
  return settings.with({
    DEFAULT_VERBOSITY: flags.verbose,
    DIFF_ALWAYS: flags.diff,
    DEFAULT_FORKS: flags.forks,
    DEFAULT_REMOTE_USER: flags.user,
    DEFAULT_TRANSPORT: flags.connection,
    DEFAULT_TIMEOUT: flags.timeout,
    DEFAULT_PRIVATE_KEY_FILE: path(flags.privateKey),
    DEFAULT_ASK_PASS: flags.askPass,
    CONNECTION_PASSWORD_FILE: passwordFile(flags.connectionPasswordFile),
    SSH_COMMON_ARGS: flags.sshCommonArgs,
    SSH_EXTRA_ARGS: flags.sshExtraArgs,
    DEFAULT_BECOME: flags.become,
    DEFAULT_BECOME_USER: flags.becomeUser,
    SUDO_USER: flags.becomeUser,
    SU_USER: flags.becomeUser,
    DOAS_USER: flags.becomeUser,
    DEFAULT_BECOME_METHOD: flags.becomeMethod,
    DEFAULT_BECOME_ASK_PASS: flags.askBecomePass,
    BECOME_PASSWORD_FILE: passwordFile(flags.becomePasswordFile),
    RUNNER_INDEPENDENT_SLICES: flags.independentSlices,
    RUNNER_ROLLOUT: flags.rollout,
    RUNNER_SHOW_SECRETS: flags.showSecrets,
    RUNNER_UNDOABLE: flags.rollback ?? flags.undoable,
  });
}
