// The tables of users, groups and passwords as planned changes would leave them.
import type { Forecast } from 'playbook-runner';
import { isPackageTask, packagesChangingAccounts, packagesRemovingAccount } from '../../shared/package-scripts.ts';

export type Database = 'passwd' | 'group' | 'shadow';
export type Kind = 'user' | 'group';
export type Row = readonly string[];

export class PlannedTables {
  /** The rows that differ from the host's, by name. One that is removed is undefined. */
  readonly rows: Record<Database, Map<string, Row | undefined>> = {
    passwd: new Map(),
    group: new Map(),
    shadow: new Map(),
  };
  /** The tasks that have changed accounts, to tell their changes to the files from other tasks' edits. */
  readonly tasks = new Set<string>();
  /** A task that edits the files by other means. */
  editedBy: string | undefined;
  /** A task after which the next free number is not known, for system accounts and for others. */
  readonly numbersUnknownAfter = new Map<boolean, string>();
  /** A task after which it is not known which accounts there are, or who is in which group. */
  incompleteAfter: string | undefined;
}

const SOURCES = ['/etc/passwd', '/etc/group', '/etc/shadow', '/etc/nsswitch.conf'];

/** Turns the host's answer for a name, a number or the whole table into what it would be. */
export function plannedRows(forecast: Forecast, database: Database, key: Key, real: readonly Row[]): Row[] {
  const tables = forecast.model(PlannedTables);
  const editors = SOURCES.map((path) => forecast.changedBy(`file:${path}`));
  const editor = (tables.editedBy ??= editors.find(
    (task) => task && !tables.tasks.has(task) && !isPackageTask(forecast, task),
  ));
  if (editor) forecast.doubt(`"${editor}" would change the files that hold the accounts`, editor);
  const planned = tables.rows[database];
  const names = new Set(real.map(([name]) => name));
  const rows = [
    ...real.map((row) => (planned.has(row[0]!) ? planned.get(row[0]!) : row)),
    ...Array.from(planned, ([name, row]) => (names.has(name) ? undefined : row)),
  ];
  // The host may know a name by other spellings, so its own answers are not matched again.
  const isAsked = (row: Row): boolean => !key || real.includes(row) || row[key.isNumber ? 2 : 0] === key.text;
  return rows.filter((row) => row !== undefined).filter(isAsked);
}

export type Key = { readonly text: string; readonly isNumber: boolean } | undefined;

/** For a step that makes, changes or (unless `isWanted`) removes the account. */
export function consultSubject(
  forecast: Forecast | undefined,
  kind: Kind,
  name: string,
  { exists, isWanted }: { exists: boolean; isWanted: boolean },
): void {
  forecast?.doubtIfUnknown(`${kind}:${name}`);
  if (!forecast || name === 'root') return;
  // Scripts also change users that exist, by adding them to groups.
  const task =
    exists && kind === 'group'
      ? packagesRemovingAccount(forecast, name)
      : packagesChangingAccounts(forecast, exists || isWanted ? name : undefined);
  if (task) forecast.doubt(`the packages of "${task}" may make or change the ${kind} ${name}`, task);
}

/** For a step that only needs the account. Gives the task after which the account, or its number, is not known. */
export function unsureAfter(
  forecast: Forecast | undefined,
  kind: Kind,
  name: string,
  exists: boolean,
): string | undefined {
  if (!forecast) return undefined;
  const resource = `${kind}:${name}`;
  return (
    forecast.unknownBy(resource) ??
    (exists
      ? (forecast.accounts.get(resource)?.estimatedAfter ??
        (name === 'root' ? undefined : packagesRemovingAccount(forecast, name)))
      : packagesChangingAccounts(forecast))
  );
}
