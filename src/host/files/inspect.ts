// Looking at a file: as it is, or in a plan as it would be.
import { posix } from 'node:path';
import { RunnerError } from '../../errors/error.ts';
import type { Account, Reader } from '../host.ts';
import { batchFor, type Flags } from './batch.ts';
import type { LabelRules } from './labels.ts';
import { operand } from './names.ts';
import { numberOfName } from './planned/accounts.ts';
import { plannedView } from './planned/view.ts';
import type { Aspect, FileKind, FileStat, Unknowns } from './stat.ts';
import type { PathStatus } from './survey.ts';
import type { Algorithm } from './tools.ts';

export interface InspectOptions {
  /** Read it, also through a link. `'for-diff'` reads it only if it is small enough to show. */
  readonly content?: boolean | 'for-diff' | undefined;
  /** `true` means SHA-1. */
  readonly checksum?: boolean | Algorithm | undefined;
  /** Describe, and later change, what a link leads to rather than the link. */
  readonly follow?: boolean | undefined;
  /** The owner, group and attributes that will be planned, so that what it takes to compare them is read too. */
  readonly owner?: string | undefined;
  readonly group?: string | undefined;
  readonly attributes?: string | boolean | undefined;
  /** An SELinux label will be planned, so `_default` and file systems without labels are looked up. By default, if `uses` has `context`. */
  readonly labels?: boolean | undefined;
  /** What the caller's decisions depend on. In a plan, the step is unknown if one of these is. By default: kind, mode, owner, group and what is asked for above. */
  readonly uses?: readonly Aspect[] | undefined;
}

export interface RemoteFile {
  readonly path: string;
  /** The path that changes go to: `path`, or where a followed link leads. */
  readonly realPath: string;
  readonly exists: boolean;
  readonly kind: FileKind | 'absent';
  readonly stat: FileStat | undefined;
  /** Set if `path` itself is a symbolic link, followed or not. */
  readonly link: { readonly target: string; readonly stat: FileStat; readonly dangling: boolean } | undefined;
  /** These four always look through links. */
  readonly isFolder: boolean;
  readonly readable: boolean;
  readonly writable: boolean;
  readonly executable: boolean;
  readonly parent: {
    /** Whether the folder that holds `path` is there. */
    readonly exists: boolean;
    /** The folders that would have to be made, outermost first. */
    readonly missing: readonly string[];
    /** Something that is no folder stands where one would have to be. */
    readonly blocked: boolean;
    /** These three describe the nearest folder that is there. If it is closed to us, `path` only seems absent. */
    readonly closed: boolean;
    readonly writable: boolean;
    readonly setgid: boolean;
  };
  readonly content: Buffer | undefined;
  readonly checksum: string | undefined;
  /** What `lsattr` says, if `attributes` were asked for and the file system has them. */
  readonly flags: Flags | undefined;
  /** Only in a plan: what is a guess. */
  readonly unknown?: Unknowns | undefined;
  /** What holds for every file that this user makes on the host. */
  readonly fileSystem: FileSystemInfo;
}

/** What planning needs to know of the host, as plain data. */
export interface FileSystemInfo {
  readonly account: Pick<Account, 'uid' | 'gid' | 'umask' | 'tools'>;
  readonly selinux: boolean;
  /** @internal Read only where SELinux is on, and `labels` were asked for. */
  readonly labels?: LabelRules;
  /** The numbers of the names that were looked up and found, under keys such as `user deploy` and `group adm`. */
  readonly ids: Readonly<Record<string, number>>;
}

/**
 * Reads a path in one round trip. In a plan it sees the host as it would be. Where that is not known, it gives a guess
 * and makes the step unknown.
 */
