// How the PostgreSQL modules log in, quote and read.
import { arg, fail, hasProgram, sh, Unsupported } from 'playbook-runner';
import type { ArgsOf, Reader, Script } from 'playbook-runner';
import { ask, exported, UNSUPPORTED, withoutSecrets, type Client } from '../shared/client.ts';

export const loginArgs = {
  login_user: arg.string({ aliases: ['login'], doc: 'The role to log in as: by default $PGUSER, or postgres.' }),
  login_password: arg.string({ secret: true, doc: 'Its password.' }),
  login_host: arg.string({ aliases: ['host'], doc: 'The server. Without it, a socket is used.' }),
  login_port: arg.int({ aliases: ['port'], doc: 'Its port: by default $PGPORT, or 5432.' }),
  login_unix_socket: arg.string({ aliases: ['unix_socket'], doc: "The socket's folder, in place of localhost." }),
  ssl_mode: arg.choice(['allow', 'disable', 'prefer', 'require', 'verify-ca', 'verify-full'], {
    default: 'prefer',
    doc: "libpq's sslmode.",
  }),
  ca_cert: arg.string({ aliases: ['ssl_rootcert'], doc: 'The file of certificates to trust.' }),
  ssl_cert: arg.path({ doc: "The client's certificate." }),
  ssl_key: arg.path({ doc: 'Its key.' }),
  session_role: arg.string({ doc: 'A role to switch to after logging in.' }),
  trust_input: arg.bool({ default: true, doc: 'Makes no difference: names and values are always quoted.' }),
};

export type Login = ArgsOf<typeof loginArgs>;

/** Stands for whatever a query or a dump may change. */
export const CONTENTS = 'postgresql:contents';

const SERVER = 'extract(epoch FROM pg_catalog.pg_postmaster_start_time())::text';
const OLDEST_VERSION = 120000;

export function identifier(name: string): string {
  return `"${withoutNul(name).replaceAll('"', '""')}"`;
}

/** It means the same whatever standard_conforming_strings is. */
export function literal(text: string): string {
  const quoted = `'${withoutNul(text).replaceAll("'", "''")}'`;
  return text.includes('\\') ? `E${quoted.replaceAll('\\', '\\\\')}` : quoted;
}

export function textArray(texts: readonly string[]): string {
  return `ARRAY[${texts.map(literal).join(', ')}]::text[]`;
}

function withoutNul(text: string): string {
  return text.includes('\0') ? fail('PostgreSQL cannot take a NUL character') : text;
}

/** With `goesOn`, psql does not stop at an error, and prints what it usually does. */
export function psql(login: Login, database: string | undefined, goesOn = false): Client {
  const { login_host: host, login_password: password, session_role: role } = login;
  const variables = exported({
    PGHOST: !host || host === 'localhost' ? login.login_unix_socket || host : host,
    PGPORT: login.login_port?.toString(),
    PGUSER: login.login_user,
    PGDATABASE: database,
    PGSSLMODE: login.ssl_mode,
    PGSSLROOTCERT: login.ca_cert,
    PGSSLCERT: login.ssl_cert,
    PGSSLKEY: login.ssl_key,
    PGCLIENTENCODING: goesOn ? undefined : 'UTF8',
    LC_ALL: 'C',
  });
  const flags = !goesOn && ['--quiet', '--no-align', '--tuples-only', '--set=ON_ERROR_STOP=1'];
  return {
    product: 'PostgreSQL',
    // A service's settings would win over these variables.
    script: sh`(${hasProgram('psql')} || { echo 'a host without psql'; exit ${UNSUPPORTED}; }
[ -z "$PGSERVICE" ] || { echo 'PGSERVICE in the environment'; exit ${UNSUPPORTED}; }
export PGUSER="\${PGUSER:-postgres}" PGPORT="\${PGPORT:-5432}"; ${variables}
exec psql --no-psqlrc --no-password ${flags})`,
    secrets: password ? { PGPASSWORD: password } : {},
    prelude: role ? `SET ROLE ${identifier(role)};\n` : '',
    identity: `SELECT ${SERVER}, pg_catalog.current_database(), session_user;`,
  };
}

/** A query of one JSON value, and any statements that must come first. */
export interface Lookup {
  readonly select: string;
  readonly first?: string | undefined;
}

/** The search path keeps a database's users from putting functions of their own in the place of the system's. */
function readingOnly({ select, first = '' }: Lookup): string {
  return `BEGIN READ ONLY;\n${first}\nSET LOCAL search_path = pg_catalog;\n${select};\nROLLBACK;\n`;
}

export interface Answer<T> {
  /** The same for any way of logging in to one server. */
  readonly server: string;
  readonly found: T;
}

export async function lookUp<T>(host: Reader, client: Client, { select, first }: Lookup): Promise<Answer<T>> {
  const version = "current_setting('server_version_num')::int";
  const whole = `SELECT json_build_object('server', ${SERVER}, 'version', ${version}, 'found', (${select}))`;
  const text = await ask(host, client, readingOnly({ select: whole, first }));
  const answer = JSON.parse(text) as Answer<T> & { version: number };
  if (answer.version < OLDEST_VERSION) throw new Unsupported('a PostgreSQL older than 12');
  return answer;
}

/** For an inverse: prints the answer, or nothing if there is no row. */
export function printing(client: Client, lookup: Lookup): Script {
  return withoutSecrets(client, readingOnly(lookup));
}

/** The resources after whose change the server may be another, or may no longer let this login in. */
export function serverResources({ login_user, login_password, session_role }: Login): string[] {
  const roles = [login_password && (login_user || 'postgres'), session_role];
  return [
    CONTENTS,
    'package:?',
    ...['package:postgresql', 'service:postgresql', 'service:patroni'].flatMap((name) => [name, `${name}*`]),
    'file:/var/lib/postgresql/*',
    'file:/var/lib/pgsql/*',
    ...roles.flatMap((role) => (role ? `postgresql-role:${role}` : [])),
  ];
}

export function inTransaction(statements: readonly string[]): string[] {
  return ['BEGIN', ...statements, 'COMMIT'];
}

export function commentOn(kind: string, name: string, comment: string): string {
  return `COMMENT ON ${kind} ${identifier(name)} IS ${literal(comment)}`;
}
