// Looking at TCP ports from the host.
import ipaddr from 'ipaddr.js';
import { decodeText, fail, sh, tcpConnector, type Reader } from 'playbook-runner';

/** How much to read once connected: nothing, whatever comes first, or all until the time is up. */
type ReadLimit = 'none' | 'greeting' | 'all';

const READERS = { none: sh`:`, greeting: sh`exec dd bs=65536 count=1 >&3`, all: sh`exec dd bs=65536 count=1024 >&3` };

/** Gives a function that connects, and returns what it read or else undefined. */
export async function portReader(
  host: Reader,
  endpoint: { readonly hostname: string; readonly port: number },
): Promise<(limit: ReadLimit, seconds: number) => Promise<string | undefined>> {
  const connector = await tcpConnector(host);
  return async (limit, seconds) => {
    const connect =
      connector(endpoint, sh`printf + >&3; ${READERS[limit]}`) ??
      fail('The host needs bash or BusyBox to try a port. Install one in an earlier task.');
    const { bytes } = await host.query(
      sh`${connect} 3>&1 2>/dev/null &
      connection=$!
      (trap 'kill $!; exit' TERM; sleep ${seconds} & wait; kill $connection) >/dev/null 2>&1 &
      wait $connection 2>/dev/null; kill $! 2>/dev/null`,
      { ok: 'any' },
    );
    return bytes.length > 0 ? decodeText(bytes.subarray(1)) : undefined;
  };
}

/** The numbers of TCP states in /proc/net/tcp. */
export const TCP_STATES = { ESTABLISHED: 1, SYN_SENT: 2, SYN_RECV: 3, FIN_WAIT1: 4, FIN_WAIT2: 5, TIME_WAIT: 6 };

interface TcpConnection {
  readonly local: string;
  readonly port: number;
  readonly remote: string;
  readonly state: number;
}

export async function readConnections(host: Reader): Promise<TcpConnection[]> {
  const { stdout, rc } = await host.query(sh`cat /proc/net/tcp && { cat /proc/net/tcp6 || :; }`, { ok: 'any' });
  if (rc !== 0) fail('state=drained needs /proc/net/tcp, which only Linux has');
  const rows = stdout.matchAll(/^\s*\d+: (\w+):(\w+) (\w+):\w+ (\w+)/gm);
  return Array.from(rows, ([, local = '', port = '', remote = '', state = '']) => ({
    local: fromKernel(local),
    port: parseInt(port, 16),
    remote: fromKernel(remote),
    state: parseInt(state, 16),
  }));
}

/** /proc/net/tcp gives an address as little-endian words of four bytes. */
function fromKernel(hex: string): string {
  return plainAddress(ipaddr.fromByteArray([...Buffer.from(hex, 'hex').swap32()]).toString());
}

function plainAddress(text: string): string {
  return ipaddr.process(text).toString();
}

/** The addresses that the name has on the host, which may differ from those on the controller. */
export async function addressesOf(host: Reader, name: string): Promise<string[]> {
  if (ipaddr.isValid(name)) return [plainAddress(name)];
  const { stdout } = await host.query(sh`getent ahosts ${name}`, { ok: 'any' });
  return stdout.match(/^\S+/gm)?.map(plainAddress) ?? fail(`The host cannot resolve ${name}`);
}
