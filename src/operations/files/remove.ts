import { comparison } from '../../host/files/content.ts';
import { removeIfUnchanged } from '../../host/files/late-writes.ts';
import type { RemoteFile } from '../../host/files/inspect.ts';
import { operand } from '../../host/files/names.ts';
import { usePlainPath } from '../../host/files/tools.ts';
import type { Host } from '../../host/host.ts';
import { sh } from '../../host/script.ts';
import { defineOperation } from '../operation.ts';
import { foreseeRemoval } from './foreseen/kinds.ts';
import { difference } from './shared.ts';
import { unreplace } from './inverse.ts';

interface Removal {
  readonly found: RemoteFile;
}

/** Removes a path with all that it holds. A file whose content was read must still have that content. */
export const remove = defineOperation<Removal, void>({
  name: 'file.remove',
  resources: ({ found }) => [`file:${found.path}`],
  diff({ found }) {
    const { path, link, kind, content } = found;
    if (content) return [{ subject: path, ...comparison(found, '') }];
    return [difference(path, [{ name: 'state', before: link ? 'link' : kind, after: 'absent' }])];
  },
  foresee: foreseeRemoval,
  inverse: ({ found }, account) => [unreplace(found, { kind: 'absent' }, account)],
  apply: (data, host) => removeAll([data], host),
  applyTogether: removeAll,
});

async function removeAll(removals: readonly Removal[], host: Host): Promise<void> {
  const account = await host.account();
  const steps = removals.map(({ found }) =>
    found.content ? removeIfUnchanged(account, found) : sh`rm -rf ${operand(found.path)}`,
  );
  await host.run(sh`${usePlainPath(account)}; ${sh.all(steps)}`);
}
