import { Data, Unsupported } from 'playbook-runner';
import { expect, test } from 'vitest';
import db from '../../../../modules/databases/postgresql/db.ts';
import { isStoredPassword } from '../../../../modules/databases/postgresql/password.ts';
import privs, { selectionOf } from '../../../../modules/databases/postgresql/privs.ts';
import { identifier, literal } from '../../../../modules/databases/postgresql/psql.ts';
import { parseQuery } from '../../../../modules/databases/postgresql/session.ts';
import user from '../../../../modules/databases/postgresql/user.ts';
import { literalOf, valueOf } from '../../../../modules/databases/postgresql/values.ts';
import { onlyReads, withArguments } from '../../../../modules/databases/shared/sql-text.ts';
import { planOf, summaryOf } from '../../../support/plans.ts';
import { statementsIn, undoOf } from './support.ts';

/** The example of RFC 7677, whose password is "pencil". */
const SCRAM =
  'SCRAM-SHA-256$4096:W22ZaJ0SNY7soEsUEjb6gQ==$WG5d8oPm3OtcPnkdi4Uo7BkeZkBFzpcXkuLmtbsT4qY=:wfPLwcE6nTWhTAmQ7tl2KeoiWGPlZqQxSrmfPwDl2dU=';
const MD5 = 'md520c46e3762c864548e296b33c3406aa9';

test.each([
  ['pencil', SCRAM, 'scram-sha-256', true],
  ['pen\u00adcil', SCRAM, 'md5', true],
  ['pencils', SCRAM, 'scram-sha-256', false],
  [SCRAM, SCRAM, 'md5', true],
  ['pencil', MD5, 'md5', true],
  ['pencil', MD5, 'scram-sha-256', false],
  [MD5, MD5, 'scram-sha-256', true],
  ['', null, 'md5', true],
  ['', SCRAM, 'md5', false],
  ['pencil', '********', 'md5', false],
])('whether the password %s is stored as %s', (password, stored, method, expected) => {
  expect(isStoredPassword(password, 'user', stored, method)).toBe(expected);
});

test('names and values stay data', () => {
  expect([identifier('a"; b'), literal("a'; b"), literal("a\\'")]).toEqual(['"a""; b"', "'a''; b'", "E'a\\\\'''"]);
  expect(() => literal('a\0')).toThrow('NUL');
});

const role = { flags: { LOGIN: true, CREATEDB: false }, conn_limit: -1, expires: null, comment: '', password: SCRAM };
const roleState = { server: 's', role, expires: null, method: 'scram-sha-256', canUndo: true };

test.each([
  [{ password: 'pencil', role_attr_flags: 'login' }, []],
  [{ password: 'pencil', role_attr_flags: 'CREATEDB', conn_limit: 2 }, ['ALTER USER "a" CREATEDB CONNECTION LIMIT 2']],
  [{ password: 'crayon' }, [`ALTER USER "a" PASSWORD 'crayon'`]],
  [{ password: 'crayon', no_password_changes: true }, []],
  [{ password: '' }, ['ALTER USER "a" PASSWORD NULL']],
  [{ state: 'absent' }, ['DROP USER "a"']],
])('a role with %j', (args, expected) => {
  expect(statementsIn(planOf(user, { name: 'a', ...args }, roleState))).toEqual(expected);
});

test("a password is in no result, diff or inverse, and the login's makes a change irreversible", () => {
  const args = { name: 'a', password: 'crayon', login_password: 'chalk' };
  const plan = planOf(user, args, roleState);
  expect(JSON.stringify([plan.result, summaryOf(plan), undoOf(plan)])).not.toMatch(/crayon|chalk/);
  expect(JSON.stringify(undoOf(plan))).toContain(SCRAM);
  expect(undoOf(planOf(user, args, { ...roleState, canUndo: false }))).toMatchObject([{ irreversible: /password/ }]);
});

test('a database is altered where it can be, and dropping it has no inverse', () => {
  const database = { owner: 'a', encoding: 'UTF8', conn_limit: '-1', tablespace: 'pg_default', comment: '' };
  const plan = (args: object) => planOf(db, { name: 'd', ...args }, { database, encoding: 'UTF8', canUndo: true });
  expect(plan({ encoding: 'utf-8', owner: 'a' })).toMatchObject({ changes: [], problem: undefined });
  expect(statementsIn(plan({ owner: 'b' }))).toEqual(['ALTER DATABASE "d" OWNER TO "b"']);
  expect(plan({ lc_ctype: 'C' }).problem?.message).toMatch(/^Changing LC_CTYPE is not supported/);
  expect(undoOf(plan({ state: 'absent' }))).toEqual([
    { subject: 'PostgreSQL database d', irreversible: 'it was dropped with its data' },
  ]);
});

