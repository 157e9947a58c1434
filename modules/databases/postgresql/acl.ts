// What roles may do with an object, how that is read from the catalogs, and the statements that alter it.
import { identifier, literal, textArray, type Lookup } from './psql.ts';

export interface Grant {
  /** `public` stands for everybody, and is a name that no role can have. */
  readonly role: string;
  readonly privilege: string;
  readonly grantable: boolean;
}

/** An object, a group, or one role's default privileges for a sort of object. */
export interface Acl {
  /** The name by which the task asked for it. */
  readonly asked: string;
  /** As GRANT names it, such as `TABLE public.orders`. */
  readonly target: string;
  /** For default privileges, the words that come before GRANT. */
  readonly prefix: string;
  /** What ALL stands for. */
  readonly all: readonly string[];
  /** Those of its owner's giving, which are the ones that the owner or a superuser can take back. */
  readonly grants: readonly Grant[];
  /** The catalog has no list yet. Any GRANT or REVOKE writes one, which Ansible counts as a change. */
  readonly isImplicit: boolean;
  readonly actsAsOwner: boolean;
  readonly hasColumnGrants: boolean;
}

/** Membership of a group is taken for a privilege of this name. */
export const MEMBER = 'MEMBER';

export interface Selection {
  readonly type: string;
  /** Without them, all in the schema. */
  readonly names: readonly string[] | undefined;
  readonly schema: string | undefined;
  /** Whose default privileges. Without them, the current user's. */
  readonly creators: readonly string[] | undefined;
}

interface Catalog {
  readonly table: string;
  /** What the names of its columns start with. */
  readonly prefix: string;
  /** The sort of object, for `acldefault`. */
  readonly letter: string;
  readonly inSchema?: boolean;
  readonly where?: string;
}

export const CATALOGS = {
  table: {
    table: 'pg_class',
    prefix: 'rel',
    letter: 'r',
    inSchema: true,
    where: "relkind IN ('r', 'p', 'v', 'm', 'f')",
  },
  sequence: { table: 'pg_class', prefix: 'rel', letter: 's', inSchema: true, where: "relkind = 'S'" },
  function: { table: 'pg_proc', prefix: 'pro', letter: 'f', inSchema: true, where: "prokind <> 'p'" },
  procedure: { table: 'pg_proc', prefix: 'pro', letter: 'f', inSchema: true, where: "prokind = 'p'" },
  type: { table: 'pg_type', prefix: 'typ', letter: 'T', inSchema: true },
  database: { table: 'pg_database', prefix: 'dat', letter: 'd' },
  schema: { table: 'pg_namespace', prefix: 'nsp', letter: 'n' },
  language: { table: 'pg_language', prefix: 'lan', letter: 'l' },
  tablespace: { table: 'pg_tablespace', prefix: 'spc', letter: 't' },
  foreign_data_wrapper: { table: 'pg_foreign_data_wrapper', prefix: 'fdw', letter: 'F' },
  foreign_server: { table: 'pg_foreign_server', prefix: 'srv', letter: 'S' },
} as const satisfies Record<string, Catalog>;

/** For each, its letter in pg_default_acl and its letter for `acldefault`. */
export const DEFAULT_SORTS = { TABLES: 'rr', SEQUENCES: 'Ss', FUNCTIONS: 'ff', TYPES: 'TT', SCHEMAS: 'nn' };

/** A query with a row for each `Acl`, whose columns are its fields. */
export function aclLookup(selection: Selection): Lookup {
  if (selection.type === 'group') return { select: selectGroups(selection.names!) };
  const { select, first } = selection.type === 'default_privs' ? defaultsLookup(selection) : objectsLookup(selection);
  return {
    first,
    select: `SELECT asked, target, prefix, implicit AS "isImplicit", pg_has_role(owner, 'USAGE') AS "actsAsOwner",
  columns AS "hasColumnGrants", ARRAY(SELECT DISTINCT privilege_type FROM aclexplode(acldefault(letter, owner)) ORDER BY 1) AS all,
  ARRAY(SELECT jsonb_build_object('role', CASE grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(grantee) END,
    'privilege', privilege_type, 'grantable', is_grantable)
    FROM aclexplode(nullif(acl, '{}')) WHERE grantor = owner ORDER BY 1) AS grants
FROM (${select}) objects (asked, target, prefix, owner, letter, acl, implicit, columns) ORDER BY prefix, target`,
  };
}