export async function inspectFile(host: Reader, path: string, options: InspectOptions = {}): Promise<RemoteFile> {
  operand(path); // A name that cannot be spelled must fail alone, not with the batch.
  const account = await host.account();
  const view = host.forecast && (await plannedView(host, path));
  const batch = batchFor(host, account);
  const files = view ?? batch;
  const { checksum, follow = false } = options;
  const [status, content, flags, users, groups] = await Promise.all([
    files.sight(path, { follow, algorithm: checksum === true ? 'sha1' : checksum || undefined }),
    options.content ? files.read(path, options.content === 'for-diff') : undefined,
    options.attributes ? files.flags(path) : undefined,
    options.owner === undefined ? undefined : numberOfName(host.forecast, batch, 'user', options.owner),
    options.group === undefined ? undefined : numberOfName(host.forecast, batch, 'group', options.group),
  ]);
  const { uid, gid, umask, tools } = account;
  const selinux = status.ancestorTests.includes('s');
  const fileSystem = { account: { uid, gid, umask, tools }, selinux, ids: { ...users, ...groups } };
  let file = describe(path, status, follow, { content, flags, fileSystem });
  if (selinux && (options.labels ?? options.uses?.includes('context')))
    file = { ...file, fileSystem: { ...fileSystem, labels: await batchFor(host, account).labelRules(file.realPath) } };
  if (!status.unknown) return file;
  const task = unknownAmong(usedBy(options), status.unknown, options);
  if (task) host.forecast!.doubtFile(path, task);
  return { ...file, unknown: status.unknown };
}

function usedBy({ uses, content, checksum, attributes }: InspectOptions): readonly Aspect[] {
  const asked = [(content === true || checksum) && 'content', attributes && 'flags'] as const;
  return (
    uses ?? ['kind', 'mode', 'owner', 'group', ...asked.filter((aspect) => aspect === 'content' || aspect === 'flags')]
  );
}

/** An owner that is wanted by its name can be compared with either its name or its number. */
function unknownAmong(aspects: readonly Aspect[], unknown: Unknowns, options: InspectOptions): string | undefined {
  const guessedAfter = (aspect: Aspect): string | undefined => {
    if (aspect !== 'owner' && aspect !== 'group') return unknown[aspect];
    const number = unknown[aspect === 'owner' ? 'uid' : 'gid'];
    return /^\d+$/.test(options[aspect] ?? '') ? number : number && unknown[aspect];
  };
  return aspects.map(guessedAfter).find(Boolean);
}

type Extras = Pick<RemoteFile, 'content' | 'flags' | 'fileSystem'>;

function describe(path: string, seen: PathStatus, follow: boolean, { content, flags, fileSystem }: Extras): RemoteFile {
  const { tests, ancestorTests, target } = seen;
  if (seen.stat?.kind === 'link' && target === undefined) {
    throw new RunnerError('failed', `the link ${path} could not be read, or changed meanwhile`);
  }
  const link =
    seen.stat?.kind === 'link' ? { target: target!, stat: seen.stat, dangling: !tests.includes('e') } : undefined;
  const stat = link && follow ? seen.followed : seen.stat;
  return {
    path,
    realPath: link && follow ? seen.resolved || beside(path, link.target) : path,
    exists: stat !== undefined,
    kind: stat?.kind ?? 'absent',
    stat,
    link,
    isFolder: tests.includes('d'),
    readable: tests.includes('r'),
    writable: tests.includes('w'),
    executable: tests.includes('x'),
    parent: {
      exists: seen.missingFolders === 0 && ancestorTests.includes('d'),
      missing: foldersAbove(path, seen.missingFolders),
      blocked: !ancestorTests.includes('d'),
      closed: ancestorTests.includes('d') && !ancestorTests.includes('x'),
      writable: ancestorTests.includes('w'),
      setgid: ancestorTests.includes('g'),
    },
    checksum: seen.checksum,
    content,
    flags,
    fileSystem,
  };
}

function beside(path: string, target: string): string {
  return target.startsWith('/') ? target : `${posix.dirname(path)}/${target}`;
}

function foldersAbove(path: string, count: number): string[] {
  const folders: string[] = [];
  for (let rest = path; folders.length < count && rest.includes('/');) {
    rest = rest.replace(/(?<=.)\/+$/s, '');
    rest = rest.slice(0, Math.max(rest.lastIndexOf('/'), 0));
    folders.unshift(rest);
  }
  return folders.filter((folder) => !/(^|\/)\.{0,2}$/.test(folder));
}
