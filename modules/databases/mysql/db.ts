import { posix } from 'node:path';
import { arg, defineModule, fail, Unsupported } from 'playbook-runner';
import type { ArgsOf, Change, Plan, Reader, Task } from 'playbook-runner';
import { doubtingFailure, undoCanLogIn, withoutSecrets } from '../shared/client.ts';
import { checkDump, loadDump } from '../shared/dump-file.ts';
import { asPlanned, cannotUndo, runStatements, undoWith } from '../shared/statements.ts';
import {
  adminArgs,
  CONTENTS,
  identifier,
  literal,
  logged,
  loginArgs,
  lookUp,
  mysql,
  serverResources,
} from './client.ts';

const specs = {
  name: arg.list(arg.string(), { required: true, aliases: ['db'], doc: 'The databases. For import, one, or all.' }),
  state: arg.choice(['absent', 'import', 'present'], {
    default: 'present',
    doc: 'Whether they should exist. import also runs target, every time.',
  }),
  encoding: arg.string({ doc: 'The character set of a new one, and of target.' }),
  collation: arg.string({ doc: 'The collation of a new one.' }),
  target: arg.path({ requiredIf: { state: 'import' }, doc: 'A file of SQL, which may end in .gz, .bz2, .xz or .zst.' }),
  chdir: arg.path({ doc: 'The folder in which import starts.' }),
  force: arg.bool({ default: false, doc: 'Have import go on after an error.' }),
  ...loginArgs,
  ...adminArgs,
};

type Args = ArgsOf<typeof specs>;

interface State {
  readonly server: string;
  /** Each that was asked for, once. `key` is its name as the server compares it. */
  readonly databases: readonly { readonly name: string; readonly key: string; readonly exists: boolean }[];
  readonly canUndo: boolean;
  readonly problem?: Plan['problem'];
}

export default defineModule({
  name: 'mysql_db',
  manages: 'mysql-database',
  summary: 'Create or drop MySQL or MariaDB databases, or import a dump.',
  args: specs,
  returns: {
    db: 'The names, with spaces between.',
    db_list: 'The same as a list.',
    executed_commands: 'The statements.',
  },
  notes: [
    'The MySQL modules need the mariadb or mysql client on the host, and MariaDB 10.4 or MySQL 8.',
    "If localhost refuses them on port 3306, they try the client's usual socket. A socket in config_file counts only for a local login_host.",
  ],
  example: `- mysql_db:
    name: shop
    encoding: utf8mb4
  become: true`,
  read: (args, host, task) => doubtingFailure(host, () => readDatabases(args, host, task)),
  plan(args, state): Plan {
    const names = namesOf(args);
    const due = state.databases.filter(({ exists }) => exists === (args.state === 'absent'));
    return {
      changes: [
        ...due.map(({ name, key }) => changeOf(args, state, name, key)),
        ...(args.state === 'import' && names.length > 0 ? [importOf(args, names[0]!)] : []),
      ],
      problem: state.problem,
      result: {
        db: names.join(' '),
        db_list: names,
        executed_commands: due.map(({ name }) => statementFor(args, name)),
      },
    };
  },
});

function namesOf({ name }: Args): string[] {
  return name.map((one) => one.trim());
}

function selectDatabase(name: string): string {
  return `SELECT schema_name, default_collation_name FROM information_schema.schemata WHERE schema_name = ${literal(name)}
  AND (@@lower_case_table_names > 0 OR HEX(schema_name) = HEX(${literal(name)}))`;
}

async function readDatabases(args: Args, host: Reader, task: Task): Promise<State> {
  const given = namesOf(args);
  const isImport = args.state === 'import';
  if (given.length === 0) return { server: '', databases: [], canUndo: true };
  if (isImport && given.length > 1) fail('Multiple databases are not imported at once. Give one name');
  if (!isImport && given.join() === 'all')
    fail("name is not allowed to be 'all', which is only for an import or a dump");
  if (given.some((name) => name.startsWith('`'))) throw new Unsupported('a name in backticks');
  if (isImport && /[`\\;\n]/.test(given[0]!)) throw new Unsupported('an import into a database with such a name');
  host.forecast?.dependOn(serverResources(args));
  const client = mysql(args);
  const names = given.join() === 'all' ? [] : given;
  const [{ server, tables }, canUndo, problem] = await Promise.all([
    lookUp(host, client, names.map(selectDatabase)),
    undoCanLogIn(host, client, task),
    isImport ? checkDump(host, targetOf(args)) : undefined,
  ]);
  const databases = names.map((name, index) => {
    const key = server.ignoresCase ? name.toLowerCase() : name;
    const found = tables[index]!.length > 0 ? {} : null;
    return { name, key, exists: asPlanned(host, server.id, `mysql-database:${key}`, found) !== null };
  });
  const distinct = databases.filter(({ key }, index) => databases.findIndex((one) => one.key === key) === index);
  return { server: server.id, databases: distinct, canUndo, problem };
}

function targetOf({ target = '', chdir = '' }: Args): string {
  return posix.isAbsolute(target) ? target : posix.join(chdir, target);
}

function statementFor({ state, encoding, collation }: Args, name: string): string {
  if (state === 'absent') return `DROP DATABASE ${identifier(name)}`;
  const settings = [encoding && ` CHARACTER SET ${literal(encoding)}`, collation && ` COLLATE ${literal(collation)}`];
  return `CREATE DATABASE ${identifier(name)}${settings.join('')}`;
}

function changeOf(args: Args, { server, canUndo }: State, name: string, key: string): Change {
  const client = mysql(args);
  const isDropped = args.state === 'absent';
  const [absent, present] = [{ state: 'absent' }, { state: 'present' }];
  const made = { ...present, encoding: args.encoding || undefined, collation: args.collation || undefined };
  const holds = ['table', 'routine', 'event'].map(
    (sort) => `EXISTS (SELECT 1 FROM information_schema.${sort}s WHERE ${sort}_schema = ${literal(name)})`,
  );
  const undo = isDropped
    ? cannotUndo(client, 'database', name, 'it was dropped with its data')
    : undoWith(client, canUndo, {
        kind: 'database',
        name,
        state: withoutSecrets(client, `${selectDatabase(name)};`),
        statements: logged(args, [`DROP DATABASE ${identifier(name)}`]),
        obstacle: withoutSecrets(client, `SELECT 'it holds data' FROM DUAL WHERE ${holds.join(' OR ')};`),
      });
  return runStatements.plan({
    client,
    statements: logged(args, [statementFor(args, name)]),
    failure: `error ${isDropped ? 'deleting' : 'creating'} database`,
    differences: [
      { subject: `MySQL database ${name}`, before: isDropped ? present : absent, after: isDropped ? absent : made },
    ],
    scope: server,
    leaves: [[`mysql-database:${key}`, isDropped ? null : {}]],
    undo: [undo],
  });
}

function importOf(args: Args, name: string): Change {
  const database = name === 'all' ? undefined : name;
  const flags = [
    ...(database ? ['--one-database'] : []),
    ...(args.force ? ['--force'] : []),
    ...(args.sql_log_bin ? [] : ['--init-command=SET sql_log_bin = 0']),
  ];
  // --one-database passes over everything until a USE, unless the database is named on the command line.
  const prelude = database ? `USE ${identifier(database)}\n` : '';
  const client = { ...mysql(args, { database, encoding: args.encoding, flags }), prelude };
  return loadDump.plan({ client, database: name, path: args.target!, folder: args.chdir, resource: CONTENTS });
}
