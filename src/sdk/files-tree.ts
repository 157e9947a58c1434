// Planning changes to many files at once.
import { MAX_MEMBER_BYTES } from '../host/files/archive.ts';
import { adjustmentsFor } from '../host/files/attributes.ts';
import { presentOf, runAndStat } from '../host/files/change.ts';
import { holds } from '../host/files/content.ts';
import type { RemoteFile } from '../host/files/inspect.ts';
import { adjustTogether, byNearestFolder, deliver, type Arrival } from '../host/files/tree.ts';
import type { Host } from '../host/host.ts';
import { planFile, planFolder, planLink, type WantedFile } from './files.ts';
import type { Change } from './module.ts';

export interface TreeEntry extends Omit<WantedFile, 'report' | 'createParents'> {
  readonly before: RemoteFile;
  readonly content?: Arrival['content'];
  /** It is to be a folder, a link to this target, or a file with `content`. Otherwise only attributes are settled. */
  readonly folder?: boolean | undefined;
  readonly target?: string | undefined;
}

interface Step {
  readonly entry: TreeEntry;
  readonly change: Change;
}

/**
 * Does what `planFile`, `planFolder` and `planLink` would for each entry, with far fewer commands.
 * Every missing folder must have an entry, ahead of those for what it holds.
 */
export function planTree(entries: readonly TreeEntry[]): Change[] {
  const steps = entries.flatMap((entry) => planEntry(entry).map((change) => ({ entry, change })));
  const applyAll = async (host: Host): Promise<void> => {
    await writeTogether(
      host,
      steps.filter(({ entry }) => routeOf(entry) === 'archive'),
    );
    await applyEach(
      host,
      steps.filter(({ entry }) => routeOf(entry) === 'alone'),
    );
    await settleTogether(
      host,
      steps.filter(({ entry }) => routeOf(entry) === 'attributes'),
    );
  };
  return steps.map(({ change }, index) => ({
    ...change,
    apply: index === 0 ? applyAll : async (): Promise<void> => {},
  }));
}

function planEntry(entry: TreeEntry): Change[] {
  const { before, folder, target } = entry;
  if (folder) return planFolder(before, entry);
  return target === undefined ? planFile(before, entry) : planLink(before, { ...entry, target });
}

function routeOf(entry: TreeEntry): 'archive' | 'alone' | 'attributes' {
  const { before, content, folder, target } = entry;
  if (target !== undefined) return 'alone';
  if (folder ? before.isFolder : content === undefined || holds(before, content)) return 'attributes';
  if (folder) return before.link ? 'alone' : 'archive';
  const isHuge = typeof content === 'object' && 'localPath' in content && content.size > MAX_MEMBER_BYTES;
  const needsCare = entry.validate || entry.unsafe_writes || entry.attributes || (entry.backup && before.exists);
  return isHuge || needsCare || before.link || before.stat?.context ? 'alone' : 'archive';
}

async function writeTogether(host: Host, steps: readonly Step[]): Promise<void> {
  const arrivals = steps.map(({ entry }) => ({ before: entry.before, content: entry.content, wanted: entry }));
  for (const [folder, group] of byNearestFolder(arrivals)) {
    if (!(await deliver(host, folder, group))) return applyEach(host, steps);
  }
}

async function applyEach(host: Host, steps: readonly Step[]): Promise<void> {
  for (const { apply } of steps.map(({ change }) => change))
    await (typeof apply === 'function' ? apply(host) : host.run(apply));
}

async function settleTogether(host: Host, steps: readonly Step[]): Promise<void> {
  const setting = steps[0]?.entry.before.setting;
  if (!setting) return;
  const files = steps.map(({ entry }) => {
    const { before } = entry;
    return [before.realPath, adjustmentsFor(presentOf(before)!, entry, before.setting)] as const;
  });
  // The innermost first, in case a folder's new mode shuts us out.
  await runAndStat(host, setting.account, adjustTogether(files.reverse(), setting), undefined);
}