function objectsLookup({ type, names, schema = '' }: Selection): Lookup {
  const { table, prefix, letter, inSchema, where = 'true' }: Catalog = CATALOGS[type as keyof typeof CATALOGS];
  const isRoutine = table === 'pg_proc';
  const plain = `${inSchema ? `${prefix}namespace::regnamespace || '.' || ` : ''}quote_ident(${prefix}name)`;
  const columns = `EXISTS (SELECT FROM pg_attribute WHERE attrelid = o.oid AND attacl <> '{}')`;
  const conditions = [
    where,
    ...(inSchema ? [`${prefix}namespace = (SELECT oid FROM pg_namespace WHERE nspname = ${literal(schema)})`] : []),
    ...(names ? [isRoutine ? `o.oid = (:'routines'::oid[])[position]` : `${prefix}name = asked::name`] : []),
  ];
  // The types in a signature are sought along the login's own search path, so these are found before that is replaced.
  const signatures = names?.map((name) => `${identifier(schema)}.${name.replace(/^[^(]*/, identifier)}`) ?? [];
  const routines = signatures.map((signature) => `pg_catalog.to_regprocedure(${literal(signature)})`);
  return {
    first: isRoutine && names ? `SELECT ARRAY[${routines.join(', ')}]::oid[] AS routines \\gset` : undefined,
    select: `SELECT asked, '${type.replaceAll('_', ' ').toUpperCase()} ' || ${isRoutine ? 'o.oid::regprocedure' : plain}, ''::text,
  ${type === 'database' ? 'datdba' : `${prefix}owner`} AS owner, '${letter}'::"char",
  coalesce(${prefix}acl, acldefault('${letter}', ${type === 'database' ? 'datdba' : `${prefix}owner`})), ${prefix}acl IS NULL,
  ${type === 'table' && columns}
FROM ${table} o, unnest(${textArray(names ?? [''])}) WITH ORDINALITY given (asked, position) WHERE ${conditions.join(' AND ')}`,
  };
}

/** Those for a schema add to those for the whole database, and so start from nothing. */
function defaultsLookup({ names = [], schema, creators }: Selection): Lookup {
  const sorts = Object.entries(DEFAULT_SORTS).filter(([sort]) => names.includes(sort));
  const rows = sorts.map(([sort, [stored, letter]]) => `('${sort}', '${stored}'::"char", '${letter}'::"char")`);
  const inSchema = schema === undefined ? '' : ` IN SCHEMA ${identifier(schema)}`;
  const namespace = schema === undefined ? '0' : `(SELECT oid FROM pg_namespace WHERE nspname = ${literal(schema)})`;
  return {
    select: `SELECT rolname::text, sort, 'ALTER DEFAULT PRIVILEGES FOR ROLE ' || quote_ident(rolname) || ${literal(`${inSchema} `)},
  r.oid, letter, coalesce(defaclacl, ${schema === undefined ? 'acldefault(letter, r.oid)' : 'NULL'}), false, false
FROM pg_roles r CROSS JOIN (VALUES ${rows.join(', ')}) sorts (sort, stored, letter)
LEFT JOIN pg_default_acl ON defaclrole = r.oid AND defaclobjtype = stored AND defaclnamespace = ${namespace}
WHERE rolname = ${creators ? `ANY (${textArray(creators)})` : 'current_user'}`,
  };
}

/** Since version 16 a membership has a row for each grantor, and a superuser grants as the first one, whose number is 10. */
function selectGroups(names: readonly string[]): string {
  return `SELECT asked, quote_ident(rolname) AS target, '' AS prefix, false AS "isImplicit", false AS "hasColumnGrants",
  ARRAY['${MEMBER}'] AS all, current_setting('server_version_num')::int < 160000 OR (current_setting('is_superuser')::bool
    AND NOT EXISTS (SELECT FROM pg_auth_members WHERE roleid = r.oid AND grantor <> 10)) AS "actsAsOwner",
  ARRAY(SELECT jsonb_build_object('role', pg_get_userbyid(member), 'privilege', '${MEMBER}', 'grantable', admin_option)
    FROM pg_auth_members WHERE roleid = r.oid ORDER BY 1) AS grants
FROM pg_roles r, unnest(${textArray(names)}) asked WHERE rolname = asked::name ORDER BY target`;
}

export function resourceOf({ prefix, target }: Acl): string {
  return `postgresql-privileges:${prefix}${target}`;
}

export function grantee(role: string): string {
  return role === 'public' ? 'PUBLIC' : identifier(role);
}

/** The statements that turn one list of the object's grants into the other. */
export function statementsBetween({ prefix, target }: Acl, from: readonly Grant[], to: readonly Grant[]): string[] {
  const find = (list: readonly Grant[], { role, privilege }: Grant): Grant | undefined =>
    list.find((other) => other.role === role && other.privilege === privilege);
  const byForm = new Map<string, { privileges: string[]; spell: (what: string) => string }>();
  const add = ({ role, privilege }: Grant, verb: 'GRANT' | 'REVOKE', ofOption: boolean): void => {
    const option = privilege === MEMBER ? 'ADMIN OPTION' : 'GRANT OPTION';
    const spell = (what: string): string =>
      verb === 'GRANT'
        ? `${prefix}GRANT ${what} TO ${grantee(role)}${ofOption ? ` WITH ${option}` : ''}`
        : `${prefix}REVOKE ${ofOption ? `${option} FOR ` : ''}${what} FROM ${grantee(role)}`;
    const key = `${verb} ${ofOption} ${role}`;
    byForm.set(key, { spell, privileges: [...(byForm.get(key)?.privileges ?? []), privilege] });
  };
  for (const old of from) {
    const kept = find(to, old);
    if (!kept || (old.grantable && !kept.grantable)) add(old, 'REVOKE', kept !== undefined);
  }
  for (const wanted of to) {
    const old = find(from, wanted);
    if (!old || (wanted.grantable && !old.grantable)) add(wanted, 'GRANT', wanted.grantable);
  }
  return Array.from(byForm.values(), ({ privileges, spell }) =>
    spell(privileges[0] === MEMBER ? target : `${privileges.join(', ')} ON ${target}`),
  );
}
