// Planning changes to a file on the host, from what `inspectFile` saw there.
import { posix } from 'node:path';
import { adjustCommands, adjustmentsFor, type Adjustment, type Attributes } from '../host/files/attributes.ts';
import { makeFolders, makeLink, presentOf, presentWhenMade, runAndStat } from '../host/files/change.ts';
import { comparison, holds, supplyOf, type Content } from '../host/files/content.ts';
import { removeIfUnchanged } from '../host/files/guard.ts';
import type { RemoteFile } from '../host/files/inspect.ts';
import { operand } from '../host/files/names.ts';
import { usePlainPath } from '../host/files/tools.ts';
import { checkValidator, ValidationFailed, writeFile, type WriteOptions, type Written } from '../host/files/write.ts';
import type { Host } from '../host/host.ts';
import { sh, type Script } from '../host/script.ts';
import type { Fields } from './data.ts';
import { fail } from './failure.ts';
import type { Change, Difference } from './module.ts';

export interface WantedAttributes extends Attributes {
  /** The fields that the change adds to the task's result. By default that is only `backup_file`. */
  readonly report?: ((done: Written) => Fields) | undefined;
}

export interface WantedFile extends WriteOptions, WantedAttributes {
  /** Without it, only the attributes of what is there are settled. */
  readonly content?: Content | undefined;
  /** Make missing folders above it, with these attributes if there are any. */
  readonly createParents?: boolean | Attributes | undefined;
}

/** Gives a file this content and these attributes. To compare content, inspect it with `content` or `checksum`. */
export function planFile(before: RemoteFile, wanted: WantedFile): Change[] {
  const { content, createParents, validate } = wanted;
  if (content === undefined || holds(before, content)) return planAttributes(before, wanted);
  if (before.kind === 'directory') fail(`${before.path} is a directory`, { path: before.path });
  // A regular file in the place of /dev/null breaks the whole host.
  if (before.kind === 'character' || before.kind === 'block')
    fail(`${before.realPath} is a device, and is not replaced by a file`, { path: before.path });
  if (validate) checkValidator(validate);
  const inherited = before.kind === 'file' ? presentOf(before)! : presentWhenMade(before, 'file');
  const adjusted = adjustmentsFor(inherited, wanted, before.setting).length > 0;
  const folders = createParents ? before.parent.missing : [];
  const first = makeFolders(before, folders, typeof createParents === 'object' ? createParents : {});
  const apply = async (host: Host): Promise<Fields> => {
    // An earlier change of the same plan may have made the folder, so only the host can tell.
    const guard = before.parent.exists || first.length > 0 ? [] : [requireFolder(posix.dirname(before.path))];
    const options = { ...wanted, validate: validate || undefined };
    const written = await writeFile(host, before, supplyOf(content), options, [...first, ...guard]).catch(explain);
    return wanted.report?.({ ...written, adjusted }) ?? { backup_file: written.backup };
  };
  return [{ subject: before.path, ...comparison(before, content), apply }];
}

/** Makes a folder and those above it. Each folder that is made gets the attributes. */
export function planFolder(before: RemoteFile, wanted: WantedAttributes = {}): Change[] {
  if (before.isFolder) return planAttributes(before, wanted);
  if (before.exists) fail(`${before.path} already exists as a ${before.kind}`, { path: before.path });
  const commands = makeFolders(before, [...before.parent.missing, before.realPath], wanted);
  const adjustments = adjustmentsFor(presentWhenMade(before, 'directory'), wanted, before.setting);
  const shown = difference(before.path, [{ name: 'state', before: 'absent', after: 'directory' }, ...adjustments]);
  return [{ ...shown, apply: (host) => runAndReport(host, before, commands, wanted) }];
}

export interface WantedLink extends WantedAttributes {
  readonly target: string;
  readonly hard?: boolean | undefined;
}

/** Makes a link in place of whatever is there, except a folder that holds anything. Attributes go to the link itself. */
export function planLink(before: RemoteFile, wanted: WantedLink): Change[] {
  const { target, hard = false } = wanted;
  const { path, link, setting } = before;
  const itself = { ...before, realPath: path, stat: link?.stat ?? before.stat };
  if (!hard && link?.target === target) return planAttributes(itself, wanted);
  const adjustments = adjustmentsFor(presentWhenMade(before, 'link'), wanted, setting);
  const settle = adjustCommands(adjustments, operand(path), setting.account);
  const state = { name: 'state', before: before.kind, after: hard ? 'hard' : 'link' };
  const shown = difference(path, [link && !hard ? { name: 'src', before: link.target, after: target } : state]);
  const commands = (host: Host): Script[] => [...makeLink(host, before, target, hard), ...settle];
  return [{ ...shown, apply: (host) => runAndReport(host, itself, commands(host), wanted) }];
}

/** Removes it, with all that it holds. A link is removed itself, even if it was followed. */
export function planRemoval(before: RemoteFile): Change[] {
  if (!before.exists && !before.link) return [];
  const { path, content } = before;
  const state = { name: 'state', before: before.link ? 'link' : before.kind, after: 'absent' };
  const shown = content ? { subject: path, ...comparison(before, '') } : difference(path, [state]);
  const { account } = before.setting;
  const apply = content
    ? removeIfUnchanged(account, before)
    : sh`(${usePlainPath(account)}; exec rm -rf ${operand(path)})`;
  return [{ ...shown, apply }];
}

function planAttributes(before: RemoteFile, wanted: WantedAttributes): Change[] {
  const present = presentOf(before);
  const adjustments = present ? adjustmentsFor(present, wanted, before.setting) : [];
  if (adjustments.length === 0) return [];
  const commands = adjustCommands(adjustments, operand(before.realPath), before.setting.account);
  return [{ ...difference(before.path, adjustments), apply: (host) => runAndReport(host, before, commands, wanted) }];
}

export async function runAndReport(
  host: Host,
  file: RemoteFile,
  commands: readonly Script[],
  { report }: WantedAttributes,
): Promise<Fields> {
  const stat = await runAndStat(host, file.setting.account, commands, report && file.realPath);
  return report?.({ stat }) ?? {};
}

export function difference(
  path: string,
  changes: readonly (Omit<Adjustment, 'name'> & { name: string })[],
): Difference {
  const side = (which: 'before' | 'after'): Fields => ({
    path,
    ...Object.fromEntries(changes.map((change) => [change.name, change[which]])),
  });
  return { subject: path, before: side('before'), after: side('after') };
}

function requireFolder(folder: string): Script {
  return sh`[ -d ${operand(folder)} ] || { printf '%s\n' ${`Destination directory ${folder} does not exist`} >&2; false; }`;
}

function explain(error: unknown): never {
  if (!(error instanceof ValidationFailed)) throw error;
  const { rc, stdout, stderr } = error.output;
  const hint = 'The validate command refused the new content, so the file was left as it was.';
  fail(error.message, { exit_status: rc, stdout, stderr }, hint);
}
