// What a task's variables say about SSH, as the arguments that `ssh` would be given.
import { RunnerError } from '../../errors/error.ts';
import { splitWords } from '../../text/words.ts';
import { timeoutOf } from '../options.ts';
import type { Endpoint, TransportContext } from '../transports/transport.ts';
import { refuseSetting, type ConnectionVariables } from '../variables.ts';
import { option } from './arguments.ts';

const KEY_HINT = 'Put the key in an agent, or in a file named by ansible_private_key_file.';

const PARAMIKO_VARIABLES =
  'host port user pass password private_key_file proxy_command host_key_checking use_rsa_sha2_algorithms'.split(' ');

/** runner's SSH stands in for paramiko, but only where none of paramiko's own options says how to log in. */
export function paramikoEndpoint(variables: ConnectionVariables, context: TransportContext): Endpoint {
  const hint = 'Use the connection "ssh" and its options.';
  const { settings } = context;
  for (const name of ['USER', 'KEY_FILE', 'PROXY', 'AUTO_ADD', 'LOOK_FOR_KEYS', 'RSA_SHA2'] as const)
    refuseSetting(settings.get(`PARAMIKO_${name}`), hint);
  const [port, checking] = [settings.get('PARAMIKO_PORT'), settings.get('PARAMIKO_HOST_KEY_CHECKING')];
  if (port !== undefined && port !== (settings.get('DEFAULT_REMOTE_PORT') ?? 22))
    refuseSetting('[paramiko_connection] remote_port', hint);
  if (checking !== undefined && checking !== settings.get('HOST_KEY_CHECKING'))
    refuseSetting('[paramiko_connection] host_key_checking', hint);
  for (const name of PARAMIKO_VARIABLES) variables.refuse(`paramiko_${name}`, hint);
  return sshEndpoint(variables, context);
}

export function sshEndpoint(variables: ConnectionVariables, context: TransportContext): Endpoint {
  const { settings } = context;
  const { name, keywords } = variables.target;
  const host = variables.text('ssh_host', 'host') ?? name;
  if (/^-|[\s'"`$\\;&<>|(){}\0]/.test(host)) {
    throw new RunnerError('bad-connection-variable', `${JSON.stringify(host)} is not a host name or address`);
  }
  for (const variable of ['private_key', 'ssh_private_key']) variables.refuse(variable, KEY_HINT);
  refuseSetting(settings.get('SSH_PRIVATE_KEY'), KEY_HINT);
  const user = variables.text('ssh_user', 'user') ?? (keywords.remoteUser || settings.get('DEFAULT_REMOTE_USER'));
  const port = variables.count('ssh_port', 'port') ?? keywords.port ?? settings.get('DEFAULT_REMOTE_PORT');
  const key = variables.text('ssh_private_key_file', 'private_key_file') ?? settings.get('DEFAULT_PRIVATE_KEY_FILE');
  const password = passwordOf(variables, context);
  const checking = variables.flag('ssh_host_key_checking', 'host_key_checking') ?? settings.get('HOST_KEY_CHECKING');
  const timeout = timeoutOf(variables, settings);
  const words = (variable: string, setting: string | undefined): string[] =>
    splitWords(variables.text(variable) ?? setting ?? '');

  // In Ansible's order, which matters because `ssh` keeps the first value of an option.
  const args = [
    ...option('ControlPath', context.sharesNoLogin ? 'none' : undefined),
    ...words('ssh_args', settings.get('SSH_ARGS')),
    ...option('StrictHostKeyChecking', checking ? undefined : 'no'),
    ...option('Port', port),
    ...option('IdentityFile', key && JSON.stringify(key)),
    ...option('PKCS11Provider', variables.text('ssh_pkcs11_provider') ?? settings.get('SSH_PKCS11_PROVIDER')),
    ...option('KbdInteractiveAuthentication', password === undefined ? 'no' : undefined),
    ...option('PasswordAuthentication', password === undefined ? 'no' : undefined),
    ...(user ? ['-l', user] : []),
    ...option('ConnectTimeout', timeout),
    ...words('ssh_common_args', settings.get('SSH_COMMON_ARGS')),
    ...words('ssh_extra_args', settings.get('SSH_EXTRA_ARGS')),
  ];
  const executable = variables.text('ssh_executable') ?? (settings.get('SSH_EXECUTABLE') || 'ssh');
  const retries = variables.count('ssh_retries') ?? settings.get('SSH_RETRIES');
  const destination = { host, executable, args, password, timeout, retries };
  return {
    identity: destination,
    machine: `ssh ${host} ${port ?? ''}`,
    user,
    create: () => ({
      maxShells: 32,
      connect: async (attempt) => (await import('./connect.ts')).connectBySsh(destination, context, attempt),
      route: () => ({ transport: 'ssh', address: host, user, remoteShell: [executable, ...args, host] }),
    }),
  };
}

function passwordOf(variables: ConnectionVariables, { settings, passwords }: TransportContext): string | undefined {
  const password = variables.secret('ssh_password', 'ssh_pass', 'password') ?? (passwords.connection || undefined);
  if (password === undefined) return undefined;
  if ((variables.text('ssh_password_mechanism') ?? settings.get('SSH_PASSWORD_MECHANISM')) === 'disable')
    return undefined;
  const hint = 'runner answers password prompts by itself. For a key with a passphrase or a PIN, use an agent.';
  variables.refuse('sshpass_prompt', hint);
  refuseSetting(settings.get('SSHPASS_PROMPT'), hint);
  return password;
}
