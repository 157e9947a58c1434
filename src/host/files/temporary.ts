import { createHash, randomBytes } from 'node:crypto';
import type { Host } from '../host.ts';
import { sh, type Script } from '../script.ts';
import { word } from './names.ts';

export const TEMPORARY = sh`"$temporary"`;

/** Removes the script's temporary file and its lock, if it has them, however it ends. */
export const CLEAN_UP = sh`trap '[ -z "$__runner_lock" ] || rmdir "$__runner_lock" 2>/dev/null || :
[ -z "$__runner_temporary" ] || [ -z "$temporary" ] || rm -rf "$temporary"' EXIT; trap 'exit 1' HUP INT TERM PIPE`;

/**
 * Names `$temporary` in `folder`, to be removed however the script ends. Only a shell that is killed outright leaves one
 * behind: its name holds that shell's process number, so a later write can tell that nobody is using it.
 */
export function claimTemporary(host: Host, folder: Script, suffix = ''): Script {
  // Other hosts may share the folder, and their process numbers mean nothing here.
  const prefix = `.runner-${createHash('sha1').update(host.name).digest('hex').slice(0, 8)}-`;
  return sh`stem=${folder}/${prefix}
for stale in "$stem"*-*; do
  pid=\${stale#"$stem"}; pid=\${pid%%-*}
  [ -e "$stale" ] || [ -L "$stale" ] || continue
  state=; { read -r state </proc/"$pid"/stat; } 2>/dev/null
  case $state in *') Z '*) ;; ?*) continue;; *) ! kill -0 "$pid" 2>/dev/null || continue; esac
  rm -rf "$stale" 2>/dev/null
done
temporary=$stem$$-${word(randomBytes(6).toString('hex') + suffix)}
__runner_temporary=1; ${CLEAN_UP}`;
}
