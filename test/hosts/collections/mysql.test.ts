import { expect, test } from 'vitest';
import { compareWithCollection, type Step } from './compare.ts';

const packages = ['mariadb-server', 'python3-pymysql'];
const socket = '/run/mysqld/mysqld.sock';
const START = `systemctl start mariadb; printf '[client]\\nsocket = ${socket}\\n' >/root/.my.cnf`;

const sql = (text: string): string => `mariadb -NB --default-character-set=utf8mb4 <<'END'\n${text}\nEND`;

const stepsOf =
  (module: string, fields: string[]) =>
  (name: string, args: object, more: Partial<Step> & { check?: boolean } = {}): Step => ({
    name: `${module}: ${name}`,
    task: { [`community.mysql.mysql_${module}`]: args, check_mode: more.check ?? false },
    fields,
    ...more,
  });

const once = { converges: false };
const fails = { converges: false, fields: [] };
const DATABASES = sql(
  'SELECT schema_name, default_collation_name FROM information_schema.schemata ORDER BY HEX(schema_name)',
);
const ACCOUNTS = `mariadb -NBr <<'END' | mariadb -NB | grep -v '^GRANT .*([^)]*) ON' | sort
SELECT CONCAT('SHOW CREATE USER ', QUOTE(user), '@', QUOTE(host), '; SHOW GRANTS FOR ', QUOTE(user), '@', QUOTE(host), ';')
FROM mysql.user WHERE is_role = 'N'
END
${sql('SELECT user, table_name, table_priv FROM mysql.tables_priv ORDER BY 1, 2; SELECT user, column_name, column_priv FROM mysql.columns_priv ORDER BY 1, 2')}`;

function querySteps(): Step[] {
  const step = stepsOf('query', ['query_result', 'rowcount', 'executed_queries']);
  const query = (name: string, text: unknown, args: object = {}, more: object = {}): Step =>
    step(name, { query: text, login_db: 'notes', ...args }, { ...once, ...more });
  const rows = sql('SELECT * FROM notes.t ORDER BY 1');
  const values = { fields: ['query_result', 'rowcount'] };
  return [
    query('create', 'CREATE TABLE t (id int PRIMARY KEY, note text, old varchar(9) CHARACTER SET latin1)'),
    query('insert', 'INSERT INTO t VALUES (%s, %s, %s)', { positional_args: [1, "it's; \\! 100%\n😀", 'é€'] }, values),
    query('named', "INSERT INTO t VALUES (%(id)s, CONCAT(%(note)s, '%%'), NULL) RETURNING id", {
      named_args: { id: -2, note: null },
    }),
    query('a list as argument', 'SELECT id, %s AS yes, %s AS half FROM t WHERE id IN %s', {
      positional_args: [true, 0.5, [1, 7]],
    }),
    query('check', 'DELETE FROM t', {}, { check: true, state: rows }),
    query('nothing updated', 'UPDATE t SET note = note;\n'),
    query('no rows', 'SELECT * FROM t WHERE false'),
    query('list', [
      'SET @n = 5',
      'SELECT @n AS n, t.* FROM t ORDER BY id -- end',
      "SHOW VARIABLES LIKE 'port'",
      'SHOW TABLES',
    ]),
    query(
      'types',
      `SELECT 9007199254740993 a, 2.5e0 b, 1 \`<"&>\`, NULL c, 'NULL' d, '' e, ' x | y ' f, '12' g, '0x41' h, JSON_OBJECT('k', 1) i, COUNT(*)`,
    ),
    query(
      'times',
      "SELECT DATE '2020-02-03' a, TIMESTAMP '2020-02-03 04:05:06.7' b, TIMESTAMP '2020-02-03 04:05:06' c",
    ),
    query('routine', ['CREATE PROCEDURE two() BEGIN SELECT 1 AS n; SELECT 2 AS m; END', 'CALL two()']),
    query('grant', "GRANT SELECT ON notes.* TO reader@localhost IDENTIFIED BY 'reader-secret'"),
    query('rolled back', ['DELETE FROM t', 'SELECT nonsense'], { single_transaction: true }, { ...fails, state: rows }),
    query('not rolled back', ['DELETE FROM t WHERE id < 0', 'SELECT nonsense'], {}, { ...fails, state: rows }),
    query('committed', ['INSERT INTO t (id) VALUES (3), (4)'], { single_transaction: true }),
    query('for the client', 'system true', {}, fails),
    step('settled', { query: 'SELECT count(*) AS n FROM notes.t' }),
  ];
}

