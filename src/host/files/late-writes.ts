// Keeps what a program that takes no lock writes to a file while we replace or remove it. Such a write goes to the old
// inode, so that is held open across the change and read again afterwards.
import { posix } from 'node:path';
import type { Account } from '../host.ts';
import { sh, type Script } from '../script.ts';
import { checksumOf } from './content.ts';
import { hasChecksum, lockFolder, requireUnchanged, stale } from './guard.ts';
import type { RemoteFile } from './inspect.ts';
import { formatMode } from './mode.ts';
import { anchored, operand, word } from './names.ts';
import { defineFormat } from './stat.ts';
import { TEMPORARY } from './temporary.ts';
import { toolsOf } from './tools.ts';

const OLD = sh`/proc/self/fd/7`;

/**
 * Puts `$temporary` in the file's place, or stops as stale. What was appended meanwhile is carried over, and after any
 * other write the old content goes back. `backUp` runs after the check, and `replace` is the plain rename. It needs `$format`.
 */
export function replaceIfUnchanged(account: Account, file: RemoteFile, backUp: Script[], replace: Script): Script[] {
  const name = operand(file.realPath);
  const unchanged = requireUnchanged(account, file);
  if (!file.stat)
    return [unchanged, sh`mv -n ${TEMPORARY} ${name} 2>/dev/null; ${unlessMoved(sh.all([unchanged, replace]))}`];
  const checksum = file.stat.kind === 'file' ? checksumOf(file) : undefined;
  if (checksum === undefined) return [unchanged, ...backUp, replace];
  const size = file.content?.length ?? file.stat.size;
  // Some file systems cannot rename an open file, or over one.
  const keepingWrites = sh`if ! { ${holdNew(name)} && ${toolsOf(account).rename(TEMPORARY, name)} && temporary=; } 2>/dev/null; then
  exec 5<&- 6<&- 7<&- 8<&-; ${replace}
elif ${isUntouched(account, checksum)}; then :
elif ${hasChecksum(account, checksum, (sum) => sh`head -c ${size} <&6 | ${sum}`)}; then ${amend(sh`tail -c ${`+${size + 1}`} <&5 >>"$new"`)}
else ${amend(sh`cat <&5 >"$new"`)} && ${stale(file.path)}
fi`;
  return [hold(file), unchanged, ...backUp, requireHeld(file), keepingWrites];
}

/** The new file has its mode by now, which may shut out its own user. */
function amend(write: Script): Script {
  return sh`if [ -w "$new" ]; then ${write}; else chmod u+w "$new" && ${write} && chmod u-w "$new"; fi`;
}

function unlessMoved(otherwise: Script): Script {
  return sh`if [ -e ${TEMPORARY} ]; then ${otherwise}; else temporary=; fi`;
}

/** For a removal that follows from the file's content, as when its last entry goes. The lock ends with it. */
export function removeIfUnchanged(account: Account, file: RemoteFile): Script {
  const name = operand(file.path);
  const { mode, uid, gid } = file.stat!;
  const putBack = sh`(umask 077; set -C; exec 8>${name}; [ -f /dev/fd/8 ] && cat <&5 >&8 || exit
  chown ${`${uid}:${gid}`} /dev/fd/8 2>/dev/null; chmod ${formatMode(mode)} /dev/fd/8)`;
  const keepWrites = sh`${isUntouched(account, checksumOf(file)!)} || { ${putBack} && ${stale(file.path)}; }`;
  const steps = [
    lockFolder(word(posix.dirname(anchored(file.realPath)))),
    defineFormat(account, ''),
    hold(file),
    requireUnchanged(account, file),
    requireHeld(file),
    sh`rm -rf ${name}`,
    // The file that a link leads to stays, with whatever is written to it.
    ...(file.link ? [] : [keepWrites]),
  ];
  return sh`(${sh.all(steps)})`;
}

/** A shell cannot rewind a descriptor, so there is one for each reading. */
function hold({ path, realPath }: RemoteFile): Script {
  const name = operand(realPath);
  return sh`[ -f ${name} ] && { command exec 5<${name} 6<${name} 7<${name}; } 2>/dev/null || ${stale(path)}`;
}

/** Sets `$new` to a name for the new inode, since the folder's owner could put a link in the file's place while we wait. */
function holdNew(name: Script): Script {
  return sh`command exec 8<${TEMPORARY} && new=/proc/self/fd/8 &&
  if [ -e "$new" ]; then [ ! -L ${TEMPORARY} ] && [ ${TEMPORARY} -ef "$new" ]; else new=${name}; fi`;
}

/** A program that renames another file into place leaves the old inode as it was. */
function requireHeld({ path, realPath }: RemoteFile): Script {
  return sh`[ ! -e ${OLD} ] || [ ${operand(realPath)} -ef ${OLD} ] || ${stale(path)}`;
}

/** Linux grants a read lease (`F_SETLEASE`) only on a file that nobody has open for writing. That spares the search below. */
const HAS_NO_WRITER = sh`{ perl -e 'exit !fcntl STDIN, 1024, 0' <${OLD}; } 2>/dev/null`;

/**
 * Waits up to three seconds for those who still have the old inode open for writing, which the mode of their link in
 * /proc shows, and then compares it. `-lname` spares a `stat` of every open file, which a dead NFS server would hold up.
 */
function isUntouched(account: Account, checksum: string): Script {
  const deleted = account.tools === 'busybox' ? sh`-type l` : sh`-lname '* (deleted)'`;
  return sh`{ tries=0 before=
while [ "$tries" != "$before" ] && ! ${HAS_NO_WRITER}; do
  before=$tries
  for open in $(find /proc/[0-9]*/fd ${deleted} -perm -200 2>/dev/null); do
    while [ "$open" -ef ${OLD} ] && [ "$tries" -lt 150 ]; do tries=$((tries + 1)); sleep 0.02 2>/dev/null; done
  done
done
${hasChecksum(account, checksum, (sum) => sh`${sum} <&7`)}; }`;
}
