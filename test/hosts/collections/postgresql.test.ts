import { expect, test } from 'vitest';
import { compareWithCollection, type Step } from './compare.ts';

const packages = ['postgresql', 'python3-psycopg2'];
const START = `pg_dropcluster --stop 15 main
pg_createcluster --locale C.UTF-8 -o fsync=off 15 main >/dev/null
sed -i '1i local all postgres trust' /etc/postgresql/15/main/pg_hba.conf
systemctl start postgresql@15-main`;

const sql = (text: string, database = 'postgres'): string =>
  `psql -U postgres -XqAt -v ON_ERROR_STOP=1 -d ${database} <<'END'\n${text}\nEND`;

const stepsOf =
  (module: string, fields: string[], common: object = {}) =>
  (name: string, args: object, more: Partial<Step> & { check?: boolean } = {}): Step => ({
    name: `${module}: ${name}`,
    task: { [`community.postgresql.postgresql_${module}`]: { ...common, ...args }, check_mode: more.check ?? false },
    fields,
    ...more,
  });

const once = { converges: false };
const fails = { converges: false, fields: [] };
const ODD = "o'd d\\;:x";
const ROLES =
  sql(`SELECT rolname, rolsuper, rolinherit, rolcreaterole, rolcreatedb, rolcanlogin, rolreplication, rolbypassrls,
  rolconnlimit, rolvaliduntil, left(rolpassword, 5), shobj_description(oid, 'pg_authid') FROM pg_authid ORDER BY 1`);
const DATABASES =
  sql(`SELECT datname, datdba::regrole, encoding, datcollate, datctype, datlocprovider, daticulocale, datconnlimit,
  (SELECT spcname FROM pg_tablespace WHERE oid = dattablespace), shobj_description(oid, 'pg_database') FROM pg_database ORDER BY 1`);
const EXTENSIONS = sql(
  "SELECT extname, extversion, extnamespace::regnamespace, obj_description(oid, 'pg_extension') FROM pg_extension ORDER BY 1",
  'shop',
);

