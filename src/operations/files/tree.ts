// A member of a tree is another file operation. Members that follow one another are applied with far fewer commands.
import { MAX_MEMBER_BYTES } from '../../host/files/archive.ts';
import { runAndStat } from '../../host/files/change.ts';
import { adjustTogether, byNearestFolder, deliver, type TreeItem } from '../../host/files/tree.ts';
import type { Host } from '../../host/host.ts';
import type { ApplyContext, OperationKind } from '../change.ts';
import { defineOperation } from '../operation.ts';
import { adjustmentsOf, setAttributes } from './attributes.ts';
import { makeFolder } from './folder.ts';
import { link } from './link.ts';
import type { FileChange } from './shared.ts';
import { write, type Write } from './write.ts';

export interface Member {
  readonly kind: string;
  readonly data: FileChange & Partial<Write>;
}

const KINDS: readonly OperationKind[] = [write, makeFolder, link, setAttributes];
const kindOf = ({ kind }: Member): OperationKind => KINDS.find(({ name }) => name === kind)!;

export const treeMember = defineOperation<Member, void>({
  name: 'file.tree',
  resources: (member) => kindOf(member).resources(member.data),
  // The folders above a new one are members themselves.
  diff: (member) =>
    kindOf(member)
      .diff(member.data)
      .slice(0, member.kind === makeFolder.name ? 1 : undefined),
  checksums: (member) => kindOf(member).checksums?.(member.data) ?? [],
  foresee: async (member, context) => (await kindOf(member).foresee!(member.data, context), null),
  inverse: (member, account) =>
    kindOf(member).inverse!(member.data, account).slice(member.kind === makeFolder.name ? -1 : 0),
  async apply(member, host, context) {
    await kindOf(member).apply(member.data, host, context);
  },
  applyTogether: applyTree,
});

async function applyTree(members: readonly Member[], host: Host, context: ApplyContext): Promise<void> {
  const going = (route: Route): Member[] => members.filter((member) => routeOf(member) === route);
  const archived = going('archive');
  const unsent = (await deliverAll(archived, host)) ? [] : archived;
  for (const member of [...unsent, ...going('alone')]) await kindOf(member).apply(member.data, host, context);
  const adjusted = going('attributes').map(({ data }) => [data.found.realPath, adjustmentsOf(data)] as const);
  // The innermost first, in case a folder's new mode shuts us out.
  if (adjusted.length > 0)
    await runAndStat(host, adjustTogether(adjusted.reverse(), members[0]!.data.found.fileSystem));
}

type Route = 'archive' | 'alone' | 'attributes';

function routeOf({ kind, data: { found, content, wanted } }: Member): Route {
  if (kind === setAttributes.name) return 'attributes';
  if (kind === link.name || found.link) return 'alone';
  if (kind === makeFolder.name) return 'archive';
  const isHuge = typeof content === 'object' && 'localPath' in content && content.size > MAX_MEMBER_BYTES;
  const needsCare = wanted.validate || wanted.unsafe_writes || wanted.attributes || (wanted.backup && found.exists);
  return isHuge || needsCare ? 'alone' : 'archive';
}

/** False if the host has no `tar`. */
async function deliverAll(members: readonly Member[], host: Host): Promise<boolean> {
  const arrivals = members.map(
    ({ data: { found, content, wanted } }) => ({ before: found, content, wanted }) as TreeItem,
  );
  for (const [folder, group] of byNearestFolder(arrivals)) if (!(await deliver(host, folder, group))) return false;
  return true;
}
