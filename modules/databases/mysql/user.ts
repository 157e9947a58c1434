import { isDeepStrictEqual } from 'node:util';
import { arg, defineModule, fail, sh, Unsupported } from 'playbook-runner';
import type { ArgsOf, Change, Inverse, Plan, Reader, Task } from 'playbook-runner';
import { doubtingFailure, undoCanLogIn, withoutSecrets } from '../shared/client.ts';
import { asPlanned, cannotUndo, runStatements, scriptOf, undoWith } from '../shared/statements.ts';
import { accountName, alterations, hasSameLogin, hexOf, identification, LIMITS, NATIVE } from './accounts.ts';
import { nativeHash, readAccounts, settingsBetween, showAccount, tlsClause } from './accounts.ts';
import type { Account, Accounts } from './accounts.ts';
import { adminArgs, literal, logged, loginArgs, mysql, serverResources } from './client.ts';
import { grantsAfter, parseWanted, statementsBetween } from './grants.ts';

const specs = {
  name: arg.string({ required: true, aliases: ['user'], doc: 'The user. Empty text is the anonymous one.' }),
  host: arg.string({ default: 'localhost', doc: "The account's host." }),
  host_all: arg.bool({ default: false, doc: "Change all of the user's accounts. It cannot create one." }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether it should exist.' }),
  password: arg.string({ secret: true, doc: `Its password, for ${NATIVE}.` }),
  encrypted: arg.bool({ default: false, doc: 'The password is a hash already.' }),
  update_password: arg.choice(['always', 'on_create'], { default: 'always', doc: 'When password and plugin count.' }),
  plugin: arg.string({ doc: 'How it logs in, such as unix_socket.' }),
  plugin_hash_string: arg.string({ secret: true, doc: 'What the plugin stores.' }),
  priv: arg.data({ doc: 'Its privileges, such as shop.*:SELECT,INSERT/logs.*:ALL,GRANT, or a dict of those.' }),
  append_privs: arg.bool({ default: false, doc: 'Add them to those that it has.' }),
  subtract_privs: arg.bool({ default: false, doc: 'Take them away. As in Ansible, GRANT and any part of ALL stay.' }),
  column_case_sensitive: arg.bool({ default: true, doc: 'If false, columns in priv are put in upper case.' }),
  tls_requires: arg.dict({ doc: 'SSL, X509, or any of CIPHER, ISSUER and SUBJECT. Without it, nothing is required.' }),
  resource_limits: arg.dict({ doc: `Any of ${Object.keys(LIMITS).join(', ')}.` }),
  locked: arg.bool({ doc: 'Whether the account is locked.' }),
  ...loginArgs,
  ...adminArgs,
};

type Args = ArgsOf<typeof specs>;

interface State extends Accounts {
  /** The task's privileges by level, if it has any. */
  readonly wanted: ReadonlyMap<string, readonly string[]> | undefined;
  readonly canUndo: boolean;
}

interface Step {
  readonly before: Account | undefined;
  readonly after: Account | undefined;
}

const BLANK: Account = {
  host: '',
  plugin: '',
  hash: '',
  tls: 'NONE',
  limits: Object.fromEntries(Object.keys(LIMITS).map((limit) => [limit, 0])),
  locked: false,
  grants: {},
  definition: [],
};

export default defineModule({
  name: 'mysql_user',
  manages: 'mysql-user',
  summary: 'Create, alter or drop a MySQL or MariaDB account, with its privileges.',
  args: specs,
  returns: { user: 'Its name.', password_changed: 'Whether the way in which it logs in has changed.' },
  example: `- mysql_user:
    name: shop
    password: "{{ shop_password }}"
    priv: shop.*:ALL
  become: true`,
  read: (args, host, task) => doubtingFailure(host, () => readUser(args, host, task)),
  plan(args, state, task): Plan {
    const found = chosen(args, state.accounts);
    const isAbsent = args.state === 'absent';
    const steps: Step[] = (found.length > 0 || isAbsent ? found : [undefined])
      .map((before) => ({ before, after: isAbsent ? undefined : wantedAccount(args, state, before) }))
      .filter(({ before, after }) => !isDeepStrictEqual(before, after));
    for (const [level, named] of args.subtract_privs ? (state.wanted ?? []) : []) {
      const held = found.flatMap(({ grants }) => grants[level] ?? []);
      const kept = held.find((name) =>
        name === 'GRANT' ? named.includes(name) : name === 'ALL' && !named.includes(name),
      );
      if (kept) task.warn(`As in Ansible, subtract_privs leaves ${args.name} with ${kept} on ${level}.`);
    }
    let accounts = state.accounts;
    const changes = steps.map((step) => {
      accounts = [...accounts.filter((account) => account !== step.before), ...(step.after ? [step.after] : [])];
      return changeOf(args, state, step, accounts);
    });
    const result = {
      user: args.name,
      msg: isAbsent && found.length === 0 ? "User doesn't exist" : messageOf(steps.at(-1)),
      password_changed: steps.some(({ before, after }) => after && !(before && hasSameLogin(before, after))),
      attributes: !isAbsent && found.length > 0 && state.server.isMariaDb ? {} : null,
    };
    return { changes, result };
  },
});

function chosen({ host, host_all }: Args, accounts: readonly Account[]): Account[] {
  return accounts.filter((account) => host_all || account.host.toLowerCase() === host.toLowerCase());
}

async function readUser(args: Args, host: Reader, task: Task): Promise<State> {
  const { name, password, plugin, priv } = args;
  if (args.append_privs && args.subtract_privs) fail('parameters are mutually exclusive: append_privs|subtract_privs');
  if (password && ((plugin && plugin !== NATIVE) || args.plugin_hash_string))
    throw new Unsupported('password together with a plugin');
  const limit = Object.keys(args.resource_limits ?? {}).find((key) => !(key in LIMITS));
  if (limit) throw new Unsupported(`the limit ${limit}`);
  if (args.resource_limits && args.host_all) throw new Unsupported('resource_limits together with host_all');
  if (password) task.secret(nativeHash(password));
  host.forecast?.dependOn(serverResources(args));
  const client = mysql(args);
  const [found, canUndo] = await Promise.all([readAccounts(host, client, name), undoCanLogIn(host, client, task)]);
  const accounts = asPlanned(host, found.server.id, `mysql-user:${name}`, found.accounts)!;
  if (args.state === 'absent') return { ...found, accounts, wanted: undefined, canUndo };
  const existing = chosen(args, accounts);
  if (args.host_all && existing.length === 0)
    fail('host_all parameter cannot be given for a user who has no account yet');
  // Whether such a hash is that of the password cannot be told here, and a good one must not be replaced.
  const hashed = existing.find((account) => account.plugin !== NATIVE && account.hash);
  if (password && hashed && args.update_password === 'always')
    throw new Unsupported(`a password for an account that uses ${hashed.plugin}`);
  const wanted = priv && parseWanted(priv, args.column_case_sensitive, found.vocabulary);
  return { ...found, accounts, wanted, canUndo };
}

function wantedAccount(args: Args, { wanted, vocabulary }: State, before: Account | undefined): Account {
  const base = before ?? { ...BLANK, host: args.host.toLowerCase() };
  const mode = args.append_privs ? 'append' : args.subtract_privs ? 'subtract' : 'replace';
  const limits = Object.entries(args.resource_limits ?? {}).map(([limit, value]): [string, number] =>
    /^\d+$/.test(JSON.stringify(value).replaceAll('"', ''))
      ? [limit, Number(value)]
      : fail(`resource_limits: ${limit} must be a whole number`),
  );
  return {
    ...base,
    ...(before && args.update_password === 'on_create' ? {} : loginOf(args, base)),
    tls: tlsOf(args),
    limits: { ...base.limits, ...Object.fromEntries(limits) },
    locked: args.locked ?? base.locked,
    grants: wanted
      ? grantsAfter(base.grants, wanted, { mode, keepsOthers: args.name === 'root' }, vocabulary)
      : base.grants,
  };
}

function loginOf({ password, encrypted, plugin, plugin_hash_string }: Args, old: Account): Partial<Account> {
  if (password && encrypted && !/^\*[0-9a-f]{40}$/i.test(password))
    fail('encrypted was specified however the password is no hash, which is * and 40 hexadecimal digits');
  if (password) return { plugin: NATIVE, hash: hexOf(encrypted ? password : nativeHash(password)) };
  if (!plugin) return {};
  return { plugin, hash: plugin_hash_string ? hexOf(plugin_hash_string) : plugin === old.plugin ? old.hash : '' };
}

function tlsOf({ tls_requires = {} }: Args): string {
  const given = Object.entries(tls_requires).map(([key, value]) => [key.toUpperCase(), value] as const);
  const unknown = given.find(([key]) => !['SSL', 'X509', 'CIPHER', 'ISSUER', 'SUBJECT'].includes(key));
  if (unknown) fail(`tls_requires has no key "${unknown[0]}"`);
  const wrong = given.find(([key, value]) => !['SSL', 'X509'].includes(key) && typeof value !== 'string');
  if (wrong) fail(`tls_requires: ${wrong[0]} must be text`);
  const type = given.length === 0 ? 'NONE' : given.some(([key]) => key === 'X509') ? 'X509' : 'SSL';
  return tlsClause(
    type,
    Object.fromEntries(given.map(([key, value]) => [key, typeof value === 'string' ? value : ''])),
  );
}

function messageOf(step: Step | undefined): string {
  if (!step) return 'User unchanged';
  const { before, after } = step;
  if (!before || !after) return after ? 'User added' : 'User deleted';
  if (before.tls !== after.tls) return 'TLS requires updated';
  if (before.locked !== after.locked) return after.locked ? 'User locked' : 'User unlocked';
  const isNew = (level: string): boolean => level !== '*.*' && !(level in before.grants);
  if (Object.keys(after.grants).some(isNew)) return 'New privileges granted';
  if (!isDeepStrictEqual(before.grants, after.grants)) return 'Privileges updated';
  return before.hash !== after.hash && after.plugin === NATIVE ? 'Password updated (new style)' : 'User updated';
}

function statementsFor(name: string, { before, after }: Step): string[] {
  if (!after) return [`DROP USER ${name}`];
  if (before) {
    const login = hasSameLogin(before, after) ? [] : [`ALTER USER ${name} ${identification(after)}`];
    return [...login, ...alterations(name, before, after)];
  }
  const create = [
    'CREATE USER',
    name,
    ...(after.plugin ? [identification(after)] : []),
    ...settingsBetween(BLANK, after),
  ];
  return [create.join(' '), ...statementsBetween(name, {}, after.grants)];
}

function changeOf(args: Args, state: State, step: Step, leaves: readonly Account[]): Change {
  const { before, after } = step;
  const { host } = (before ?? after)!;
  const shown = (account: Account | undefined): object | undefined => {
    if (!account) return undefined;
    const { plugin, hash, tls, limits, locked, grants } = account;
    const password = hash === '' ? 'none' : hash === before?.hash ? 'set' : 'new';
    const set = Object.entries(limits).filter(([, value]) => value !== 0);
    return { plugin, password, tls, locked, ...Object.fromEntries(set), privileges: grants };
  };
  return runStatements.plan({
    client: mysql(args),
    statements: logged(args, statementsFor(accountName(args.name, host), step)),
    failure: `Cannot change the account ${args.name}@${host}`,
    differences: [{ subject: `MySQL account ${args.name}@${host}`, before: shown(before), after: shown(after) }],
    scope: state.server.id,
    leaves: [[`mysql-user:${args.name}`, leaves]],
    undo: [inverseOf(args, state, step)],
  });
}

function inverseOf(args: Args, { server, canUndo }: State, step: Step): Inverse {
  const client = mysql(args);
  const { host } = (step.before ?? step.after)!;
  const [name, account] = [`${args.name}@${host}`, accountName(args.name, host)];
  if (name === server.login) return cannotUndo(client, 'account', name, 'it is the one that undo would log in as');
  const exists = `SELECT 1 FROM mysql.user WHERE user = ${literal(args.name)} AND host = ${literal(host)};`;
  const definer = literal(name);
  const defines = ['views', 'routines', 'triggers', 'events'].map(
    (table) => `EXISTS (SELECT 1 FROM information_schema.${table} WHERE definer = ${definer})`,
  );
  return undoWith(client, canUndo, {
    kind: 'account',
    name,
    // SHOW fails for an account that does not exist, and prints grants in no fixed order.
    state: sh`exists=$(${withoutSecrets(client, exists)}) || exit
[ -z "$exists" ] || { shown=$(${withoutSecrets(client, scriptOf(showAccount(account)))}) && printf '%s\n' "$shown" | sort; }`,
    statements: logged(args, reversal(account, step, server.isMariaDb)),
    obstacle: step.before
      ? undefined
      : withoutSecrets(client, `SELECT 'views or routines run as it' FROM DUAL WHERE ${defines.join(' OR ')};`),
  });
}

function reversal(name: string, { before, after }: Step, isMariaDb: boolean): readonly string[] {
  if (!before) return [`DROP USER ${name}`];
  if (!after) return before.definition;
  const login = hasSameLogin(before, after) ? [] : [oldLogin(name, before, isMariaDb)];
  return [...login, ...alterations(name, after, before)];
}

/** Only the server's own statement has all of a login, which in MariaDB may be a choice of plugins. */
function oldLogin(name: string, { definition: [creation = ''], plugin, hash }: Account, isMariaDb: boolean): string {
  // Naming such a plugin without a password would make MySQL mark the password as expired.
  if (!isMariaDb && !hash && plugin.endsWith('_password'))
    return `ALTER USER ${name} IDENTIFIED WITH ${literal(plugin)} BY ''`;
  return / IDENTIFIED /.test(creation) ? creation.replace(/^CREATE/, 'ALTER') : `ALTER USER ${name} IDENTIFIED BY ''`;
}
