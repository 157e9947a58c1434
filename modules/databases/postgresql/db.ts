import { posix } from 'node:path';
import { arg, defineModule, fail, Unsupported } from 'playbook-runner';
import type { ArgsOf, Inverse, Plan, Reader, Task } from 'playbook-runner';
import { doubtingFailure, undoCanLogIn } from '../shared/client.ts';
import { checkDump, loadDump } from '../shared/dump-file.ts';
import { asPlanned, cannotUndo, runStatements, undoWith } from '../shared/statements.ts';
import {
  commentOn,
  CONTENTS,
  identifier,
  literal,
  loginArgs,
  lookUp,
  printing,
  psql,
  serverResources,
} from './psql.ts';
import { existingRoles, roleExists } from './roles.ts';

const specs = {
  name: arg.string({ required: true, aliases: ['db'], doc: 'The database.' }),
  state: arg.choice(['absent', 'present', 'restore'], {
    default: 'present',
    doc: 'Whether it should exist. restore runs target in it, every time.',
  }),
  owner: arg.string({ doc: 'The role that owns it.' }),
  template: arg.string({ doc: 'The database of which a new one is a copy.' }),
  encoding: arg.string({ doc: 'Its encoding. Like its locales, that cannot be changed later.' }),
  lc_collate: arg.string({ doc: 'Its locale for sorting.' }),
  lc_ctype: arg.string({ doc: 'Its locale for classes of characters.' }),
  icu_locale: arg.string({ doc: 'Its ICU locale.' }),
  locale_provider: arg.string({ doc: 'libc or icu.' }),
  conn_limit: arg.string({ doc: 'How many connections it takes; -1 for any number.' }),
  tablespace: arg.string({ doc: 'Its default tablespace.' }),
  comment: arg.string({ doc: 'Its comment.' }),
  force: arg.bool({ default: false, doc: 'End its sessions in order to drop it.' }),
  target: arg.path({ doc: 'For restore: a file of SQL, which may end in .gz, .bz2 or .xz.' }),
  maintenance_db: arg.string({ default: 'postgres', doc: 'The database to log in to.' }),
  ...loginArgs,
};

type Args = ArgsOf<typeof specs>;

const FIXED = ['encoding', 'lc_collate', 'lc_ctype', 'icu_locale', 'locale_provider'] as const;
const ALTERABLE = ['owner', 'conn_limit', 'tablespace', 'comment'] as const;

type Database = Readonly<Record<(typeof FIXED | typeof ALTERABLE)[number], string>>;

interface Found {
  readonly database: Database | null;
  readonly template: Database | null;
  /** The server's own name for the encoding that is asked for. */
  readonly encoding: string;
  readonly user: string;
  readonly roles: readonly string[];
}

interface State extends Omit<Found, 'roles'> {
  readonly server: string;
  readonly lacksOwner: boolean;
  readonly canUndo: boolean;
}

interface Restoring {
  readonly target: string;
  readonly problem: Plan['problem'];
}

const HOLDS_DATA = `SELECT 'it holds data' WHERE EXISTS (SELECT FROM pg_largeobject_metadata) OR 16384 <= ANY (
  SELECT oid FROM pg_class UNION ALL SELECT oid FROM pg_proc UNION ALL SELECT oid FROM pg_type
  UNION ALL SELECT oid FROM pg_namespace UNION ALL SELECT oid FROM pg_publication)`;

export default defineModule({
  name: 'postgresql_db',
  manages: 'postgresql-database',
  summary: 'Create, alter, drop or restore a PostgreSQL database.',
  args: specs,
  returns: { db: 'Its name.', executed_commands: 'The statements that change it.' },
  notes: ['The PostgreSQL modules need psql on the host, and a server of version 12 or later.'],
  example: `- postgresql_db:
    name: shop
    owner: shop
  become: true
  become_user: postgres`,
  read: (args, host, task) =>
    doubtingFailure<State | Restoring>(host, () =>
      args.state === 'restore' ? readRestoring(args, host) : readDatabase(args, host, task),
    ),
  plan(args, state): Plan {
    if (!('target' in state)) return planDatabase(args, state);
    const load = { client: psql(args, args.name, true), database: args.name, path: state.target, resource: CONTENTS };
    return { changes: [loadDump.plan(load)], problem: state.problem };
  },
});

async function readRestoring(args: Args, host: Reader): Promise<Restoring> {
  const target = args.target || `${args.name}.sql`;
  if (['.tar', '.pgc', '.dir'].includes(posix.extname(target))) throw new Unsupported("a dump in pg_restore's formats");
  if (args.session_role) throw new Unsupported('session_role for a restore');
  host.forecast?.dependOn([...serverResources(args), `postgresql-database:${args.name}`]);
  const [problem] = await Promise.all([
    checkDump(host, target),
    lookUp(host, psql(args, args.maintenance_db), { select: 'NULL' }),
  ]);
  return { target, problem };
}

/** The columns for ICU differ between releases, so they are taken from the row as JSON. */
function selectDatabase(name: string): string {
  return `SELECT json_build_object('owner', pg_get_userbyid(datdba), 'encoding', pg_encoding_to_char(encoding),
  'lc_collate', datcollate, 'lc_ctype', datctype, 'icu_locale', coalesce(columns->>'datlocale', columns->>'daticulocale', ''),
  'locale_provider', CASE columns->>'datlocprovider' WHEN 'i' THEN 'icu' WHEN 'b' THEN 'builtin' ELSE 'libc' END,
  'conn_limit', datconnlimit::text, 'tablespace', (SELECT spcname FROM pg_tablespace WHERE oid = dattablespace),
  'comment', coalesce(shobj_description(d.oid, 'pg_database'), ''))
FROM pg_database d, to_jsonb(d) columns WHERE datname = ${literal(name)}`;
}

