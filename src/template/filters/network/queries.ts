// What `ipaddr` can be asked. An answer is None or false where the question does not apply, as in Ansible.
import type { Value } from '../../../values/value.ts';
import { valueError } from '../../python/errors.ts';
import { byEachName } from '../define.ts';
import { isGlobal, LOOPBACK, MULTICAST, Network } from './network.ts';

export interface Subject {
  readonly net: Network;
  /** It was written with a prefix or a mask. */
  readonly isNetwork: boolean;
  /** As it was given, for the questions that only let it through. */
  readonly text: string;
}

type Query = (subject: Subject) => Value;

function passing(holds: (host: Network, net: Network) => boolean): Query {
  return ({ net, text }) => (holds(net.at(net.address)!, net) ? text : null);
}

/** `pick` gives an address of the usable range, which may lie outside it. */
function usable(pick: (net: Network) => bigint): Query {
  return ({ net, isNetwork }) => {
    if (!isNetwork) throw valueError(`${net.ip} is not a network address`);
    const [address, [first, last]] = [pick(net), net.usable];
    return net.size > 1n && address >= first && address <= last ? net.format(address) : null;
  };
}

function isHostAddress(net: Network): boolean {
  return net.size <= 2n || net.address !== net.first;
}

function isMask({ address, width }: Network): boolean {
  return /^(1*0*|0*1*)$/.test(address.toString(2).padStart(width, '0'));
}

function peer({ net, isNetwork }: Subject): string {
  const offset = net.address - net.first;
  if (isNetwork && net.size === 2n) return net.format(net.address ^ 1n);
  if (isNetwork && net.size === 4n && (offset === 1n || offset === 2n)) return net.format(net.address ^ 3n);
  throw valueError(`${net.toString()} is not one end of a point-to-point network`);
}

function sixToFour({ net, isNetwork, text }: Subject): Value {
  if (net.version === 6)
    return (!isNetwork || net.address !== net.first) && net.at(net.address)!.within('2002::/16') && text;
  if (net.size > 1n && net.address === net.first) return false;
  return `2002:${net.address.toString(16).padStart(8, '0').replace(/..../, '$&:')}::1/48`;
}

function asIpv4({ net, text }: Subject): Value {
  if (net.version === 4) return text;
  const high = net.address >> 32n;
  return (
    ((high === 0n || high === 0xffffn) &&
      new Network(4, net.address & 0xffffffffn).withPrefix(net.prefix - 96)?.toString()) ||
    false
  );
}

function reverseName({ net }: Subject): string {
  const parts = net.version === 4 ? net.ip.split('.') : net.address.toString(16).padStart(32, '0').split('');
  return `${parts.toReversed().join('.')}.${net.version === 4 ? 'in-addr' : 'ip6'}.arpa.`;
}

const QUERIES: Record<string, Query> = {
  '': ({ net, isNetwork }) => (isNetwork ? net.toString() : net.ip),
  bool: () => true,
  version: ({ net }) => BigInt(net.version),
  type: ({ net }) => (net.size === 1n || net.address !== net.first ? 'address' : 'network'),
  int: ({ net, isNetwork }) => (isNetwork ? `${net.address}/${net.prefix}` : net.address),
  wrap: ({ net, isNetwork, text }) => (net.version === 4 ? text : `[${net.ip}]${isNetwork ? `/${net.prefix}` : ''}`),
  revdns: reverseName,
  '6to4': sixToFour,
  'ipv4 v4': asIpv4,
  'ipv6 v6': ({ net, text }) =>
    net.version === 6 ? text : new Network(6, (0xffffn << 32n) | net.address, net.prefix + 96).toString(),

  'address ip': ({ net }) => (isHostAddress(net) || net.version === 6 ? net.ip : null),
  host: ({ net }) => (isHostAddress(net) ? net.toString() : null),
  'address/prefix host/prefix hostnet gateway gw router': ({ net }) => {
    return net.size > 2n && (net.address === net.first || net.address === net.last) ? false : net.toString();
  },
  'ip/prefix': ({ net }) => (net.size > 1n && isHostAddress(net) ? net.toString() : null),
  ip_netmask: ({ net }) => (net.size > 1n && isHostAddress(net) ? `${net.ip} ${net.netmask}` : null),
  cidr: ({ net }) => net.toString(),
  net: ({ net }) => (net.size > 1n && net.address === net.first ? net.cidr : null),
  'subnet network/prefix': ({ net }) => net.cidr,
  'network network_id': ({ net }) => net.format(net.first),
  network_netmask: ({ net }) => `${net.format(net.first)} ${net.netmask}`,
  network_wildcard: ({ net }) => `${net.format(net.first)} ${net.hostmask}`,
  broadcast: ({ net }) => (net.size > 2n ? net.format(net.last) : null),
  netmask: ({ net }) => net.netmask,
  'hostmask wildcard': ({ net }) => net.hostmask,
  prefix: ({ net }) => BigInt(net.prefix),
  size: ({ net }) => net.size,
  peer,

  first_usable: usable((net) => net.usable[0]),
  last_usable: usable((net) => net.usable[1]),
  next_usable: usable((net) => net.address + 1n),
  previous_usable: usable((net) => net.address - 1n),
  range_usable: (subject) => {
    const first = QUERIES.first_usable!(subject);
    return first && subject.net.usable.map((address) => subject.net.format(address)).join('-');
  },
  size_usable: ({ net }) => (net.size === 1n ? 0n : net.size === 2n ? 2n : net.size - 2n),

  'link-local': passing((host) => host.within('169.254.0.0/24 fe80::/10')),
  'loopback lo': passing((host) => host.within(LOOPBACK)),
  multicast: passing((_, net) => net.within(MULTICAST)),
  unicast: passing((_, net) => !net.within(MULTICAST)),
  private: passing((host) => !isGlobal(host)),
  public: passing((host) => isGlobal(host) && !host.within(MULTICAST) && !isMask(host)),
};

export const queries: ReadonlyMap<string, Query> = byEachName(QUERIES);
