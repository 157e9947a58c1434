// The inverses of the file operations, each list in the order in which the changes are made.
import { posix } from 'node:path';
import { adjustmentsFor, type Adjustment, type Attributes } from '../../host/files/attributes.ts';
import { modeWhenWritten } from '../../host/files/change.ts';
import { checksumOf, type Content } from '../../host/files/content.ts';
import type { RemoteFile } from '../../host/files/inspect.ts';
import { word } from '../../host/files/names.ts';
import { backupOf, mayWriteInPlace, type WriteOptions } from '../../host/files/write.ts';
import type { Account } from '../../host/host.ts';
import { sh } from '../../host/script.ts';
import type { AnyInverse, FileInverse, Leftover } from '../inverse.ts';

/** `..` is left for the host to resolve, since it may follow a link. */
function absolute(path: string, { cwd }: Account): string {
  const whole = path.startsWith('/') ? path : `${cwd}/${path}`;
  return whole.replace(/\/+(\.(\/+|$))*/g, '/').replace(/(?<=.)\/$/, '');
}

export function unmakeFolders(paths: readonly string[], account: Account): FileInverse[] {
  return paths.map((path) => ({ file: 'folder', subject: absolute(path, account) }));
}

/** For whatever takes the place of the path itself, even if that is a link. */
export function unreplace(found: RemoteFile, leaves: Leftover, account: Account): FileInverse {
  return replacement(absolute(found.path, account), found.link?.stat ?? found.stat, leaves, true);
}

function replacement(subject: string, old: RemoteFile['stat'], leaves: Leftover, mayLink: boolean): FileInverse {
  const isLinked = mayLink && old?.kind === 'file' && old.links > 1;
  return { file: 'replace', subject, owner: old && [old.uid, old.gid], size: old?.size ?? 0, isLinked, leaves };
}

export function unlink(found: RemoteFile, target: string, hard: boolean, account: Account): FileInverse {
  return unreplace(
    found,
    hard ? { kind: 'hard', target: absolute(target, account) } : { kind: 'link', target },
    account,
  );
}

export function unwrite(found: RemoteFile, content: Content, wanted: WriteOptions, account: Account): AnyInverse[] {
  const path = absolute(found.realPath, account);
  const backup = backupOf(found, wanted);
  const flags = adjustmentsFor({ kind: 'file', mode: 0 }, { attributes: wanted.attributes }, found.fileSystem);
  return [
    replacement(path, found.stat, writtenFile(found, content, wanted), !mayWriteInPlace(wanted)),
    ...(backup ? [replacement(absolute(backup, account), undefined, backupLeft(found), false)] : []),
    ...unflag(path, flags),
  ];
}

/** The backup of a link that is not followed is a copy of what it leads to. */
function backupLeft(found: RemoteFile): Leftover {
  return found.stat?.kind === 'link' ? { kind: 'file', checksum: checksumOf(found) } : { kind: 'copy' };
}

function writtenFile(found: RemoteFile, content: Content, wanted: Attributes): Leftover {
  const { stat, fileSystem, parent, link } = found;
  const { uid, gid, tools } = fileSystem.account;
  const old = stat?.kind === 'file' ? stat : undefined;
  const mode = modeWhenWritten(found, wanted);
  const ownGroup = parent.setgid || link || tools === 'bsd' ? undefined : gid;
  // Only root is sure to keep a file's owner.
  const owner = old ? (uid === 0 ? old : {}) : { uid, gid: ownGroup };
  const chosen = permissionsAfter(adjustmentsFor({ kind: 'file', mode }, wanted, fileSystem));
  const id = (name: 'uid' | 'gid'): number | undefined =>
    chosen[name] === 'unknown' ? undefined : (chosen[name] ?? (owner as { uid?: number; gid?: number })[name]);
  // A command need not print the same twice.
  const checksum = typeof content === 'object' && 'command' in content ? undefined : checksumOf(content);
  return { kind: 'file', checksum, mode, uid: id('uid'), gid: id('gid') };
}

function permissionsAfter(adjustments: readonly Adjustment[]): Extract<FileInverse, { file: 'attributes' }>['after'] {
  const after = (wanted: Adjustment['name']): unknown => adjustments.find(({ name }) => name === wanted)?.after;
  const id = (value: unknown): number | 'unknown' | undefined =>
    typeof value === 'string' ? 'unknown' : (value as number | undefined);
  const mode = after('mode') as string | undefined;
  return { mode: mode === undefined ? undefined : parseInt(mode, 8), uid: id(after('owner')), gid: id(after('group')) };
}

export function unadjust(
  { realPath, stat }: RemoteFile,
  adjustments: readonly Adjustment[],
  account: Account,
): AnyInverse[] {
  const subject = absolute(realPath, account);
  const { mode, uid, gid } = stat!;
  const kind = stat!.kind === 'directory' || stat!.kind === 'link' ? stat!.kind : 'file';
  const after = permissionsAfter(adjustments);
  const inverses: AnyInverse[] = [];
  if (adjustments.some(({ name }) => name === 'secontext')) inverses.push(unlabel(subject));
  // Any use of a file moves its times to the present, so only one that was set to another moment counts.
  if (adjustments.some(({ name, after: time }) => name.endsWith('time') && time !== 'now'))
    inverses.push({ subject, irreversible: 'its old times are not restored' });
  if (kind === 'file' && mode & 0o6000 && (after.uid ?? after.gid) !== undefined)
    inverses.push({ subject, irreversible: 'its new owner could have edited it, so it is not made setuid again' });
  else if ((after.mode ?? after.uid ?? after.gid) !== undefined)
    inverses.push({ file: 'attributes', subject, kind, before: { mode, uid, gid }, after });
  return [...inverses, ...unflag(subject, adjustments)];
}

function unlabel(path: string): AnyInverse {
  return {
    subject: path,
    state: sh`printf 'label\t%s\n' "$(stat -c %C ${word(path)} 2>/dev/null)"`,
    restore: sh`read -r _ label _ && chcon -h "$label" ${word(path)}`,
  };
}

/** A flag such as `i` would also keep the earlier changes of the file from being undone. */
function unflag(path: string, adjustments: readonly Adjustment[]): AnyInverse[] {
  if (!adjustments.some(({ name }) => name === 'attributes')) return [];
  const letters = sh`lsattr -d ${word(posix.normalize(path))} 2>/dev/null | cut -d ' ' -f 1 | tr -d 'eEhINV\n-'`;
  return [
    {
      subject: path,
      state: sh`for flag in $(${letters} | sed 's/./& /g'); do printf 'flag %s\tset\n' "$flag"; done`,
      restore: sh`while read -r _ flag before _; do
  if [ "$before" = - ]; then chattr "-$flag" ${word(path)}; else chattr "+$flag" ${word(path)}; fi || exit
done`,
    },
  ];
}