async function readDatabase(args: Args, host: Reader, task: Task): Promise<State> {
  const { name, owner, conn_limit } = args;
  if (conn_limit && !/^-?\d+$/.test(conn_limit)) fail(`conn_limit must be a whole number, not "${conn_limit}"`);
  host.forecast?.dependOn(serverResources(args));
  const client = psql(args, args.maintenance_db);
  const template = args.template || 'template1';
  const select = `SELECT json_build_object('database', (${selectDatabase(name)}), 'template', (${selectDatabase(template)}),
  'encoding', pg_encoding_to_char(pg_char_to_encoding(${literal(args.encoding ?? '')})),
  'user', current_user, 'roles', ${existingRoles(owner ? [owner] : [])})`;
  const [{ server, found }, canUndo] = await Promise.all([
    lookUp<Found>(host, client, { select }),
    undoCanLogIn(host, client, task),
  ]);
  const database = asPlanned(host, server, `postgresql-database:${name}`, found.database);
  const isWanted = args.state === 'present';
  return {
    ...found,
    server,
    canUndo,
    database,
    template: isWanted && !database ? asPlanned(host, server, `postgresql-database:${template}`, found.template) : null,
    lacksOwner: isWanted && !!owner && owner !== database?.owner && !roleExists(host, server, owner, found.roles),
  };
}

function planDatabase(args: Args, state: State): Plan {
  const { name } = args;
  const before = state.database;
  const after = args.state === 'absent' ? null : wantedDatabase(args, state);
  const statements = statementsFor(args, before, after);
  const problem = after ? problemOf(args, state, after) : undefined;
  const result = { db: name, executed_commands: statements };
  if (statements.length === 0) return { changes: [], problem, result: { ...result, changed: problem !== undefined } };
  const change = runStatements.plan({
    client: psql(args, args.maintenance_db),
    statements,
    failure: 'Database query failed',
    differences: [{ subject: `PostgreSQL database ${name}`, before: before ?? undefined, after: after ?? undefined }],
    scope: state.server,
    leaves: [[`postgresql-database:${name}`, after]],
    undo: [inverseOf(args, state, after)],
  });
  return { changes: [change], problem, result };
}

function wantedDatabase(args: Args, { database, template, user, encoding }: State): Database {
  const base = database ?? { ...template, owner: user, conn_limit: '-1', comment: '' };
  const given = [...FIXED, ...ALTERABLE].filter((key) => args[key] || (key === 'comment' && args[key] === ''));
  return {
    ...base,
    ...Object.fromEntries(given.map((key) => [key, args[key]])),
    ...(args.encoding && { encoding: encoding || args.encoding }),
  } as Database;
}

function problemOf(args: Args, { database, template, lacksOwner }: State, after: Database): Plan['problem'] {
  const fixed = database && FIXED.find((key) => database[key] !== after[key]);
  if (fixed) {
    const what = fixed === 'encoding' ? 'database encoding' : fixed.toUpperCase();
    return { message: `Changing ${what} is not supported. Current ${fixed}: ${database[fixed]}` };
  }
  if (lacksOwner) return { message: `Database query failed: role "${args.owner}" does not exist` };
  if (database || template) return undefined;
  return { message: `Database query failed: template database "${args.template || 'template1'}" does not exist` };
}

function statementsFor(args: Args, before: Database | null, after: Database | null): string[] {
  const { name, comment } = args;
  if (!after) return before ? [`DROP DATABASE ${identifier(name)}${args.force ? ' WITH (FORCE)' : ''}`] : [];
  if (before) return alterations(name, before, after);
  const clause = (key: keyof Database | 'template', quote: (text: string) => string): string[] =>
    args[key] ? [key.toUpperCase(), quote(args[key])] : [];
  const create = [
    `CREATE DATABASE ${identifier(name)}`,
    ...clause('owner', identifier),
    ...clause('template', identifier),
    ...FIXED.flatMap((key) => clause(key, literal)),
    ...clause('tablespace', identifier),
    ...(args.conn_limit ? [`CONNECTION LIMIT ${args.conn_limit}`] : []),
  ];
  return [create.join(' '), ...(comment ? [commentOn('DATABASE', name, comment)] : [])];
}

function alterations(name: string, from: Database, to: Database): string[] {
  const alter = `ALTER DATABASE ${identifier(name)}`;
  const statements = {
    owner: `${alter} OWNER TO ${identifier(to.owner)}`,
    conn_limit: `${alter} CONNECTION LIMIT ${to.conn_limit}`,
    tablespace: `${alter} SET TABLESPACE ${identifier(to.tablespace)}`,
    comment: commentOn('DATABASE', name, to.comment),
  };
  return ALTERABLE.filter((key) => from[key] !== to[key]).map((key) => statements[key]);
}

function inverseOf(args: Args, { database: before, canUndo }: State, after: Database | null): Inverse {
  const { name } = args;
  const client = psql(args, args.maintenance_db);
  if (!after) return cannotUndo(client, 'database', name, 'it was dropped with its data');
  return undoWith(client, canUndo, {
    kind: 'database',
    name,
    state: printing(client, { select: selectDatabase(name) }),
    statements: before ? alterations(name, after, before) : [`DROP DATABASE ${identifier(name)}`],
    obstacle: before ? undefined : printing(psql(args, name), { select: HOLDS_DATA }),
  });
}
