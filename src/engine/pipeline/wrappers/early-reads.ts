// Whatever was read ahead of other tasks is out of date once a step runs or changes anything.
import type { Call } from '../call.ts';
import type { Result } from '../result.ts';
import type { Next } from '../wrapper.ts';

export async function dropEarlyReads(call: Call, next: Next<Call, Result>): Promise<Result> {
  const { earlyReads } = call.step.run.options.connections;
  let hasActed = false;
  const beforeChange: Call['beforeChange'] = async (resources) => {
    await call.beforeChange(resources);
    hasActed = true;
    earlyReads.drop();
  };
  try {
    return await next({ ...call, beforeChange });
  } finally {
    if (hasActed || call.change.begun) earlyReads.drop();
  }
}
