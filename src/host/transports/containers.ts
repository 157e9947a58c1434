// docker, podman and chroot.
import { splitWords } from '../../text/words.ts';
import { refuseSetting, type ConnectionVariables } from '../variables.ts';
import { execEndpoint, flag, positional } from './exec.ts';
import type { Endpoint, TransportContext } from './transport.ts';

export function dockerEndpoint(variables: ConnectionVariables, context: TransportContext): Endpoint {
  const { settings } = context;
  return engineEndpoint('docker', variables, context, [
    ...flag('--workdir', variables.text('docker_working_dir') ?? settings.get('DOCKER_WORKING_DIR')),
    ...((variables.flag('docker_privileged') ?? settings.get('DOCKER_PRIVILEGED')) ? ['--privileged'] : []),
  ]);
}

export function podmanEndpoint(variables: ConnectionVariables, context: TransportContext): Endpoint {
  if (variables.count('podman_timeout')) variables.refuse('podman_timeout', 'Use the keyword "timeout".');
  if (/^su(do)?$/.test(variables.text('podman_privilege_escalation') ?? '')) {
    variables.refuse('podman_privilege_escalation', 'Use "become".');
  }
  return engineEndpoint('podman', variables, context, flag('--workdir', variables.text('podman_working_directory')));
}

export function chrootEndpoint(variables: ConnectionVariables, { settings }: TransportContext): Endpoint {
  const address = variables.text('host') ?? variables.target.name;
  const before = [variables.text('chroot_exe') ?? settings.get('CHROOT_EXE'), positional(address)];
  return execEndpoint({ transport: 'chroot', address, user: 'root', before, after: [] });
}

function engineEndpoint(
  engine: 'docker' | 'podman',
  variables: ConnectionVariables,
  { settings }: TransportContext,
  flags: readonly string[],
): Endpoint {
  const { name, keywords } = variables.target;
  if (engine === 'podman')
    refuseSetting(settings.get('PODMAN_TIMEOUT'), 'Use the keyword "timeout", or the setting task_timeout.');
  const address = variables.text(`${engine}_host`, 'host') ?? name;
  const user = variables.text(`${engine}_user`, 'user') ?? (keywords.remoteUser || settings.get('DEFAULT_REMOTE_USER'));
  // Given only a name, the engine takes the value from its own environment, so none shows in a command line.
  const env = variables.environment(`${engine}_extra_env`);
  const extraArgs = settings.get(engine === 'docker' ? 'DOCKER_EXTRA_ARGS' : 'PODMAN_EXTRA_ARGS');
  const before = [
    variables.text(`${engine}_executable`) ?? (engine === 'docker' ? engine : settings.get('PODMAN_EXECUTABLE')),
    ...splitWords(variables.text(`${engine}_extra_args`) ?? extraArgs ?? ''),
    'exec',
    '-i',
    ...flag('--user', user),
    ...flags,
    ...Object.keys(env).flatMap((variable) => flag('--env', variable)),
  ];
  return execEndpoint({ transport: engine, address, user, before, after: [positional(address)], env });
}