test('roles, databases and extensions', async () => {
  const user = stepsOf('user', ['user', 'user_removed']);
  const db = stepsOf('db', ['db']);
  const ext = stepsOf('ext', ['db', 'ext', 'prev_version', 'version', 'queries'], { login_db: 'shop' });
  const ran = { fields: ['db', 'executed_commands'] };
  const logsIn = (name: string, password: string): string =>
    `PGPASSWORD='${password}' psql -h 127.0.0.1 -U ${name} -XAtc 'select current_user' postgres`;
  const asManager = {
    login_user: 'manager',
    login_password: 'manager-secret',
    login_host: '127.0.0.1',
    login_db: 'postgres',
  };
  const { runner } = await compareWithCollection({
    packages,
    setup: `${START}
install -d -o postgres /srv/space
${sql(`CREATE TABLESPACE space LOCATION '/srv/space'; CREATE USER manager CREATEROLE PASSWORD 'manager-secret';
CREATE USER gone; CREATE USER busy; CREATE DATABASE held OWNER busy; CREATE DATABASE old;
SET password_encryption = md5; CREATE USER dated PASSWORD 'dated-secret';`)}
echo 'CREATE TABLE plain (n int); SELECT nonsense; INSERT INTO plain VALUES (1);' >/srv/plain.sql
echo 'CREATE TABLE packed AS SELECT 2 AS n;' | gzip >/srv/packed.sql.gz`,
    steps: [
      user('check', { name: 'shop', password: 'first-secret' }, { ...once, check: true, state: ROLES }),
      user(
        'create',
        { name: 'shop', password: 'first-secret', conn_limit: 5 },
        { ...once, state: logsIn('shop', 'first-secret') },
      ),
      user('password', { name: 'shop', password: 'second-secret' }, { state: logsIn('shop', 'second-secret') }),
      user('flags', { user: 'shop', role_attr_flags: 'createdb,NOINHERIT', conn_limit: -1, expires: 'Jan 31 2040' }),
      user('odd', {
        name: ODD,
        password: "it's \\ $$ :x",
        comment: "a 'comment'",
        role_attr_flags: 'NOLOGIN,BYPASSRLS',
      }),
      user('unicode', { name: 'uni', password: 'pä\u00adss\u00a0wörd\u2168' }, { state: logsIn('uni', 'päss wördIX') }),
      user('md5 given', { name: 'hashed', password: `md5${'0a'.repeat(16)}`, expires: 'infinity' }),
      user('md5 stored', { name: 'dated', password: 'dated-secret' }),
      user('soon without', { name: 'open', password: 'short-lived' }, once),
      user('without password', { name: 'open', password: '' }),
      user('kept', {
        name: 'shop',
        password: 'other-secret',
        no_password_changes: true,
        role_attr_flags: 'REPLICATION',
      }),
      user('unencrypted', { name: 'plain', password: 'plain-secret', encrypted: false }, fails),
      user('bad flag', { name: 'shop', role_attr_flags: 'FLY' }, fails),
      user('by a manager', { name: 'managed', password: 'managed-secret', ...asManager }, once),
      user('wrong login', { name: 'x', ...asManager, login_password: 'wrong-secret' }, fails),
      user('as a role', { name: 'x', role_attr_flags: 'SUPERUSER', session_role: 'manager' }, fails),
      user('drop', { name: 'gone', state: 'absent' }),
      user('drop in use', { name: 'busy', state: 'absent' }, fails),
      user('leave in use', { name: 'busy', state: 'absent', fail_on_user: false }),

      db('check', { name: 'shop' }, { ...once, check: true, state: DATABASES }),
      db(
        'create',
        { name: 'shop', owner: 'shop', encoding: 'UTF-8', login_unix_socket: '/run/postgresql', port: 5432 },
        ran,
      ),
      db(
        'latin',
        { db: 'latin', template: 'template0', encoding: 'latin1', lc_collate: 'C', lc_ctype: 'C', conn_limit: 3 },
        ran,
      ),
      db(
        'icu',
        { name: 'icu', template: 'template0', locale_provider: 'icu', icu_locale: 'de', comment: 'German' },
        ran,
      ),
      db('odd', { name: ODD, owner: ODD }, ran),
      db('alter', { name: 'held', owner: 'busy', conn_limit: '7', tablespace: 'space', comment: "it's" }, ran),
      db('encoding', { name: 'shop', encoding: 'LATIN1' }, fails),
      db('no owner', { name: 'other', owner: 'nobody' }, fails),
      db('drop', { name: 'old', state: 'absent', force: true }, ran),
      db('restore', { name: 'shop', state: 'restore', target: '/srv/plain.sql' }, { ...once, fields: ['rc', 'msg'] }),
      db(
        'packed',
        { name: 'shop', state: 'restore', target: '/srv/packed.sql.gz' },
        { ...fails, state: sql('TABLE plain; TABLE packed', 'shop') },
      ),
      db('no dump', { name: 'shop', state: 'restore', target: '/srv/missing.sql' }, fails),

      ext('check', { name: 'citext' }, { ...once, check: true, state: EXTENSIONS }),
      ext('create', { name: 'uuid-ossp', schema: 'public', comment: 'ids' }),
      ext('old', { name: 'hstore', version: '1.4' }, once),
      ext('any version', { name: 'hstore' }),
      ext('update', { name: 'hstore', version: '1.6' }, once),
      ext('latest', { name: 'hstore', version: 'latest' }),
      ext('back', { name: 'hstore', version: '1.4' }, fails),
      ext('needs another', { name: 'earthdistance' }, fails),
      ext('cascade', { name: 'earthdistance', cascade: true }, { ...once, state: EXTENSIONS }),
      ext('drop', { name: 'cube', state: 'absent', cascade: true }),
      ext('unknown', { name: 'nonsense' }, fails),
    ],
    state: `${ROLES}\n${DATABASES}\n${EXTENSIONS}`,
    kept: sql('SELECT rolname, rolpassword FROM pg_authid ORDER BY 1'),
  });
  expect(runner['user: unicode']).toMatchObject({ status: 'changed', state: 'uni\n' });
});

