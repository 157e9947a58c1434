// The names and numbers of files' owners, with the accounts that a plan would have made or removed.
import { remember } from '../../../values/remember.ts';
import type { Forecast } from '../../forecast.ts';
import type { AccountKind } from '../../planned-accounts.ts';
import { sh } from '../../script.ts';
import type { InspectionBatch } from '../batch.ts';
import { toolsOf, usePlainPath } from '../tools.ts';
import type { PlannedTree } from './tree.ts';

/** Under a key such as `user deploy`, if its number is known. A diff then has the name in place of a guess. */
export async function numberOfName(
  forecast: Forecast | undefined,
  batch: InspectionBatch,
  kind: AccountKind,
  name: string,
): Promise<Record<string, number>> {
  const planned = forecast?.accounts.get(`${kind}:${name}`);
  if (planned === undefined) return batch.number(kind, name);
  return planned && !planned.estimatedAfter ? { [`${kind} ${name}`]: planned.id } : {};
}

/** What the real host calls each number. */
class HostNames extends Map<string, string | undefined> {}

export async function nameOfId(
  { forecast, host, account }: PlannedTree,
  kind: AccountKind,
  id: number,
): Promise<string | undefined> {
  for (const [resource, planned] of forecast.accounts)
    if (planned?.id === id && resource.startsWith(`${kind}:`)) return resource.slice(kind.length + 1);
  if (id === 0 && account.tools !== 'bsd') return 'root';
  const [names, key] = [forecast.model(HostNames), `${kind} ${id}`];
  if (names.has(key)) return names.get(key);
  const find = kind === 'user' ? sh`id -un -- "$name"` : toolsOf(account).findGroup;
  const { stdout } = await host.query(sh`${usePlainPath(account)}; name=${id}; ${find}`, { ok: 'any', reads: [] });
  return remember(names, key, () => /^[^:\n]+/.exec(stdout)?.[0]);
}
