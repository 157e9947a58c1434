// What writing a file would leave.
import { posix } from 'node:path';
import type { Attributes } from '../../../host/files/attributes.ts';
import { bytesOf, type Content } from '../../../host/files/content.ts';
import type { RemoteFile } from '../../../host/files/inspect.ts';
import {
  CONTENT,
  doubted,
  OWNERSHIP,
  shared,
  statOf,
  unknownAfter,
  type Entry,
} from '../../../host/files/planned/entry.ts';
import { isScratch, type PlannedTree } from '../../../host/files/planned/tree.ts';
import type { WriteOptions, WriteResult } from '../../../host/files/write.ts';
import { UNNAMED } from '../../../host/forecast.ts';
import type { ForeseeContext } from '../../change.ts';
import type { FileChange } from '../shared.ts';
import { adjustmentsOfEntry, guessedAfter, newEntry, withAttributes } from './attributes.ts';
import { foreseeFolders } from './kinds.ts';
import { Site } from './site.ts';
import { foreseeValidation } from './validate.ts';

interface Write extends FileChange<WriteOptions> {
  readonly content: Content;
  readonly parents?: Attributes | undefined;
}

export async function foreseeWrite(
  { found, wanted, content, parents }: Write,
  context: ForeseeContext,
): Promise<WriteResult> {
  const { forecast } = context;
  const copied = typeof content === 'object' && 'realPath' in content ? content : undefined;
  const site = await Site.at(context, found.realPath, found, copied);
  const { tree } = site;
  const guessed = found.unknown?.kind ?? found.unknown?.content;
  let filling = await fillingOf(tree, content);
  // An edit of what is not known gives what is not known.
  if (guessed && !wanted.overwrite) filling = doubted(filling, guessed, CONTENT);
  const isSure = guessed ? isNoPackagesFile(site, filling, guessed) : !found.exists || !filling.unknown?.content;
  if (isSure) site.confirm();
  if (wanted.validate && site.isCertain) await foreseeValidation(tree, filling, wanted.validate, site);
  if (parents) await foreseeFolders(site, found, found.parent.missing, parents);
  await site.requireFolder(!wanted.unsafe_writes);

  const start = inherit(await newEntry(tree, found, 'file'), found, filling, tree.account.uid === 0);
  const adjustments = adjustmentsOfEntry(start, wanted, found);
  const inexact = adjustments.map((adjustment) => found.exists && guessedAfter(start, adjustment)).find(Boolean);
  if (inexact) forecast.approximate(`the attributes of ${found.path} are not known`, inexact);
  const entry = await withAttributes(tree, start, wanted, found);
  // A file that may be missing is not made by an edit that only removes something.
  const mayStayMissing = found.unknown?.kind && found.exists && !wanted.overwrite;
  const left = site.enter(mayStayMissing ? doubted(entry, found.unknown.kind!) : entry);
  const backup =
    wanted.backup && (found.exists || guessed) && !found.link?.dangling ? await foreseeBackup(site, found) : undefined;
  return { stat: statOf(left), backup, adjusted: adjustments.length > 0 };
}

/** The new file's content: its `source`, what is unknown of it, and its size. */
type Filling = Entry & { readonly size?: number };

async function fillingOf(tree: PlannedTree, content: Content): Promise<Filling> {
  const { forecast, account } = tree;
  const unknown = unknownAfter(forecast.task, CONTENT);
  if (typeof content === 'object' && 'localPath' in content)
    return { source: content, size: content.size, unknown: forecast.isUnsteady() ? unknown : undefined };
  if (typeof content === 'object' && 'realPath' in content && !isScratch(account, content.realPath)) {
    const { entry } = await tree.find(content.realPath, true);
    const task = content.unknown?.content;
    const filling = { source: entry.source, size: entry.stat?.size };
    return task
      ? doubted(filling, task, CONTENT)
      : entry.unknown?.size
        ? doubted(filling, entry.unknown.size, ['size'])
        : filling;
  }
  const bytes = bytesOf(content);
  if (!bytes) return { unknown };
  const isUnnamed = bytes.includes(UNNAMED);
  if (isUnnamed) forecast.doubt('it needs a name that only the run will choose');
  return {
    source: shared(bytes),
    size: bytes.length,
    unknown: isUnnamed || forecast.isUnsteady() ? unknown : undefined,
  };
}

/** A replaced file keeps its mode and, if root writes it, its owner. */
function inherit(made: Entry, found: RemoteFile, { source, size = 0, unknown }: Filling, isRoot: boolean): Entry {
  const old = found.kind === 'file' ? found.stat : undefined;
  const owner = old && isRoot && { uid: old.uid, gid: old.gid, owner: old.owner, group: old.group };
  let entry: Entry = {
    ...made,
    source,
    stat: { ...made.stat!, size, ...(old && { mode: old.mode }), ...owner },
    unknown: { ...made.unknown, ...unknown },
  };
  for (const aspect of ['mode', ...OWNERSHIP] as const) {
    const task = old || found.unknown?.kind ? found.unknown?.[aspect] : undefined;
    if (task) entry = doubted(entry, task, [aspect]);
  }
  return entry;
}

const MANAGED = /ansible.{0,20}managed|(managed|generated).{0,20}ansible/i;

/** The file would be missing or a package's own, and no package's file says that Ansible manages it. */
function isNoPackagesFile({ tree, old }: Site, { source, unknown }: Filling, task: string): boolean {
  const byPackage = [...tree.forecast.machine.resources].some(
    ([name, planned]) => planned.task === task && name.startsWith('package:'),
  );
  const isNew = !old.source || typeof old.source === 'function';
  return (
    byPackage &&
    isNew &&
    !unknown?.content &&
    Buffer.isBuffer(source) &&
    MANAGED.test(source.toString('latin1', 0, 4096))
  );
}

/** Its real name has the time in it. */
async function foreseeBackup({ tree }: Site, { path }: RemoteFile): Promise<string> {
  const backup = `${path}.${UNNAMED}~`;
  const { path: folder } = await tree.find(posix.dirname(path), true);
  tree.files.doubtTree(posix.join(folder, posix.basename(backup)), tree.forecast.task, { edits: true });
  return backup;
}