test.each([
  [{ privs: 'select' }, []],
  [{ privs: 'ALL' }, ['GRANT INSERT ON TABLE t TO "a"']],
  [{ privs: 'SELECT', grant_option: false }, ['REVOKE GRANT OPTION FOR SELECT ON TABLE t FROM "a"']],
  [{ privs: 'ALL', state: 'absent' }, ['REVOKE SELECT ON TABLE t FROM "a"']],
  [{ privs: 'INSERT', state: 'absent' }, []],
])('privileges with %j', (args, expected) => {
  const grants = [{ role: 'a', privilege: 'SELECT', grantable: true }];
  const acls = [{ target: 'TABLE t', prefix: '', all: ['INSERT', 'SELECT'], grants }];
  const state = { acls, roles: ['a'], missingRoles: [], canUndo: true };
  expect(statementsIn(planOf(privs, { login_db: 'd', objs: 't', ...args }, state))).toEqual(expected);
});

test.each([
  ["SELECT ';', $a$;$a$, E'\\';' /* ; /* ; */ ; */ -- ;", [true]],
  ['SELECT count(*) FROM t WHERE a IN (1); SHOW port;', [true, true]],
  ['SELECT pg_reload_conf(); SELECT 1 INTO t; SELECT "count"(); SELECT app.max(1)', [false, false, false, false]],
  ['WITH gone AS (DELETE FROM t RETURNING a) TABLE gone', [false]],
])('which statements of %s only read', (text, expected) => {
  expect(parseQuery(text, false).statements.map(onlyReads)).toEqual(expected);
});

test('a query that psql could misread is refused or handed over', () => {
  expect(() => parseQuery("CALL f('a)", false)).toThrow('not closed');
  expect(() => parseQuery('COPY t FROM stdin', false)).toThrow(Unsupported);
  expect(() => parseQuery('CALL f(1) \\! id', false)).toThrow(Unsupported);
});

test('arguments fill placeholders once', () => {
  const fill = (query: string, values: unknown[]) =>
    withArguments(query, { positional_args: Data.of(values).items(), named_args: undefined }, literalOf);
  expect(fill('%s, 1-%s, %s %% 2', ["%s'", -1, null])).toBe("'%s''', 1- -1, NULL % 2");
  expect(fill("LIKE 'a%'", [])).toBe("LIKE 'a%'");
  expect(() => fill("%s LIKE 'a%'", [1])).toThrow('no placeholder');
  expect(() => fill('%s', [1, 2])).toThrow('more positional_args');
});

test.each([
  ['9007199254740993', 'bigint', '9007199254740993'],
  ['2', 'numeric(4,0)', '2.0'],
  ['{{1,NULL},{3,4}}', 'integer[]', '[[1, null], [3, 4]]'],
  ['{"a,\\"b","NULL"}', 'character varying(9)[]', '["a,\\"b", "NULL"]'],
  ['2020-02-03 04:05:06.7-03', 'timestamp(3) with time zone', '"2020-02-03T04:05:06.700000-03:00"'],
  ['-1 days +02:00:00', 'interval', '"-1 day, 2:00:00"'],
])('%s of the type %s', (text, type, json) => {
  expect(Data.of(valueOf(text, type)).toJson()).toBe(json);
});

test.each(['SCHEMAS', 'schemas'])(
  'default privileges for %s belong to no schema, and absent says that they stay',
  (objs) => {
    const args = { login_db: 'd', type: 'default_privs', privs: 'USAGE', objs, state: 'present' };
    expect(selectionOf(args as never)).toMatchObject({ names: ['SCHEMAS'], schema: undefined });
    const warnings: string[] = [];
    const state = { acls: [], roles: ['a'], missingRoles: [] };
    planOf(privs, { ...args, state: 'absent' }, state, { warn: (text: string) => warnings.push(text) });
    expect(warnings).toEqual([expect.stringContaining('leaves the default privileges for schemas')]);
  },
);
