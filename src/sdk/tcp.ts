// Making a TCP connection from a host that has no interpreter but its shells.
import type { Reader } from '../host/host.ts';
import { sh, type Script } from '../host/script.ts';

/** @internal The programs that the host has, of those that can make connections. */
export async function connectingPrograms(host: Reader): Promise<ReadonlySet<string>> {
  const { stdout } = await host.query(
    sh`for program in curl openssl bash busybox; do
    ! command -v $program >/dev/null 2>&1 || echo $program
  done`,
    { reads: [] },
  );
  return new Set(stdout.split('\n'));
}

interface Endpoint {
  readonly hostname: string;
  readonly port: number;
}

/**
 * Gives a function that makes a script of one process, which connects and then runs `talk` with the connection as its
 * standard input and output. That gives undefined on a host that has neither bash nor BusyBox.
 */
export async function tcpConnector(host: Reader): Promise<(endpoint: Endpoint, talk: Script) => Script | undefined> {
  const programs = await connectingPrograms(host);
  return (endpoint, talk) => connectWith(programs, endpoint, talk);
}

/** @internal */
export function connectWith(
  programs: ReadonlySet<string>,
  { hostname, port }: Endpoint,
  talk: Script,
): Script | undefined {
  if (programs.has('bash')) {
    return sh`BASH_ENV= bash -c ${`exec <>"/dev/tcp/$1/$2" >&0 || exit; ${talk.text}`} bash ${hostname} ${port}`;
  }
  return programs.has('busybox') ? sh`busybox nc ${hostname} ${port} -e sh -c ${talk.text}` : undefined;
}
