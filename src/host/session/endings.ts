// Starts a command in a process group of its own, and tells whether a signal ended it.
//
// `$?` is 143 both for `exit 143` and for SIGTERM. Only what the command's parent says on its standard error tells them
// apart. util-linux's setsid, the `time` of BusyBox or GNU, and bash for a background job name every signal. A shell
// that waits for a command in the foreground leaves out SIGINT and SIGPIPE, and so is the last choice.
import { quote } from '../script.ts';

/** Sets `__runner_starter`, once. util-linux has had `-w` since 2.24, and `-f` since 2.31. */
export const CHOOSE_STARTER = `case $__runner_starter in forking | waiting | time | bash | setsid | jobs) ;; *)
  if setsid -fwV; then __runner_starter=forking
  elif setsid -wV; then __runner_starter=waiting
  elif case $(exec time setsid /bin/sh -c 'kill -9 $$' 2>&1) in *'by signal 9'*) ;; *) false ;; esac; then __runner_starter=time
  elif command -v bash; then __runner_starter=bash
  elif command -v setsid; then __runner_starter=setsid
  else __runner_starter=jobs
  fi </dev/null >/dev/null 2>&1
esac`;

/** The command's first code. Until then it may share its parent's standard error, and has its own as descriptor 6. */
export const TAKE_STANDARD_ERROR = 'exec 2>&6 6>&-';

/**
 * bash starts in POSIX mode so as to read no start-up file, but reports no job in it. Job control keeps the job from
 * ignoring SIGINT, and makes `wait` return for a job that is only stopped.
 */
const AS_BASH_JOB = `bash --posix -c ${quote(
  'set +o posix -m; "$@" & while wait $!; set -- $?; kill -0 $! 2>/dev/null; do sleep 1; done; exit "$1"',
)} bash`;

/**
 * For the last part of a pipeline, whose shell's standard error is collected in `__runner_said`. Without `-f`, setsid
 * forks only if it leads a process group, which the first one sees to.
 */
export function startInOwnGroup(command: string): string {
  return `case $__runner_starter in
  forking) exec setsid -fw ${command} ;;
  waiting) exec setsid setsid -w ${command} ;;
  time) exec time setsid ${command} ;;
  bash) exec $(command -v setsid) ${AS_BASH_JOB} ${command} ;;
  setsid) exec setsid ${command} 2>&6 ;;
  *) set -m; ${command} 2>&6; exit ;;
esac`;
}

/** Sets `__runner_status` from `$?`, as the negative of the signal's number if one ended the command. It needs the C locale. */
export const READ_ENDING = `__runner_status=$?
case $__runner_starter:$__runner_said in
  forking:*'not exit normally'* | waiting:*'not exit normally'*) __runner_status=-$((__runner_status % 128)) ;;
  time:*'by signal '*) __runner_said=\${__runner_said#*by signal }; __runner_status=-\${__runner_said%%[!0-9]*} ;;
  forking:* | waiting:* | time:* | bash:*' Exit '* | *:) ;;
  *) [ "$__runner_status" -le 128 ] || __runner_status=$((128 - __runner_status)) ;;
esac`;
