// Looking up users and groups, through the name service or in the local files alone.
import { hasProgram, queryProgram, sh, type Reader, type Script } from 'playbook-runner';
import { plannedRows, type Database, type Key, type Row } from './planned.ts';

export interface User {
  readonly name: string;
  readonly password: string;
  readonly uid: number;
  readonly gid: number;
  readonly comment: string;
  readonly home: string;
  readonly shell: string;
}

export interface Group {
  readonly name: string;
  readonly gid: number;
  readonly members: readonly string[];
}

export interface GroupChange {
  readonly name: string;
  readonly busyBox: boolean;
  readonly found: Group | undefined;
  readonly state: 'absent' | 'present';
  readonly gid: number | undefined;
  readonly options: Readonly<Record<'system' | 'non_unique' | 'force', boolean>>;
  /** The numbers that a new group may get. */
  readonly range: { readonly min: number | undefined; readonly max: number | undefined };
}

/** Days are as the file has them: digits, or empty for no limit. */
export interface Shadow {
  readonly password: string;
  readonly min: string;
  readonly max: string;
  readonly warn: string;
  readonly inactive: string;
  readonly expires: string;
}

const NOT_FOUND = 2;

/** Prints the entry for a name or a number, or all entries. Like `getent`, it ends with 2 if there is none. */
export function printEntry(database: Database, key: string | undefined, local: boolean): Script {
  const isNumber = /^\d+$/.test(key ?? '') && database !== 'shadow';
  const fromFile = key === undefined ? sh`cat ${`/etc/${database}`}` : searchFile(database, key, isNumber);
  return local ? fromFile : sh`if ${hasProgram('getent')}; then getent ${database} ${key}; else ${fromFile}; fi`;
}

/** The same for a name alone. `getent` would take one made of digits for a number. */
export function printNamed(database: Database, name: string, local: boolean): Script {
  return /^\d+$/.test(name) ? searchFile(database, name, false) : printEntry(database, name, local);
}

function searchFile(database: Database, key: string, isNumber: boolean): Script {
  return sh`(while IFS= read -r line || [ -n "$line" ]; do
  case ${isNumber ? sh`\${line#*:*:}` : sh`$line`} in ${key}:*) printf '%s\n' "$line"; exit; esac
done <${`/etc/${database}`}; exit ${NOT_FOUND})`;
}

export function rowsOf(text: string): string[][] {
  return text
    .split('\n')
    .filter((line) => line.includes(':'))
    .map((line) => line.split(':'));
}

/** In a plan, the rows are as they would be. Whether they are certain is for the caller to ask. */
async function lookUp(host: Reader, database: Database, key: Key, script: Script): Promise<Row[]> {
  const rows = rowsOf((await queryProgram(host, script, { ok: [0, NOT_FOUND], reads: [], shared: true })).stdout);
  return host.forecast ? plannedRows(host.forecast, database, key, rows) : rows;
}

export async function findRow(host: Reader, database: Database, name: string, local = false): Promise<Row | undefined> {
  const [row] = await lookUp(host, database, { text: name, isNumber: false }, printNamed(database, name, local));
  return row;
}

/** No account has such a name, and programs would take it for an option or for several fields. */
export function isPossibleName(name: string): boolean {
  return /^[^-:\n][^:\n]*$/.test(name);
}

export async function findUser(host: Reader, wanted: string, local = false): Promise<User | undefined> {
  const row = isPossibleName(wanted) ? await findRow(host, 'passwd', wanted, local) : undefined;
  return row && userOf(row);
}

export async function listUsers(host: Reader): Promise<User[]> {
  const rows = await lookUp(host, 'passwd', undefined, printEntry('passwd', undefined, false));
  return rows.flatMap((row) => userOf(row) ?? []);
}

export function userOf(row: readonly string[]): User | undefined {
  const [name = '', password = '', uid, gid, comment = '', home = '', shell = ''] = row;
  if (uid === undefined) return undefined;
  return { name, password, uid: Number(uid), gid: Number(gid), comment, home, shell };
}

function groupOf([name = '', , gid, members = '']: readonly string[]): Group {
  return { name, gid: Number(gid), members: members.split(',').filter(Boolean) };
}

export async function findGroup(host: Reader, nameOrNumber: string, local = false): Promise<Group | undefined> {
  const key = { text: nameOrNumber, isNumber: /^\d+$/.test(nameOrNumber) };
  const [row] = isPossibleName(nameOrNumber)
    ? await lookUp(host, 'group', key, printEntry('group', nameOrNumber, local))
    : [];
  return row && groupOf(row);
}

export async function findGroupNamed(host: Reader, name: string, local: boolean): Promise<Group | undefined> {
  const row = await findRow(host, 'group', name, local);
  return row && groupOf(row);
}

/** A directory service may leave its groups out of this list. */
export async function listGroups(host: Reader, local: boolean): Promise<Group[]> {
  return (await lookUp(host, 'group', undefined, printEntry('group', undefined, local))).map(groupOf);
}

export async function findShadow(host: Reader, name: string): Promise<Shadow | undefined> {
  const complaint = 'The password and its ageing cannot be compared: /etc/shadow is not readable. Use become.';
  const [row] = await lookUp(
    host,
    'shadow',
    { text: name, isNumber: false },
    sh`[ -e /etc/shadow ] || exit 0; [ -r /etc/shadow ] || { echo ${complaint} >&2; exit 1; }
${printEntry('shadow', name, true)} || getent shadow ${name} 2>/dev/null || :`,
  );
  if (!row) return undefined;
  const [, password = '', , min = '', max = '', warn = '', inactive = '', expires = ''] = row;
  return { password, min, max, warn, inactive, expires };
}

/** Whether accounts are managed with BusyBox's `adduser` and its kin, for want of `useradd`. */
export async function usesBusyBox(host: Reader): Promise<boolean> {
  const test = sh`! ${hasProgram('useradd')} && ${hasProgram('busybox')}`;
  return (await queryProgram(host, test, { ok: 'any', reads: [], shared: true })).rc === 0;
}
