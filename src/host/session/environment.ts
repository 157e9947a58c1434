import { RunnerError } from '../../errors/error.ts';
import { quote } from '../script.ts';

export type Environment = Readonly<Record<string, string>>;

const IDENTIFIER = /^[A-Za-z_]\w*$/;

/**
 * The task's variables for a command of runner's own. Ansible needs no `cat` or `mkdir`, so these must be found whatever
 * the task does to `PATH`, and `cd` must not search `CDPATH`.
 */
export function forOwnCommand(env: Environment, login: ReadonlyMap<string, string>): Environment {
  const missing =
    env.PATH === undefined ? [] : ['/usr/bin', '/bin'].filter((one) => !env.PATH!.split(':').includes(one));
  const path = missing.length > 0 && { PATH: [env.PATH, ...missing].filter(Boolean).join(':') };
  return { ...env, ...path, ...((env.CDPATH ?? login.get('CDPATH')) && { CDPATH: '' }) };
}

/** Shell code that runs `code` with these variables. Only built-ins see the values, so no command line holds them. */
export function withEnvironment(env: Environment, code: string): string {
  const entries = Object.entries(env);
  const odd = entries.filter(([name]) => !IDENTIFIER.test(name));
  const plain = entries.filter(([name]) => IDENTIFIER.test(name));
  const rest = `${exported(plain)}eval ${quote(code)}`;
  return odd.length === 0 ? rest : withOddNames(odd, rest);
}

function exported(entries: readonly (readonly [string, string])[]): string {
  return entries.length === 0 ? '' : `export ${entries.map(([name, value]) => `${name}=${quote(value)}`).join(' ')}; `;
}

/** No shell can set a name like `a.b`, and dash even drops it. But `env -S` can copy it from a plain one, for bash. */
function withOddNames(entries: readonly (readonly [string, string])[], code: string): string {
  const names = entries.map(([name]) => name);
  const bad = names.find((name) => !/^[\w.][\w.:/@+-]*$/.test(name));
  if (bad !== undefined) {
    throw new RunnerError('bad-value', `${JSON.stringify(bad)} cannot be the name of an environment variable`);
  }
  const carriers = entries.map(([, value], index) => [`__runner_${index}`, value] as const);
  const copies = names.map((name, index) => `${name}=\${__runner_${index}}`).join(' ');
  const forget = `unset __runner_code ${carriers.map(([name]) => name).join(' ')}; `;
  const refusal = `the environment variable ${names[0]} can only be set on a host that has bash and "env -S"`;
  return (
    `env -S 'bash -c :' 2>/dev/null || { echo ${quote(refusal)} >&2; exit 126; }; ` +
    exported([...carriers, ['__runner_code', forget + code]]) +
    `exec env -S ${quote(copies)} bash --posix -c 'eval "$__runner_code"'`
  );
}
