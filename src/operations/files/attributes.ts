import { adjustCommands, adjustmentsFor, type Adjustment } from '../../host/files/attributes.ts';
import { presentOf, runAndStat } from '../../host/files/change.ts';
import { operand } from '../../host/files/names.ts';
import type { WriteResult } from '../../host/files/write.ts';
import { defineOperation } from '../operation.ts';
import { foreseeAttributes } from './foreseen/kinds.ts';
import { difference, fileResources, type FileChange } from './shared.ts';
import { unadjust } from './inverse.ts';

/** Empty for a file that is absent. */
export function adjustmentsOf({ found, wanted }: FileChange): Adjustment[] {
  const present = presentOf(found);
  return present ? adjustmentsFor(present, wanted, found.fileSystem) : [];
}

export const setAttributes = defineOperation<FileChange, WriteResult>({
  name: 'file.attributes',
  resources: fileResources,
  diff: (data) => [difference(data.found.path, adjustmentsOf(data))],
  foresee: foreseeAttributes,
  inverse: (data, account) => unadjust(data.found, adjustmentsOf(data), account),
  async apply(data, host) {
    const { realPath, fileSystem } = data.found;
    const commands = adjustCommands(adjustmentsOf(data), operand(realPath), fileSystem.account);
    return { stat: await runAndStat(host, commands, realPath) };
  },
});
