import { RunnerError } from '../../errors/error.ts';
import { builtinName } from '../../text/plugin-name.ts';
import { sshEndpoint } from '../ssh/destination.ts';
import type { ConnectionVariables } from '../variables.ts';
import { chrootEndpoint, dockerEndpoint, podmanEndpoint } from './containers.ts';
import { kubectlEndpoint } from './kubectl.ts';
import { localEndpoint } from './local.ts';
import type { Endpoint, TransportContext } from './transport.ts';

type Reader = (variables: ConnectionVariables, context: TransportContext) => Endpoint;

const TRANSPORTS = new Map<string, Reader>([
  ['local', localEndpoint],
  ['ssh', sshEndpoint],
  ['docker', dockerEndpoint],
  ['podman', podmanEndpoint],
  ['kubectl', kubectlEndpoint],
  ['chroot', chrootEndpoint],
]);

const OTHER_NAMES_OF_SSH = /^(smart|paramiko(_ssh)?)$/;
const COLLECTIONS = /^(community\.(general|docker|kubernetes)|containers\.podman|kubernetes\.core)\./;

export function endpointOf(variables: ConnectionVariables, context: TransportContext): Endpoint {
  const name =
    variables.text('connection') ?? (variables.target.keywords.connection || context.settings.get('DEFAULT_TRANSPORT'));
  const read = TRANSPORTS.get(builtinName(name).replace(COLLECTIONS, '').replace(OTHER_NAMES_OF_SSH, 'ssh'));
  if (read) return read(variables, context);
  throw new RunnerError('unsupported-connection', `the connection "${name}" is not supported`, {
    hint: `Use one of: ${[...TRANSPORTS.keys()].join(', ')}.`,
  });
}