test('databases, accounts and queries', async () => {
  const db = stepsOf('db', ['db', 'db_list']);
  const user = stepsOf('user', ['user', 'password_changed', 'attributes', 'msg']);
  const ran = { fields: ['db', 'db_list', 'executed_commands'] };
  const quiet = { fields: ['password_changed'] };
  const admin = { login_user: 'admin', login_password: 'ad"min #\\ secret', config_file: '' };
  const { runner } = await compareWithCollection({
    packages,
    setup: `${START}
${sql(`CREATE DATABASE old; CREATE DATABASE notes; CREATE DATABASE app; CREATE TABLE app.t (a int, b int, c int); CREATE PROCEDURE app.Tidy() SELECT 1;
GRANT ALL ON *.* TO admin@localhost IDENTIFIED BY 'ad"min #\\\\ secret' WITH GRANT OPTION;
CREATE USER ''@localhost, ''@elsewhere, many@a, many@b; CREATE USER secure@localhost REQUIRE SSL;
CREATE ROLE staff; CREATE USER member@localhost; GRANT staff TO member@localhost; GRANT ALL ON old.* TO member@localhost WITH GRANT OPTION;`)}
cat >/srv/admin.cnf <<'END'
[mysql]
table
[client]
user=admin
password=ad"min #\\ secret
END
printf '\\357\\273\\277CREATE TABLE plain (n int);\\nUSE app;\\nDROP TABLE t;\\n' >/srv/plain.sql
echo 'SELECT nonsense; CREATE TABLE packed AS SELECT 2 AS n;' | gzip >/srv/packed.sql.gz`,
    steps: [
      db('check', { name: 'shop' }, { ...once, check: true, state: DATABASES }),
      db('create', { name: 'shop', encoding: 'utf8', collation: 'utf8_general_ci', login_unix_socket: socket }, ran),
      db('several', { db: ['Shop', "o'd-d %", 'shop'], ...admin }, ran),
      db('from a file', { name: 'one, two', config_file: '/srv/admin.cnf', sql_log_bin: false }, ran),
      db(
        'implicit',
        { name: 'three', login_user: 'nobody', login_password: 'wrong-secret', check_implicit_admin: true },
        ran,
      ),
      db('wrong login', { name: 'four', ...admin, login_password: 'wrong-secret' }, fails),
      db('wrong encoding', { name: 'four', encoding: 'nonsense' }, fails),
      db('drop', { name: ['old', 'never'], state: 'absent' }, ran),
      db('import', { name: 'loaded', state: 'import', target: '/srv/plain.sql', login_unix_socket: socket }, once),
      db('broken', { name: 'loaded', state: 'import', target: '/srv/packed.sql.gz', login_unix_socket: socket }, fails),
      db(
        'no dump',
        { name: 'loaded', state: 'import', target: '/srv/missing.sql' },
        { ...fails, state: sql('SHOW TABLES IN loaded; SHOW TABLES IN app') },
      ),

      user('check', { name: 'shop', password: 'first-secret' }, { ...fails, check: true, state: ACCOUNTS }),
      user(
        'create',
        { name: 'shop', password: 'first-secret', priv: 'shop.*:ALL/app.t:SELECT' },
        { ...once, state: ACCOUNTS },
      ),
      user('password', { name: 'shop', password: "sec'ond \\ é" }),
      user('on create', { name: 'shop', password: 'third-secret', update_password: 'on_create' }),
      user(
        'fewer',
        { name: 'shop', priv: { 'shop.*': 'SELECT, insert,GRANT' } },
        { ...once, ...quiet, state: ACCOUNTS },
      ),
      user('append', { name: 'shop', priv: 'shop.*:UPDATE/`my\\_%`.*:SELECT', append_privs: true }, quiet),
      user('subtract', { name: 'shop', priv: 'shop.*:INSERT,GRANT,DROP', subtract_privs: true }, quiet),
      user('hash', {
        name: "o'dd",
        host: '10.%',
        password: `*${'0A'.repeat(20)}`,
        encrypted: true,
        priv: '*.*:ALL,GRANT',
      }),
      user('within all', { name: "o'dd", host: '10.%', priv: '*.*:SELECT', append_privs: true }, quiet),
      user('not from all', { name: "o'dd", host: '10.%', priv: '*.*:SELECT', subtract_privs: true }, quiet),
      user('synonyms', {
        name: 'monitor',
        host: 'HOST.example',
        priv: '*.*:REPLICATION CLIENT,PROCESS,REPLICATION SLAVE/app.*:ALL PRIVILEGES',
      }),
      user('a full list', {
        name: 'full',
        priv: 'app.t:SELECT,INSERT,UPDATE,DELETE,CREATE,DROP,REFERENCES,INDEX,ALTER,CREATE VIEW,SHOW VIEW,TRIGGER,DELETE HISTORY',
      }),
      user('columns', { name: 'columns', priv: 'app.t:SELECT (b, a),UPDATE (c),INSERT' }, { ...once, state: ACCOUNTS }),
      user('other columns', { name: 'columns', priv: 'app.t:SELECT (a),INSERT (b)' }, quiet),
      user('routine', { name: 'caller', priv: 'PROCEDURE app.tidy:EXECUTE' }),
      user('only usage', { name: 'member', priv: '*.*:USAGE' }),
      user('plugin', { name: 'local', plugin: 'unix_socket' }),
      user(
        'other plugin',
        { name: 'caller', plugin: 'mysql_native_password', plugin_hash_string: `*${'1B'.repeat(20)}` },
        quiet,
      ),
      user('tls', { name: 'remote', host: '%', tls_requires: { subject: '/CN=a', ISSUER: '/CN=b' } }),
      user('x509', {
        name: 'certified',
        tls_requires: { X509: null },
        resource_limits: { MAX_USER_CONNECTIONS: 4 },
        locked: true,
      }),
      user('no tls', { name: 'secure' }),
      user('lock', { name: 'secure', locked: true }),
      user('all hosts', { name: 'many', host_all: true, password: 'many-secret' }),
      user('all of none', { name: 'nobody', host_all: true }, fails),
      user('no table', { name: 'secure', priv: 'app.nothing:SELECT' }, fails),
      user('anonymous', { name: '', host_all: true, state: 'absent' }),
      user('nobody', { name: 'nobody', state: 'absent' }),
      ...querySteps(),
    ],
    state: `${DATABASES}\n${ACCOUNTS}`,
  });
  expect(runner['user: create']!.state).toContain('GRANT ALL PRIVILEGES ON `shop`.* TO `shop`@`localhost`');
  expect(runner['query: settled']!.result.query_result).toEqual([[{ n: 3 }]]);
});
