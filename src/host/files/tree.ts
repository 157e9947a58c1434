// Writing many files at once. They are put together in a private folder beside their places, then renamed into them.
import { posix } from 'node:path';
import { encodeUtf8 } from '../../text/stray-bytes.ts';
import { groupBy } from '../../values/group-by.ts';
import type { Account, Host } from '../host.ts';
import { sh, type Script } from '../script.ts';
import { tarStream, type Member } from './archive.ts';
import { adjustCommands, adjustmentsFor, type Adjustment, type Present } from './attributes.ts';
import { dropsSetgid, keepingSetgid, modeWhenWritten, presentWhenMade } from './change.ts';
import type { Content, Printed } from './content.ts';
import { lockFolder, requireUnchanged } from './guard.ts';
import type { RemoteFile, FileSystemInfo } from './inspect.ts';
import { keepLabel, labelAsNew } from './labels.ts';
import { formatMode } from './mode.ts';
import { commandLines, operand, word } from './names.ts';
import { defineFormat } from './stat.ts';
import { toolsOf, usePlainPath } from './tools.ts';
import { claimTemporary } from './temporary.ts';
import type { WriteOptions } from './write.ts';

/** A file to write or, without content, a folder to make. */
export interface TreeItem {
  readonly before: RemoteFile;
  readonly content: Exclude<Content, Printed> | undefined;
  readonly wanted: WriteOptions;
}

export type Adjusted = readonly (readonly [path: string, adjustments: readonly Adjustment[]])[];

/** One command serves all the paths that need the same. */
export function adjustTogether(files: Adjusted, { account }: FileSystemInfo, spell = operand): Script[] {
  const alike = groupBy(files, ([, adjustments]) =>
    JSON.stringify(adjustments.map(({ name, after }) => [name, after])),
  );
  return [...alike.values()].flatMap((group) =>
    commandLines(group.map(([path]) => path)).flatMap((line) => adjustCommands(group[0]![1], line.map(spell), account)),
  );
}

/** The arrivals by the nearest folder that is there already. Made in it, they inherit its group, ACL and label. */
export function byNearestFolder(arrivals: readonly TreeItem[]): Map<string, TreeItem[]> {
  return groupBy(arrivals, ({ before }) => posix.dirname(before.parent.missing[0] ?? before.path));
}

const NO_TAR = 77;
const STAGED = 'new';
const LAST_MEMBER = 'end';

/** Folders must come before what they hold. False if nothing was done because the host has no `tar`. */
export async function deliver(host: Host, folder: string, arrivals: readonly TreeItem[]): Promise<boolean> {
  const { fileSystem } = arrivals[0]!.before;
  const account = await host.account();
  const prefix = folder === '.' ? /^(\.\/)?/ : new RegExp(`^[^]{${folder.length}}/*`);
  const items = arrivals.map((arrival) => ({ ...arrival, name: arrival.before.path.replace(prefix, '') }));
  const staged = (name: string): Script => sh`"$temporary"/${word(`${STAGED}/${name}`)}`;
  const [files, folders] = [
    items.filter((item) => item.content !== undefined),
    items.filter((item) => item.content === undefined),
  ];
  const members = items.flatMap((item) => memberFor(item, item.name));
  const replaced = files.filter(({ before }) => before.kind === 'file');
  const inBatches = (names: string[], command: (line: string[]) => Script | undefined): Script[] =>
    commandLines(names).flatMap((line) => command(line) ?? []);
  const moveOut = (names: string[]): Script[] =>
    Array.from(groupBy(names, (name) => posix.dirname(name))).flatMap(([below, group]) =>
      inBatches(
        group,
        (line) => sh`mv -f ${line.map(staged)} ${operand(`${folder}/${below === '.' ? '' : `${below}/`}`)}`,
      ),
    );
  const inheriting: typeof keepingSetgid = dropsSetgid(arrivals[0]!.before) ? keepingSetgid : (making) => making;
  const steps = [
    claimTemporary(host, operand(folder)),
    inheriting(sh`(umask 077; mkdir "$temporary")`, sh`"$temporary"`, operand(folder)),
    inheriting(sh`mkdir ${staged('')}`, staged(''), sh`"$temporary"`),
    // A stream that is cut between two members looks complete to tar, hence the last one.
    sh`tar -xopmf - -C "$temporary" && [ -e "$temporary"/${LAST_MEMBER} ]`,
    ...copyOnHost(files, staged),
    ...inBatches(
      replaced.map(({ before }) => before.path),
      (line) => toolsOf(account).copyExtras(sh`${line.map(operand)}`, staged(''), true),
    ),
    ...keepOwners(replaced, staged),
    ...(fileSystem.selinux ? labelling(files, staged, account) : []),
    ...adjustTogether(
      files.map((item) => [item.name, fileAdjustments(item)]),
      fileSystem,
      staged,
    ),
    lockFolder(operand(folder)),
    defineFormat(account, ''),
    ...files.flatMap(({ before, wanted }) => (wanted.overwrite ? [] : [requireUnchanged(account, before)])),
    // SELinux labels a new folder by its name and its parent, as with ~/.ssh, so there each is made in its place.
    ...(fileSystem.selinux
      ? [
          ...inBatches(
            folders.map(({ before }) => before.path),
            (line) => sh`mkdir -p ${line.map(operand)}`,
          ),
          ...moveOut(files.map(({ name }) => name)),
        ]
      : moveOut([...new Set(items.map(({ name }) => name.split('/')[0]!))])),
    ...adjustTogether(
      folders
        .map(
          ({ before, wanted }) =>
            [before.path, adjustmentsFor(presentWhenMade(before, 'directory'), wanted, fileSystem)] as const,
        )
        .reverse(),
      fileSystem,
    ),
  ];
  const script = sh`${usePlainPath(account)}; unset TAR_OPTIONS; command -v tar >/dev/null || exit ${NO_TAR}; ${sh.all(steps)}`;
  const stdin = tarStream([...members, { name: LAST_MEMBER, mode: 0o600, body: Buffer.alloc(0) }]);
  return (await host.run(script, { stdin, ok: [0, NO_TAR] })).rc === 0;
}

