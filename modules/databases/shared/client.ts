// Talking to a database server through its own client program. SQL goes to its input, and passwords to its environment.
import { fail, isUnreachable, sh, Unsupported } from 'playbook-runner';
import type { Host, Output, Reader, Script, Task } from 'playbook-runner';

export interface Client {
  readonly product: 'PostgreSQL' | 'MySQL';
  /** Logs in and runs its input. It exits with 2 if it cannot log in, and with `UNSUPPORTED` if it cannot try. */
  readonly script: Script;
  /** The variables that hold passwords. Undo does not get them. */
  readonly secrets: Readonly<Record<string, string>>;
  /** The statements that start each session. */
  readonly prelude: string;
  /** A query whose answer tells one server, database and account from another. */
  readonly identity: string;
}

/** With this exit code, what the script has printed is the case that it does not cover. */
export const UNSUPPORTED = 126;
const NO_LOGIN = 2;

/** Runs SQL that changes nothing. */
export async function ask(host: Reader, client: Client, sql: string): Promise<string> {
  const options = { stdin: client.prelude + sql, env: client.secrets, ok: 'any', reads: [] } as const;
  const output = await host.query(client.script, options);
  if (output.rc === UNSUPPORTED) {
    // An earlier task may be about to install the client.
    host.forecast?.dependOn();
    if (!host.forecast?.isDoubted) throw new Unsupported(output.stdout.trim());
  }
  return accepted(output, 'Database query failed').stdout;
}

export async function execute(host: Host, client: Client, sql: string, failure: string): Promise<Output> {
  const options = { stdin: client.prelude + sql, env: client.secrets, ok: 'any' } as const;
  const output = await host.run(client.script, options);
  // The line that MySQL's client names is one of our input, which the playbook's author never sees.
  return accepted({ ...output, stderr: output.stderr.replace(/^(ERROR \d+ \(\w+\)) at line \d+/m, '$1') }, failure);
}

export function accepted(output: Output, failure: string): Output {
  if (output.rc === 0) return output;
  // psql repeats the line at fault, which may spell a password in a way that masking does not recognise.
  const said = (output.stderr || output.stdout)
    .replace(/^LINE \d+: .*\n *\^$\n?/gm, '')
    .replace(/^psql: ?(<stdin>:\d+: |error: )/gm, '')
    .replace(/^-{14}\n[^]*?\n-{14}\n/gm, '')
    .trim();
  return fail(`${output.rc === NO_LOGIN ? 'unable to connect to database' : failure}: ${said}`);
}

/** A script that runs this SQL with no password but those that the host has in its own files. */
export function withoutSecrets(client: Client, sql: string): Script {
  return sh`printf '%s\n' ${client.prelude + sql} | ${client.script}`;
}

/** Whether undo, which has neither the task's password nor its environment, would log in to the same place. */
export async function undoCanLogIn(host: Reader, client: Client, task: Pick<Task, 'undoable'>): Promise<boolean> {
  if (!task.undoable) return true;
  const { env, home, user } = await host.account();
  const plain = sh`env -i PATH=${env.get('PATH') ?? '/usr/bin:/bin'} HOME=${home} USER=${user} LC_ALL=C sh`;
  const [expected, found] = await Promise.all([
    ask(host, client, client.identity),
    host.query(plain, { stdin: withoutSecrets(client, client.identity).text, ok: 'any', reads: [] }),
  ]);
  return found.rc === 0 && found.stdout === expected;
}

/** In a plan, a server that refuses or lacks something now may not do so once the earlier changes are made. */
export async function doubtingFailure<T>(host: Reader, read: () => Promise<T>): Promise<T> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof Unsupported) && !isUnreachable(error)) host.forecast?.dependOn();
    throw error;
  }
}

/** Shell code that exports those of the variables that have a value. */
export function exported(variables: Readonly<Record<string, string | undefined>>): Script {
  const given = Object.entries(variables).filter(([, value]) => value);
  return sh`export ${given.map(([name, value]) => `${name}=${value}`)}`;
}
