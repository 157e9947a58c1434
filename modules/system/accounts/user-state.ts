// What an account is like now, and which of its settings differ from those asked for.
import { inspectFile, queryProgram, sh, type Forecast, type Reader, type Task } from 'playbook-runner';
import { findGroup, findShadow, findUser, listGroups, printNamed, userOf, usesBusyBox } from './database.ts';
import type { Group, Shadow, User } from './database.ts';
import { consultSubject, unsureAfter } from './planned.ts';
import { groupNames, type UserArgs } from './user-arguments.ts';
import { keyOf, keyPath, printKey, type Key } from './user-key.ts';

export interface Presence {
  readonly user: User | undefined;
  /** These two are about the home that the user is to have. */
  readonly hasHome: boolean;
  readonly key: Key;
  /** The shell's private folder, in which a new key is made. */
  readonly scratch: string;
  /** In a plan, a task after which the user's numbers are not known. */
  readonly estimatedAfter?: string | undefined;
}

export interface UserState extends Presence {
  readonly shadow: Shadow | undefined;
  /** The groups that the arguments name, and the one named like the user, if they exist. */
  readonly groups: ReadonlyMap<string, Group | undefined>;
  /** The names of the groups that list the user as a member. */
  readonly memberOf: readonly string[];
  readonly busyBox: boolean;
  /** In a plan, those of `groups` that are missing, but that an earlier task may bring. */
  readonly expected?: readonly string[] | undefined;
}

/** The settings to change. Days are digits, or empty for no limit. */
export interface Edits {
  readonly uid?: number | undefined;
  /** A number, or as it was given if there is no such group. */
  readonly group?: number | string | undefined;
  readonly groups?: readonly string[] | undefined;
  readonly comment?: string | undefined;
  readonly home?: string | undefined;
  readonly shell?: string | undefined;
  /** The whole field, with the mark of a lock. */
  readonly password?: string | undefined;
  /** Set instead of `password` if only the lock changes. */
  readonly locked?: boolean | undefined;
  readonly expires?: string | undefined;
  readonly inactive?: string | undefined;
  readonly min?: string | undefined;
  readonly max?: string | undefined;
  readonly warn?: string | undefined;
}

type Option =
  | 'non_unique'
  | 'create_home'
  | 'move_home'
  | 'append'
  | 'system'
  | 'local'
  | 'seuser'
  | 'skeleton'
  | 'umask'
  | 'uid_min'
  | 'uid_max';

export interface UserChange {
  readonly name: string;
  readonly busyBox: boolean;
  readonly found: Pick<UserState, 'user' | 'shadow' | 'memberOf' | 'hasHome'>;
  readonly edits: Edits;
  /** The name of the group that a new user is to have, if that exists already. */
  readonly primaryGroup: string | undefined;
  readonly options: Pick<UserArgs, Option>;
}

export const SECONDS_A_DAY = 86_400;

export async function readPresence(args: UserArgs, host: Reader): Promise<Presence> {
  const { forecast } = host;
  if (!forecast) return readRealPresence(args, host);
  const { name } = args;
  const user = await findUser(host, name, args.local);
  consultSubject(forecast, 'user', name, { exists: user !== undefined, isWanted: args.state === 'present' });
  const home = args.home ?? user?.home;
  const needsHome = user && args.state === 'present' && (args.create_home || args.move_home);
  const [real, folder] = await Promise.all([
    readRealPresence({ ...args, home }, host),
    needsHome ? inspectFile(host, home!, { follow: true, uses: ['kind'] }) : undefined,
  ]);
  const key = user && args.generate_ssh_key && (await readPlannedKey(host, keyPath(args, home!), real.key));
  const estimatedAfter = user && unsureAfter(forecast, 'user', name, true);
  return { ...real, user, hasHome: folder?.exists ?? real.hasHome, key: key || real.key, estimatedAfter };
}

/** The fingerprint of a key that a plan would write is not known. */
async function readPlannedKey(host: Reader, path: string, real: Key): Promise<Key> {
  const halves = [path, `${path}.pub`];
  const files = await Promise.all(halves.map((half) => inspectFile(host, half, { follow: true, uses: ['kind'] })));
  host.forecast!.dependOn(halves.map((half) => `file:${half}`));
  return { ...real, exists: files.some(({ exists }) => exists) };
}

async function readRealPresence(args: UserArgs, host: Reader): Promise<Presence> {
  const home = args.home === undefined ? sh`\${entry%:*}; home=\${home##*:}` : sh`${args.home}`;
  const script = sh`entry=$( ${printNamed('passwd', args.name, args.local)}) || [ $? = 2 ] || exit
home=${home}; printf '%s\0' "$entry"; [ ! -e "$home" ] || printf home; printf '\0'
${args.generate_ssh_key && printKey(args)}`;
  const [entry = '', hasHome, ...key] = (await queryProgram(host, script, { reads: [] })).stdout.split('\0');
  const { scratch } = await host.account();
  return { user: userOf(entry.split(':')), hasHome: hasHome === 'home', key: keyOf(key), scratch };
}

