import { adjustmentsFor } from '../../host/files/attributes.ts';
import { endsGroupInheritance, makeFolders, presentWhenMade, runAndStat } from '../../host/files/change.ts';
import { operand } from '../../host/files/names.ts';
import type { WriteResult } from '../../host/files/write.ts';
import { sh } from '../../host/script.ts';
import type { Difference } from '../change.ts';
import { defineOperation } from '../operation.ts';
import { foreseeFolder } from './foreseen/kinds.ts';
import { difference, failingWith, fileResources, type FileChange } from './shared.ts';
import { unmakeFolders } from './inverse.ts';

/** For a folder at `path`, which is `found` or one above it. */
export function newFolderDiff(path: string, { found, wanted }: FileChange): Difference {
  const adjustments = adjustmentsFor(presentWhenMade(found, 'directory'), wanted, found.fileSystem);
  return difference(path, [{ name: 'state', before: 'absent', after: 'directory' }, ...adjustments]);
}

/** Makes a folder and those above it. Each gets the attributes. */
export const makeFolder = defineOperation<FileChange, WriteResult>({
  name: 'file.folder',
  resources: fileResources,
  diff: (data) => [data.found.path, ...data.found.parent.missing].map((path) => newFolderDiff(path, data)),
  foresee: foreseeFolder,
  inverse: ({ found }, account) => unmakeFolders([...found.parent.missing, found.realPath], account),
  async apply({ found, wanted }, host) {
    const commands = makeFolders(found, [...found.parent.missing, found.realPath], wanted);
    // Ansible gives each folder its mode before it makes the next.
    const outermost = found.parent.missing.slice(0, 1).map(operand);
    if (outermost.length > 0 && endsGroupInheritance(found, wanted))
      commands.unshift(sh`mkdir -p ${outermost} && chmod g-s ${outermost}`);
    const explain = failingWith(`There was an issue creating ${found.path} as requested`, found.path);
    return { stat: await runAndStat(host, commands, found.realPath).catch(explain) };
  },
});
