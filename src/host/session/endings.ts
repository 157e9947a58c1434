// Starts a command in a process group of its own, and tells whether a signal ended it.
//
// `$?` is 143 both for `exit 143` and for SIGTERM. Only what the command's parent says on its standard error tells them
// apart: util-linux's setsid names every signal, and dash and BusyBox all but SIGINT and SIGPIPE.

/** Sets `__runner_starter`, once. A Mac has no setsid, but its sh has job control without a terminal, which dash and BusyBox lack. */
export const CHOOSE_STARTER = `case $__runner_starter in waiting | setsid | jobs) ;; *)
  if setsid -fw true </dev/null >/dev/null 2>&1; then __runner_starter=waiting
  elif command -v setsid >/dev/null; then __runner_starter=setsid
  else __runner_starter=jobs
  fi
esac`;

/** The command's first code. Until then it may share its parent's standard error, and has its own as descriptor 6. */
export const TAKE_STANDARD_ERROR = 'exec 2>&6 6>&-';

/** For the last part of a pipeline, whose shell's standard error is collected in `__runner_said`. */
export function startInOwnGroup(command: string): string {
  return `case $__runner_starter in
  waiting) exec setsid -fw ${command} ;;
  setsid) exec setsid ${command} 2>&6 ;;
  *) set -m; ${command} 2>&6; exit ;;
esac`;
}

/** Sets `__runner_status` from `$?`, as the negative of the signal's number if one ended the command. It needs the C locale. */
export const READ_ENDING = `__runner_status=$?
case $__runner_starter:$__runner_said in
  waiting:*'did not exit normally'*) __runner_status=-$((__runner_status % 128)) ;;
  waiting:* | *:) ;;
  *) [ "$__runner_status" -le 128 ] || __runner_status=$((128 - __runner_status)) ;;
esac`;
