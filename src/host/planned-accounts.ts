// The users and groups that planned changes would leave, as files, `~name` and `become` need to know them.
import type { Forecast, PlannedAccount } from './forecast.ts';

export type AccountKind = 'user' | 'group';

/**
 * @internal What the plan says of a name: its account, null if it would be removed, or undefined if the host must be asked.
 * The step is unknown if the account is.
 */
export function plannedAccount(forecast: Forecast, kind: AccountKind, name: string): PlannedAccount | null | undefined {
  const account = forecast.accounts.get(`${kind}:${name}`);
  if (account === undefined) forecast.doubtIfUnknown(`${kind}:${name}`);
  else if (account?.estimatedAfter)
    forecast.approximate(`the number of the ${kind} ${name} is not known`, account.estimatedAfter);
  return account;
}
