// Transports that put a few words before the command, such as `docker exec NAME`.
import { messageOf } from '../../errors/error.ts';
import { Unreachable } from '../failure.ts';
import { atMost } from '../waiting.ts';
import { onTerminal } from './local.ts';
import { tailOf, startProcess } from './process.ts';
import type { Channel, Endpoint, Link } from './transport.ts';

const PROBE_MS = 10_000;

export interface ExecTarget {
  readonly transport: string;
  readonly address: string;
  readonly user: string | undefined;
  /** The words before and after the place for `-t`. */
  readonly before: readonly string[];
  readonly after: readonly string[];
  /** For the program on the controller. */
  readonly env?: Readonly<Record<string, string>>;
}

export function execEndpoint(execTarget: ExecTarget, connect = (): Link => execLink(execTarget)): Endpoint {
  const { transport, address, user, before, after } = execTarget;
  return {
    identity: execTarget,
    machine: `${transport} ${address}`,
    user,
    create: () => ({
      maxShells: 32,
      connect: async () => connect(),
      route: () => ({ transport, address, user, remoteShell: [...before, ...after] }),
    }),
  };
}

export function execLink({ transport, address, before, after, env: extra }: ExecTarget): Link {
  const env = { ...process.env, ...extra };
  // These programs' own exit codes cannot be told from a command's. So after a failure, see whether the way is open.
  const lost = async (code: number | null): Promise<Unreachable | undefined> => {
    if (code === 0) return undefined;
    const unreachable = (cause: string): Unreachable =>
      new Unreachable(`${transport} cannot reach ${address}: ${cause}`);
    let probe: Channel;
    try {
      probe = await startProcess([...before, ...after, '/bin/sh', '-c', 'echo open'], { env });
    } catch (error) {
      return unreachable(messageOf(error));
    }
    const [answer, remarks] = [tailOf(probe.output), tailOf(probe.errors)];
    probe.input.end();
    await atMost(PROBE_MS, probe.ended);
    probe.destroy();
    return answer().endsWith('open') ? undefined : unreachable(remarks() || 'no answer');
  };
  return {
    alive: true,
    starter: transport === 'chroot' ? process.pid : undefined,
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

export function positional(name: string): string {
  if (name.startsWith('-')) throw new Unreachable(`"${name}" would be taken for an option`);
  return name;
}
