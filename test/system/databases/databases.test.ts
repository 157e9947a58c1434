import { expect, test } from 'vitest';
import { resultsOf } from '../../unit/plan/support.ts';
import { bootHost, playbook, scratchProject } from '../support/lab.ts';

const TASKS = `
  - { name: servers, service: { name: "{{ item }}", state: started }, loop: [postgresql@15-main, mariadb] }
  - become_user: postgres
    block:
      - { name: role, postgresql_user: { name: "o'shop", password: hidden-horse } }
      - { name: role again, postgresql_user: { name: "o'shop", password: hidden-horse } }
      - { name: old role, postgresql_user: { name: old, password: hidden-pony, role_attr_flags: CREATEDB, expires: 2040-01-01 } }
      - { name: database, postgresql_db: { name: shop, owner: "o'shop" } }
      - { name: privileges, postgresql_privs: { login_db: postgres, roles: "o'shop,old", privs: SELECT, objs: t } }
      - { name: extension, postgresql_ext: { login_db: shop, name: citext } }
      - { name: rows, postgresql_query: { query: "SELECT %s AS n FROM t", positional_args: [1] }, register: rows }
  - module_defaults: { group/community.mysql.all: { login_unix_socket: /run/mysqld/mysqld.sock } }
    block:
      - { name: schema, ansible.mysql.mysql_db: { name: shop } }
      - { name: account, community.mysql.mysql_user: { name: "o'shop", password: hidden-horse, priv: "shop.*:ALL" } }
      - { name: account again, mysql_user: { name: "o'shop", priv: "shop.*:SELECT", append_privs: true } }
      - { name: old account, mysql_user: { name: old, password: hidden-pony, priv: "shop.*:SELECT" } }
      - { name: dropped account, mysql_user: { name: gone, state: absent } }
      - { name: count, mysql_query: { query: "SELECT 2 AS n, 'NULL' AS text, CONCAT(NULL) AS nothing" }, register: count }
  - { name: show, debug: { msg: "{{ rows.query_result + count.query_result[0] }}" } }
`;

/** The clients note their command lines. */
const SETUP = `systemctl start postgresql@15-main mariadb
runuser -u postgres -- psql -qc "CREATE USER old PASSWORD 'old'; CREATE TABLE t AS SELECT; GRANT INSERT ON t TO old"
mariadb -e "GRANT INSERT ON shop.* TO old@localhost IDENTIFIED VIA unix_socket OR mysql_native_password USING PASSWORD('old');
  GRANT SELECT ON shop.* TO gone@localhost IDENTIFIED BY 'gone' REQUIRE SSL"
install -m 666 /dev/null /var/log/lines
for program in psql mariadb; do
  printf '#!/bin/sh\\ncat /proc/[0-9]*/cmdline >>/var/log/lines 2>/dev/null\\nexec /usr/bin/%s "$@"\\n' $program >/usr/local/bin/$program
  chmod 755 /usr/local/bin/$program
done`;

const STATE = `cd /; runuser -u postgres -- /usr/bin/psql -Atc "SELECT rolname, rolpassword, rolcreatedb, nullif(rolvaliduntil, 'infinity')
  FROM pg_authid ORDER BY 1; SELECT datname FROM pg_database ORDER BY 1; SELECT relacl FROM pg_class WHERE relname = 't'"
/usr/bin/mariadb -Ne 'SHOW DATABASES; SELECT user, host FROM mysql.user ORDER BY 1; SHOW GRANTS FOR old@localhost; SHOW GRANTS FOR gone@localhost'`;

test('the database modules are planned, applied once and undone, and show no name or password to the host', async () => {
  const host = await bootHost({ packages: ['postgresql', 'mariadb-server'] });
  await host.sh(`set -e; cd /\n${SETUP}`);
  const before = await host.sh(STATE);
  const project = scratchProject({
    inventory: host.inventoryLine('deploy', 'a'),
    'site.yml': playbook(TASKS, { become: true }),
  });
  const planned = async (): Promise<Record<string, string>> => (await resultsOf(project)).statuses;

  const plan = await planned();
  expect(await host.sh(STATE)).toBe(before);
  const run = (await project.play(['--undoable', '--diff', '-v'])).succeeded();
  expect(run.statuses()).toMatchObject({ role: 'changed', 'role again': 'ok', 'account again': 'ok' });
  expect(plan).toEqual({ ...run.statuses(), extension: 'unknown', show: 'unknown' });
  expect(run.task('show').result).toEqual({ msg: [{ n: 1 }, { n: 2, text: 'NULL', nothing: null }] });
  expect(run.stdout).not.toContain('hidden-');
  expect((await project.play()).recap.a).toMatchObject({ changed: 0, failed: 0 });
  expect(await host.sh('PGPASSWORD=hidden-horse /usr/bin/psql -h 127.0.0.1 -U "o\'shop" -Atc "SELECT 1" shop')).toBe(
    '1\n',
  );
  expect(await host.sh('/usr/bin/mariadb -u "o\'shop" -phidden-horse -Ne "SELECT 1" shop')).toBe('1\n');
  expect(await host.sh("grep -rl 'hidden[-]' /var/lib/runner-undo-0 /var/tmp/runner-undo-* || true")).toBe('');

  (await project.runner(['undo'])).succeeded();
  expect(await host.sh(STATE)).toBe(before);
  expect(await host.sh("grep -ac 'no-psqlr[c]' /var/log/lines")).not.toBe('0\n');
  expect(await host.sh("grep -aoE 'hidden[-]|o.{1,5}sho[p]' /var/log/lines || true")).toBe('');

  await host.sh('systemctl stop postgresql@15-main mariadb');
  const { servers, ...others } = await planned();
  expect([servers, others]).toMatchObject(['changed', { role: 'unknown', database: 'unknown', account: 'unknown' }]);
  expect(Object.values(others)).not.toContain('failed');
});
