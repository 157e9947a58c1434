// How the MySQL modules log in, quote and read. They serve MariaDB too.
import { arg, fail, sh, Unsupported, type ArgsOf, type Reader } from 'playbook-runner';
import { ask, UNSUPPORTED, type Client } from '../shared/client.ts';

export const loginArgs = {
  login_user: arg.string({ doc: "The account to log in as: by default that of config_file, or the host's user." }),
  login_password: arg.string({ secret: true, doc: 'Its password.' }),
  login_host: arg.string({ default: 'localhost', doc: 'The server.' }),
  login_port: arg.int({ default: 3306, doc: 'Its port.' }),
  login_unix_socket: arg.string({ doc: 'A socket to use in their place.' }),
  config_file: arg.path({ default: '~/.my.cnf', doc: 'A file whose [client] may give user, password and socket.' }),
  connect_timeout: arg.int({ default: 30, doc: 'How many seconds to wait for the server.' }),
};

export const adminArgs = {
  check_implicit_admin: arg.bool({ default: false, doc: 'First try root without login_password.' }),
  sql_log_bin: arg.bool({ default: true, doc: 'Whether the changes go into the binary log.' }),
};

export type Login = ArgsOf<typeof loginArgs> & Partial<ArgsOf<typeof adminArgs>>;

/** Stands for whatever a query or a dump may change. */
export const CONTENTS = 'mysql:contents';

const SERVER = "CONCAT_WS(' ', @@hostname, @@port, @@datadir)";

/** The rows as lines with tabs between their fields. In binary mode the client takes no line for a command of its own. */
const BATCH = ['--binary-mode', '--batch', '--skip-column-names'];

/** Rewrites the lines of [client] that Ansible reads, so that the client takes their values as Ansible would. */
const CLIENT_SECTION = String.raw`{ sub(/^[ \t]+/, ""); sub(/[ \t\r]+$/, "") }
/^\[/ { inside = $0 ~ /^\[client\]/ }
inside && /^(user|password|socket|database|ssl[-_](ca|capath|cert|key|cipher))[ \t]*[=:]/ {
  key = value = $0; sub(/[ \t]*[=:].*/, "", key); sub(/^[^=:]*[=:][ \t]*/, "", value)
  if (value ~ /^".*"$/ || value ~ /^'.*'$/) value = substr(value, 2, length(value) - 2)
  gsub(/[\\"]/, "\\\\&", value)
  print key "=\"" value "\""
}`;

export function identifier(name: string): string {
  return `\`${withoutNul(name).replaceAll('`', '``')}\``;
}

/** For a session in which a backslash escapes. The quote is doubled, so the text stays text in any other too. */
export function literal(text: string): string {
  return `'${text.replaceAll('\\', '\\\\').replaceAll("'", "''").replaceAll('\0', '\\0')}'`;
}

function withoutNul(text: string): string {
  return text.includes('\0') ? fail('A name cannot contain a NUL character') : text;
}

