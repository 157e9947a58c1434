// The shell's side of the session: the code that it is sent at login and for each request.
//
// The shell reads requests as ordinary commands. It answers on its standard output and its standard error (kept as
// descriptor 4, so that its own remarks go nowhere), and closes each reply with an `end` mark on both.
//
// A query, or a brief `run`, is a subshell that writes straight to those streams. Any other `run` gets a fresh `sh` in
// a process group of its own, which writes into two named pipes that `cat` relays. A daemon can therefore hold only the
// pipes, never the session.
//
// If another process can write to those streams, all of this travels inside frames: see `frames.ts`.
import type { Readable } from 'node:stream';
import type { Become } from '../become.ts';
import type { Account } from '../host.ts';
import { printBytes, quote } from '../script.ts';
import { CHOOSE_STARTER, READ_ENDING, startInOwnGroup, TAKE_STANDARD_ERROR } from './endings.ts';
import { withEnvironment, type Environment } from './environment.ts';
import { framingCode } from './frames.ts';
import type { Marker } from './marks.ts';
import { CHECK_IF_OUTDATED, RETIRE, WATCH_INCLUDED, watchCode } from './outdated.ts';
import { outlivingSession, releaseScratch, REMOVE_SCRATCH } from './package-managers.ts';
import { connectToRelay, PASS_ON, startRelay } from './relays.ts';
import { OWNER } from './residents.ts';
import { privacyCode } from './shared-output.ts';
import { FIND_SUDO_LIMIT } from './sudo-limit.ts';

export interface Upload {
  readonly stream: Readable;
  readonly size: number;
}

export interface Command {
  readonly kind: 'query' | 'run';
  readonly code: string;
  readonly env: Environment;
  readonly stdin?: Buffer | Upload | undefined;
  /** See `CommandOptions`. */
  readonly uninterruptible?: boolean | undefined;
  /** See `CommandOptions`. */
  readonly shared?: boolean | undefined;
  /** It may change the host, whatever its kind. */
  readonly changes?: boolean;
  /** An outdated shell refuses it. */
  readonly needsCurrentLogin?: boolean;
}

export interface ShellSetup {
  readonly marker: Marker;
  /** The path of `sh` on the host. */
  readonly executable: string;
  readonly terminal: boolean;
  /** See `Link`. */
  readonly starter: number | undefined;
}

export interface ScratchPlan {
  readonly name: string;
  /** Where to try first. It may start with `~`. */
  readonly parent: string;
  /** Whether to make it if it is missing. It then stays. */
  readonly makesParent: boolean;
  /** Left by shells that were killed. */
  readonly stale: readonly string[];
}

/** Sets the session up, and prints the fields that `parseGreeting` reads between `hello` and `welcome` marks. */
export function loginCode(setup: ShellSetup, scratch: ScratchPlan, become: Become | undefined): string {
  const { marker } = setup;
  return `{
exec 3>&- 4>&2 2>/dev/null 5>&- 6>&- 7>&- 8>&- 9>&-
${privacyCode(setup.starter)}
${framingCode(marker)}
__runner_is_private; __runner_shared=$?
${scratchCode(marker, scratch)}
__runner_login_folder=$PWD
${LEAVE_CLOSED_FOLDER}
[ "$__runner_shared" = 0 ] || [ -z "$__runner_scratch" ] || __runner_start_framing
${replyCode(setup)}
${watchCode(marker, become)}
${marker.print('hello')}
printf '%s\\0' "$$" "$__runner_scratch" "$PWD"
umask; printf '\\0'
LC_ALL=C id; printf '\\0'
LC_ALL=C stat --version 2>&1; [ -d /proc/self ] && echo procfs; printf '\\0'
read -r __runner_machine </etc/machine-id; read -r __runner_boot </proc/sys/kernel/random/boot_id
printf '%s\\0' "$__runner_machine" "$__runner_boot"
${become?.method === 'sudo' ? FIND_SUDO_LIMIT : ':'}; printf '\\0'
env -0 || env
export LC_ALL=C
${marker.print('welcome')} >&4
${marker.print('welcome')}
}
`;
}

/** A `become` user is often shut out of the login's home, where find, git and others would fail. Ansible leaves it too. */
const LEAVE_CLOSED_FOLDER = '[ -r "$PWD" ] || cd "$__runner_scratch"';

function scratchCode(marker: Marker, { name, parent, makesParent, stale }: ScratchPlan): string {
  // Under a `become` that keeps HOME, the home folder is somebody else's.
  const first = /^(~|\$HOME)(\/|$)/.test(parent)
    ? `[ -O "$HOME" ] && __runner_try "$HOME"${quote(parent.replace(/^(~|\$HOME)/, ''))}`
    : `__runner_try ${expandable(parent)}`;
  return `__runner_prepare() {
  [ -p "$__runner_pipe.out" ] && [ -p "$__runner_pipe.err" ] && [ -O "$__runner_scratch" ] && return
  (umask 077; mkdir -p "$__runner_scratch") && [ -O "$__runner_scratch" ] && [ ! -h "$__runner_scratch" ] || return
  [ "$PWD" != "$__runner_scratch" ] || cd "$__runner_scratch"
  [ -e "$__runner_pipe.out" ] || [ -e "$__runner_pipe.err" ] && rm -f "$__runner_pipe.out" "$__runner_pipe.err"
  mkfifo -m 600 "$__runner_pipe.out" "$__runner_pipe.err" || { rmdir "$__runner_scratch"; return 1; }
}
__runner_try() {
  case $1 in /*) ;; *) set -- "$PWD/$1" ;; esac
  ${makesParent ? '' : '[ -d "$1" ] || return'}
  __runner_scratch=\${1%/}/${name}
  __runner_pipe=$__runner_scratch/.${marker.token.slice(0, 8)}
  __runner_prepare
}
${REMOVE_SCRATCH}
${stale.map((folder) => `__runner_remove ${quote(folder)}`).join('\n')}
${first} || __runner_try "\${TMPDIR:-/tmp}" || __runner_try /var/tmp || __runner_try /dev/shm || __runner_scratch=
trap '__runner_remove "$__runner_scratch"' EXIT
trap exit HUP INT PIPE TERM`;
}

