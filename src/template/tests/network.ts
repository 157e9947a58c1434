// IP and MAC addresses.
import { toText } from '../../values/print.ts';
import type { Value } from '../../values/value.ts';
import { type Filters, REQUIRED, simple, withArguments } from '../filters/define.ts';
import { isGlobal, LOOPBACK, MULTICAST, Network } from '../filters/network/network.ts';
import type { Filter } from '../plugins.ts';
import { expectList } from '../python/expect.ts';

/** A network's host bits must be zero. */
function networkOf(value: Value): Network | undefined {
  const net = Network.parse(toText(value));
  return net?.address === net?.first ? net : undefined;
}

function onNetwork(holds: (net: Network) => boolean): Filter {
  return simple((input) => {
    const net = networkOf(input);
    return net !== undefined && holds(net);
  });
}

function onAddress(holds: (net: Network) => boolean): Filter {
  const test = onNetwork(holds);
  return (input, args, context) => !toText(input).includes('/') && test(input, args, context);
}

function isInside(inner: Value, outer: Value): boolean {
  const [net, other] = [networkOf(outer), networkOf(inner)];
  return net !== undefined && other !== undefined && net.contains(other);
}

function countHolding(input: Value, networks: Value): number {
  return expectList(networks).filter((network) => isInside(input, network)).length;
}

function ipv4Mask(bits: RegExp): Filter {
  return onAddress(({ version, address }) => version === 4 && bits.test(address.toString(2).padStart(32, '0')));
}

const SHARED = '100.64.0.0/10';
const RESERVED = '240.0.0.0/4 ::/3 4000::/2 8000::/2 c000::/3 e000::/4 f000::/5 f800::/6 fe00::/9';
const MAC = /^(?:[\da-f]{2}([:-])(?:[\da-f]{2}\1){4}[\da-f]{2}|(?:[\da-f]{4}\.){2}[\da-f]{4}|[\da-f]{12})$/i;

/** An IPv4 address in IPv6 form is judged as the IPv4 address. */
function onHost(holds: (net: Network) => boolean): Filter {
  return onAddress((net) => holds(net.within('::ffff:0:0/96') ? new Network(4, net.address & 0xffffffffn) : net));
}

export const networkTests: Filters = {
  'ansible.utils.ip': onNetwork(() => true),
  'ansible.utils.ipv4': onNetwork((net) => net.version === 4),
  'ansible.utils.ipv6': onNetwork((net) => net.version === 6),
  'ansible.utils.ip_address': onAddress(() => true),
  'ansible.utils.ipv4_address': onAddress((net) => net.version === 4),
  'ansible.utils.ipv6_address': onAddress((net) => net.version === 6),
  'ansible.utils.ipv4_netmask': ipv4Mask(/^1*0*$/),
  'ansible.utils.ipv4_hostmask': ipv4Mask(/^0*1*$/),
  'ansible.utils.ipv6_ipv4_mapped': onAddress((net) => net.within('::ffff:0:0/96')),
  'ansible.utils.ipv6_sixtofour': onAddress((net) => net.within('2002::/16')),
  'ansible.utils.ipv6_teredo': onAddress((net) => net.within('2001::/32')),
  'ansible.utils.loopback': onHost((net) => net.within(LOOPBACK)),
  'ansible.utils.multicast': onHost((net) => net.within(MULTICAST)),
  'ansible.utils.private': onHost((net) => !isGlobal(net) && !net.within(SHARED)),
  'ansible.utils.public': onHost(isGlobal),
  'ansible.utils.reserved': onHost((net) => net.within(RESERVED)),
  'ansible.utils.unspecified': onHost((net) => net.address === 0n),
  'ansible.utils.mac': simple((input) => MAC.test(toText(input))),
  'ansible.utils.in_network': withArguments({ network: REQUIRED }, (input, { network }) => isInside(input, network)),
  'ansible.utils.subnet_of': withArguments({ network_b: REQUIRED }, (input, { network_b }) =>
    isInside(input, network_b),
  ),
  'ansible.utils.supernet_of': withArguments({ network_b: REQUIRED }, (input, { network_b }) =>
    isInside(network_b, input),
  ),
  'ansible.utils.in_any_network': withArguments(
    { networks: REQUIRED },
    (input, { networks }) => countHolding(input, networks) > 0,
  ),
  'ansible.utils.in_one_network': withArguments(
    { networks: REQUIRED },
    (input, { networks }) => countHolding(input, networks) === 1,
  ),
};
