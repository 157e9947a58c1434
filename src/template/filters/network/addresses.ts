// Checking and converting IP and MAC addresses.
import { truthy } from '../../../values/compare.ts';
import { toText } from '../../../values/print.ts';
import type { Value } from '../../../values/value.ts';
import type { Filter } from '../../plugins.ts';
import { valueError } from '../../python/errors.ts';
import { expectText } from '../../python/expect.ts';
import { byEachName, type Filters, REQUIRED, withArguments } from '../define.ts';
import { Network, type Version } from './network.ts';
import { queries, type Subject } from './queries.ts';

/** Also reads an address that is given as a number: as IPv4 where that fits, unless IPv6 is wanted. */
export function subjectOf(value: Value, wantsIpv6 = false): Subject | undefined {
  if (!truthy(value)) return undefined;
  const text = toText(value);
  const isNetwork = text.includes('/');
  const [, number, prefix] = /^(\d+)(?:\/(\d+))?$/.exec(text) ?? [];
  const readAs = (version: Version): Network | undefined => {
    const host = new Network(version, 0n).at(BigInt(number!));
    return prefix === undefined ? host : host?.withPrefix(Number(prefix));
  };
  const net =
    number === undefined ? Network.parse(text) : (readAs(wantsIpv6 && prefix === undefined ? 6 : 4) ?? readAs(6));
  return net && { net, isNetwork, text: number === undefined ? text : net.toString() };
}

/** A query is a name, the index of an address, or a network that the value must lie in. */
function ipaddr(input: Value, query: Value, version?: Value): Value {
  if (Array.isArray(input)) return input.map((item) => ipaddr(item, query, version)).filter(truthy);
  const subject = subjectOf(input, version === 6n);
  if (!subject || (version && version !== BigInt(subject.net.version))) return false;
  const { net, isNetwork, text } = subject;
  const name = toText(query ?? '');
  const named = queries.get(name);
  if (named) return named(subject);
  if (/^[-+]?\d+$/.test(name)) {
    if (net.size === 1n) return isNetwork ? net.toString() : net.ip;
    const address = net.nth(BigInt(name));
    return address !== undefined && `${address}/${net.prefix}`;
  }
  const range = Network.parse(name);
  if (!range)
    throw valueError(
      `unknown query "${name}"`,
      `Use a network, an index or one of: ${[...queries.keys()].join(' ').trim()}.`,
    );
  return range.contains(net) ? text : null;
}

/** What the query has no answer for stays as it is. Of a list, the items are wrapped and not their answers. */
function ipwrap(input: Value, query: Value): Value {
  if (Array.isArray(input)) return input.map((item) => (truthy(ipaddr(item, query)) ? ipaddr(item, 'wrap') : item));
  const answer = ipaddr(input, query);
  return truthy(answer) ? ipaddr(answer, 'wrap') : input;
}

/** The digits of a 48-bit address in any of its usual spellings. */
function macDigits(text: string): string | undefined {
  const groups = text.toLowerCase().split(text.includes(':') ? ':' : text.includes('-') ? '-' : '.');
  const width = 12 / groups.length;
  const isPadded = groups.length > 2 || groups.every((group) => group.length === width);
  if (![1, 2, 3, 6].includes(groups.length) || !isPadded) return undefined;
  const digits = groups.map((group) => group && group.padStart(width, '0')).join('');
  return /^[\da-f]{12}$/.test(digits) ? digits : undefined;
}

const grouped = (digits: string, width: number, mark: string): string =>
  digits.match(new RegExp(`.{${width}}`, 'g'))!.join(mark);

const MAC_FORMS = byEachName<(digits: string, given: Value) => Value>({
  '': (_, given) => toText(given),
  bool: () => true,
  int: (digits) => BigInt(`0x${digits}`),
  bare: (digits) => digits.toUpperCase(),
  cisco: (digits) => grouped(digits, 4, '.'),
  linux: (digits) => grouped(digits, 2, ':'),
  unix: (digits) => grouped(digits, 2, ':').replace(/\b0(?=\w)/g, ''),
  'eui48 win': (digits) => grouped(digits, 2, '-').toUpperCase(),
  'pgsql postgresql psql': (digits) => grouped(digits, 6, ':'),
});

const hwaddr = withArguments({ query: '', alias: null }, (input, { query }) => {
  const digits = macDigits(typeof input === 'bigint' ? input.toString(16).padStart(12, '0') : toText(input));
  const name = toText(query);
  if (digits === undefined && (name === '' || name === 'bool')) return null;
  if (digits === undefined) throw valueError(`"${toText(input)}" is not a hardware address`);
  const form = MAC_FORMS.get(name);
  if (!form) throw valueError(`unknown query "${name}"`, `Use one of: ${[...MAC_FORMS.keys()].join(' ').trim()}.`);
  return form(digits, input);
});

function ofVersion(version: bigint): Filter {
  return withArguments({ query: '' }, (input, { query }) => ipaddr(input, query, version));
}

export const addressFilters: Filters = {
  'ansible.utils.ipaddr': withArguments({ query: '', version: null, alias: null }, (input, { query, version }) =>
    ipaddr(input, query, version),
  ),
  'ansible.utils.ipv4': ofVersion(4n),
  'ansible.utils.ipv6': ofVersion(6n),
  'ansible.utils.ipwrap': withArguments({ query: '' }, (input, { query }) => ipwrap(input, query)),
  'ansible.utils.hwaddr ansible.utils.macaddr': hwaddr,

  'ansible.utils.ip4_hex': withArguments({ delimiter: '' }, (input, { delimiter }) => {
    const net = Network.parse(expectText(input));
    if (net?.version !== 4 || toText(input).includes('/'))
      throw valueError(`"${toText(input)}" is not an IPv4 address`);
    return grouped(net.address.toString(16).padStart(8, '0'), 2, toText(delimiter));
  }),

  'ansible.utils.slaac': withArguments({ query: REQUIRED }, (input, { query }) => {
    const [net, mac] = [subjectOf(input)?.net, macDigits(toText(query))];
    if (net?.version !== 6 || mac === undefined) return false;
    return net.format(net.first + (BigInt(`0x${mac.slice(0, 6)}fffe${mac.slice(6)}`) ^ (1n << 57n)));
  }),
};
