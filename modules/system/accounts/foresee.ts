// What the operations on users and groups would leave, as the shadow suite does them.
import { fail, foreseeFiles, inspectFile, type Forecast, type ForeseeContext } from 'playbook-runner';
import { packagesChangingAccounts } from '../../shared/package-scripts.ts';
import { findRow, listGroups, listUsers, type Group, type GroupChange, type User } from './database.ts';
import { freeNumber, homeMode, readDefaults, type Defaults } from './defaults.ts';
import { foreseeHome } from './home.ts';
import { PlannedTables, unsureAfter, type Kind, type Row } from './planned.ts';
import type { UserChange } from './user-state.ts';

const FILES = ['passwd', 'group', 'shadow', 'gshadow', 'subuid', 'subgid'].flatMap((name) => [
  `/etc/${name}`,
  `/etc/${name}-`,
]);

/** One operation's changes to the planned tables. */
class Edit {
  readonly tables: PlannedTables;

  private constructor(
    readonly forecast: Forecast,
    readonly users: readonly User[],
    readonly groups: readonly Group[],
    readonly defaults: Defaults,
    private readonly busyBox: boolean,
  ) {
    this.tables = forecast.model(PlannedTables);
    this.tables.tasks.add(forecast.task);
    if (!this.isKnown) this.tables.incompleteAfter = forecast.task;
  }

  static async begin({ forecast, host }: ForeseeContext, busyBox: boolean): Promise<Edit> {
    const found = await Promise.all([listUsers(host), listGroups(host, false), readDefaults(host)]);
    return new Edit(forecast, ...found, busyBox);
  }

  /** BusyBox's programs have defaults of their own. */
  get isKnown(): boolean {
    return !this.forecast.isDoubted && !this.busyBox;
  }

  /** The task after which a number that the host picks is not known. Packages add system accounts. */
  estimateAfter(system: boolean): string | undefined {
    const { forecast, tables } = this;
    if (!this.isKnown) tables.numbersUnknownAfter.set(system, forecast.task);
    return tables.numbersUnknownAfter.get(system) ?? (system ? packagesChangingAccounts(forecast) : undefined);
  }

  /** Fails as the program would, if another account surely has the number. */
  requireFree(kind: Kind, name: string, id: number | undefined): void {
    const holder = (kind === 'user' ? this.users : this.groups).find(
      (one) => ('uid' in one ? one.uid : one.gid) === id,
    );
    if (holder && this.isKnown && !unsureAfter(this.forecast, kind, holder.name, true))
      fail(`The number ${id} belongs to the ${kind} ${holder.name}`, { name });
  }

  setUser({ name, password, uid, gid, comment, home, shell }: User, estimatedAfter: string | undefined): void {
    const before = this.forecast.accounts.get(`user:${name}`);
    const isNew = before === undefined ? !this.users.some((user) => user.name === name) : (before?.isNew ?? true);
    this.tables.rows.passwd.set(name, [name, password, String(uid), String(gid), comment, home, shell]);
    this.forecast.accounts.set(`user:${name}`, { id: uid, gid, home, isNew, estimatedAfter });
    this.mark(`user:${name}`);
  }

  setGroup(group: Group, estimatedAfter: string | undefined): void {
    this.setMembers(group, group.members);
    this.forecast.accounts.set(`group:${group.name}`, { id: group.gid, estimatedAfter });
    this.mark(`group:${group.name}`);
  }

  /** Makes the user a member of exactly these groups. */
  setMemberships(user: string, wanted: readonly string[]): void {
    for (const group of this.groups) {
      const others = group.members.filter((member) => member !== user);
      if (wanted.includes(group.name) !== group.members.includes(user))
        this.setMembers(group, wanted.includes(group.name) ? [...others, user] : others);
    }
    // A group that a package is to bring is there by now, or the run would fail.
    for (const name of wanted.filter((one) => !this.groups.some((group) => group.name === one)))
      this.expectGroup(name, [user]);
  }

  /** Enters a group that the host lacks and the step needs. Gives its estimated number. */
  expectGroup(name: string, members: readonly string[]): number {
    const { forecast } = this;
    const planned = Array.from(this.tables.rows.group.values(), (row) => Number(row?.[2]));
    const gid = freeNumber('GID', { system: true }, this.defaults, [...this.groups.map((one) => one.gid), ...planned]);
    this.setGroup({ name, gid, members }, forecast.task);
    forecast.mark(`group:${name}`, false);
    return gid;
  }

