// The words in which systems and modules say what went wrong. A record may quote these, since they are runner's own.

const CAUSES = [
  // Files and processes
  'permission denied|operation not permitted|no such file or directory|file exists|not a directory|is a directory',
  'directory not empty|read-only file system|no space left on device|disk quota exceeded|input/output error',
  'device or resource busy|too many open files|cannot allocate memory|out of memory|command not found',
  'segmentation fault|syntax error|invalid argument|invalid option|non-zero return code|failed to validate',
  'checksum mismatch|does not exist|already exists|could not find|not found|not writable|not readable',
  // Connections and rights
  'connection refused|connection reset|connection closed|connection was lost|no route to host|network is unreachable',
  'could not resolve|name or service not known|address already in use|timed out|timeout|host key|certificate',
  'authentication failed|access denied|unauthorized|forbidden|missing sudo password|incorrect sudo password',
  'a password is required|not in the sudoers file|service unavailable|internal server error|bad gateway',
  // Packages and services
  'no package matching|unable to locate package|unmet dependencies|could not get lock|failed to update',
  'failed to download|unable to start|unable to stop|unable to restart|unable to reload',
  // The playbook
  'assertion failed|"failed_when" holds|"until" did not hold|one or more items failed|no_log',
  'is undefined|is required|must be one of|has no argument|failed as requested',
].flatMap((row) => row.split('|'));

/** The known causes that these texts name. */
export function causesIn(texts: readonly string[]): string[] {
  const text = texts.join('\n').toLowerCase();
  const named = CAUSES.filter((cause) => text.includes(cause));
  return named.filter((cause) => !named.some((other) => other !== cause && other.includes(cause)));
}
