import { Data, Unsupported } from 'playbook-runner';
import { expect, test } from 'vitest';
import { hexOf, NATIVE } from '../../../../modules/databases/mysql/accounts.ts';
import { identifier, literal } from '../../../../modules/databases/mysql/client.ts';
import { parseShown, parseWanted } from '../../../../modules/databases/mysql/grants.ts';
import user from '../../../../modules/databases/mysql/user.ts';
import { planOf, summaryOf } from '../../../support/plans.ts';
import { playbook, scratchProject } from '../../../support/project.ts';
import { statementsIn, undoOf } from './support.ts';

const HASH = '*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19';
const vocabulary = {
  isMariaDb: true,
  ignoresCase: false,
  privileges: ['SELECT', 'INSERT', 'UPDATE', 'BINLOG MONITOR', 'USAGE', 'PROXY', 'GRANT OPTION'],
};

function planFor(args: { priv?: string } & Record<string, unknown>, shown: string[] = []) {
  const grants = parseShown(
    shown.map((grant) => `GRANT ${grant.replace(/( WITH GRANT OPTION)?$/, ' TO `a`@`localhost`$&')}`),
    vocabulary,
  );
  const login = { plugin: NATIVE, hash: hexOf(HASH), tls: 'NONE', limits: {}, locked: false };
  const accounts = [{ host: 'localhost', ...login, grants, definition: [] }];
  const wanted = args.priv && parseWanted(Data.of(args.priv), true, vocabulary);
  return planOf(user, { name: 'a', ...args }, { server: { id: 's' }, vocabulary, accounts, wanted, canUndo: true });
}

test('names and values stay data', () => {
  expect([identifier('a`; b'), literal("a\\'; b")]).toEqual(['`a``; b`', "'a\\\\''; b'"]);
  expect(() => parseWanted(Data.of('d.*:SELECT ON x TO y'), true, vocabulary)).toThrow(Unsupported);
  expect(() => parseWanted(Data.of('SELECT'), true, vocabulary)).toThrow('invalid privileges string');
});

test('a right password is left, and a new one travels only as its hash', () => {
  expect(planFor({ password: 'password' }).changes).toEqual([]);
  expect(planFor({ password: HASH, encrypted: true }).changes).toEqual([]);
  expect(planFor({ password: 'crayon', update_password: 'on_create' }).changes).toEqual([]);
  const plan = planFor({ password: 'crayon', login_password: 'chalk' });
  expect(statementsIn(plan).join()).toMatch(/^ALTER USER 'a'@'localhost' IDENTIFIED WITH \S+ AS '\*[0-9A-F]{40}'$/);
  expect(JSON.stringify([plan.result, summaryOf(plan), undoOf(plan)])).not.toMatch(/crayon|chalk|\*[0-9A-F]{40}/);
});

test.each([
  [{ priv: 'd.*:ALL' }, ['USAGE ON *.*', 'ALL PRIVILEGES ON `d`.*'], []],
  [{ priv: 'd.*:select, INSERT,UPDATE' }, ['ALL PRIVILEGES ON `d`.*'], []],
  [{ priv: '*.*:REPLICATION CLIENT' }, ['BINLOG MONITOR ON *.*', "PROXY ON ''@'%'"], []],
  [{ priv: 'd.t:SELECT (b,a)' }, ['SELECT (`a`, `b`) ON `d`.`t`'], []],
  [{ priv: 'd.*:SELECT', append_privs: true }, ['ALL PRIVILEGES ON `d`.*', 'SELECT ON `e`.*'], []],
  [{ priv: 'd.*:ALL,GRANT' }, ['SELECT ON `d`.*'], ['GRANT ALL ON `d`.* WITH GRANT OPTION']],
  [
    { priv: 'd.*:SELECT' },
    ['ALL PRIVILEGES ON `d`.* WITH GRANT OPTION'],
    ['REVOKE GRANT OPTION ON `d`.*', 'REVOKE ALL ON `d`.*', 'GRANT SELECT ON `d`.*'],
  ],
  [{ priv: '*.*:USAGE' }, ['SELECT ON `a ON b TO c`.*'], ['REVOKE SELECT ON `a ON b TO c`.*']],
  [{ priv: 'd.*:INSERT,UPDATE', subtract_privs: true }, ['SELECT, INSERT ON `d`.*'], ['REVOKE INSERT ON `d`.*']],
])('%j where the account has %j', (args, shown, expected) => {
  const statements = statementsIn(planFor(args, shown));
  expect(statements.map((statement) => statement.replace(/ (TO|FROM) 'a'@'localhost'/, ''))).toEqual(expected);
});

test("module_defaults reach the modules by any of their collections' names, though none is installed", async () => {
  const project = scratchProject({
    'site.yml': playbook(`
      - { name: group, mysql_db: { state: absent }, module_defaults: { group/ansible.mysql.all: { name: [] } } }
      - { name: module, ansible.mysql.mysql_db: {}, module_defaults: { community.mysql.mysql_db: { name: [] } } }
    `),
  });
  const run = await project.play([], { env: { RUNNER_BRIDGE_PYTHON: '/bin/false' } });
  expect(run.statuses()).toEqual({ group: 'ok', module: 'ok' });
});

test.each([null, 5])('a required subject of %j does not become a plain REQUIRE SSL', (subject) => {
  expect(() => planFor({ tls_requires: { subject } })).toThrow('SUBJECT must be text');
});
