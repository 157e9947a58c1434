// Looking at a file. Inspections made in the same tick on the same shell share their scripts, and one round trip.
import { posix } from 'node:path';
import { RunnerError } from '../../errors/error.ts';
import { remember } from '../../values/remember.ts';
import type { Account, Reader } from '../host.ts';
import { sh } from '../script.ts';
import { MAX_OUTPUT } from '../session/reply.ts';
import type { FileKind, FileStat } from './stat.ts';
import { survey, type Depth, type PathStatus } from './survey.ts';
import { commandLines, operand } from './names.ts';
import { toolsOf, usePlainPath, type Algorithm } from './tools.ts';

/** Ansible shows no diff of anything larger. */
export const MAX_DIFF_BYTES = 104_448;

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
  readonly flags: { readonly letters: string; readonly version: string } | undefined;
  /** @internal */
  readonly setting: Setting;
}

/** What planning needs to know of the host, as plain data. */
export interface Setting {
  readonly account: Pick<Account, 'uid' | 'gid' | 'umask' | 'tools'>;
  readonly selinux: boolean;
  /** The numbers of the names that were looked up and found, under keys such as `user deploy` and `group adm`. */
  readonly ids: Readonly<Record<string, number>>;
}

export async function inspectFile(host: Reader, path: string, options: InspectOptions = {}): Promise<RemoteFile> {
  operand(path); // A name that cannot be spelled must fail alone, not with the batch.
  const account = await host.account();
  const batch = batchFor(host, account);
  const { checksum, follow = false } = options;
  const [status, content, flags, users, groups] = await Promise.all([
    batch.sight(path, { follow, algorithm: checksum === true ? 'sha1' : checksum || undefined }),
    options.content ? batch.read(path, options.content === 'for-diff') : undefined,
    options.attributes ? batch.flags(path) : undefined,
    options.owner === undefined ? undefined : batch.number('user', options.owner),
    options.group === undefined ? undefined : batch.number('group', options.group),
  ]);
  const { uid, gid, umask, tools } = account;
  const selinux = status.ancestorTests.includes('s');
  const setting = { account: { uid, gid, umask, tools }, selinux, ids: { ...users, ...groups } };
  return describe(path, status, follow, { content, flags, setting });
}

type Extras = Pick<RemoteFile, 'content' | 'flags' | 'setting'>;

function describe(path: string, seen: PathStatus, follow: boolean, { content, flags, setting }: Extras): RemoteFile {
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
    setting,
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

const batches = new WeakMap<Account, Batch>();

function batchFor(host: Reader, account: Account): Batch {
  let batch = batches.get(account);
  if (!batch) {
    // The next tick comes after every promise that is ready now, such as those of a loop's other items.
    const gathered = new Promise<void>((resolve) => process.nextTick(resolve)).then(() => void batches.delete(account));
    batches.set(account, (batch = new Batch(host, account, gathered)));
  }
  return batch;
}

const NOT_A_FILE = 3;

function explainSize(path: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof RunnerError && error.code === 'output-too-large')) throw error;
    const message = `${path} is larger than ${MAX_OUTPUT / 2 ** 20} MiB, the limit for a file that is read or edited`;
    throw new RunnerError('file-too-large', message, { hint: 'Use fetch to get it, or a command to edit it.' });
  };
}

/** The questions of one tick. Each is asked once. */
class Batch {
  readonly #answers = new Map<string, Promise<unknown>>();
  readonly #paths = new Map<string, Set<string>>();

  constructor(
    private readonly host: Reader,
    private readonly account: Account,
    private readonly gathered: Promise<void>,
  ) {}

  async sight(path: string, depth: Depth): Promise<PathStatus> {
    const key = `sight ${depth.follow} ${depth.algorithm}`;
    const paths = remember(this.#paths, key, () => new Set()).add(path);
    const statuses = await this.#once(key, async () => {
      const found = await Promise.all(commandLines(paths).map((line) => survey(this.host, this.account, line, depth)));
      const inOrder = found.flat();
      return new Map(Array.from(paths, (name, index) => [name, inOrder[index]!]));
    });
    return statuses.get(path)!;
  }

  read(path: string, forDiff: boolean): Promise<Buffer | undefined> {
    return this.#once(`read ${forDiff} ${path}`, async () => {
      const file = operand(path);
      const print = forDiff ? sh`head -c ${MAX_DIFF_BYTES + 1} ${file} || exit ${NOT_A_FILE}` : sh`cat ${file}`;
      const script = sh`${usePlainPath(this.account)}; [ -f ${file} ] || exit ${NOT_A_FILE}; ${print}`;
      const { rc, bytes } = await this.host.query(script, { ok: [0, NOT_A_FILE] }).catch(explainSize(path));
      return rc === NOT_A_FILE || (forDiff && bytes.length > MAX_DIFF_BYTES) ? undefined : bytes;
    });
  }

  flags(path: string): Promise<RemoteFile['flags']> {
    return this.#once(`flags ${path}`, async () => {
      const file = operand(path);
      const script = sh`${usePlainPath(this.account)}; [ -e ${file} ] && { lsattr -vd ${file} || lsattr -d ${file}; }`;
      const { rc, stdout } = await this.host.query(script, { ok: 'any' });
      const [, version = '', letters = ''] = /^\s*(?:(\d+)\s+)?(\S*)/.exec(stdout)!;
      return rc === 0 ? { letters: letters.replaceAll('-', ''), version } : undefined;
    });
  }

  async number(kind: 'user' | 'group', name: string): Promise<Setting['ids']> {
    const { account } = this;
    if (/^\d+$/.test(name)) return {};
    if (name === 'root' && (kind === 'user' || account.tools !== 'bsd')) return { [`${kind} root`]: 0 };
    return this.#once(`${kind} ${name}`, async () => {
      const find = kind === 'user' ? sh`printf ::; id -u -- "$name"` : toolsOf(account).findGroup;
      const { stdout } = await this.host.query(sh`${usePlainPath(account)}; name=${name}; ${find}`, { ok: 'any' });
      const digits = /^[^:]*:[^:]*:(\d+)/.exec(stdout)?.[1];
      return digits === undefined ? {} : { [`${kind} ${name}`]: Number(digits) };
    });
  }

  #once<T>(key: string, ask: () => Promise<T>): Promise<T> {
    return remember(this.#answers, key, () => this.gathered.then(ask)) as Promise<T>;
  }
}
