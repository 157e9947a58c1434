// Arithmetic on addresses and networks.
import { compare, truthy } from '../../../values/compare.ts';
import { toText } from '../../../values/print.ts';
import type { Value } from '../../../values/value.ts';
import type { Filter } from '../../plugins.ts';
import { valueError } from '../../python/errors.ts';
import { expectChoice, expectList } from '../../python/expect.ts';
import { bitLength } from '../../python/floats.ts';
import { integerOption } from '../../python/parse-numbers.ts';
import { type Filters, REQUIRED, withArguments } from '../define.ts';
import { subjectOf } from './addresses.ts';
import { Network } from './network.ts';

function expectNetwork(value: Value): Network {
  const net = Network.parse(toText(value));
  if (!net) throw valueError(`"${toText(value)}" is not an IP address or network`);
  return net;
}

/** For a network: how many subnets of this prefix it has, or one of them. For an address: a network around it. */
function subnetByPrefix(net: Network, prefix: number, index: Value): Value {
  const resized = net.withPrefix(prefix);
  if (!resized) return false;
  if (net.size === 1n) {
    const position = Number(integerOption(index ?? 0n));
    const wanted = position < 0 ? net.width + position : prefix + position;
    return wanted >= prefix && wanted < net.width ? net.withPrefix(wanted)!.cidr : index === null && net.cidr;
  }
  if (prefix < net.prefix && index !== null) return integerOption(index) === 0n && `${net.format(net.first)}/${prefix}`;
  if (prefix < net.prefix) throw valueError(`a /${prefix} does not fit in ${net.cidr}`);
  const count = net.size / resized.size;
  if (index === null) return String(count);
  const position = integerOption(index);
  const first = net.nth(position * resized.size);
  return first !== undefined && `${first}/${prefix}`;
}

function ipsubnet(input: Value, query: Value, index: Value): Value {
  const net = subjectOf(input)?.net;
  if (!net) return false;
  if (query === '' || query === null) return net.cidr;
  if (/^\d+$/.test(toText(query))) return subnetByPrefix(net, Number(toText(query)), index);
  const outer = expectNetwork(query);
  if (!outer.contains(net)) throw valueError(`${net.cidr} is not in the subnet ${outer.cidr}`);
  return String((net.first - outer.first) / net.size + 1n);
}

function nthUsable(direction: bigint): Filter {
  return withArguments({ offset: REQUIRED }, (input, { offset }) => {
    const net = subjectOf(input)?.net;
    if (!net) return false;
    const [address, [first, last]] = [net.address + direction * integerOption(offset), net.usable];
    return net.size > 1n && address >= first && address <= last ? net.format(address) : null;
  });
}

/** The fewest networks that cover exactly the addresses from `first` to `last`. */
function covering({ version, width }: Network, first: bigint, last: bigint): string[] {
  const networks: string[] = [];
  for (let address = first; address <= last;) {
    const alignment = address === 0n ? width : bitLength(address & -address) - 1;
    const net = new Network(version, address, width - Math.min(alignment, bitLength(last - address + 1n) - 1));
    networks.push(net.cidr);
    address = net.last + 1n;
  }
  return networks;
}

function merged(sorted: Network[]): string[] {
  const ranges: { start: Network; last: bigint; alone: boolean }[] = [];
  for (const net of sorted) {
    const open = ranges.at(-1);
    if (open?.start.version === net.version && net.first <= open.last + 1n) {
      [open.last, open.alone] = [net.last > open.last ? net.last : open.last, false];
    } else ranges.push({ start: net, last: net.last, alone: true });
  }
  return ranges.flatMap(({ start, last, alone }) => (alone ? start.toString() : covering(start, start.first, last)));
}

function spanning([lowest, ...others]: Network[]): string | null {
  if (!lowest) return null;
  if (others.length === 0) return lowest.toString();
  if (others.at(-1)!.version !== lowest.version) throw valueError('no network spans both IPv4 and IPv6');
  const last = others.reduce((highest, net) => (net.last > highest ? net.last : highest), lowest.last);
  return lowest.withPrefix(lowest.width - bitLength(lowest.first ^ last))!.cidr;
}

function holds(outer: Value, inner: Value, usableOnly: boolean): boolean {
  const [net, other] = [subjectOf(outer)?.net, subjectOf(inner)?.net];
  if (!net || !other || !net.contains(other)) return false;
  return !usableOnly || (other.first >= net.usable[0] && other.last <= net.usable[1]);
}

export const subnetFilters: Filters = {
  'ansible.utils.ipsubnet': withArguments({ query: '', index: null }, (input, { query, index }) =>
    ipsubnet(input, query, index),
  ),
  'ansible.utils.next_nth_usable': nthUsable(1n),
  'ansible.utils.previous_nth_usable': nthUsable(-1n),
  'ansible.utils.network_in_network': withArguments({ test: REQUIRED }, (input, { test }) => holds(input, test, false)),
  'ansible.utils.network_in_usable': withArguments({ test: REQUIRED }, (input, { test }) => holds(input, test, true)),

  'ansible.utils.reduce_on_network': withArguments({ network: REQUIRED }, (input, { network }) =>
    expectList(input).filter((item) => holds(network, item, false)),
  ),

  'ansible.utils.nthhost': withArguments({ query: '' }, (input, { query }) => {
    return (query !== '' && subjectOf(input)?.net.nth(integerOption(query))) || false;
  }),

  'ansible.utils.ipmath': withArguments({ amount: REQUIRED }, (input, { amount }) => {
    const net = expectNetwork(input);
    const moved = net.at(net.address + integerOption(amount));
    if (!moved) throw valueError(`there is no address ${toText(amount)} away from ${net.ip}`);
    return moved.ip;
  }),

  'ansible.utils.cidr_merge': withArguments({ action: 'merge' }, (input, { action }) => {
    const networks = expectList(truthy(input) ? input : []).map(expectNetwork);
    networks.sort((left, right) => left.version - right.version || compare(left.first, right.first));
    return expectChoice('action', action, ['merge', 'span']) === 'merge' ? merged(networks) : spanning(networks);
  }),
};
