import { arg, defineModule, fail, Unsupported } from 'playbook-runner';
import type { ArgsOf, Inverse, Plan, Reader, Task } from 'playbook-runner';
import { doubtingFailure, undoCanLogIn } from '../shared/client.ts';
import { asPlanned, cannotUndo, runStatements, undoWith } from '../shared/statements.ts';
import { aclLookup, CATALOGS, DEFAULT_SORTS, grantee, MEMBER, resourceOf, statementsBetween } from './acl.ts';
import type { Acl, Grant, Selection } from './acl.ts';
import { inTransaction, literal, loginArgs, lookUp, printing, psql, serverResources, textArray } from './psql.ts';
import { existingRoles, roleExists } from './roles.ts';

const TYPES = [...(Object.keys(CATALOGS) as (keyof typeof CATALOGS)[]), 'group', 'default_privs'] as const;

const specs = {
  login_db: arg.string({ required: true, aliases: ['db', 'database'], doc: 'The database.' }),
  roles: arg.string({
    required: true,
    aliases: ['role'],
    doc: 'Who gets or loses them, with commas between; or PUBLIC.',
  }),
  privs: arg.string({ aliases: ['priv'], doc: 'Such as SELECT,INSERT, or ALL. A group has none.' }),
  type: arg.choice(TYPES, { default: 'table', doc: 'The sort of object.' }),
  objs: arg.string({
    aliases: ['obj'],
    doc: 'The objects, with commas between, or ALL_IN_SCHEMA. A function is written f(int:text). For default_privs: TABLES, SEQUENCES, FUNCTIONS, TYPES, SCHEMAS or ALL_DEFAULT.',
  }),
  schema: arg.string({ doc: 'Their schema: by default public. For default_privs, not-specified means any.' }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether to revoke or to grant.' }),
  grant_option: arg.bool({ aliases: ['admin_option'], doc: 'Whether the roles may pass them on.' }),
  target_roles: arg.string({ doc: 'For default_privs: whose future objects.' }),
  fail_on_role: arg.bool({ default: true, doc: 'Fail if one of the roles does not exist.' }),
  ...loginArgs,
};

type Args = ArgsOf<typeof specs>;

interface Found {
  readonly acls: readonly Acl[];
  readonly existing: readonly string[];
  readonly hasSchema: boolean;
  readonly sequences: readonly string[];
  readonly users: Readonly<Record<string, string>>;
}

interface State {
  readonly scope: string;
  readonly acls: readonly Acl[];
  readonly roles: readonly string[];
  readonly missingRoles: readonly string[];
  readonly canUndo: boolean;
}

const WHOLE_SCHEMA = 'ALL_IN_SCHEMA';
/** These belong to the server, and look the same from every database. */
const SHARED_TYPES: readonly string[] = ['database', 'tablespace', 'group'];
const USUAL_SORTS = ['TABLES', 'SEQUENCES', 'FUNCTIONS', 'TYPES'];

export default defineModule({
  name: 'postgresql_privs',
  manages: 'postgresql-privileges',
  summary: 'Grant or revoke privileges on PostgreSQL objects, or membership of a group.',
  args: specs,
  returns: { queries: 'The statements that change something.' },
  notes: [
    "As in Ansible, default_privs replaces the roles' default privileges, and absent takes away those for tables, sequences, functions and types alike.",
  ],
  example: `- postgresql_privs:
    login_db: shop
    roles: reports
    privs: SELECT
    objs: ALL_IN_SCHEMA
  become: true
  become_user: postgres`,
  async read(args, host, task): Promise<State> {
    try {
      return await doubtingFailure(host, () => readPrivileges(args, host, task));
    } catch (error) {
      if (host.forecast?.isDoubted) host.forecast.mark('postgresql-privileges:?', false);
      throw error;
    }
  },
  plan(args, state, task): Plan {
    for (const role of state.missingRoles) task.warn(`Role '${role}' does not exist, so it is left out`);
    if (args.target_roles && args.type !== 'default_privs') task.warn('target_roles is only for default_privs.');
    if (args.type === 'default_privs' && args.state === 'absent' && /\bschemas\b/i.test(args.objs!))
      task.warn('As in Ansible, absent leaves the default privileges for schemas.');
    const steps = state.roles.length > 0 ? state.acls.flatMap((acl) => stepFor(args, state.roles, acl)) : [];
    const queries = steps.flatMap(({ statements }) => statements);
    if (queries.length === 0) return { changes: [], result: { queries } };
    const change = runStatements.plan({
      client: psql(args, args.login_db),
      statements: inTransaction(queries),
      failure: 'Cannot execute SQL',
      differences: steps.map(({ acl, grants }) => ({
        subject: `PostgreSQL privileges on ${nameOf(acl)} in ${args.login_db}`,
        before: linesOf(acl.grants) + (acl.isImplicit ? '(by default)\n' : ''),
        after: linesOf(grants),
      })),
      scope: state.scope,
      leaves: steps.map(({ acl, grants }) => [resourceOf(acl), { ...acl, grants, isImplicit: false }]),
      undo: inversesOf(args, state, steps),
    });
    return { changes: [change], result: { queries } };
  },
});

export function selectionOf({ type, objs, schema, login_db, privs, target_roles, state }: Args): Selection {
  const hasSchemas = type === 'default_privs' || (type !== 'group' && 'inSchema' in CATALOGS[type]);
  if (schema && !hasSchemas) fail(`Argument "schema" is not allowed for type "${type}".`);
  if (!objs && type !== 'database') fail(`Argument "objs" is required for type "${type}".`);
  if (!privs !== (type === 'group'))
    fail(`Argument "privs" is ${privs ? 'not allowed' : 'required'} for type "${type}".`);
  if (objs === WHOLE_SCHEMA && (!hasSchemas || type === 'type' || type === 'default_privs'))
    fail(`Argument "objs": ${WHOLE_SCHEMA} can be used only for type: table, sequence, function or procedure.`);
  const given = (objs || login_db).split(',');
  if (type !== 'default_privs') {
    const isRoutine = type === 'function' || type === 'procedure';
    const names = isRoutine ? given.map((name) => name.replaceAll(':', ',')) : given;
    const place = hasSchemas ? schema || 'public' : undefined;
    return { type, names: objs === WHOLE_SCHEMA ? undefined : names, schema: place, creators: undefined };
  }
  const sorts = objs === 'ALL_DEFAULT' ? USUAL_SORTS : given.map((sort) => sort.toUpperCase());
  if (sorts.some((sort) => !(sort in DEFAULT_SORTS))) fail(`Invalid Object set specified: ${objs}`);
  // The server has no default privileges for schemas within a schema.
  const isForSchemas = objs === 'schemas' || (state === 'present' && !schema && sorts.join() === 'SCHEMAS');
  return {
    type,
    names: state === 'absent' ? USUAL_SORTS : sorts,
    schema: isForSchemas || schema === 'not-specified' ? undefined : schema || 'public',
    creators: target_roles ? target_roles.split(',') : undefined,
  };
}

async function readPrivileges(args: Args, host: Reader, task: Task): Promise<State> {
  const { login_db, type } = args;
  const selection = selectionOf(args);
  const { names, schema, creators } = selection;
  const given = args.roles.split(',');
  const isShared = SHARED_TYPES.includes(type);
  host.forecast?.dependOn([
    ...serverResources(args),
    ...[login_db, ...(type === 'database' ? names! : [])].map((name) => `postgresql-database:${name}`),
    ...(isShared ? [] : ['postgresql-extension:*']),
  ]);
  const client = psql(args, login_db);
  const { select: acls, first } = aclLookup(selection);
  const select = `SELECT json_build_object('acls', ARRAY(SELECT to_json(acl) FROM (${acls}) acl),
  'existing', ${existingRoles(given)}, 'hasSchema', EXISTS (SELECT FROM pg_namespace WHERE nspname = ${literal(schema ?? 'pg_catalog')}),
  'sequences', ARRAY(SELECT relname FROM pg_class WHERE relkind = 'S' AND relname = ANY (${textArray(names ?? [])})),
  'users', json_build_object('PUBLIC', 'public', 'CURRENT_USER', current_user, 'CURRENT_ROLE', current_user, 'SESSION_USER', session_user))`;
  const [{ server, found }, canUndo] = await Promise.all([
    lookUp<Found>(host, client, { select, first }),
    undoCanLogIn(host, client, task),
  ]);
  const exists = (role: string): boolean =>
    role.toUpperCase() in found.users || roleExists(host, server, role, found.existing);
  const missingRoles = given.filter((role) => !exists(role));
  if (args.fail_on_role && missingRoles.length > 0) fail(`Role '${missingRoles[0]}' does not exist`);
  const roles = [...new Set(given.filter(exists).map((role) => found.users[role.toUpperCase()] ?? role))];
  if (roles.some((role) => Buffer.byteLength(role) > 63)) throw new Unsupported('a name that the server cuts short');
  if (!found.hasSchema) fail(`Schema "${schema}" does not exist.`);
  const [sort, asked] = type === 'default_privs' ? ['role', creators] : [type === 'group' ? 'role' : type, names];
  const missing = roles.length > 0 && asked?.find((name) => !found.acls.some((acl) => acl.asked === name));
  if (type === 'table' && missing && found.sequences.includes(missing))
    throw new Unsupported('a sequence among tables');
  if (typeof missing === 'string')
    fail(`Cannot execute SQL: ${type === 'table' ? 'relation' : sort} "${missing}" does not exist`);
  if (found.acls.some(({ actsAsOwner }) => !actsAsOwner))
    throw new Unsupported("a login that is neither the object's owner nor a superuser");
  // A role that is dropped and made anew has lost its memberships.
  if (type === 'group')
    host.forecast?.dependOn([...names!, ...found.existing].map((name) => `postgresql-role:${name}`));
  const scope = isShared ? server : `${server} ${login_db}`;
  const distinct = new Map(found.acls.map((acl) => [resourceOf(acl), acl]));
  const planned = Array.from(distinct, ([resource, acl]) => asPlanned(host, scope, resource, acl)!);
  return { scope, acls: planned, roles, missingRoles, canUndo };
}

interface Step {
  readonly acl: Acl;
  readonly grants: readonly Grant[];
  readonly statements: readonly string[];
}

function stepFor(args: Args, roles: readonly string[], acl: Acl): Step[] {
  const isPresent = args.state === 'present';
  const isReplaced = args.type === 'default_privs';
  const privileges = isReplaced && !isPresent ? [] : privilegesOf(args, acl);
  const isNamed = ({ role, privilege }: Grant): boolean =>
    roles.includes(role) && (isReplaced || privileges.includes(privilege));
  const isGrantable = (role: string, privilege: string): boolean =>
    args.grant_option ??
    (!isReplaced && acl.grants.some((old) => old.role === role && old.privilege === privilege && old.grantable));
  const given = roles.flatMap((role) =>
    privileges.map((privilege) => ({ role, privilege, grantable: isGrantable(role, privilege) })),
  );
  const grants = [...acl.grants.filter((grant) => !isNamed(grant)), ...(isPresent ? given : [])];
  const statements = statementsBetween(acl, acl.grants, grants);
  if (statements.length === 0 && acl.isImplicit) {
    const [verb, preposition] = isPresent ? ['GRANT', 'TO'] : ['REVOKE', 'FROM'];
    statements.push(
      `${verb} ${privileges.join(', ')} ON ${acl.target} ${preposition} ${roles.map(grantee).join(', ')}`,
    );
  }
  // Revoking a privilege that only some columns have takes it from those, as long as the task changes anything.
  if (!isPresent && acl.hasColumnGrants && statements.length > 0)
    statements.push(`REVOKE ${privileges.join(', ')} ON ${acl.target} FROM ${roles.map(grantee).join(', ')}`);
  return statements.length > 0 ? [{ acl, grants, statements }] : [];
}

function privilegesOf({ privs = MEMBER }: Args, acl: Acl): readonly string[] {
  const words = (privs || MEMBER).split(',').map((word) =>
    word
      .trim()
      .toUpperCase()
      .replace(/^TEMP$/, 'TEMPORARY'),
  );
  if (words.join() === 'ALL') return acl.all;
  const invalid = words.filter((word) => !acl.all.includes(word));
  if (invalid.length > 0) fail(`Invalid privileges specified for ${nameOf(acl)}: ${invalid.join(', ')}`);
  return [...new Set(words)];
}

function nameOf({ prefix, target }: Acl): string {
  return prefix ? `future ${target} ${prefix.replace('ALTER DEFAULT PRIVILEGES ', '').trim()}` : target;
}

function linesOf(grants: readonly Grant[]): string {
  const lines = grants.map(
    ({ role, privilege, grantable }) => `${role}: ${privilege}${grantable ? ', and may pass it on' : ''}\n`,
  );
  return lines.sort().join('');
}

function inversesOf(args: Args, { roles, canUndo }: State, steps: readonly Step[]): Inverse[] {
  const client = psql(args, args.login_db);
  const statements = steps.flatMap(({ acl, grants }) => statementsBetween(acl, grants, acl.grants));
  const name = `${roles.join(', ')} on ${args.type} ${args.objs || args.login_db} in ${args.login_db}`;
  if (steps.some(({ acl }) => acl.hasColumnGrants))
    return [cannotUndo(client, 'privileges of', name, 'revoking would take privileges on columns with it')];
  if (statements.length === 0) return [];
  const { select: acls, first } = aclLookup(selectionOf(args));
  const select = `SELECT json_agg(prefix || target || one ORDER BY prefix, target, one) FROM (${acls}) acl, unnest(grants) one
WHERE one->>'role' = ANY (${textArray(roles)}) AND prefix || target = ANY (${textArray(steps.map(({ acl }) => acl.prefix + acl.target))})`;
  const state = printing(client, { select: `SELECT coalesce((${select}), '[]')`, first });
  return [undoWith(client, canUndo, { kind: 'privileges of', name, state, statements: inTransaction(statements) })];
}
