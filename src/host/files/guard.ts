// Checking on the host, in the same request as a change, that what it replaces is still what was read.
import { CommandFailed } from '../failure.ts';
import type { Account } from '../host.ts';
import { sh, type Script } from '../script.ts';
import { checksumOf } from './content.ts';
import type { RemoteFile } from './inspect.ts';
import { operand, word } from './names.ts';
import { statCommand } from './stat.ts';
import { CLEAN_UP } from './temporary.ts';
import { toolsOf, type Algorithm } from './tools.ts';

/** EX_TEMPFAIL. Other programs use it too, so the complaint must match as well. */
const STALE = 75;
const COMPLAINT = 'was changed by something else after it was read';

/** Whether a command stopped because one of the checks below did not hold. */
export function saysStale({ rc, stderr }: CommandFailed['output']): boolean {
  return rc === STALE && stderr.trimEnd().endsWith(COMPLAINT);
}

export function isStale(error: unknown): error is CommandFailed {
  return error instanceof CommandFailed && saysStale(error.output);
}

/**
 * Keeps other runs from changing files in `folder` until the script ends. Where `flock` is missing or fails, a folder
 * serves as the lock. A run holds either for milliseconds, so one that stays was left by a killed shell and is taken over.
 */
export function lockFolder(folder: Script): Script {
  return sh`${CLEAN_UP}
if [ -r ${folder} ] && exec 9<${folder} && flock -w 10 9 2>/dev/null; then :; elif [ -w ${folder} ]; then
  tries=0
  until mkdir ${folder}/.runner-lock 2>/dev/null || [ $((tries += 1)) -gt 500 ]; do
    sleep 0.02 2>/dev/null || { sleep 1; tries=$((tries + 50)); }
  done
  __runner_lock=${folder}/.runner-lock
fi`;
}

const ALGORITHMS: Readonly<Record<number, Algorithm>> = {
  32: 'md5',
  40: 'sha1',
  56: 'sha224',
  64: 'sha256',
  96: 'sha384',
  128: 'sha512',
};

export function stale(subject: string): Script {
  return sh`{ printf '%s\n' ${word(`${subject} ${COMPLAINT}`)} >&2; exit ${STALE}; }`;
}

/** `feed` gives the checksum program its input. */
export function hasChecksum(account: Account, checksum: string, feed: (sum: Script) => Script): Script {
  const sum = toolsOf(account).checksum(ALGORITHMS[checksum.length]!);
  return sh`{ sum=$(${feed(sum)}) || exit; [ "\${sum%% *}" = ${checksum} ]; }`;
}

function requireChecksum(account: Account, subject: string, checksum: string, feed: (sum: Script) => Script): Script {
  return sh`${hasChecksum(account, checksum, feed)} || ${stale(subject)}`;
}

/** Stops the script unless `command` still prints what has this checksum. */
export function requireOutput(account: Account, subject: string, command: Script, checksum: string): Script {
  return requireChecksum(account, subject, checksum, (sum) => sh`{ ${command}; } </dev/null | ${sum}`);
}

/** Stops the script unless the file is still absent, or has the mode, owner and content that were read. It needs `$format`. */
export function requireUnchanged(account: Account, file: RemoteFile): Script {
  const { path, stat } = file;
  const name = operand(file.realPath);
  if (!stat) return sh`[ ! -e ${name} ] || ${stale(path)}`;
  if (stat.kind !== 'file') return sh`:`;
  const held = `${(0o100000 | stat.mode).toString(16)} ${stat.uid} ${stat.gid} `;
  const checksum = checksumOf(file);
  return sh.all([
    sh`now=$(${statCommand(account, true)} ${name} 2>/dev/null); case \${now#* } in ${held}*) ;; *) ${stale(path)}; esac`,
    ...(checksum === undefined ? [] : [requireChecksum(account, path, checksum, (sum) => sh`${sum} <${name}`)]),
  ]);
}
