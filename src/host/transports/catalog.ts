import { userInfo } from 'node:os';
import { RunnerError } from '../../errors/error.ts';
import { sshEndpoint } from '../ssh/destination.ts';
import type { ConnectionVariables } from '../variables.ts';
import { chrootEndpoint, dockerEndpoint, podmanEndpoint } from './containers.ts';
import { kubectlEndpoint } from './kubectl.ts';
import { localTransport } from './local.ts';
import type { Endpoint, TransportContext } from './transport.ts';

type Reader = (variables: ConnectionVariables, context: TransportContext) => Endpoint;

const TRANSPORTS = new Map<string, Reader>([
  ['local', localEndpoint],
  ...['ssh', 'smart', 'paramiko', 'paramiko_ssh'].map((name) => [name, sshEndpoint] as const),
  ['docker', dockerEndpoint],
  ['podman', podmanEndpoint],
  ['kubectl', kubectlEndpoint],
  ['chroot', chrootEndpoint],
]);

const COLLECTIONS =
  /^(ansible\.(builtin|legacy)|community\.(general|docker|kubernetes)|containers\.podman|kubernetes\.core)\./;

export function endpointOf(variables: ConnectionVariables, context: TransportContext): Endpoint {
  const name =
    variables.text('connection') ?? (variables.target.keywords.connection || context.settings.get('DEFAULT_TRANSPORT'));
  const read = TRANSPORTS.get(name.replace(COLLECTIONS, ''));
  if (read) return read(variables, context);
  throw new RunnerError('unsupported-connection', `the connection "${name}" is not supported`, {
    hint: 'Use one of: ssh, local, docker, podman, kubectl, chroot.',
  });
}

let ownName: string | undefined;

function localEndpoint({ target }: ConnectionVariables): Endpoint {
  try {
    ownName ??= userInfo().username;
  } catch {
    // In a container the user may have a number and no name.
  }
  return { identity: ['local', target.localFolder], user: ownName, create: () => localTransport(target.localFolder) };
}
