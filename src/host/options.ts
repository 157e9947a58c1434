// Which shell a task wants on its connection. Variables beat keywords, which beat settings.
import type { Settings } from '../config/settings.ts';
import { RunnerError } from '../errors/error.ts';
import { builtinName } from '../text/plugin-name.ts';
import { splitWords } from '../text/words.ts';
import { BECOME_METHODS, type Become, type OwnBecome, type PluginBecome } from './become.ts';
import type { ConnectionVariables } from './variables.ts';

/** Tasks whose options are equal share a shell. */
export interface ShellOptions {
  readonly become: Become | undefined;
  readonly executable: string;
  readonly scratchParent: string;
  readonly makesScratchParent: boolean;
  readonly specialFilesystems: readonly string[];
  /** How many seconds a shell may take to start. */
  readonly timeoutSeconds: number;
}

export interface ShellContext {
  readonly settings: Settings;
  /** Known only if it was given to runner, and not left to `ssh` or a container's image. */
  readonly loginUser: string | undefined;
  readonly becomePassword: string | undefined;
  readonly leavesNothing?: boolean | undefined;
}

/** A host is given up after this many timeouts of silence. */
export const TIMEOUTS_OF_SILENCE = 3;

/** See `HostPlugins`. */
export type FindBecomePlugin = (
  name: string,
  isOurs: boolean,
  variables: ConnectionVariables,
  context: ShellContext,
) => PluginBecome | undefined;

export function shellOptions(
  variables: ConnectionVariables,
  context: ShellContext,
  findPlugin?: FindBecomePlugin,
): ShellOptions {
  const { settings } = context;
  const executable = variables.text('shell_executable', 'executable') ?? settings.get('DEFAULT_EXECUTABLE');
  const shellType = variables.text('shell_type');
  if (shellType === 'powershell' || shellType === 'cmd') {
    throw new RunnerError(
      'unsupported-connection',
      `runner needs a POSIX shell, and ansible_shell_type is ${shellType}`,
    );
  }
  if (variables.count('python_module_rlimit_nofile')) {
    variables.refuse('python_module_rlimit_nofile', 'Set the limit on the host, or with "ulimit -n" in the command.');
  }
  return {
    become: becomeOf(variables, context, findPlugin),
    executable: /^[\w/.+-]+$/.test(executable) && /(^|\/)(|ba|da|a)sh$/.test(executable) ? executable : '/bin/sh',
    scratchParent: variables.text('remote_tmp') ?? settings.get('REMOTE_TMP'),
    makesScratchParent: !context.leavesNothing,
    specialFilesystems: settings.get('DEFAULT_SELINUX_SPECIAL_FS'),
    timeoutSeconds: TIMEOUTS_OF_SILENCE * timeoutOf(variables, settings),
  };
}

export function timeoutOf(variables: ConnectionVariables, settings: Settings): number {
  // Timers overflow at 24 days, so "no limit" is a day.
  const day = 24 * 60 * 60;
  return Math.min(day, (variables.count('ssh_timeout', 'timeout') ?? settings.get('DEFAULT_TIMEOUT')) || day);
}

const SETTING_PREFIXES = { sudo: 'SUDO', su: 'SU', doas: 'DOAS' } as const;

/** The become passwords that settings hold. */
export function becomePasswordsIn(settings: Settings): (string | undefined)[] {
  return Object.values(SETTING_PREFIXES).map((prefix) => settings.get(`${prefix}_PASS`));
}

function becomeOf(
  variables: ConnectionVariables,
  context: ShellContext,
  findPlugin?: FindBecomePlugin,
): Become | undefined {
  const { settings, loginUser } = context;
  const { keywords, unprivileged, becomes } = variables.target;
  if (unprivileged || !(becomes ?? variables.flag('become') ?? keywords.become ?? settings.get('DEFAULT_BECOME')))
    return undefined;

  const name = variables.text('become_method') ?? keywords.becomeMethod ?? settings.get('DEFAULT_BECOME_METHOD');
  const short = builtinName(name).replace(/^community\.general\./, '');
  const method = BECOME_METHODS.find((known) => known === short);
  const plugin = findPlugin?.(name, method !== undefined, variables, context);
  if (!plugin && !method) {
    throw new RunnerError('unsupported-become', `the become method "${name}" is not supported`, {
      hint: `Use one of: ${BECOME_METHODS.join(', ')}.`,
    });
  }
  const user = becomes ?? plugin?.user ?? userOf(method!, variables, settings);
  if (user === loginUser && !settings.get('BECOME_ALLOW_SAME_USER')) return undefined;
  if (user.startsWith('-')) throw new RunnerError('become-failed', `"${user}" is not the name of a user`);
  const become = plugin ?? ownBecome(method!, variables, context);
  const { password } = become;
  // What followed a line break would be left for the shell to run.
  if (password !== undefined && /[\r\n]./s.test(password)) {
    throw new RunnerError('become-failed', 'the become password has more than one line');
  }
  return { ...become, user, password: password?.replace(/[\r\n]$/, '') };
}

function userOf(method: OwnBecome['method'], variables: ConnectionVariables, settings: Settings): string {
  const keyword = variables.target.keywords.becomeUser;
  return (
    variables.text(`${method}_user`, 'become_user') ??
    (keyword || settings.get(`${SETTING_PREFIXES[method]}_USER`) || 'root')
  );
}

function ownBecome(
  method: OwnBecome['method'],
  variables: ConnectionVariables,
  context: ShellContext,
): Omit<OwnBecome, 'user'> {
  const { settings, becomePassword } = context;
  const { keywords } = variables.target;
  const option = (name: string): string | undefined => variables.text(`${method}_${name}`, `become_${name}`);
  const prefix = SETTING_PREFIXES[method];
  const givenFlags = option('flags') ?? keywords.becomeFlags ?? settings.get(`${prefix}_FLAGS`);
  const folder = method === 'sudo' ? (variables.text('sudo_chdir') ?? settings.get('SUDO_CHDIR')) : undefined;
  return {
    method,
    exe: splitWords(option('exe') ?? (keywords.becomeExe || settings.get(`${prefix}_EXE`) || method)),
    flags: [...splitWords(givenFlags ?? (method === 'sudo' ? '-H -S -n' : '')), ...(folder ? ['-D', folder] : [])],
    password:
      variables.secret(`${method}_pass`, 'become_pass', 'become_password') ??
      (becomePassword || settings.get(`${prefix}_PASS`) || undefined),
  };
}
