// Connects a descriptor to a relay in the background, through a named pipe.
//
// SELinux takes a named pipe for a file, and what a confined program such as modprobe writes to it is lost without a word.
// There the named pipe only introduces the two ends: the relay reads an ordinary pipe, which the writer opens in /proc.

const IS_CONFINING = '[ -e /sys/fs/selinux/enforce ] && [ -O /proc/$$/fd ]';

/**
 * A relay that never gives its writer SIGPIPE, which would kill a package manager wherever it was started from. If
 * nobody listens any more, or after SIGTERM, it exits with 1 and leaves a process that drops the rest.
 */
export const PASS_ON = `exec 7<&0; trap 'kill $!' TERM; cat <&7 7<&- & wait $! && exit
  wait; cd /; cat <&7 7<&- >/dev/null 2>&1 & exit 1`;

/** Starts `relay`, a list of commands, which `$!` then names. `fifo` is a shell word. */
export function startRelay(relay: string, fifo: string, redirections = ''): string {
  return `if ${IS_CONFINING}
then true | {
  exec 7<&0 ${redirections}; read -r __runner_own _ </proc/self/stat; echo "$__runner_own" >${fifo}; read -r _ <${fifo}
  exec 7<&-; ${relay}
} &
else { exec <${fifo} ${redirections}; ${relay}; } &
fi`;
}

/** The relay goes on once the named pipe has been closed, and by then its own pipe has a writer. */
export function connectToRelay(descriptor: number, fifo: string): string {
  return `if ${IS_CONFINING}
then read -r __runner_other <${fifo}; exec ${descriptor}>${fifo}; exec ${descriptor}>"/proc/$__runner_other/fd/7"
else exec ${descriptor}>${fifo}
fi`;
}
