// The host that `read` gets.
import { randomBytes } from 'node:crypto';
import { supplyOf, type Content } from '../host/files/content.ts';
import { anchored } from '../host/files/names.ts';
import { usePlainPath } from '../host/files/tools.ts';
import type { Host, Reader } from '../host/host.ts';
import { sh, type Script } from '../host/script.ts';
import { fail } from '../operations/failure.ts';

/** The host that `read` gets. */
export interface ReadOnlyHost extends Reader, Pick<Host, 'route'> {
  /** A new private folder that queries may fill. It is removed when the task ends. */
  temporaryFolder(): Promise<string>;
  /** Puts the content into a file in such a folder, and gives its path. */
  temporaryFile(content: Content): Promise<string>;
  /**
   * An unused path, in the private folder or else in `parent`. Whatever is made there is removed when the task ends.
   * It costs no round trip. A plan ignores `parent`.
   */
  temporaryPath(parent?: string): Promise<string>;
}

/** @internal */
export const READING_HINT = 'Return the change from plan, or make the module an action with run.';

/** @internal The temporary folders that it makes are added to `folders`. */
export function readOnly(host: Host, folders: string[] = []): ReadOnlyHost {
  const temporaryPath = async (parent?: string): Promise<string> => {
    // A plan must not even change the times of a folder.
    const folder = (host.forecast ? undefined : parent) ?? (await host.account()).scratch;
    const path = anchored(`${folder}/.runner-${randomBytes(8).toString('hex')}`);
    folders.push(path);
    return path;
  };
  const newFolder = async (): Promise<[path: string, make: Script]> => {
    const [account, path] = await Promise.all([host.account(), temporaryPath()]);
    return [path, sh`${usePlainPath(account)}; mkdir -m 700 ${path}`];
  };
  const refuse = (): never => fail('A module tried to change its host while reading it', {}, READING_HINT);
  const reader: ReadOnlyHost = {
    name: host.name,
    forecast: host.forecast,
    account: () => host.account(),
    query: (command, options) => host.query(command, options),
    expand: (text) => host.expand(text),
    route: () => host.route(),
    temporaryPath,
    async temporaryFolder() {
      const [path, make] = await newFolder();
      await host.query(make, { reads: [] });
      return path;
    },
    async temporaryFile(content) {
      const [folder, make] = await newFolder();
      const { command, stdin } = supplyOf(content);
      await host.query(sh`${make} && { ${command}; } >${folder}/file`, { stdin, reads: [] });
      return `${folder}/file`;
    },
  };
  // Types are not checked when a module is loaded, so these two say what is wrong.
  return Object.assign(reader, { run: refuse, disconnect: refuse });
}

/** @internal If the host is lost, the folders go with the shell's own. */
export async function removeTemporary(host: Host, folders: string[]): Promise<void> {
  const paths = folders.splice(0);
  const remove = sh`rm -rf ${paths} 2>/dev/null || { chmod -R u+rwx ${paths}; rm -rf ${paths}; }`;
  await host
    .account()
    .then((account) => host.query(sh`${usePlainPath(account)}; ${remove}`, { reads: [] }))
    .catch(() => {});
}
