// Tells, at login, whether any other process can write to a shell's output, as a background job of `.bashrc` can.
// Only what descends from the login can have inherited the streams, so only processes younger than it are looked at.

/** With more processes than this started since the login, looking would take longer than framing. */
const MAX_PROCESSES = 3000;

/** A shell reads a process's status a byte at a time, so it is quicker to look at the open files first, unless there are many. */
const MANY_FILES = 30;

/** Programs that give each login streams of its own, and never write to them. As patterns for `/proc/PID/stat`. */
const SERVERS = `*' (sshd'*|*' (dropbear'*`;

/**
 * Defines `__runner_is_private`, which succeeds only if the output is certainly private: a host without Linux's `/proc`,
 * an unknown server and a process that cannot be inspected all count as shared. It starts no process.
 * `starter` is the controller's process, if the shell descends from it.
 */
export function privacyCode(starter: number | undefined): string {
  return `__runner_stat() {
  read -r __runner_line <"/proc/$1/stat" || return
  set -- \${__runner_line##*) }
  __runner_state=$1 __runner_parent=$2 __runner_session=$4
}
__runner_find_login() {
  __runner_ours=' ' __runner_login=$$
  __runner_stat $$ || return
  while :; do
    __runner_ours="$__runner_ours$__runner_login "
    set -- "$__runner_parent"
    __runner_login_session=$__runner_session
    case $1 in 0${starter === undefined ? '' : `|${starter}`}) return 0 ;; esac
    __runner_stat "$1" || return
    case $__runner_line in ${SERVERS}) return 0 ;; esac
    [ "$1" -lt "$__runner_login" ] || return
    __runner_login=$1
  done
}
__runner_holds_stream() {
  for __runner_file in "/proc/$1/fd/"*; do
    for __runner_stream in $__runner_streams; do
      [ "$__runner_file" -ef "/proc/$__runner_stream" ] && return
    done
  done
  return 1
}
__runner_may_write() {
  case $__runner_ours in *" $1 "*) return 1 ;; esac
  [ ! -e "/proc/$1/root" ] || [ -h "/proc/$1/fd/${MANY_FILES}" ] || __runner_holds_stream "$1" || return
  __runner_stat "$1" && [ "$__runner_state" != Z ] || return
  [ "$__runner_session" -ge "$__runner_login" ] || [ "$__runner_session" = "$__runner_login_session" ] || return
  case $__runner_line in ${SERVERS}) return 1 ;; esac
  [ -e "/proc/$1/root" ] || { [ -d "/proc/$1" ]; return; }
  __runner_holds_stream "$1"
}
__runner_is_private() {
  [ ! -t 1 ] || return
  [ -e /proc/self/stat ] || { [ "$PPID" = '${starter ?? ''}' ]; return; }
  [ /proc/self -ef /proc/$$ ] && __runner_find_login || return
  __runner_streams="$$/fd/1 $$/fd/4"
  [ "$__runner_login" = $$ ] || for __runner_stream in "$__runner_login/fd/1" "$__runner_login/fd/2"; do
    [ "/proc/$__runner_stream" -ef /proc/$$/fd/1 ] || [ "/proc/$__runner_stream" -ef /proc/$$/fd/4 ] ||
      __runner_streams="$__runner_streams $__runner_stream"
  done
  __runner_seen=$__runner_login
  while read -r __runner_line </proc/loadavg; do
    set -- "\${__runner_line##* }"
    [ "$1" -ge $$ ] && [ "$1" -ge "$__runner_seen" ] && [ "$1" -le $((__runner_login + ${MAX_PROCESSES})) ] || return
    [ "$1" != "$__runner_seen" ] || return 0
    while [ "$__runner_seen" -lt "$1" ]; do
      __runner_seen=$((__runner_seen + 1))
      [ -d "/proc/$__runner_seen" ] && __runner_may_write "$__runner_seen" && return 1
    done
  done
  return 1
}`;
}
