// Takes the place of applying in `runner plan`: each operation enters what it would leave in its machine's forecast.
import { foreseeUnexplained } from '../host/files/planned/effects.ts';
import type { Change, ForeseeContext } from './change.ts';
import { partsOf, resourcesOf } from './operation.ts';

/** @internal Returns whether every change was foreseen. Each that was enters `outputs`. */
export async function foreseeInOrder(
  changes: readonly Change[],
  context: ForeseeContext,
  outputs: Map<Change, unknown>,
): Promise<boolean> {
  const { forecast } = context;
  for (const change of changes) forecast.changes.push(change);
  if (forecast.isContingent) return false;
  let isWhole = true;
  for (const change of changes) {
    const { kind, data } = partsOf(change);
    for (const resource of resourcesOf(change)) forecast.mark(resource, !!kind.foresee && !forecast.isDoubted);
    if (kind.foresee) outputs.set(change, await kind.foresee(data, context));
    else forecast.machine.latestUnforeseen = forecast.task;
    isWhole &&= kind.foresee !== undefined;
  }
  foreseeUnexplained(forecast);
  return isWhole;
}
