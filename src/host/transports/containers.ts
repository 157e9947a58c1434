// Transports that put a few words before the command: `docker exec` and its kin.
import { Unreachable } from '../failure.ts';
import { atMost } from '../waiting.ts';
import type { ConnectionVariables } from '../variables.ts';
import { onTerminal } from './local.ts';
import { startProcess } from './process.ts';
import type { Endpoint, Link, TransportContext } from './transport.ts';

const PROBE_MS = 10_000;

export interface Entrance {
  readonly transport: string;
  readonly address: string;
  readonly user: string | undefined;
  /** The words before and after the place for `-t`. */
  readonly before: readonly string[];
  readonly after: readonly string[];
  /** For the program on the controller. */
  readonly env?: Readonly<Record<string, string>>;
}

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
  const before = [variables.text('chroot_exe') ?? 'chroot', operand(address)];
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
  return entranceEndpoint({ transport: engine, address, user, before, after: [operand(address)], env });
}

export function entranceEndpoint(entrance: Entrance, connect = (): Link => entranceLink(entrance)): Endpoint {
  const { transport, address, user, before, after } = entrance;
  return {
    identity: entrance,
    user,
    create: () => ({
      maxShells: 32,
      connect: async () => connect(),
      route: () => ({ transport, address, user, remoteShell: [...before, ...after] }),
    }),
  };
}

export function entranceLink({ transport, address, before, after, env: extra }: Entrance): Link {
  const env = { ...process.env, ...extra };
  // These programs' own exit codes cannot be told from a command's. So after a failure, see whether the way is open.
  const lost = async (code: number | null): Promise<Unreachable | undefined> => {
    if (code === 0) return undefined;
    let [open, remarks] = [false, ''];
    const probe = await startProcess([...before, ...after, '/bin/sh', '-c', 'echo open'], { env }).catch(
      () => undefined,
    );
    probe?.input.end();
    probe?.output.on('data', (chunk: Buffer) => (open ||= chunk.toString() === 'open\n'));
    probe?.errors.on('data', (chunk: Buffer) => (remarks = (remarks + chunk.toString()).slice(-1000)));
    if (probe) await atMost(PROBE_MS, probe.ended);
    probe?.destroy();
    return open ? undefined : new Unreachable(`${transport} cannot reach ${address}: ${remarks.trim() || 'no answer'}`);
  };
  return {
    alive: true,
    open(command, terminal) {
      const words = [...before, ...(terminal && transport !== 'chroot' ? ['-t'] : []), ...after, ...command];
      return startProcess(terminal ? onTerminal(words) : words, { env, lost });
    },
    close() {},
  };
}

export function flag(name: string, value: string | undefined): string[] {
  return value ? [`${name}=${value}`] : [];
}

export function operand(name: string): string {
  if (name.startsWith('-')) throw new Unreachable(`"${name}" would be taken for an option`);
  return name;
}