/** A path in which the shell expands a leading `~user` and any `$NAME`, and nothing else. */
function expandable(path: string): string {
  return path
    .split(/(^~[\w.-]+\/|\$\w+|\$\{\w+\})/)
    .map((part, index) => (index % 2 === 0 ? part && quote(part) : part.startsWith('~') ? part : `"${part}"`))
    .join('');
}

function replyCode({ marker, executable }: ShellSetup): string {
  const [out, err] = ['"$__runner_pipe.out"', '"$__runner_pipe.err"'];
  return `__runner_start() {
  printf '%s\\n' ${OWNER}=$$ "$__runner_script" | { ${startInOwnGroup(quote(executable))}; } >&5 4>&- 5>&-
}
__runner_end() { ${marker.print('end $1')}; ${marker.print('end')} >&4; }
__runner_open() {
  ${CHOOSE_STARTER}
  ${startRelay(PASS_ON, out, '4>&-')}
  __runner_relay=$!
  ${startRelay(PASS_ON, err, '>&4 4>&-')}
  ${connectToRelay(5, out)}
  ${connectToRelay(6, err)}
}
__runner_close() {
  ${READ_ENDING}
  set -- "$__runner_status" "$__runner_relay" "$!"
  unset __runner_script
  [ "$__runner_keeps" != yes ] || ${releaseScratch('"$__runner_scratch"')}
  ${marker.print('exit $2 $3')} >&5
  ${marker.print('exit')} >&6
  exec 5>&- 6>&-
  wait "$2" && wait "$3" || { wait "$3"; rm -f "$__runner_pipe.out" "$__runner_pipe.err"; }
  __runner_end "$1"
}`;
}

/** One request, as one list of commands: the shell runs none of it until all of it has arrived. */
export function requestCode(
  { marker, terminal }: ShellSetup,
  command: Command,
  account: Account,
  isOutdated = false,
): string {
  const { kind, code, env, stdin } = command;
  const body = withEnvironment(env, code);
  const feed = Buffer.isBuffer(stdin) ? `${printBytes(stdin).text} | ` : '';
  const upload = Buffer.isBuffer(stdin) ? undefined : stdin;
  const check = command.needsCurrentLogin ? `; ${isOutdated ? RETIRE : CHECK_IF_OUTDATED}` : '';
  const prepare = `__runner_prepare || exit${check}${command.changes ? `; ${WATCH_INCLUDED}` : ''}`;
  // A subshell would keep the terminal, on which a program could ask a question that nobody answers.
  if (kind === 'query' && !upload && !terminal) {
    return `${prepare}; ( ${feed ? `${feed}{ ${body}; }` : body} ) </dev/null 2>&4 4>&-; __runner_end $?\n`;
  }

  const loginLocale = account.env.get('LC_ALL');
  const locale = loginLocale === undefined ? 'unset LC_ALL; ' : `LC_ALL=${quote(loginLocale)}; `;
  const work = `${kind === 'run' ? locale : ''}${body}`;
  // A terminal that hangs up takes the session's own relays with it.
  const outlives = kind === 'run' && (command.uninterruptible || terminal);
  const guarded = outlives ? outlivingSession(work, account.scratch) : work;
  const streams = `${TAKE_STANDARD_ERROR}; exec ${stdin ? '<&3 3<&-' : '</dev/null'}`;
  // The braces make the shell read all of the script before it replaces its input.
  const script = `{ ${marker.print('group $$')}; ${streams}; ${guarded}; exit; }`;
  const running = (start: string): string =>
    `__runner_script=${quote(script)} __runner_keeps=${outlives ? 'yes' : 'no'}; __runner_open; __runner_said=$({ ${start}; } 2>&1); __runner_close\n`;
  if (!upload) return `${prepare}; ${running(feed ? `${feed}{ __runner_start 3<&0; }` : '__runner_start')}`;

  // The shell reads ahead, so the bytes wait for the `ready` mark. Any that `head` left would be read as commands:
  // hence the `cat` for a command that stops reading, and the end of the session if `head` fails.
  const receive = `{ head -c ${upload.size} 5>&- 6>&- || kill -9 $$; }`;
  const consume = '{ __runner_start 3<&0; set -- $?; cat >/dev/null; exit "$1"; }';
  return `${prepare}; ${marker.print('ready')}; ${running(`${receive} | ${consume}`)}`;
}
