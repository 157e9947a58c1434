import { hostname } from 'node:os';
import type { Settings } from '../../config/settings.ts';
import { userName } from '../../config/user.ts';
import type { Connections } from '../../host/connections.ts';
import { MachineLocks, type OnWait } from '../../host/lock.ts';

/**
 * From now until the connections close, each machine is locked before it is first used. A task on one that another
 * run holds is refused. `command` is what the holder is doing, such as `runner apply`.
 */
export function lockMachines(
  connections: Connections,
  settings: Settings,
  command: string,
  onWait?: OnWait,
): MachineLocks {
  const since = new Date().toISOString().replace(/T(.*)\..*/, ' $1 UTC');
  const holder = `${userName()}@${hostname()} (${command}, process ${process.pid}) since ${since}`;
  return (connections.locks = new MachineLocks(holder, settings.get('RUNNER_LOCK_FOLDER'), onWait));
}