function querySteps(): Step[] {
  const fields = ['query', 'query_list', 'query_result', 'query_all_results', 'rowcount', 'statusmessage'];
  const step = stepsOf('query', fields, { login_db: 'postgres' });
  const query = (name: string, text: unknown, args: object = {}, more: object = {}): Step =>
    step(name, { query: text, ...args }, { ...once, ...more });
  const rows = sql('SELECT * FROM app.t ORDER BY 1');
  return [
    query('create', 'CREATE TABLE t (id int PRIMARY KEY, note text, tags int[])', { search_path: ['app', 'public'] }),
    query('insert', 'INSERT INTO app.t VALUES (%s, %s, %s)', { positional_args: [1, "it's; 100% :USER", [1, 2]] }),
    query('named', "INSERT INTO app.t VALUES (%(id)s, %(note)s || '%%') RETURNING id, note", {
      named_args: { id: -2, note: null },
    }),
    query(
      'backslash',
      'SELECT %s AS text, %s AS yes, %s AS half',
      { positional_args: ['a\\b\n\\! x', true, 0.5] },
      { fields: ['query_result'] },
    ),
    query('check', 'DELETE FROM app.t', {}, { check: true, state: rows }),
    query('nothing updated', 'UPDATE app.t SET note = note WHERE false'),
    query('no rows', 'SELECT * FROM app.t WHERE false'),
    query('list', ['UPDATE app.t SET tags = NULL WHERE id = -2', 'TABLE app.t;', 'SHOW port']),
    query('several', 'CREATE TEMP TABLE u AS SELECT 1 AS n; /* a; /* b */ */ SELECT n, $x$;$x$ AS s FROM u -- end;'),
    query('several without rows', 'SELECT 1; DO $$ BEGIN PERFORM 1; END $$;'),
    query(
      'types',
      `SELECT 1::int2 a, 9007199254740993 b, 1.50::numeric(4,2) c, 2::float8 d, false e, NULL f, '' g, E'x\\n|y ' h,
        '{"k": [1, 2.5, null]}'::jsonb i, ARRAY['a b', NULL, 'NULL', '"'] j, ARRAY[[1], [2]] k, 'é'::varchar(3) l, 26::oid m, '10.0.0.1'::inet n`,
    ),
    query(
      'times',
      `SELECT date '2020-02-03' a, timestamp '2020-02-03 04:05:06.7' b, timestamptz '2020-02-03 04:05:06+00' c,
        interval '1 year 2 mons 3 days 04:05:06.5' d, interval '-1 hour' e, interval '1 day' f`,
    ),
    query('call', 'CALL twice(4)'),
    query('explain', 'EXPLAIN (COSTS OFF, FORMAT JSON) SELECT 1'),
    query('vacuum', 'VACUUM app.t', { autocommit: true }),
    query('vacuum in a transaction', 'VACUUM app.t', {}, fails),
    query('rolled back', ['DELETE FROM app.t', 'SELECT 1 / 0'], {}, { ...fails, state: rows }),
    query('too few', 'SELECT %s, %s', { positional_args: [1] }, fails),
    query('for psql', '\\echo hello', {}, fails),
    step('settled', { query: 'SELECT count(*) FROM app.t' }),
  ];
}

