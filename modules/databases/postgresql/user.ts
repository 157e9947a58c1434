import { arg, defineModule, fail, Unsupported } from 'playbook-runner';
import type { ArgsOf, Inverse, Plan, Reader, Task } from 'playbook-runner';
import { doubtingFailure, undoCanLogIn } from '../shared/client.ts';
import { asPlanned, cannotUndo, runStatements, undoWith } from '../shared/statements.ts';
import { isStoredPassword } from './password.ts';
import { commentOn, identifier, inTransaction, literal, loginArgs, lookUp, printing, psql } from './psql.ts';
import { serverResources, type Lookup } from './psql.ts';

const specs = {
  name: arg.string({ required: true, aliases: ['user'], doc: 'The role.' }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether it should exist.' }),
  password: arg.string({ secret: true, doc: 'Its password, or a hash of it. Empty text removes it.' }),
  encrypted: arg.bool({ default: true, doc: 'Must be true to set a password, as servers store only hashes.' }),
  no_password_changes: arg.bool({ default: false, doc: 'Of a role that exists, change only flags and comment.' }),
  role_attr_flags: arg.string({ doc: 'Such as CREATEDB,NOLOGIN. Those that are not named stay as they are.' }),
  expires: arg.string({ doc: 'When the password expires, or infinity.' }),
  conn_limit: arg.int({ doc: 'How many connections it may have; -1 for any number.' }),
  comment: arg.string({ doc: 'Its comment.' }),
  fail_on_user: arg.bool({ default: true, aliases: ['fail_on_role'], doc: 'Fail if it cannot be dropped.' }),
  login_db: arg.string({ aliases: ['db'], doc: 'The database to log in to.' }),
  ...loginArgs,
};

type Args = ArgsOf<typeof specs>;

/** What CREATE USER gives by default. */
const NEW_FLAGS = {
  SUPERUSER: false,
  CREATEROLE: false,
  CREATEDB: false,
  INHERIT: true,
  LOGIN: true,
  REPLICATION: false,
  BYPASSRLS: false,
};

type Flags = Readonly<Record<string, boolean>>;

interface Role {
  readonly flags: Flags;
  readonly conn_limit: number;
  readonly expires: string | null;
  readonly comment: string;
  /** The hash, or `UNREADABLE`. For a password that is only planned, what the task gave. */
  readonly password: string | null;
  readonly isPasswordPlanned?: boolean;
}

/** What pg_roles has for any password, and all that a login without access to pg_authid sees. */
const UNREADABLE = '********';

interface Found {
  readonly role: Role | null;
  /** The time that is asked for, as the server writes it. */
  readonly expires: string | null;
  readonly method: string;
  readonly hasDependents: boolean;
  readonly isOwn: boolean;
}

interface State extends Found {
  readonly server: string;
  readonly canUndo: boolean;
}

const CHOOSE_TABLE = `SELECT CASE WHEN pg_catalog.has_table_privilege('pg_catalog.pg_authid', 'SELECT')
  THEN 'pg_authid' ELSE 'pg_roles' END AS roles \\gset`;

export default defineModule({
  name: 'postgresql_user',
  manages: 'postgresql-role',
  summary: 'Create, alter or drop a PostgreSQL role.',
  args: specs,
  returns: { user: 'Its name.', queries: 'The statements that change it.', user_removed: 'Whether it was dropped.' },
  notes: [
    'A right password is set again only if the login may not read pg_authid, or if its hash is MD5 and the server now makes SCRAM.',
  ],
  example: `- postgresql_user:
    name: shop
    password: "{{ shop_password }}"
    role_attr_flags: CREATEDB
  become: true
  become_user: postgres`,
  read: (args, host, task) => doubtingFailure(host, () => readRole(args, host, task)),
  plan: (args, state, task) => (args.state === 'absent' ? planDrop(args, state) : planRole(args, state, task)),
});

function roleLookup(name: string): Lookup {
  const select = `SELECT json_build_object('flags', json_build_object('SUPERUSER', rolsuper, 'CREATEROLE', rolcreaterole,
  'CREATEDB', rolcreatedb, 'INHERIT', rolinherit, 'LOGIN', rolcanlogin, 'REPLICATION', rolreplication, 'BYPASSRLS', rolbypassrls),
  'conn_limit', rolconnlimit, 'expires', rolvaliduntil, 'comment', coalesce(shobj_description(oid, 'pg_authid'), ''),
  'password', rolpassword) FROM :roles WHERE rolname = ${literal(name)}`;
  return { select, first: CHOOSE_TABLE };
}

/** The condition that the role owns something or has privileges, in any database. */
function hasDependents(name: string): string {
  return `EXISTS (SELECT FROM pg_shdepend, pg_roles r
  WHERE refclassid = 'pg_authid'::regclass AND refobjid = r.oid AND rolname = ${literal(name)})`;
}

async function readRole(args: Args, host: Reader, task: Task): Promise<State> {
  const { name, expires } = args;
  if (name === 'PUBLIC' || name.startsWith('"')) throw new Unsupported(`the name ${name}`);
  flagsOf(args);
  host.forecast?.dependOn(serverResources(args));
  const client = psql(args, args.login_db);
  const { select: role, first } = roleLookup(name);
  const select = `SELECT json_build_object('role', (${role}), 'method', current_setting('password_encryption'),
  'expires', ${expires === undefined || args.state === 'absent' ? 'NULL' : literal(expires)}::timestamptz,
  'hasDependents', ${args.state === 'absent' && hasDependents(name)}, 'isOwn', ${literal(name)} IN (session_user, current_user))`;
  const [{ server, found }, canUndo] = await Promise.all([
    lookUp<Found>(host, client, { select, first }),
    undoCanLogIn(host, client, task),
  ]);
  const planned = asPlanned(host, server, `postgresql-role:${name}`, found.role);
  if (planned && args.state === 'absent')
    host.forecast?.dependOn(['postgresql-database:*', 'postgresql-privileges:*', 'postgresql-extension:*']);
  return { ...found, role: planned, server, canUndo };
}

function flagsOf({ role_attr_flags = '' }: Args): Flags {
  const words = role_attr_flags.split(',').flatMap((word) => word.trim().toUpperCase() || []);
  const flagOf = (word: string): string => word.replace(/^NO/, '');
  const invalid = words.filter((word) => !(flagOf(word) in NEW_FLAGS) || words.includes(`NO${word}`));
  if (invalid.length > 0) fail(`Invalid role_attr_flags specified: ${invalid.join(' ')}`);
  return Object.fromEntries(words.map((word) => [flagOf(word), !word.startsWith('NO')]));
}

function planDrop(args: Args, state: State): Plan {
  const { name, fail_on_user } = args;
  if (!state.role) return { changes: [], result: { user: name, queries: [] } };
  const queries = [`DROP USER ${identifier(name)}`];
  const obstacle = state.isOwn ? 'it is the current user' : state.hasDependents && 'some objects depend on it';
  if (obstacle && !fail_on_user) return { changes: [], result: { user: name, queries, user_removed: false } };
  const message = `Unable to remove user: role "${name}" cannot be dropped because ${obstacle}`;
  return {
    changes: [changeOf(args, state, null, queries)],
    problem: obstacle ? { message } : undefined,
    result: { user: name, queries, user_removed: true },
  };
}

function planRole(args: Args, state: State, task: Task): Plan {
  const { name } = args;
  const before = state.role;
  const base = before ?? { flags: NEW_FLAGS, conn_limit: -1, expires: null, comment: '', password: null };
  const flagged = { ...base, flags: { ...base.flags, ...flagsOf(args) }, comment: args.comment ?? base.comment };
  const limited = {
    ...flagged,
    conn_limit: args.conn_limit ?? base.conn_limit,
    expires: state.expires ?? base.expires,
  };
  const isKept = before !== null && args.no_password_changes;
  if (isKept && (limited.conn_limit !== base.conn_limit || limited.expires !== base.expires))
    task.warn(`With no_password_changes, expires and conn_limit of the role ${name} are left as they are.`);
  const after = isKept ? flagged : withPassword(limited, args, state.method);
  const statements = (to: Role): string[] => statementsBetween(name, base, to, before === null);
  const isPasswordSet = after.password !== base.password && after.password !== null;
  const queries = statements(isPasswordSet ? { ...after, password: '(hidden)' } : after);
  const message = 'UNENCRYPTED PASSWORD is no longer supported';
  return {
    changes: queries.length > 0 ? [changeOf(args, state, after, statements(after))] : [],
    problem: isPasswordSet && !args.encrypted ? { message, hint: 'Remove encrypted: false.' } : undefined,
    result: { user: name, queries },
  };
}

function withPassword(role: Role, { name, password }: Args, method: string): Role {
  if (password === undefined) return role;
  if (!role.isPasswordPlanned && isStoredPassword(password, name, role.password, method)) return role;
  return { ...role, password: password || null, isPasswordPlanned: true };
}

function statementsBetween(name: string, from: Role, to: Role, isNew = false): string[] {
  const password = to.password === null ? 'NULL' : literal(to.password);
  const options = [
    ...(from.password === to.password ? [] : [`PASSWORD ${password}`]),
    ...Object.entries(to.flags).flatMap(([flag, isOn]) => (from.flags[flag] === isOn ? [] : isOn ? flag : `NO${flag}`)),
    // No statement takes a time away again.
    ...(from.expires === to.expires ? [] : [`VALID UNTIL ${literal(to.expires ?? 'infinity')}`]),
    ...(from.conn_limit === to.conn_limit ? [] : [`CONNECTION LIMIT ${to.conn_limit}`]),
  ];
  const main = [isNew ? 'CREATE' : 'ALTER', 'USER', identifier(name), ...options].join(' ');
  return [
    ...(isNew || options.length > 0 ? [main] : []),
    ...(from.comment === to.comment ? [] : [commentOn('ROLE', name, to.comment)]),
  ];
}

function changeOf(args: Args, state: State, after: Role | null, statements: string[]): Plan['changes'][number] {
  const before = state.role;
  const shown = (role: Role | null): object | undefined => {
    if (!role) return undefined;
    const { flags, conn_limit, expires, comment } = role;
    const password = role.password === null ? 'none' : role.password === before?.password ? 'set' : 'new';
    return { flags: Object.keys(flags).filter((flag) => flags[flag]), password, conn_limit, expires, comment };
  };
  return runStatements.plan({
    client: psql(args, args.login_db),
    statements: inTransaction(statements),
    failure: `Unable to ${after ? (before ? 'alter' : 'add') : 'remove'} user`,
    differences: [{ subject: `PostgreSQL role ${args.name}`, before: shown(before), after: shown(after) }],
    scope: state.server,
    leaves: [[`postgresql-role:${args.name}`, after]],
    undo: [inverseOf(args, state, after)],
  });
}

function inverseOf(args: Args, { role: before, canUndo, isOwn }: State, after: Role | null): Inverse {
  const { name } = args;
  const client = psql(args, args.login_db);
  const refuse = (why: string): Inverse => cannotUndo(client, 'role', name, why);
  if (!after) return refuse('it was dropped with its memberships and settings');
  if (before?.password === UNREADABLE && after.password !== UNREADABLE)
    return refuse('its old password was unreadable');
  if (isOwn && Object.keys(after.flags).some((flag) => before?.flags[flag] && !after.flags[flag]))
    return refuse('the login took rights from itself');
  const { select, first } = roleLookup(name);
  const isInUse = `${hasDependents(name)} OR EXISTS (SELECT FROM pg_auth_members, pg_roles r
  WHERE r.oid IN (roleid, member) AND rolname = ${literal(name)} AND pg_get_userbyid(member) <> current_user)`;
  return undoWith(client, canUndo, {
    kind: 'role',
    name,
    state: printing(client, {
      select: `SELECT replace(role::text, '"expires" : "infinity"', '"expires" : null') FROM (${select}) found (role)`,
      first,
    }),
    statements: inTransaction(before ? statementsBetween(name, after, before) : [`DROP USER ${identifier(name)}`]),
    obstacle: before
      ? undefined
      : printing(client, { select: `SELECT 'it has objects, privileges or memberships' WHERE ${isInUse}` }),
  });
}