export async function readUser(args: UserArgs, host: Reader): Promise<UserState> {
  const { name, local } = args;
  const isPresent = args.state === 'present';
  const asksOfShadow = [args.password, args.password_lock, ...Object.values(wantedDays(args))].some(isSet);
  const named = isPresent ? [args.group ?? name, ...groupNames(args)] : [];
  const listing = isPresent && args.groups ? listGroups(host, local) : Promise.resolve([]);
  const find = async (key: string): Promise<[string, Group | undefined]> => [key, await findGroup(host, key)];
  const [presence, shadow, all, groups, busyBox] = await Promise.all([
    readPresence(args, host),
    isPresent && asksOfShadow ? findShadow(host, name) : undefined,
    listing,
    Promise.all(named.map(find)),
    usesBusyBox(host),
  ]);
  const known = [...all, ...groups.flatMap(([, group]) => group ?? [])];
  const memberOf = [...new Set(known.filter(({ members }) => members.includes(name)).map((group) => group.name))];
  const state = { ...presence, shadow, groups: new Map(groups), memberOf, busyBox };
  return host.forecast ? { ...state, expected: weighGroups(host.forecast, args, state) } : state;
}

/** A number or a group that is not certain leaves the changes that are planned certain. Gives the groups that may yet come. */
function weighGroups(forecast: Forecast, args: UserArgs, { user, groups, estimatedAfter }: UserState): string[] {
  if (estimatedAfter && (isSet(args.uid) || args.state === 'absent'))
    forecast.approximate(`the number of the user ${args.name} is not known`, estimatedAfter);
  const expected: string[] = [];
  for (const [key, group] of groups) {
    const isNamed = key === args.group || groupNames(args).includes(key);
    // The group that is named like a new user matters only in that it is there or not.
    const task = isNamed ? unsureAfter(forecast, 'group', group?.name ?? key, group !== undefined) : undefined;
    const unknown = isNamed || !user ? forecast.unknownBy(`group:${group?.name ?? key}`) : undefined;
    const cause = unknown ?? (key === args.group || !group ? task : undefined);
    if (cause) forecast.approximate(`it is not known what "${cause}" leaves of the group ${key}`, cause);
    if (cause && !group) expected.push(key);
  }
  return expected;
}

export function isSet(value: unknown): boolean {
  return value !== undefined;
}

function wantedDays(args: UserArgs): Pick<Edits, 'expires' | 'inactive' | 'min' | 'max' | 'warn'> {
  const days = (count: number | undefined): string | undefined =>
    count !== undefined && count < 0 ? '' : count?.toString();
  return {
    expires: days(args.expires === undefined ? undefined : Math.floor(args.expires / SECONDS_A_DAY)),
    inactive: days(args.password_expire_account_disable),
    min: days(args.password_expire_min),
    max: days(args.password_expire_max),
    warn: days(args.password_expire_warn),
  };
}

/** The settings that differ. For a user who does not exist yet, they are all that were asked for. */
export function editsFor(args: UserArgs, state: UserState, task: Task): Edits {
  const { user, shadow, memberOf } = state;
  const changed = <T>(wanted: T | undefined, present: T | undefined): T | undefined =>
    wanted === present ? undefined : wanted;
  const listed = groupNames(args).map((key) => state.groups.get(key)?.name ?? key);
  const groups = [...new Set(args.append ? [...memberOf, ...listed] : listed)];
  const hasGroups = groups.length === memberOf.length && groups.every((name) => memberOf.includes(name));
  const days = wantedDays(args);
  return {
    uid: changed(args.uid, user?.uid),
    group: changed(args.group && (state.groups.get(args.group)?.gid ?? args.group), user?.gid),
    groups: args.groups && !hasGroups ? groups : undefined,
    comment: changed(args.comment, user?.comment),
    home: changed(args.home, user?.home),
    shell: changed(args.shell, user?.shell),
    ...passwordEdits(args, user && (shadow ?? user).password, task),
    expires: changed(days.expires, shadow?.expires),
    inactive: changed(days.inactive, shadow?.inactive),
    min: changed(days.min, shadow?.min),
    max: changed(days.max, shadow?.max),
    warn: changed(days.warn, shadow?.warn),
  };
}

function passwordEdits(args: UserArgs, present: string | undefined, task: Task): Pick<Edits, 'password' | 'locked'> {
  const { password, password_lock: locked } = args;
  const hash = (field: string): string => field.replace(/^!+/, '');
  if (password !== undefined) {
    // An empty password and a bare lock have the same hash, and are opposites.
    const differs = present === undefined || hash(present) !== hash(password) || (present === '' && password !== '');
    if (differs && (present === undefined || args.update_password === 'always'))
      return { password: locked ? `!${password}` : password };
  }
  if (present === undefined || locked === undefined || locked === present.startsWith('!')) return {};
  if (locked || hash(present) !== '') return { locked };
  task.warn(`${args.name} stays locked: unlocking would leave the account without a password.`);
  return {};
}
