// What a host's variables come to under a connection plugin, and the link to that host.
import { createHash, randomBytes } from 'node:crypto';
import { Unreachable } from '../../host/failure.ts';
import { timeoutOf } from '../../host/options.ts';
import { failingCommand } from '../../host/script.ts';
import type { Endpoint, Link, TransportContext } from '../../host/transports/transport.ts';
import { isSecretName, type ConnectionVariables } from '../../host/variables.ts';
import { toJson } from '../../values/json.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { DirectLink } from './direct.ts';
import { thoseSet, type HostPlugin } from './plugin.ts';
import { wordsOf, type PluginProcess, type PluginProcesses } from './process.ts';
import { RelayLink } from './relay.ts';

/** Options that say how to log in, and not where. */
const LOGIN_OPTION = /user|timeout|retries|key|cert|profile|pipelining|executable/;

/** Ansible sets these to the host's address where nothing else does. */
const ADDRESS_VARIABLES = ['ansible_host', 'ansible_ssh_host'];

/** What a terminal, or a program that takes its input for text, would not pass on as it is. */
const AWKWARD_BYTES = Buffer.from([0x00, 0x03, 0x04, 0x0d, 0x0a, 0x1b, 0xff, 0x0a]);

/** `given` holds those of the plugin's variables that are set. */
export function pluginEndpoint(
  plugin: HostPlugin,
  given: Dict,
  variables: ConnectionVariables,
  { settings, passwords }: TransportContext,
  processes: PluginProcesses,
): Endpoint {
  const { name, options } = plugin;
  const { target } = variables;
  const address = variables.text('ssh_host', 'host') ?? target.name;
  const [port, timeout] = [target.keywords.port ?? settings.get('DEFAULT_REMOTE_PORT'), timeoutOf(variables, settings)];
  const keywords = thoseSet({
    remote_user: target.keywords.remoteUser || settings.get('DEFAULT_REMOTE_USER'),
    port: BigInt(port ?? 0),
    timeout: BigInt(timeout),
    password: passwords.connection,
    private_key_file: settings.get('DEFAULT_PRIVATE_KEY_FILE'),
    ssh_common_args: settings.get('SSH_COMMON_ARGS'),
    ssh_extra_args: settings.get('SSH_EXTRA_ARGS'),
  });
  // Older plugins read these from the play context, and declare no variables.
  const context = new Dict([
    ...keywords.entries().filter(([keyword]) => !toText(keyword).startsWith('ssh_')),
    ...thoseSet({
      connection: name,
      remote_addr: address,
      remote_user: variables.text('ssh_user', 'user'),
      port: BigInt(variables.count('ssh_port', 'port') ?? 0),
      password: variables.secret('ssh_pass', 'password'),
      private_key_file: variables.text('ssh_private_key_file', 'private_key_file'),
    }),
  ]);
  const defaults = ADDRESS_VARIABLES.map((variable): [string, string] => [variable, address]);
  const request = Dict.of({ do: 'connect', name, context, keywords, variables: new Dict([...defaults, ...given]) });

  const saysWhere = (variable: string): boolean =>
    !LOGIN_OPTION.test(options.get(variable)!) &&
    !isSecretName(options.get(variable)!) &&
    !ADDRESS_VARIABLES.includes(variable) &&
    !(variable === 'inventory_hostname' && options.has('ansible_host'));
  const place = [context.get('port') ?? null, ...given.entries().filter(([variable]) => saysWhere(toText(variable)))];
  // Journals and plans keep the machine, and these variables may come from a vault.
  const machine = `${name} ${address} ${createHash('sha256').update(toJson(place)).digest('hex').slice(0, 12)}`;
  const remoteShell = failingCommand(`the connection plugin gives no command line that reaches ${machine}`);
  return {
    identity: toJson(request),
    machine,
    // A plugin need not log in as the user that it is given, so only the link can tell whether `become` is needed.
    user: undefined,
    givenUser: context.get('remote_user') as string | undefined,
    create: () => ({
      maxShells: 8,
      connect: ({ signal }) => connect(plugin, request, address, processes, signal),
      route: () => ({ transport: name, address, user: undefined, remoteShell }),
    }),
  };
}

async function connect(
  { name, caller }: HostPlugin,
  request: Dict,
  address: string,
  processes: PluginProcesses,
  signal: AbortSignal,
): Promise<Link> {
  const python = await processes.start(name, caller, `${name} cannot reach ${address}`, signal);
  const kill = (): void => python.kill();
  signal.addEventListener('abort', kill);
  try {
    signal.throwIfAborted();
    return await linkThrough(python, await python.call(request));
  } catch (error) {
    await python.close();
    signal.throwIfAborted();
    throw error;
  } finally {
    signal.removeEventListener('abort', kill);
  }
}

/** Finds out by one command what the plugin can carry, and whether it logs in as `meantUser`. */
async function linkThrough(python: PluginProcess, meantUser: Value): Promise<Link> {
  const word = `runner-${randomBytes(8).toString('hex')}`;
  const probe = await python.probe(`echo ${word} $(wc -c) as "$(id -un 2>/dev/null)".`, word, AWKWARD_BYTES);
  const [, count, user] = new RegExp(`${word} (\\d+) as (\\S*)\\.`).exec(probe.stdout) ?? [];
  if (count === undefined) throw new Unreachable(`${python.failure}: ${wordsOf(probe)}`);
  const loginUser = user === meantUser ? user : undefined;
  if (probe.direct === `${word} ${AWKWARD_BYTES.length} as ${user}.\n`) return new DirectLink(python, loginUser);
  return RelayLink.open(python, loginUser, Number(count) === AWKWARD_BYTES.length);
}
