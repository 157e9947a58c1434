// Changes other than to a file's content: folders, links and attributes.
import { posix } from 'node:path';
import { decodeUtf8 } from '../../text/stray-bytes.ts';
import type { Host } from '../host.ts';
import { sh, type Script } from '../script.ts';
import { adjustCommands, adjustmentsFor, modeAfter, type Attributes, type Present } from './attributes.ts';
import type { RemoteFile } from './inspect.ts';
import { defineFormat, newMarker, parseStats, statCommand, type FileStat } from './stat.ts';
import { anchored, operand, word } from './names.ts';
import { toolsOf, usePlainPath } from './tools.ts';
import { claimTemporary, TEMPORARY } from './temporary.ts';

export function presentOf({ stat, flags }: RemoteFile): Present | undefined {
  return stat && Object.assign({}, stat, { flags: flags?.letters });
}

/** What something will have when it is made at `place`. */
export function presentWhenMade(place: RemoteFile, kind: 'file' | 'directory' | 'link'): Present {
  const { uid, gid, umask, tools } = place.fileSystem.account;
  const { setgid } = place.parent;
  const mode = kind === 'directory' ? (0o777 & ~umask) | (setgid ? 0o2000 : 0) : 0o666 & ~umask;
  return { kind, mode, uid, gid: setgid || tools === 'bsd' ? undefined : gid };
}

/** The mode of the file that is written at `place`. One that is replaced hands on its own. */
export function modeWhenWritten(place: RemoteFile, wanted: Attributes): number {
  const start = place.stat?.kind === 'file' ? place.stat : presentWhenMade(place, 'file');
  return modeAfter(start, wanted, place.fileSystem);
}

/** Whether a new folder with these attributes drops the setgid bit of the one above, so that those in it do not get its group. */
export function endsGroupInheritance(place: RemoteFile, wanted: Attributes): boolean {
  return place.parent.setgid && !(modeAfter(presentWhenMade(place, 'directory'), wanted, place.fileSystem) & 0o2000);
}

/** Makes `folders`, given outermost first, on the way to `place`. Each gets the attributes. */
export function makeFolders(place: RemoteFile, folders: readonly string[], wanted: Attributes): Script[] {
  if (folders.length === 0) return [];
  const adjustments = adjustmentsFor(presentWhenMade(place, 'directory'), wanted, place.fileSystem);
  // The innermost first, in case the new mode shuts us out.
  const operands = folders.map(operand).reverse();
  const making = dropsSetgid(place)
    ? operands
        .toReversed()
        .map((name, index) => keepingSetgid(sh`mkdir -p ${name}`, name, operand(posix.dirname(folders[index]!))))
    : [sh`mkdir -p ${operands}`];
  return [...making, ...adjustCommands(adjustments, operands, place.fileSystem.account)];
}

/** The `mkdir` of uutils 0.0.30 clears the setgid bit that a new folder inherits, so what is made in it gets another group. */
export function dropsSetgid({ parent, fileSystem }: RemoteFile): boolean {
  return parent.setgid && fileSystem.account.tools === 'uutils';
}

/** Runs `making`, and gives the folder that it makes the setgid bit of its parent. */
export function keepingSetgid(making: Script, folder: Script, parent: Script): Script {
  return sh`${making} && { [ -g ${folder} ] || [ ! -g ${parent} ] || chmod g+s ${folder}; }`;
}

/** Makes a link, replacing what is there in one step. */
export function makeLink(host: Host, place: RemoteFile, target: string, hard: boolean): Script[] {
  // Without -n, a link to a folder that has appeared meanwhile would get the new link inside it.
  const link = (name: Script): Script => sh`ln -n ${!hard && '-s'} -- ${word(target)} ${name}`;
  const path = operand(place.path);
  if (!place.exists && !place.link) return [link(path)];
  return [
    claimTemporary(host, word(posix.dirname(anchored(place.path)))),
    link(TEMPORARY),
    ...(place.kind === 'directory' && !place.link ? [sh`rmdir ${path}`] : []),
    toolsOf(place.fileSystem.account).rename(TEMPORARY, path),
  ];
}

/** Runs the commands in turn and then, in the same round trip, looks at `path` if there is one. */
export async function runAndStat(
  host: Host,
  commands: readonly Script[],
  path?: string,
): Promise<FileStat | undefined> {
  const account = await host.account();
  const marker = newMarker();
  const look = path === undefined ? [] : [sh`${statCommand(account)} ${operand(path)}`];
  const { bytes } = await host.run(
    sh`${usePlainPath(account)}; ${defineFormat(account, marker)}; ${sh.all([...commands, ...look])}`,
    { brief: true },
  );
  return [...parseStats(decodeUtf8(bytes), marker).values()][0];
}
