// A Mac has no /proc or /sys. These give the facts that playbooks read most.
import { sh } from 'playbook-runner';
import type { Collector, Facts } from '../collector.ts';
import { integerOf, linesOf, pairsOf, wordsOf } from '../text.ts';
import { after, prefixOf, type Address } from './addresses.ts';
import { networkFacts } from './network.ts';

const SETTINGS = ['hw.memsize', 'hw.model', 'hw.physicalcpu', 'hw.logicalcpu', 'machdep.cpu.brand_string'];

export const macHardware: Collector = {
  probe: () => ({ scripts: { sysctl: sh`on_linux || sysctl ${SETTINGS}` } }),
  facts(probed, _request, { system }) {
    if (system !== 'Darwin') return {};
    const settings = new Map(pairsOf(probed.output('sysctl'), ':'));
    return {
      model: settings.get('hw.model'),
      product_name: settings.get('hw.model'),
      processor: settings.get('machdep.cpu.brand_string'),
      processor_cores: integerOf(settings.get('hw.physicalcpu')),
      processor_vcpus: integerOf(settings.get('hw.logicalcpu')),
      memtotal_mb: Math.floor(Number(settings.get('hw.memsize') ?? 0) / 2 ** 20),
    };
  },
};

export const macNetwork: Collector = {
  probe: () => ({
    scripts: { ifconfig: sh`on_linux || ifconfig -a`, defaultRoute: sh`on_linux || route -n get default` },
  }),
  facts(probed, _request, { system }) {
    if (system === 'Linux') return {};
    const blocks = probed.output('ifconfig').match(/^\S.*(\n\s.*)*/gm) ?? [];
    const links = new Map(blocks.map((block) => [nameOf(block), describeLink(block)]));
    const addresses = blocks.flatMap(addressesOf);
    const route = new Map(pairsOf(probed.output('defaultRoute'), ':'));
    const source = addresses.find(({ device, family }) => device === route.get('interface') && family === 4);
    const way = source && { interface: source.device, address: source.address, gateway: route.get('gateway') };
    const local = addresses.filter(({ family }) => family === 4).map(({ address }) => address);
    return networkFacts(links, { addresses, defaults: { 4: way, 6: undefined }, local });
  },
};

const nameOf = (block: string): string => block.slice(0, block.indexOf(':'));

function describeLink(block: string): Facts {
  const words = wordsOf(block);
  const macaddress = after(words, 'ether');
  const type = block.includes('LOOPBACK') ? 'loopback' : macaddress ? 'ether' : 'unknown';
  return { device: nameOf(block), macaddress, mtu: integerOf(after(words, 'mtu')), type };
}

function addressesOf(block: string): Address[] {
  const device = nameOf(block);
  return linesOf(block)
    .map(wordsOf)
    .flatMap((words): Address[] => {
      const address = words[1]?.split('%')[0] ?? '';
      if (words[0] === 'inet6') return [{ device, family: 6, address, prefix: Number(after(words, 'prefixlen')) }];
      if (words[0] !== 'inet') return [];
      const prefix = prefixOf(Number(after(words, 'netmask')));
      return [{ device, family: 4, address, prefix, broadcast: after(words, 'broadcast') }];
    });
}
