// What folders, links, attributes and removals would leave.
import { posix } from 'node:path';
import type { Attributes } from '../../../host/files/attributes.ts';
import { endsGroupInheritance } from '../../../host/files/change.ts';
import type { RemoteFile } from '../../../host/files/inspect.ts';
import { listFolder } from '../../../host/files/listing.ts';
import { ABSENT, doubted, OWNERSHIP, statOf } from '../../../host/files/planned/entry.ts';
import type { WriteResult } from '../../../host/files/write.ts';
import type { ForeseeContext } from '../../change.ts';
import { fail } from '../../failure.ts';
import type { FileChange } from '../shared.ts';
import { adjustmentsOfEntry, guessedAfter, newEntry, withAttributes } from './attributes.ts';
import { Site } from './site.ts';

export async function foreseeAttributes({ found, wanted }: FileChange, context: ForeseeContext): Promise<WriteResult> {
  const site = await Site.at(context, found.realPath, found);
  const { old, tree } = site;
  if (!old.stat) return { stat: found.stat };
  const { uid } = tree.account;
  const adjustments = adjustmentsOfEntry(old, wanted, found);
  const isTouch = wanted.atime === 'now' && wanted.mtime === 'now' && found.writable;
  const needsOwner = adjustments.some((one) => !(isTouch && one.after === 'now') && !guessedAfter(old, one));
  if (needsOwner && uid !== 0 && uid !== old.stat.uid && !old.unknown?.uid)
    fail(`${found.path}: Operation not permitted`, {}, 'Does the task need "become: true"?');
  for (const adjustment of adjustments) {
    const task = guessedAfter(old, adjustment);
    if (task) context.forecast.approximate(`the ${adjustment.name} of ${found.path} is not known`, task);
    if (!old.unknown?.kind && (!task || adjustment.after === 'now')) site.confirm();
  }
  return { stat: statOf(site.enter(await withAttributes(tree, old, wanted, found))) };
}

export async function foreseeFolder({ found, wanted }: FileChange, context: ForeseeContext): Promise<WriteResult> {
  const site = await Site.at(context, found.realPath, found);
  const { missing } = found.parent;
  const isCutOff = missing.length > 0 && endsGroupInheritance(found, wanted);
  const inner = isCutOff ? { ...found, parent: { ...found.parent, setgid: false } } : found;
  try {
    await foreseeFolders(site, found, missing.slice(0, 1), wanted);
    await foreseeFolders(site, inner, missing.slice(1), wanted);
    await makeFolder(site, inner, wanted);
  } catch (error) {
    // The folders are made before their owner is looked up, and stay if there is none.
    await makeFolder(site, found, {});
    throw error;
  }
  return { stat: statOf(await site.tree.entryAt(site.path)) };
}

/** As `mkdir -p`. The folders are on the way to `found`, outermost first. */
export async function foreseeFolders(
  site: Site,
  found: RemoteFile,
  folders: readonly string[],
  wanted: Attributes,
): Promise<void> {
  for (const folder of folders) await makeFolder(await site.beside(folder), found, wanted);
}

async function makeFolder(site: Site, found: RemoteFile, wanted: Attributes): Promise<void> {
  const { tree, old, name } = site;
  const task = old.unknown?.kind;
  if (old.stat && !task) {
    if ((await tree.find(name, true)).entry.stat?.kind !== 'directory')
      fail(`cannot create directory ${name}: File exists`);
    return;
  }
  const above = posix.dirname(name);
  if (!(await tree.find(above, true)).entry.stat) await makeFolder(await site.beside(above), found, {});
  await site.requireFolder();
  const made = await newEntry(tree, found, 'directory');
  if (!task) {
    site.confirm();
    site.enter(await withAttributes(tree, made, wanted, found));
    return;
  }
  // If the folder is there already it keeps its attributes, and one above the task's own does not get the task's.
  const start = doubted(old.stat?.kind === 'directory' ? { ...made, stat: old.stat } : made, task, [
    'mode',
    ...OWNERSHIP,
  ]);
  site.enter(name === found.realPath ? await withAttributes(tree, start, wanted, found) : start);
}

interface Link extends FileChange {
  readonly target: string;
  readonly hard: boolean;
}

export async function foreseeLink(
  { found, wanted, target, hard }: Link,
  context: ForeseeContext,
): Promise<WriteResult> {
  const site = await Site.at(context, found.path, found);
  const { tree, old } = site;
  await site.requireFolder();
  if (old.stat?.kind === 'directory' && (await listFolder(context.host, found.path, { depth: 1 })).names.length > 0)
    fail(`failed to remove ${found.path}: Directory not empty`);
  if (!old.unknown?.kind) site.confirm();
  if (!hard) {
    const reached = await tree.find(target.startsWith('/') ? target : `${posix.dirname(site.path)}/${target}`, true);
    // GNU's mv refuses to replace a file with a link to it.
    if (old.stat?.kind === 'file' && reached.path === site.path && ['gnu', 'uutils'].includes(tree.account.tools))
      fail(`${found.path} and ${target} are the same file`);
    const { stat, ...made } = await newEntry(tree, found, 'link');
    const link = { ...made, target, stat: { ...stat!, size: Buffer.byteLength(target) } };
    const settled = await withAttributes(tree, link, wanted, found).catch((error: unknown) => {
      site.enter(link);
      throw error;
    });
    return { stat: statOf(site.enter(settled)) };
  }
  const { entry } = await tree.find(target, false);
  if (!entry.stat || entry.stat.kind === 'directory') fail(`${target} is not a file that can have a hard link`);
  const linked = { ...entry, stat: { ...entry.stat, links: entry.stat.links + 1 } };
  const left = site.enter(await withAttributes(tree, linked, wanted, found));
  if (!site.isCertain) tree.files.putInode(doubted(entry, context.forecast.task, ['links']));
  return { stat: statOf(left) };
}

export async function foreseeRemoval(
  { found }: { readonly found: RemoteFile },
  context: ForeseeContext,
): Promise<null> {
  const site = await Site.at(context, found.path, found);
  if (site.old.stat && !site.old.unknown?.kind) await site.requireFolder();
  site.enter(ABSENT);
  return null;
}
