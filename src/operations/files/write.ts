import { posix } from 'node:path';
import { adjustmentsFor, type Adjustment, type Attributes } from '../../host/files/attributes.ts';
import { makeFolders, presentOf, presentWhenMade } from '../../host/files/change.ts';
import { checksumOf, comparison, supplyOf, type Content } from '../../host/files/content.ts';
import { operand } from '../../host/files/names.ts';
import { ValidationFailed, writeFile, type WriteOptions, type WriteResult } from '../../host/files/write.ts';
import { sh, type Script } from '../../host/script.ts';
import { fail } from '../failure.ts';
import { defineOperation } from '../operation.ts';
import { newFolderDiff } from './folder.ts';
import { foreseeWrite } from './foreseen/write.ts';
import { difference, fileResources, type FileChange } from './shared.ts';
import { unmakeFolders, unwrite } from './inverse.ts';

export interface Write extends FileChange<WriteOptions> {
  readonly content: Content;
  /** The attributes of the missing folders above it, if they are to be made. */
  readonly parents?: Attributes | undefined;
}

/** How its attributes will differ from those that it would have had anyway. */
function adjustmentsOf({ found, wanted }: Write): Adjustment[] {
  const inherited = found.kind === 'file' ? presentOf(found)! : presentWhenMade(found, 'file');
  return adjustmentsFor(inherited, wanted, found.fileSystem);
}

/** Unless it is to `overwrite`, it expects the file to be as it was found. */
export const write = defineOperation<Write, WriteResult>({
  name: 'file.write',
  resources: fileResources,
  diff(data) {
    const { found, content, parents } = data;
    // A copy takes the time of its source, which a plan cannot know if it writes the source too.
    const isCopy = typeof content === 'object' && 'realPath' in content;
    const shown = adjustmentsOf(data).filter(({ name }) => !(isCopy && name === 'mtime'));
    const adjustments = shown.map((one) => (found.kind === 'file' ? one : { ...one, before: undefined }));
    return [
      { subject: found.path, ...comparison(found, content) },
      ...(adjustments.length > 0 ? [difference(found.path, adjustments)] : []),
      ...(parents ? found.parent.missing.map((path) => newFolderDiff(path, { found, wanted: parents })) : []),
    ];
  },
  checksums: ({ found, content }) => [checksumOf(found), checksumOf(content)],
  foresee: (data, context) => foreseeWrite(data, context).catch(explain),
  inverse: ({ found, content, wanted, parents }, account) => [
    ...unmakeFolders(parents ? found.parent.missing : [], account),
    ...unwrite(found, content, wanted, account),
  ],
  async apply(data, host) {
    const { found, content, wanted, parents } = data;
    const first = parents ? makeFolders(found, found.parent.missing, parents) : [];
    // An earlier change of the same plan may have made the folder, so only the host can tell.
    if (!found.parent.exists && first.length === 0) first.push(requireFolder(posix.dirname(found.path)));
    const written = await writeFile(host, found, supplyOf(content), wanted, first).catch(explain);
    return { ...written, adjusted: adjustmentsOf(data).length > 0 };
  },
  fields: ({ backup }) => ({ backup_file: backup }),
});

function requireFolder(folder: string): Script {
  return sh`[ -d ${operand(folder)} ] || { printf '%s\n' ${`Destination directory ${folder} does not exist`} >&2; false; }`;
}

function explain(error: unknown): never {
  if (!(error instanceof ValidationFailed)) throw error;
  const { rc, stdout, stderr } = error.output;
  const hint = 'The validate command refused the new content, so the file was left as it was.';
  fail(error.message, { exit_status: rc, stdout, stderr }, hint);
}
