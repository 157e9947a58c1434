// Testing `plan` functions as tables: a state goes in and operations come out, with no process started.
import { differencesOf, isOperation, resourcesOf } from '../../src/operations/operation.ts';
import type { Module, Plan, RemoteFile } from '../../src/sdk/index.ts';
import { checksumOf } from '../../src/sdk/index.ts';

/** `args` are taken as they are, on top of the defaults. A plan that asks about check mode fails. */
export function planOf(module: Module, args: object, state: unknown, task: object = {}): Plan {
  if (!('plan' in module)) throw new Error(`${module.name} has no plan`);
  const defaults = Object.fromEntries(Object.entries(module.args).map(([name, spec]) => [name, spec.default]));
  const fake = {
    warn() {},
    setting: () => undefined,
    ...task,
    get check() {
      throw new Error(`${module.name} reads task.check`);
    },
  };
  return module.plan({ ...defaults, ...args } as never, state, fake as never);
}

/** For each change, its kind and resources as one text, then `[before, after]` or the note of each difference. */
export function summaryOf({ changes }: Plan) {
  const side = (value) =>
    typeof value === 'object' && value && 'path' in value ? { ...value, path: undefined } : value;
  return changes.map((change) => [
    [isOperation(change) ? change.kind : 'opaque', ...resourcesOf(change)].join(' '),
    ...differencesOf(change).map(({ before, after, note }) => note ?? [side(before), side(after)]),
  ]);
}

interface Facts {
  /** It is a file with this text, a folder, or a link to this target. Otherwise it is absent. */
  text?: string;
  folder?: boolean;
  target?: string;
  mode?: number;
  /** The folders above it that are not there. */
  missing?: string[];
  selinux?: boolean;
}

/** What `inspectFile` gives to root on a GNU host that also has the user `app`, whose number is 1000. */
export function seen(path: string, { text, folder = false, target, mode, missing = [], selinux = false }: Facts = {}) {
  const kind = folder ? 'directory' : target ? 'link' : text === undefined ? 'absent' : 'file';
  const exists = kind !== 'absent';
  const owners = { uid: 0, gid: 0, owner: 'root', group: 'root' };
  const stat = {
    kind,
    mode: mode ?? (folder ? 0o755 : 0o644),
    ...owners,
    size: text?.length ?? 0,
    links: 1,
    inode: 1n,
  };
  const content = text === undefined ? undefined : Buffer.from(text);
  return {
    path,
    realPath: path,
    exists,
    kind,
    stat: exists ? stat : undefined,
    link: target && { target, stat, dangling: false },
    isFolder: folder,
    readable: exists,
    writable: exists,
    executable: folder,
    parent: { exists: missing.length === 0, missing, blocked: false, closed: false, writable: true, setgid: false },
    content,
    checksum: content && checksumOf(content),
    fileSystem: { account: { uid: 0, gid: 0, umask: 0o022, tools: 'gnu' }, selinux, ids: { 'user app': 1000 } },
  } as RemoteFile;
}
