// The folder in which a plan lets a package manager work, so that the host's own caches and logs stay as they are.
import { posix } from 'node:path';
import { checksumOf, inspectFile, listFolder, sh, type Reader, type ReadOnlyHost } from 'playbook-runner';

/** It is in the shell's private folder, which goes however the plan ends. */
export async function workspaceOf(host: Reader): Promise<string> {
  return `${(await host.account()).scratch}/packages`;
}

export interface PlannedCopy {
  readonly files: Map<string, Buffer>;
  /** Whether those are all that there would be. */
  readonly isWhole: boolean;
}

/** These files, and those directly in these folders, as they would be. Make one such call at a time. */
export async function readPlanned(host: Reader, paths: readonly string[]): Promise<PlannedCopy> {
  const files = new Map<string, Buffer>();
  const read = async (path: string): Promise<void> => {
    const { content, unknown } = await inspectFile(host, path, { content: true, follow: true, uses: ['content'] });
    if (content && !unknown?.content) files.set(path, content);
  };
  const visit = async (path: string): Promise<void> => {
    if (!path.endsWith('/')) return read(path);
    const { names } = await listFolder(host, path, { depth: 1 });
    await Promise.all(names.map((name) => read(path + name)));
  };
  const { doubtedBy } = await host.forecast!.apart(() => Promise.all(paths.map(visit)));
  return { files, isWhole: doubtedBy === undefined };
}

/** Where a program finds what would be in the file: there, or in a plan perhaps in a copy. Undefined if that is not known. */
export async function plannedPath(host: ReadOnlyHost, path: string): Promise<string | undefined> {
  if (!host.forecast) return path;
  const isPlanned = host.forecast.changedBy(`file:${path}`) !== undefined;
  const { content, unknown } = await inspectFile(host, path, { content: isPlanned, follow: true, uses: ['content'] });
  if (unknown?.content) return undefined;
  return content ? host.temporaryFile(content) : path;
}

/** Makes `root` hold exactly these files. One that does so already is left alone, since a manager's cache goes by their times. */
export async function writeCopy(host: Reader, root: string, files: ReadonlyMap<string, Buffer>): Promise<void> {
  const stdin = [...files]
    .map(([path, bytes]) => `${bytes.toString('base64')}:${Buffer.from(posix.resolve('/', path)).toString('base64')}\n`)
    .sort()
    .join('');
  const stamp = `${root}/${checksumOf(stdin)}`;
  await host.query(
    sh`[ ! -e ${stamp} ] || { cat >/dev/null; exit; }
    rm -rf ${root} && mkdir -p ${root} || exit
    while IFS=: read -r bytes name; do
      file=${root}$(echo "$name" | base64 -d)
      mkdir -p "\${file%/*}" && echo "$bytes" | base64 -d >"$file" || exit
    done
    : >${stamp}`,
    { stdin, reads: [] },
  );
}
