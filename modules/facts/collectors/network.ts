import type { Collector, Facts } from '../collector.ts';
import type { ProbeResults } from '../probe.ts';
import { integerOf, wordsOf } from '../text.ts';
import { addressScripts, networkOf, readAddressing, type Address, type Addressing } from './addresses.ts';

const NET = '/sys/class/net';
const LINK_FILES = [
  'address',
  'mtu',
  'operstate',
  'type',
  'flags',
  'speed',
  'bridge/bridge_id',
  'bridge/stp_state',
  'bonding_slave/perm_hwaddr',
  ...['slaves', 'mode', 'miimon', 'lacp_rate', 'primary'].map((name) => `bonding/${name}`),
];

/** By the kernel's ARPHRD number. */
const LINK_TYPES: Partial<Record<string, string>> = {
  1: 'ether',
  32: 'infiniband',
  512: 'ppp',
  772: 'loopback',
  65534: 'tunnel',
};
const PROMISCUOUS = 0x100;

export const network: Collector = {
  probe: () => ({
    files: LINK_FILES.map((file) => `${NET}/*/${file}`),
    paths: [`${NET}/*/brif/*`],
    links: [`${NET}/*/device`, `${NET}/*/device/driver/module`],
    scripts: addressScripts,
  }),
  facts(probed, _request, { system }) {
    if (system !== 'Linux') return {};
    const devices = probed.find(/^\/sys\/class\/net\/([^/]+)\/mtu$/).map(([device = '']) => device);
    return networkFacts(
      new Map(devices.map((device) => [device, describeLink(probed, device)])),
      readAddressing(probed),
    );
  },
};

function describeLink(probed: ProbeResults, device: string): Facts {
  const read = (file: string): string | undefined => probed.file(`${NET}/${device}/${file}`);
  const mac = read('address');
  const link: Facts = {
    device,
    macaddress: mac && mac !== '00:00:00:00:00:00' ? mac : undefined,
    mtu: integerOf(read('mtu')),
    active: read('operstate') !== 'down',
    module: probed.linkName(`${NET}/${device}/device/driver/module`),
    type: LINK_TYPES[read('type') ?? ''] ?? 'unknown',
    perm_macaddress: read('bonding_slave/perm_hwaddr'),
    pciid: probed.linkName(`${NET}/${device}/device`),
    speed: integerOf(read('speed')),
    promisc: (Number(read('flags')) & PROMISCUOUS) !== 0,
  };
  const id = read('bridge/bridge_id');
  if (id !== undefined) {
    const ports = probed.find(/^\/sys\/class\/net\/([^/]+)\/brif\/(.+)$/).filter(([bridge]) => bridge === device);
    return {
      ...link,
      type: 'bridge',
      interfaces: ports.map(([, port]) => port),
      id,
      stp: read('bridge/stp_state') === '1',
    };
  }
  if (read('bonding/mode') === undefined) return link;
  const settings = ['mode', 'miimon', 'lacp_rate', 'primary'].map((name) => [
    name,
    wordsOf(read(`bonding/${name}`))[0],
  ]);
  return { ...link, type: 'bonding', slaves: wordsOf(read('bonding/slaves')), ...Object.fromEntries(settings) };
}

/** Puts the addresses on their interfaces, each of which is a fact, and sums them up. */
export function networkFacts(links: ReadonlyMap<string, Facts>, { addresses, defaults, local }: Addressing): Facts {
  const interfaces = new Map([...links].map(([name, link]) => [name, { ...link }]));
  for (const one of addresses) attach(interfaces, one);

  const defaultOf = (family: 4 | 6): Facts => {
    const route = defaults[family];
    const source = addresses.find(({ address }) => address === route?.address);
    if (!source) return { ...route };
    const { macaddress, mtu, type } = links.get(source.device) ?? {};
    return { ...route, ...describeAddress(source), macaddress, mtu, type, alias: source.label };
  };
  const all = (wanted: 4 | 6): string[] =>
    addresses.filter(({ family }) => family === wanted).map(({ address }) => address);
  return {
    ...Object.fromEntries([...interfaces].map(([name, link]) => [name.replaceAll(':', '_'), link])),
    interfaces: [...interfaces.keys()].map((name) => name.replaceAll(':', '_')),
    default_ipv4: defaultOf(4),
    default_ipv6: defaultOf(6),
    all_ipv4_addresses: all(4).filter((address) => !address.startsWith('127.')),
    all_ipv6_addresses: all(6).filter((address) => address !== '::1'),
    locally_reachable_ips: { ipv4: local, ipv6: all(6) },
  };
}

function attach(interfaces: Map<string, Facts>, one: Address): void {
  const append = (link: Facts | undefined, list: string): void => {
    if (link) ((link[list] ??= []) as Facts[]).push(describeAddress(one));
  };
  if (one.family === 6) return append(interfaces.get(one.device), 'ipv6');
  const name = one.label ?? one.device;
  const link = interfaces.get(name) ?? {};
  interfaces.set(name, link);
  const isFirst = !one.secondary && !link.ipv4;
  if (isFirst) link.ipv4 = describeAddress(one);
  else append(link, 'ipv4_secondaries');
  if (one.secondary && name !== one.device) append(interfaces.get(one.device), 'ipv4_secondaries');
}

function describeAddress({ family, address, prefix, broadcast = '', scope }: Address): Facts {
  if (family === 6) return { address, prefix: String(prefix), scope };
  return { address, broadcast, ...networkOf(address, prefix), prefix: String(prefix) };
}
