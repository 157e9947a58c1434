// The owner, mode and other attributes that an operation would leave.
import { posix } from 'node:path';
import { adjustmentsFor, modeAfterChown, type Adjustment, type Attributes } from '../../../host/files/attributes.ts';
import { presentWhenMade } from '../../../host/files/change.ts';
import type { RemoteFile } from '../../../host/files/inspect.ts';
import { nameOfId, numberOfName } from '../../../host/files/planned/accounts.ts';
import { doubted, INCIDENTAL, known, newStat, type Entry } from '../../../host/files/planned/entry.ts';
import type { PlannedTree } from '../../../host/files/planned/tree.ts';
import type { Aspect, FileStat } from '../../../host/files/stat.ts';
import { fail } from '../../failure.ts';

/** What the host would make at `found`, or above it, before any attribute is set. */
export async function newEntry(
  tree: PlannedTree,
  found: RemoteFile,
  kind: 'file' | 'directory' | 'link',
): Promise<Entry> {
  const { uid, gid, user } = tree.account;
  const { mode, gid: own } = presentWhenMade(found, kind);
  const folder = posix.dirname(found.parent.missing[0] ?? found.realPath);
  const { stat: above, unknown } = (await tree.find(folder, true)).entry;
  const inherits = own === undefined && above !== undefined;
  const group = inherits ? above.group : await nameOfId(tree, 'group', gid);
  const stat = newStat({
    kind,
    mode: kind === 'link' ? 0o777 : mode,
    uid,
    gid: inherits ? above.gid : gid,
    owner: user,
    group,
    size: 0,
  });
  const entry = doubted(
    { stat, flags: '' },
    tree.forecast.task,
    kind === 'directory' ? [...INCIDENTAL, 'size', 'links'] : INCIDENTAL,
  );
  return inherits && unknown?.gid ? doubted(entry, unknown.gid, unknown.group ? ['gid', 'group'] : ['gid']) : entry;
}

/** The aspects that each adjustment replaces. */
const REPLACED: Readonly<Record<Adjustment['name'], Aspect>> = {
  owner: 'uid',
  group: 'gid',
  mode: 'mode',
  atime: 'atime',
  mtime: 'mtime',
  secontext: 'context',
  attributes: 'flags',
};

export function adjustmentsOfEntry(
  { stat, unknown, flags }: Entry,
  wanted: Attributes,
  found: RemoteFile,
): Adjustment[] {
  return adjustmentsFor({ ...stat!, unknown, flags: flags ?? found.flags?.letters }, wanted, found.fileSystem);
}

/** The task because of which it is not known what the adjustment replaces. */
export function guessedAfter({ unknown }: Entry, { name }: Adjustment): string | undefined {
  return unknown?.[REPLACED[name]];
}

export async function withAttributes(
  tree: PlannedTree,
  start: Entry,
  wanted: Attributes,
  found: RemoteFile,
): Promise<Entry> {
  const { task } = tree.forecast;
  let entry: Entry = { ...start, tests: undefined };
  const set = (fields: Partial<FileStat>): void => {
    entry = known({ ...entry, stat: { ...entry.stat!, ...fields } }, Object.keys(fields) as Aspect[]);
  };
  for (const { name, after } of adjustmentsOfEntry(start, wanted, found)) {
    if (name === 'owner' || name === 'group') {
      const account = await accountFor(tree, name === 'owner' ? 'user' : 'group', wanted[name]!, after);
      set(name === 'owner' ? { uid: account.id, owner: account.name } : { gid: account.id, group: account.name });
      if (account.unnumberedAfter) entry = doubted(entry, account.unnumberedAfter, [REPLACED[name]]);
      entry = { ...entry, stat: { ...entry.stat!, mode: modeAfterChown(entry.stat!) } };
    } else if (name === 'mode') {
      const guessed = /^\s*\d/.test(wanted.mode!) ? undefined : start.unknown?.mode;
      set({ mode: parseInt(after as string, 8) });
      if (guessed) entry = doubted(entry, guessed, ['mode']);
    } else if ((name === 'atime' || name === 'mtime') && after !== 'now') set({ [name]: after });
    else if (name === 'attributes') entry = withFlags(entry, after as string, found);
    else entry = doubted(entry, task, [REPLACED[name]]);
  }
  return doubted(entry, task, ['ctime']);
}

function withFlags(entry: Entry, change: string, found: RemoteFile): Entry {
  const [old, letters] = [(entry.flags ?? found.flags?.letters ?? '').split(''), change.slice(1).split('')];
  const kept = change.startsWith('=') ? [] : old.filter((letter) => !letters.includes(letter));
  return { ...entry, flags: [...kept, ...(change.startsWith('-') ? [] : letters)].join('') };
}

interface Owner {
  readonly id: number;
  readonly name: string | undefined;
  /** The task after which its number is a guess. */
  readonly unnumberedAfter?: string | undefined;
}

/** `after` is its number if the inspection has found that. */
async function accountFor(
  tree: PlannedTree,
  kind: 'user' | 'group',
  given: string,
  after: Adjustment['after'],
): Promise<Owner> {
  const { forecast, account } = tree;
  const program = kind === 'user' ? 'chown' : 'chgrp';
  const resource = `${kind}:${given}`;
  const planned = forecast.accounts.get(resource);
  const id =
    typeof after === 'number'
      ? after
      : (planned?.id ?? (await numberOfName(forecast, tree.batch, kind, given))[`${kind} ${given}`]);
  if (kind === 'user' && account.uid !== 0 && id !== undefined && id !== account.uid)
    fail(`${program} failed: Operation not permitted`, {}, 'Does the task need "become: true"?');
  if (/^\d+$/.test(given)) return { id: id!, name: await nameOfId(tree, kind, id!) };
  const bringer = (planned === null ? undefined : forecast.changedBy(resource)) ?? forecast.changedBy('package:*');
  if (id === undefined && !bringer) fail(`${program} failed: failed to look up ${kind} ${given}`);
  const unnumberedAfter = id === undefined ? bringer : planned?.estimatedAfter;
  if (unnumberedAfter) forecast.approximate(`the number of the ${kind} ${given} is not known`, unnumberedAfter);
  return { id: id ?? -1, name: given, unnumberedAfter };
}