test('privileges and queries', async () => {
  const privs = stepsOf('privs', [], { login_db: 'shop', roles: 'reader' });
  const lists = [
    ['pg_class', 'rel', "relnamespace::regnamespace::text IN ('public', 'app')"],
    ['pg_proc', 'pro', 'oid > 16383'],
    ['pg_type', 'typ', "typname = 'mood'"],
    ['pg_namespace', 'nsp', 'true'],
    ['pg_database', 'dat', 'true'],
    ['pg_language', 'lan', 'true'],
    ['pg_tablespace', 'spc', 'true'],
    ['pg_foreign_data_wrapper', 'fdw', 'true'],
    ['pg_foreign_server', 'srv', 'true'],
    ['pg_attribute', 'att', 'attrelid > 16383 AND attacl IS NOT NULL'],
  ].map(
    ([table, prefix, where]) =>
      `SELECT ${prefix}name, ${prefix}acl IS NULL, ARRAY(SELECT unnest(${prefix}acl)::text ORDER BY 1) FROM ${table} WHERE ${where} ORDER BY 1, 3;`,
  );
  const state = sql(
    `${lists.join('\n')}
SELECT defaclrole::regrole::text, defaclnamespace::regnamespace::text, defaclobjtype, defaclacl FROM pg_default_acl ORDER BY 1, 2, 3;
SELECT roleid::regrole::text, member::regrole::text, admin_option FROM pg_auth_members ORDER BY 1, 2;`,
    'shop',
  );
  const { runner } = await compareWithCollection({
    packages,
    setup: `${START}
${sql(`CREATE USER shop PASSWORD 'shop-secret'; CREATE USER reader; CREATE USER writer; CREATE USER "Odd 'one'"; CREATE ROLE staff; CREATE ROLE alumni ROLE reader;
CREATE DATABASE shop OWNER shop; CREATE DATABASE spare;
CREATE SCHEMA app; CREATE PROCEDURE twice(INOUT n int) LANGUAGE sql AS 'SELECT n * 2';`)}
${sql(
  `CREATE FOREIGN DATA WRAPPER wrapper; CREATE SERVER remote FOREIGN DATA WRAPPER wrapper; SET ROLE shop;
CREATE SCHEMA app; CREATE SCHEMA bare; CREATE TABLE orders (id serial, total int); CREATE TABLE "Odd 'one'" (); CREATE TABLE app.one (id serial);
CREATE VIEW app.two AS SELECT 1; CREATE TYPE mood AS ENUM ('good'); CREATE TABLE secrets (a int, b int); GRANT SELECT (a), UPDATE ON secrets TO reader;
CREATE FUNCTION add(int, mood) RETURNS int RETURN 1; CREATE FUNCTION add(text) RETURNS int RETURN 1;
CREATE FUNCTION app.f() RETURNS int RETURN 1; CREATE PROCEDURE app.p(int) LANGUAGE sql AS 'SELECT 1';
ALTER DEFAULT PRIVILEGES IN SCHEMA bare GRANT ALL ON TABLES TO writer; ALTER DEFAULT PRIVILEGES IN SCHEMA bare GRANT USAGE ON TYPES TO writer;`,
  'shop',
)}`,
    steps: [
      privs('check', { privs: 'SELECT', objs: 'orders' }, { ...once, check: true, state }),
      privs('tables', { privs: 'select,INSERT', objs: "orders,Odd 'one'", roles: "reader,Odd 'one'" }),
      privs('option', { privs: 'ALL', objs: 'orders', roles: 'writer', grant_option: true }, { ...once, state }),
      privs('option kept', { privs: 'SELECT', objs: 'orders', roles: 'writer' }),
      privs('option taken', { privs: 'UPDATE', objs: 'orders', roles: 'writer', grant_option: false }),
      privs('revoke', { privs: 'DELETE,TRUNCATE', objs: 'orders', roles: 'writer', state: 'absent' }),
      privs('columns', { privs: 'ALL', objs: 'secrets', state: 'absent' }),
      privs('schema of tables', { privs: 'SELECT', objs: 'ALL_IN_SCHEMA', schema: 'app' }),
      privs('empty schema', { privs: 'SELECT', objs: 'ALL_IN_SCHEMA', schema: 'bare' }),
      privs('sequences', { privs: 'USAGE', type: 'sequence', objs: 'ALL_IN_SCHEMA' }),
      privs('by the owner', {
        privs: 'ALL',
        type: 'sequence',
        objs: 'one_id_seq',
        schema: 'app',
        login_user: 'shop',
        login_password: 'shop-secret',
        login_host: 'localhost',
      }),
      privs('function', {
        privs: 'EXECUTE',
        type: 'function',
        objs: 'add(int:mood)',
        roles: 'public',
        state: 'absent',
      }),
      privs('functions', { privs: 'ALL', type: 'function', objs: 'ALL_IN_SCHEMA', schema: 'app' }),
      privs('procedure', { privs: 'EXECUTE', type: 'procedure', objs: 'p(int)', schema: 'app' }),
      privs('type', { privs: 'USAGE', type: 'type', objs: 'mood' }),
      privs('what the owner has', { privs: 'ALL', type: 'database', roles: 'shop' }),
      privs('database', { privs: 'CONNECT,TEMP', type: 'database', objs: 'spare', roles: 'PUBLIC', state: 'absent' }),
      privs('schema', { privs: 'USAGE,CREATE', type: 'schema', objs: 'public,app' }),
      privs('language', { privs: 'USAGE', type: 'language', objs: 'plpgsql' }),
      privs('tablespace', { privs: 'CREATE', type: 'tablespace', objs: 'pg_default' }),
      privs('wrapper', { privs: 'ALL', type: 'foreign_data_wrapper', objs: 'wrapper' }),
      privs('server', { privs: 'USAGE', type: 'foreign_server', objs: 'remote' }),
      privs('group', { type: 'group', objs: 'staff', roles: 'reader,writer', admin_option: true }, once),
      privs('plain member', { type: 'group', objs: 'staff', roles: 'writer', admin_option: false }),
      privs('leave', { type: 'group', objs: 'alumni', state: 'absent' }),
      privs(
        'defaults',
        { privs: 'ALL', type: 'default_privs', objs: 'ALL_DEFAULT', grant_option: true },
        { ...once, state },
      ),
      privs('fewer defaults', { privs: 'SELECT', type: 'default_privs', objs: 'TABLES,SEQUENCES' }),
      privs('defaults anywhere', {
        privs: 'EXECUTE',
        type: 'default_privs',
        objs: 'FUNCTIONS',
        schema: 'not-specified',
        target_roles: 'shop,writer',
      }),
      privs('default schemas', { privs: 'USAGE', type: 'default_privs', objs: 'schemas' }),
      privs('no defaults', {
        privs: 'SELECT',
        type: 'default_privs',
        objs: 'TABLES',
        schema: 'bare',
        roles: 'writer',
        session_role: 'shop',
        state: 'absent',
      }),
      privs('missing role', { privs: 'SELECT', objs: 'orders', roles: 'nobody' }, once),
      privs('passed over', { privs: 'TRIGGER', objs: 'orders', roles: 'nobody,reader', fail_on_role: false }),
      privs('missing table', { privs: 'SELECT', objs: 'nothing' }, once),
      privs('wrong privilege', { privs: 'EXECUTE', objs: 'orders' }, once),
      privs('no objects', { privs: 'SELECT' }, once),
      ...querySteps(),
    ],
    state,
  });
  expect(Object.values(runner).filter(({ status }) => status === 'failed')).toHaveLength(8);
  expect(runner['query: settled']!.result.query_result).toEqual([{ count: 2 }]);
});