type Item = TreeItem & { readonly name: string };

function isOnHost(content: Content | undefined): content is RemoteFile {
  return typeof content === 'object' && 'realPath' in content;
}

function memberFor({ before, content, wanted }: TreeItem, name: string): Member[] {
  if (isOnHost(content)) return [];
  const mode = content === undefined ? presentWhenMade(before, 'directory').mode : modeWhenWritten(before, wanted);
  return [{ name: `${STAGED}/${name}`, mode, body: typeof content === 'string' ? encodeUtf8(content) : content }];
}

function fileAdjustments({ before, content, wanted }: TreeItem): Adjustment[] {
  const mode = modeWhenWritten(before, wanted);
  const isNew = before.kind !== 'file';
  // Only a new file from the archive is known to have its mode.
  const present: Present = isNew ? presentWhenMade(before, 'file') : { kind: 'file', mode };
  const known = { ...present, mode: isNew && !isOnHost(content) ? mode : -1 };
  return adjustmentsFor(known, { ...wanted, mode: formatMode(mode), attributes: undefined }, before.fileSystem);
}

function copyOnHost(files: readonly Item[], staged: (name: string) => Script): Script[] {
  const sources = files.flatMap(({ name, content }) => (isOnHost(content) ? [{ name, path: content.path }] : []));
  const keepsName = ({ name, path }: (typeof sources)[number]): boolean =>
    posix.basename(name) === posix.basename(path);
  const byFolder = groupBy(sources.filter(keepsName), ({ name }) => posix.dirname(name));
  return [
    ...Array.from(byFolder).flatMap(([folder, group]) =>
      commandLines(group.map(({ path }) => path)).map((line) => sh`cp ${line.map(operand)} ${staged(`${folder}/`)}`),
    ),
    ...sources.filter((source) => !keepsName(source)).map(({ name, path }) => sh`cp ${operand(path)} ${staged(name)}`),
  ];
}

/** A file keeps the label of the one that it replaces, and a new one gets the policy's. */
function labelling(files: readonly Item[], staged: (name: string) => Script, account: Account): Script[] {
  return Array.from(groupBy(files, ({ before }) => before.stat?.context ?? '')).flatMap(([context, group]) => {
    const names = new Map(group.map(({ before, name }) => [before.path, staged(name)]));
    return commandLines(names.keys()).map((paths) => {
      const line = paths.map((path) => names.get(path)!);
      return context ? keepLabel(context, line) : labelAsNew(line, paths, account);
    });
  });
}

/** Only root may give a file away; anyone else keeps what they can. */
function keepOwners(replaced: readonly Item[], staged: (name: string) => Script): Script[] {
  return Array.from(groupBy(replaced, ({ before }) => `${before.stat!.uid}:${before.stat!.gid}`)).flatMap(
    ([ids, group]) =>
      commandLines(group.map(({ name }) => name)).map((line) => {
        const names = line.map(staged);
        return sh`chown -h ${ids} ${names} 2>/dev/null || chgrp -h ${ids.split(':')[1]} ${names} 2>/dev/null || :`;
      }),
  );
}
