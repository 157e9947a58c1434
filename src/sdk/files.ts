// Choosing the operations that a file needs, from what `inspectFile` saw on the host.
import type { Attributes } from '../host/files/attributes.ts';
import { holds, type Content } from '../host/files/content.ts';
import type { RemoteFile } from '../host/files/inspect.ts';
import type { TreeItem } from '../host/files/tree.ts';
import { checkValidator, type WriteOptions, type WriteResult } from '../host/files/write.ts';
import type { Change, Fields, Operation, OperationKind, OutputOf } from '../operations/change.ts';
import { adjustmentsOf, setAttributes } from '../operations/files/attributes.ts';
import { makeFolder } from '../operations/files/folder.ts';
import { link } from '../operations/files/link.ts';
import { remove } from '../operations/files/remove.ts';
import { treeMember, type Member } from '../operations/files/tree.ts';
import { write } from '../operations/files/write.ts';
import { operationOf } from '../operations/operation.ts';
import { fail } from '../operations/failure.ts';

export interface WantedAttributes extends Attributes {
  /** The fields that the change adds to the task's result. By default that is only `backup_file`. */
  readonly report?: ((done: WriteResult) => Fields) | undefined;
}

export interface WantedFile extends WriteOptions, WantedAttributes {
  /** Without it, only the attributes of what is there are settled. */
  readonly content?: Content | undefined;
  /** Make missing folders above it, with these attributes if there are any. */
  readonly createParents?: boolean | Attributes | undefined;
}

/**
 * Gives a file this content and these attributes. To compare content, inspect it with `content` or `checksum`. The
 * file is written beside its place, and then renamed.
 */
export function planFile(found: RemoteFile, wanted: WantedFile): Change[] {
  const { content, createParents, validate, backup, unsafe_writes, inPlace, overwrite } = wanted;
  if (content === undefined || holds(found, content)) return planAttributes(found, wanted);
  if (found.kind === 'directory') fail(`${found.path} is a directory`, { path: found.path });
  // A regular file in the place of /dev/null breaks the whole host.
  if (found.kind === 'character' || found.kind === 'block')
    fail(`${found.realPath} is a device, and is not replaced by a file`, { path: found.path });
  if (validate) checkValidator(validate);
  const options = {
    ...attributesOf(wanted),
    validate: validate || undefined,
    backup,
    unsafe_writes,
    inPlace,
    overwrite,
  };
  const parents = createParents ? attributesOf(createParents === true ? {} : createParents) : undefined;
  return planned(write, { found, content, wanted: options, parents }, wanted);
}

/** Makes a folder and those above it. Each folder that is made gets the attributes. */
export function planFolder(found: RemoteFile, wanted: WantedAttributes = {}): Change[] {
  const isKnown = !found.unknown?.kind;
  if (found.isFolder && isKnown) return planAttributes(found, wanted);
  if (found.exists && isKnown) fail(`${found.path} already exists as a ${found.kind}`, { path: found.path });
  return planned(makeFolder, { found, wanted: attributesOf(wanted) }, wanted);
}

export interface WantedLink extends WantedAttributes {
  readonly target: string;
  readonly hard?: boolean | undefined;
}

/** Makes a link in place of whatever is there, except a folder that holds anything. Attributes go to the link itself. */
export function planLink(found: RemoteFile, wanted: WantedLink): Change[] {
  const { target, hard = false } = wanted;
  if (!hard && found.link?.target === target && !found.link.stat.unknown?.kind)
    return planAttributes({ ...found, realPath: found.path, stat: found.link.stat }, wanted);
  return planned(link, { found, target, hard, wanted: attributesOf(wanted) }, wanted);
}

/** Removes it, with all that it holds. A link is removed itself, even if it was followed. */
export function planRemoval(found: RemoteFile): Change[] {
  return found.exists || found.link || found.unknown?.kind ? [remove.plan({ found })] : [];
}

export interface TreeEntry extends Omit<WantedFile, 'report' | 'createParents'> {
  readonly before: RemoteFile;
  readonly content?: TreeItem['content'];
  /** It is to be a folder, a link to this target, or a file with `content`. Otherwise only attributes are settled. */
  readonly folder?: boolean | undefined;
  readonly target?: string | undefined;
}

/**
 * Does what `planFile`, `planFolder` and `planLink` would for each entry, with far fewer commands.
 * Every missing folder must have an entry, ahead of those for what it holds.
 */
export function planTree(entries: readonly TreeEntry[]): Change[] {
  const changes = entries.flatMap((entry) => {
    const { before, folder, target } = entry;
    if (folder) return planFolder(before, entry);
    return target === undefined ? planFile(before, entry) : planLink(before, { ...entry, target });
  });
  return (changes as Operation<Member['data']>[]).map(({ kind, data }) => treeMember.plan({ kind, data }));
}

/** What `planFile`, `planFolder` or `planLink` left, once its changes are applied. */
export function writtenBy([change]: readonly Change[], outputOf: OutputOf): WriteResult | undefined {
  return change && outputOf<WriteResult>(change);
}

function planAttributes(found: RemoteFile, wanted: WantedAttributes): Change[] {
  const data = { found, wanted: attributesOf(wanted) };
  return adjustmentsOf(data).length > 0 ? planned(setAttributes, data, wanted) : [];
}

function planned<Input>(kind: OperationKind<Input, WriteResult>, data: Input, { report }: WantedAttributes): Change[] {
  return [operationOf(report ? { ...kind, fields: report } : kind, data)];
}

/** Modules pass all their arguments, of which an operation must keep only its own. */
function attributesOf(wanted: Attributes): Attributes {
  const { owner, group, mode, seuser, serole, setype, selevel, attributes, atime, mtime } = wanted;
  return { owner, group, mode, seuser, serole, setype, selevel, attributes, atime, mtime };
}