  remove(kind: Kind, name: string): void {
    this.tables.rows[kind === 'user' ? 'passwd' : 'group'].set(name, undefined);
    if (kind === 'user') this.tables.rows.shadow.set(name, undefined);
    if (this.isKnown) this.forecast.accounts.set(`${kind}:${name}`, null);
    else this.forecast.accounts.delete(`${kind}:${name}`);
    this.mark(`${kind}:${name}`);
  }

  private setMembers({ name, gid }: Group, members: readonly string[]): void {
    this.tables.rows.group.set(name, [name, 'x', String(gid), members.join(',')]);
  }

  private mark(resource: string): void {
    this.forecast.mark(resource, this.isKnown);
    for (const path of FILES) this.forecast.mark(`file:${path}`, false);
  }
}

/** Gives the group's number, unless that is only an estimate. */
export async function foreseeGroup(change: GroupChange, context: ForeseeContext): Promise<number | undefined> {
  const { name, found, options, range } = change;
  const edit = await Edit.begin(context, change.busyBox);
  const { forecast } = context;
  const primaryOf = edit.users.filter(({ gid }) => gid === found?.gid);
  const isShared = edit.groups.some((other) => other.name !== name && other.gid === found?.gid);
  if (change.state === 'absent') {
    const user = primaryOf.find((one) => !unsureAfter(forecast, 'user', one.name, true));
    if (user && !options.force && !isShared && edit.isKnown)
      fail(`${name} is the primary group of the user ${user.name}`, { name });
    edit.remove('group', name);
    return undefined;
  }
  if (!options.non_unique) edit.requireFree('group', name, change.gid);
  const taken = edit.groups.map(({ gid }) => gid);
  const gid = change.gid ?? freeNumber('GID', { system: options.system, ...range }, edit.defaults, taken);
  const estimatedAfter = change.gid === undefined ? edit.estimateAfter(options.system) : undefined;
  edit.setGroup({ name, gid, members: found?.members ?? [] }, estimatedAfter);
  for (const user of primaryOf) keepingDoubt(edit, user.name, (unsure) => edit.setUser({ ...user, gid }, unsure));
  return estimatedAfter ? undefined : gid;
}

/** For a change to a user who is not the step's subject, and so has not been consulted. */
function keepingDoubt(edit: Edit, name: string, change: (estimatedAfter: string | undefined) => void): void {
  const { forecast } = edit;
  const wasUnknown = forecast.unknownBy(`user:${name}`);
  change(unsureAfter(forecast, 'user', name, true));
  if (wasUnknown) forecast.mark(`user:${name}`, false);
}

export async function foreseeUser(change: UserChange, context: ForeseeContext): Promise<void> {
  const { name, edits, found, options } = change;
  const edit = await Edit.begin(context, change.busyBox);
  if (!options.non_unique) edit.requireFree('user', name, edits.uid);
  const shadow = found.user ? await shadowOf(change, context) : newShadow(change, edit.defaults);
  const user = found.user ? modify(edit, change, found.user) : create(edit, change);
  if (shadow) edit.tables.rows.shadow.set(name, editShadow(shadow, change));
  if (edits.groups) edit.setMemberships(name, edits.groups);
  if (found.user) return foreseeHandover(change, found.user, context);
  if (edit.defaults.CREATE_MAIL_SPOOL === 'yes' && !options.system)
    await foreseeFiles(context, { mayMake: [`/var/spool/mail/${name}`] });
  const skeleton = options.skeleton ?? edit.defaults.SKEL;
  const mode = options.local ? 0o700 : homeMode(edit.defaults, options.umask);
  if (options.create_home) await foreseeHome(context, user, skeleton, mode);
}

function create(edit: Edit, { name, edits, primaryGroup, options }: UserChange): User {
  const { defaults, forecast, groups } = edit;
  const { system, uid_min: min, uid_max: max } = options;
  const taken = edit.users.map(({ uid }) => uid);
  const uid = edits.uid ?? freeNumber('UID', { system, min, max }, defaults, taken);
  let estimatedAfter = edits.uid === undefined ? edit.estimateAfter(system) : undefined;
  let gid: number;
  if (edits.group !== undefined) {
    gid = typeof edits.group === 'number' ? edits.group : edit.expectGroup(edits.group, []);
    estimatedAfter ??= unsureAfter(forecast, 'group', primaryGroup ?? String(edits.group), true);
  } else if (primaryGroup === undefined && defaults.USERGROUPS_ENAB === 'yes') {
    gid = freeNumber(
      'GID',
      { system },
      defaults,
      groups.map((group) => group.gid),
      uid,
    );
    estimatedAfter ??= edit.estimateAfter(system);
    edit.setGroup({ name, gid, members: [] }, estimatedAfter);
  } else gid = groups.find((group) => group.name === defaults.GROUP)?.gid ?? Number(defaults.GROUP ?? 100);
  const { comment = '', home = `${defaults.HOME ?? '/home'}/${name}`, shell = defaults.SHELL ?? '/bin/bash' } = edits;
  const user = { name, password: 'x', uid, gid, comment, home, shell };
  edit.setUser(user, estimatedAfter);
  return user;
}

