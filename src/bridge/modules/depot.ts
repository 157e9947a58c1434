// The folder on a host that holds the code which has been sent there, for one user.
import { randomUUID } from 'node:crypto';
import type { Host } from '../../host/host.ts';
import { sh, type Script } from '../../host/script.ts';

/** What a script prints if its code directory no longer exists. The module has not run in that case. */
export const GONE = 'runner: the code is gone';

export class Depot {
  private readonly sent = new Set<string>();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(readonly folder: string) {}

  /** Ends the script unless the folder is still there. */
  get guard(): Script {
    return sh`[ -O ${this.folder} ] || { printf %s ${GONE} >&2; exit 1; }`;
  }

  /** Calls `send` with the files that have not been uploaded yet, if any. Uploads run one at a time. */
  stock(paths: Iterable<string>, send: (missing: string[]) => Promise<unknown>): Promise<void> {
    const delivery = this.queue.then(async () => {
      const missing = [...paths].filter((path) => !this.sent.has(path));
      if (missing.length > 0) await send(missing);
      for (const path of missing) this.sent.add(path);
    });
    this.queue = delivery.catch(() => {});
    return delivery;
  }

  /** Stores one file that only this user can read or run. */
  store(host: Host, name: string, bytes: Buffer): Promise<void> {
    const path = `${this.folder}/${name}`;
    return this.stock([name], () => {
      const enter = this.sent.size === 0 ? sh`mkdir -p -- ${this.folder}` : this.guard;
      return host.run(sh`umask 077; ${enter} && cat >${path} && chmod 700 ${path}`, { stdin: bytes });
    });
  }
}

/** Each code directory is inside a shell's scratch folder, and is removed when that shell ends. */
export class Depots {
  private readonly known = new Map<string, Depot>();

  /** The directory for this host and user. `lost` is one that was found to be missing, and is replaced. */
  async of(host: Host, lost?: Depot): Promise<Depot> {
    const { uid, scratch } = await host.account();
    const key = `${uid} ${host.name}`;
    const known = this.known.get(key);
    if (known && known !== lost) return known;
    const depot = new Depot(`${scratch}/code-${randomUUID().slice(0, 8)}`);
    this.known.set(key, depot);
    return depot;
  }
}
