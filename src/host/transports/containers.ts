// docker, podman and chroot.
import type { ConnectionVariables } from '../variables.ts';
import { entranceEndpoint, flag, positional } from './entrance.ts';
import type { Endpoint, TransportContext } from './transport.ts';

export function dockerEndpoint(variables: ConnectionVariables, context: TransportContext): Endpoint {
  return engineEndpoint('docker', variables, context, [
    ...flag('--workdir', variables.text('docker_working_dir')),
    ...(variables.flag('docker_privileged') ? ['--privileged'] : []),
  ]);
}

export function podmanEndpoint(variables: ConnectionVariables, context: TransportContext): Endpoint {
  return engineEndpoint('podman', variables, context, flag('--workdir', variables.text('podman_working_directory')));
}

export function chrootEndpoint(variables: ConnectionVariables): Endpoint {
  const address = variables.text('host') ?? variables.target.name;
  const before = [variables.text('chroot_exe') ?? 'chroot', positional(address)];
  return entranceEndpoint({ transport: 'chroot', address, user: 'root', before, after: [] });
}

function engineEndpoint(
  engine: 'docker' | 'podman',
  variables: ConnectionVariables,
  { settings }: TransportContext,
  flags: readonly string[],
): Endpoint {
  const { name, keywords } = variables.target;
  const address = variables.text(`${engine}_host`, 'host') ?? name;
  const user = variables.text(`${engine}_user`, 'user') ?? (keywords.remoteUser || settings.get('DEFAULT_REMOTE_USER'));
  // Given only a name, the engine takes the value from its own environment, so none shows in a command line.
  const env = variables.environment(`${engine}_extra_env`);
  const before = [
    variables.text(`${engine}_executable`) ?? engine,
    ...variables.words(`${engine}_extra_args`),
    'exec',
    '-i',
    ...flag('--user', user),
    ...flags,
    ...Object.keys(env).flatMap((variable) => flag('--env', variable)),
  ];
  return entranceEndpoint({ transport: engine, address, user, before, after: [positional(address)], env });
}