function modify(edit: Edit, { name, edits, primaryGroup }: UserChange, old: User): User {
  const { forecast } = edit;
  const { uid = old.uid, group = old.gid, comment = old.comment, home = old.home, shell = old.shell } = edits;
  const gid = typeof group === 'number' ? group : edit.expectGroup(group, []);
  const estimatedAfter =
    forecast.accounts.get(`user:${name}`)?.estimatedAfter ??
    (!edit.isKnown && (edits.uid ?? edits.group) !== undefined ? forecast.task : undefined) ??
    (edits.group === undefined ? undefined : unsureAfter(forecast, 'group', primaryGroup ?? String(group), true));
  const user = { ...old, uid, gid, comment, home, shell };
  edit.setUser(user, estimatedAfter);
  return user;
}

/** usermod moves the home if told to, and gives the files in it to the user's new numbers. */
async function foreseeHandover({ edits, options }: UserChange, old: User, context: ForeseeContext): Promise<void> {
  const { home = old.home } = edits;
  if (home !== old.home && options.move_home) await foreseeFiles(context, { mayEdit: [old.home, home] });
  else if ((edits.uid ?? edits.group) !== undefined && home !== '/') await foreseeFiles(context, { mayEdit: [home] });
}

/** The row is read only if the task changes it, since reading takes root. */
async function shadowOf({ name, found }: UserChange, { host }: ForeseeContext): Promise<Row | undefined> {
  return found.shadow && findRow(host, 'shadow', name);
}

function newShadow({ name, options: { system } }: UserChange, defaults: Defaults): Row {
  const days = (key: string): string => (Number(defaults[key] ?? -1) < 0 ? '' : defaults[key]!);
  const ageing = ['PASS_MIN_DAYS', 'PASS_MAX_DAYS', 'PASS_WARN_AGE', 'INACTIVE'].map((key) =>
    system ? '' : days(key),
  );
  const expires = !system && defaults.EXPIRE ? String(Math.floor(Date.parse(defaults.EXPIRE) / 86_400_000)) : '';
  return [name, '!', '', ...ageing, expires, ''];
}

function editShadow(row: Row, { edits }: UserChange): Row {
  const { locked, min, max, warn, inactive, expires } = edits;
  const password = edits.password ?? (locked === undefined ? undefined : locked ? `!${row[1]}` : row[1]!.slice(1));
  const fields = [undefined, password, undefined, min, max, warn, inactive, expires];
  return row.map((field, position) => fields[position] ?? field);
}

export async function foreseeRemoval(
  { found, busyBox, force, remove }: { found: User; busyBox: boolean; force: boolean; remove: boolean },
  context: ForeseeContext,
): Promise<void> {
  const { name, uid, gid, home } = found;
  const edit = await Edit.begin(context, busyBox);
  edit.setMemberships(name, []);
  edit.remove('user', name);
  // The user's own group goes too, unless somebody else is in it.
  const own = edit.groups.find((group) => group.name === name && group.gid === gid);
  const others = [...(own?.members ?? []), ...edit.users.filter((user) => user.gid === gid).map((user) => user.name)];
  if (own && edit.defaults.USERGROUPS_ENAB === 'yes' && others.every((other) => other === name))
    edit.remove('group', name);
  if (!remove) return;
  const { stat } = await inspectFile(context.host, home, { follow: true, owner: name, uses: ['kind', 'owner'] });
  // userdel leaves a home that is somebody else's, and fails once the account is gone.
  const isOthers = stat !== undefined && stat.uid !== uid && stat.owner !== name && !force && !busyBox;
  const mail = `${edit.defaults.MAIL_DIR ?? '/var/mail'}/${name}`;
  await foreseeFiles(context, { removes: isOthers && edit.isKnown ? [mail] : [home, mail] });
  if (isOthers) fail(`${home} is not owned by ${name}, so it is not removed`, { name });
}
