// A command goes on by itself when the controller is killed or cut off. Its step must not run again beside it.
import { setTimeout as sleep } from 'node:timers/promises';
import { sh } from '../../host/script.ts';
import type { RemoteProcess } from '../flow.ts';
import type { Call } from '../pipeline/call.ts';
import { targetOf } from '../pipeline/connect.ts';

const LONGEST_PAUSE_MS = 2000;

export async function awaitOrphan(orphan: RemoteProcess | undefined, { step, delegate, signal }: Call): Promise<void> {
  if (orphan?.target !== (delegate ?? step.host)) return;
  const { pid, scratch, target, bootId } = orphan;
  const host = step.run.options.connections.host(targetOf(step, { delegate, signal }));
  // After a reboot, its number may be another process's.
  if ((await host.account()).bootId !== bootId) return;
  const isRunning = sh`[ -d ${scratch} ] && kill -0 ${pid}`;
  for (let pause = 50; (await host.query(isRunning, { ok: 'any' })).rc === 0; pause *= 2) {
    const text = `Waiting for process ${pid} on ${target}, which the stopped run left running`;
    if (pause === 50) step.run.emit({ type: 'notice', text, verbosity: 0 });
    await sleep(Math.min(pause, LONGEST_PAUSE_MS), undefined, { signal });
  }
}