function optionLines(options: Readonly<Record<string, string | number | undefined>>): string {
  const quoted = (value: string): string => `"${value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const given = Object.entries(options).filter(([, value]) => value);
  return given.map(([name, value]) => `${name}=${quoted(withoutNul(String(value)))}\n`).join('');
}

export interface Use {
  readonly database?: string | undefined;
  readonly encoding?: string | undefined;
  /** In place of those for reading rows. The session then keeps the server's sql_mode. */
  readonly flags?: readonly string[] | undefined;
}

/**
 * The options reach the client as a file, which is a pipe. Python's two drivers differ over localhost: one takes TCP and
 * the other the usual socket, so both are tried.
 */
export function mysql(login: Login, { database, encoding, flags }: Use = {}): Client {
  const { login_host: host, login_port: port, login_unix_socket: socket, login_password: password } = login;
  const bySocket = optionLines({ protocol: 'socket', socket });
  const byTcp = optionLines({ protocol: 'tcp', host, port });
  const routes = socket ? [bySocket] : host === 'localhost' && port === 3306 ? [byTcp, bySocket] : [byTcp];
  const isLocal = ['localhost', '127.0.0.1', '::1'].includes(host);
  const common = optionLines({
    database,
    'default-character-set': encoding || 'utf8mb4',
    'connect-timeout': login.connect_timeout,
    'max-allowed-packet': '1G',
  });
  const script = sh`(unset MYSQL_HOST MYSQL_PWD; export MYSQL_TEST_LOGIN_FILE=/dev/null LC_ALL=C
if program=$(command -v mariadb); then lenient=skip-ssl-verify-server-cert
elif program=$(command -v mysql); then lenient=
else echo 'a host without the mysql client'; exit ${UNSUPPORTED}; fi
file=${login.config_file} own=
[ ! -r "$file" ] || own=$(awk ${CLIENT_SECTION} <"$file") || exit 1
set -- ${routes}
case "
$own" in *"
ssl"*) echo 'TLS in config_file'; exit ${UNSUPPORTED} ;; *"
socket="*) ${isLocal ? sh`set -- ${bySocket}` : sh`:`} ;; esac
me=$(id -un) common=${common} given=${optionLines({ user: login.login_user })}$RUNNER_MYSQL_PASSWORD
client() {
  "$program" --defaults-file=/dev/fd/3 "$@" 3<<END
[mysql]
user="$me"
$own
$account
$route
$common
$lenient
END
}
for account in ${login.check_implicit_admin === true && 'user=root'} "$given"; do
  complaint=
  for route; do
    if said=$(client 2>&1 </dev/null); then client ${flags ?? BATCH} || exit 1; exit; fi
    complaint=\${complaint:-$said}
  done
done
printf '%s\n' "$complaint" >&2; exit 2)`;
  return {
    product: 'MySQL',
    script,
    secrets: password ? { RUNNER_MYSQL_PASSWORD: optionLines({ password }) } : {},
    prelude: flags ? '' : "SET SESSION sql_mode = '', sql_quote_show_create = 1;\n",
    identity: `SELECT ${SERVER}, CURRENT_USER();`,
  };
}

export interface Server {
  /** The same for any way of logging in to one server. */
  readonly id: string;
  readonly isMariaDb: boolean;
  /** The account that has logged in, as `user@host`. */
  readonly login: string;
  /** It keeps the names of databases and tables in lower case, or else compares them so. */
  readonly ignoresCase: boolean;
}

/** Gives the rows of each query, and what the server says of itself. */
export async function lookUp(
  host: Reader,
  client: Client,
  queries: readonly string[],
): Promise<{ server: Server; tables: string[][][] }> {
  const about = `SELECT ${SERVER}, VERSION(), CURRENT_USER(), @@lower_case_table_names`;
  // In batch mode a backslash is always followed by another or by one of 0, n and t.
  const text = await ask(host, client, [about, ...queries].map((query) => `${query};\n`).join("SELECT '\\t\\0\\t';\n"));
  const [[facts] = [], ...tables] = text.split('\\t\\0\\t\n').map(rowsOf);
  const [id = '', version = '', login = '', lowerCase] = facts!;
  const isMariaDb = /mariadb/i.test(version);
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if (major * 100 + minor < (isMariaDb ? 1004 : 800))
    throw new Unsupported('a server older than MariaDB 10.4 or MySQL 8');
  host.forecast?.dependOn([`mysql-user:${login.slice(0, login.lastIndexOf('@'))}`]);
  return { server: { id, isMariaDb, login, ignoresCase: lowerCase !== '0' }, tables };
}

function rowsOf(text: string): string[][] {
  const unescaped = (field: string): string =>
    field.replace(/\\(.)/g, (_, letter: string) => ({ n: '\n', t: '\t', 0: '\0' })[letter] ?? letter);
  const lines = text.split('\n').slice(0, -1);
  return lines.map((line) => line.split('\t').map(unescaped));
}

/** The resources after whose change the server may be another, or the login another. */
export function serverResources({ config_file }: Login): string[] {
  const names = ['mariadb', 'mysql', 'default-mysql', 'percona'];
  return [
    CONTENTS,
    'package:?',
    ...names.flatMap((name) => [`package:${name}-server`, `package:${name}*`, `service:${name}`, `service:${name}*`]),
    'file:/var/lib/mysql/*',
    ...(config_file ? [`file:${config_file}`] : []),
  ];
}

/** The statements, kept out of the binary log if the task says so. */
export function logged({ sql_log_bin }: Login, statements: readonly string[]): string[] {
  return [...(sql_log_bin === false ? ['SET sql_log_bin = 0'] : []), ...statements];
}
