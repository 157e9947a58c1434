// The folder on a host that holds the code which has been sent there, for one user.
import { randomUUID } from 'node:crypto';
import type { Host } from '../../host/host.ts';
import { sh, type Script } from '../../host/script.ts';

/** What a script prints if its code directory no longer exists. The module has not run in that case. */
export const CODE_MISSING = 'runner: the code is gone';

export class RemoteCodeDir {
  /** Numbers each pair of a Python and an `environment` that has run code from here. */
  readonly setups = new Map<string, number>();
  private readonly sent = new Set<string>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(readonly folder: string) {}

  /** Ends the script unless the folder is still there. */
  get guard(): Script {
    return sh`[ -O ${this.folder} ] || { printf %s ${CODE_MISSING} >&2; exit 1; }`;
  }

  missing(paths: Iterable<string>): string[] {
    return [...paths].filter((path) => !this.sent.has(path));
  }

  noteStored(paths: readonly string[]): void {
    for (const path of paths) this.sent.add(path);
  }

  /** Stores one file that only this user can read or run, unless it is there. Uploads run one at a time. */
  store(host: Host, name: string, bytes: Buffer): Promise<void> {
    const path = `${this.folder}/${name}`;
    const upload = this.queue.then(async () => {
      if (this.sent.has(name)) return;
      const enter = this.sent.size === 0 ? sh`mkdir -p -- ${this.folder}` : this.guard;
      await host.run(sh`umask 077; ${enter} && cat >${path} && chmod 700 ${path}`, { stdin: bytes, brief: true });
      this.sent.add(name);
    });
    this.queue = upload.catch(() => {});
    return upload;
  }
}

/** Each code directory is inside a shell's scratch folder, and is removed when that shell ends. */
export class RemoteCodeDirs {
  private readonly known = new Map<string, RemoteCodeDir>();

  /** The directory for this host and user. `lost` is one that was found to be missing, and is replaced. */
  async of(host: Host, lost?: RemoteCodeDir): Promise<RemoteCodeDir> {
    const { uid, scratch } = await host.account();
    const key = `${uid} ${host.name}`;
    const known = this.known.get(key);
    if (known && known !== lost) return known;
    const codeDir = new RemoteCodeDir(`${scratch}/code-${randomUUID().slice(0, 8)}`);
    this.known.set(key, codeDir);
    return codeDir;
  }
}
