import { RunnerError } from '../../errors/error.ts';
import { builtinName } from '../../text/plugin-name.ts';
import type { HostPlugins } from '../plugins.ts';
import { paramikoEndpoint, sshEndpoint } from '../ssh/destination.ts';
import type { ConnectionVariables } from '../variables.ts';
import { chrootEndpoint, dockerEndpoint, podmanEndpoint } from './containers.ts';
import { kubectlEndpoint } from './kubectl.ts';
import { localEndpoint } from './local.ts';
import type { Endpoint, TransportContext } from './transport.ts';

type Reader = (variables: ConnectionVariables, context: TransportContext) => Endpoint;

const TRANSPORTS = new Map<string, Reader>([
  ['local', localEndpoint],
  ['ssh', sshEndpoint],
  ['paramiko', paramikoEndpoint],
  ['docker', dockerEndpoint],
  ['podman', podmanEndpoint],
  ['kubectl', kubectlEndpoint],
  ['chroot', chrootEndpoint],
]);

const OTHER_NAMES = new Map([
  ['smart', 'ssh'],
  ['paramiko_ssh', 'paramiko'],
]);
const COLLECTIONS = /^(community\.(general|docker|kubernetes)|containers\.podman|kubernetes\.core)\./;

export function endpointOf(variables: ConnectionVariables, context: TransportContext, plugins?: HostPlugins): Endpoint {
  const name =
    variables.text('connection') ?? (variables.target.keywords.connection || context.settings.get('DEFAULT_TRANSPORT'));
  const short = builtinName(name).replace(COLLECTIONS, '');
  const read = TRANSPORTS.get(OTHER_NAMES.get(short) ?? short);
  const endpoint = plugins?.connection(name, read !== undefined, variables, context) ?? read?.(variables, context);
  if (endpoint) return endpoint;
  throw new RunnerError('unsupported-connection', `the connection "${name}" is not supported`, {
    hint: `Use one of: ${[...TRANSPORTS.keys()].join(', ')}.`,
  });
}
