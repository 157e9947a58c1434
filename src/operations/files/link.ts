import { adjustCommands, adjustmentsFor, type Adjustment } from '../../host/files/attributes.ts';
import { makeLink, presentWhenMade, runAndStat } from '../../host/files/change.ts';
import { operand } from '../../host/files/names.ts';
import type { WriteResult } from '../../host/files/write.ts';
import { defineOperation } from '../operation.ts';
import { foreseeLink } from './foreseen/kinds.ts';
import { difference, failingWith, type FileChange } from './shared.ts';
import { unlink } from './inverse.ts';

export interface Link extends FileChange {
  readonly target: string;
  readonly hard: boolean;
}

function adjustmentsOf({ found, wanted }: Link): Adjustment[] {
  return adjustmentsFor(presentWhenMade(found, 'link'), wanted, found.fileSystem);
}

export const link = defineOperation<Link, WriteResult>({
  name: 'file.link',
  resources: ({ found }) => [`file:${found.path}`],
  diff(data) {
    const { found, target, hard } = data;
    const state = { name: 'state', before: found.kind, after: hard ? 'hard' : 'link' };
    const src = { name: 'src', before: found.link?.target, after: target };
    if (found.link && !hard) return [difference(found.path, [src, ...adjustmentsOf(data)])];
    // The first is all that Ansible tells of a new link.
    return [difference(found.path, [state, ...adjustmentsOf(data)]), difference(found.path, [src])];
  },
  foresee: foreseeLink,
  inverse: ({ found, target, hard }, account) => [unlink(found, target, hard, account)],
  async apply(data, host) {
    const { found, target, hard } = data;
    const settle = adjustCommands(adjustmentsOf(data), operand(found.path), found.fileSystem.account);
    const made = runAndStat(host, [...makeLink(host, found, target, hard), ...settle], found.path);
    return { stat: await made.catch(failingWith('Error while linking', found.path)) };
  },
});
