// Undoing a run on one machine, where it may have worked as several users.
import { RunnerError } from '../errors/error.ts';
import type { Host } from '../host/host.ts';
import { isObstacle, isUndone, summarise, type Finding } from './findings.ts';
import { runInStore, type Store } from './store.ts';

export type Reach = (store: Store) => Promise<Host>;

/** Root's program acts for the other users too, and so keeps the order among them. */
function leadingStores(stores: readonly Store[]): readonly Store[] {
  const root = stores.find(({ uid }) => uid === 0);
  return root ? [root] : stores.toReversed();
}

/** The first of the ways that works. If none does, the first one's error stands. */
export async function firstWay<T>(ways: readonly (() => Promise<T>)[]): Promise<T> {
  let failure: RunnerError | undefined;
  for (const way of ways) {
    try {
      return await way();
    } catch (error) {
      if (!(error instanceof RunnerError)) throw error;
      failure ??= error;
    }
  }
  throw failure!;
}

/** `roll_back` also sees to it that sshd uses a restored configuration. */
export async function undoMachine(
  stores: readonly Store[],
  reach: Reach,
  hosts: readonly string[],
  how: 'check' | 'restore' | 'roll_back',
): Promise<Finding[]> {
  const leading = leadingStores(stores);
  const pass = async (): Promise<Finding[]> => {
    const findings: Finding[][] = [];
    for (const store of leading) {
      const program = how === 'roll_back' ? 'timer.sh' : 'undo.sh';
      const answer = await runInStore(await reach(store), store, [program, how], { hosts });
      if (answer.rc !== 0) throw new RunnerError('undo-failed', `${store.folder}/${program} ended with ${answer.rc}`);
      findings.push(answer.findings);
    }
    return summarise(findings.flat());
  };
  let findings = await pass();
  // Without root, one user's change may have to wait for another's. An old package may have to wait for its source.
  const isRefreshed = findings.some(({ action, detail }) => action === 'afterwards' && detail === 'refresh');
  for (
    let isGaining = how !== 'check' && (leading.length > 1 || isRefreshed);
    isGaining && findings.some(isObstacle);
  ) {
    const again = await pass();
    isGaining = again.some(({ outcome }) => outcome === 'done');
    const isRepeated = ({ action, subject }: Finding): boolean =>
      action === 'afterwards' && again.some((one) => one.action === action && one.subject === subject);
    findings = [...findings.filter((one) => isUndone(one) && !isRepeated(one)), ...again];
  }
  return findings;
}

export async function forgetMachine(stores: readonly Store[], reach: Reach): Promise<void> {
  for (const store of leadingStores(stores)) await runInStore(await reach(store), store, ['undo.sh', 'forget']);
}
