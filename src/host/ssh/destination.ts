// What a task's variables say about SSH, as the arguments that `ssh` would be given.
import { RunnerError } from '../../errors/error.ts';
import { splitWords } from '../../text/words.ts';
import { timeoutOf } from '../options.ts';
import type { Endpoint, TransportContext } from '../transports/transport.ts';
import type { ConnectionVariables } from '../variables.ts';

export interface Destination {
  readonly host: string;
  readonly executable: string;
  readonly args: readonly string[];
  readonly password: string | undefined;
  /** In seconds. */
  readonly timeout: number;
  readonly retries: number;
}

export function sshEndpoint(variables: ConnectionVariables, context: TransportContext): Endpoint {
  const { settings, passwords } = context;
  const { name, keywords } = variables.target;
  const host = variables.text('ssh_host', 'host') ?? name;
  if (/^-|[\s'"`$\\;&<>|(){}\0]/.test(host)) {
    throw new RunnerError('bad-connection-variable', `${JSON.stringify(host)} is not a host name or address`);
  }
  for (const variable of ['private_key', 'ssh_private_key']) {
    variables.refuse(variable, 'Put the key in an agent, or in a file named by ansible_private_key_file.');
  }
  const user = variables.text('ssh_user', 'user') ?? (keywords.remoteUser || settings.get('DEFAULT_REMOTE_USER'));
  const port = variables.count('ssh_port', 'port') ?? keywords.port ?? settings.get('DEFAULT_REMOTE_PORT');
  const key = variables.text('ssh_private_key_file', 'private_key_file') ?? settings.get('DEFAULT_PRIVATE_KEY_FILE');
  const password = variables.secret('ssh_password', 'ssh_pass', 'password') ?? (passwords.connection || undefined);
  const checking = variables.flag('ssh_host_key_checking', 'host_key_checking') ?? settings.get('HOST_KEY_CHECKING');
  const timeout = timeoutOf(variables, settings);
  const words = (variable: string, setting: string | undefined): string[] =>
    splitWords(variables.text(variable) ?? setting ?? '');

  // In Ansible's order, which matters because `ssh` keeps the first value of an option.
  const args = [
    ...words('ssh_args', settings.get('SSH_ARGS')),
    ...option('StrictHostKeyChecking', checking ? undefined : 'no'),
    ...option('Port', port),
    ...option('IdentityFile', key && JSON.stringify(key)),
    ...option('PKCS11Provider', variables.text('ssh_pkcs11_provider')),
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
    user,
    create: () => ({
      maxShells: 32,
      connect: async (attempt) => (await import('./connect.ts')).connectBySsh(destination, context, attempt),
      route: () => ({ transport: 'ssh', address: host, user, remoteShell: [executable, ...args, host] }),
    }),
  };
}

export function option(name: string, value: string | number | undefined): string[] {
  return value === undefined || value === '' ? [] : ['-o', `${name}=${value}`];
}
