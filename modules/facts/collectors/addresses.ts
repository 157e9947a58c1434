// A Linux host's addresses and default routes, from `ip` or else from /proc.
import { SocketAddress } from 'node:net';
import { sh } from 'playbook-runner';
import type { ProbeResults } from '../probe.ts';
import { linesOf, wordsOf } from '../text.ts';

export interface Address {
  readonly device: string;
  readonly family: 4 | 6;
  readonly address: string;
  readonly prefix: number;
  readonly broadcast?: string | undefined;
  readonly scope?: string | undefined;
  /** An IPv4 address may have a name of its own, such as `eth0:1`. */
  readonly label?: string | undefined;
  readonly secondary?: boolean;
}

export interface Route {
  readonly interface?: string | undefined;
  readonly address?: string | undefined;
  readonly gateway?: string | undefined;
}

export interface Addressing {
  readonly addresses: Address[];
  readonly defaults: Record<4 | 6, Route | undefined>;
  /** The IPv4 addresses and ranges that the host delivers to itself. */
  readonly local: string[];
}

// The default route is the one that leads to these. `route get` only consults the kernel's table: nothing is sent.
const FAR_AWAY = { 4: '8.8.8.8', 6: '2404:6800:400a:800::1012' };
const QUESTIONS = ['addr show', `route get ${FAR_AWAY[4]}`, `route get ${FAR_AWAY[6]}`, 'route show table local'];

export const addressScripts = {
  ip: sh`
    if has ip; then
      _answers=$(ip -oneline -force -batch - <<END
${sh.raw(QUESTIONS.join('\n'))}
END
      )
      printf '%s\n' "$_answers"
      # BusyBox takes one question at a time.
      [ -n "$_answers" ] || for _question in ${QUESTIONS}; do ip -o $_question; done
    elif on_linux; then
      for _table in route fib_trie if_inet6 ipv6_route; do section "net $_table"; cat "/proc/net/$_table"; done
    fi`,
};

export function readAddressing(probed: ProbeResults): Addressing {
  return probed.output('ip').trim() ? fromIp(probed.output('ip')) : fromProc(probed);
}

function toDotted(number: number): string {
  return [24, 16, 8, 0].map((shift) => (number >>> shift) & 255).join('.');
}

function toNumber(dotted: string): number {
  return dotted.split('.').reduce((number, part) => number * 256 + Number(part), 0);
}

export function prefixOf(mask: number): number {
  return Math.clz32(~mask);
}

export function networkOf(address: string, prefix: number): { netmask: string; network: string } {
  const mask = prefix === 0 ? 0 : -1 << (32 - prefix);
  return { netmask: toDotted(mask), network: toDotted(toNumber(address) & mask) };
}

/** The word that follows `keyword`. */
export function after(words: readonly string[], keyword: string): string | undefined {
  return words.includes(keyword) ? words[words.indexOf(keyword) + 1] : undefined;
}

function fromIp(output: string): Addressing {
  // `-oneline` puts a backslash where a line would have ended.
  const rows = linesOf(output).map((line) => wordsOf(line.split('\\')[0]));
  const routeTo = (target: string): Route | undefined => {
    const row = rows.find(([first]) => first === target);
    return row && { interface: after(row, 'dev'), address: after(row, 'src'), gateway: after(row, 'via') };
  };
  return {
    addresses: rows.filter((row) => row[2] === 'inet' || row[2] === 'inet6').map(addressFromIp),
    defaults: { 4: routeTo(FAR_AWAY[4]), 6: routeTo(FAR_AWAY[6]) },
    local: rows.filter(([type]) => type === 'local').map(([, range = '']) => range),
  };
}

function addressFromIp(row: string[]): Address {
  const [, device = '', family, written = ''] = row;
  const [address = '', prefix = family === 'inet' ? 32 : 128] = written.split('/');
  return {
    device,
    family: family === 'inet' ? 4 : 6,
    address,
    prefix: Number(prefix),
    broadcast: after(row, 'brd'),
    scope: after(row, 'scope'),
    label: family === 'inet' ? row.at(-1) : undefined,
    secondary: row.includes('secondary'),
  };
}

const IPV6_SCOPES: Partial<Record<string, string>> = { '00': 'global', '10': 'host', '20': 'link', '40': 'site' };

function fromProc(probed: ProbeResults): Addressing {
  const table = (name: string): string[][] => linesOf(probed.output(`net ${name}`)).map(wordsOf);
  const ipv4 = ipv4FromProc(table('route').slice(1), probed.output('net fib_trie'));
  const ipv6 = table('if_inet6').map(([hex = '', , prefix = '', scope = '', , device = '']): Address => ({
    device,
    family: 6,
    address: ipv6FromHex(hex),
    prefix: Number.parseInt(prefix, 16),
    scope: IPV6_SCOPES[scope],
  }));
  const row = table('ipv6_route').find((route) => route[1] === '00' && route[9] !== 'lo');
  const source = ipv6.find(({ device, scope }) => device === row?.[9] && scope === 'global');
  const route = row && { interface: row[9], address: source?.address, gateway: ipv6FromHex(row[4] ?? '') };
  return { addresses: [...ipv4.addresses, ...ipv6], defaults: { 4: ipv4.route, 6: route }, local: ipv4.local };
}

function ipv6FromHex(hex: string): string {
  return new SocketAddress({ family: 'ipv6', address: hex.replace(/.{4}(?!$)/g, '$&:') }).address;
}

/** /proc lists addresses without their interfaces, so each goes to the narrowest direct route that covers it. */
function ipv4FromProc(rows: string[][], trie: string): { addresses: Address[]; route?: Route; local: string[] } {
  const number = (hex = '0'): number => Buffer.from(hex, 'hex').readUInt32LE();
  const routes = rows.map(([device = '', network, gateway, , , , , mask]) => ({
    device,
    network: toDotted(number(network)),
    gateway: number(gateway) === 0 ? undefined : toDotted(number(gateway)),
    prefix: prefixOf(number(mask)),
  }));
  const direct = [...routes, { device: 'lo', network: '127.0.0.0', gateway: undefined, prefix: 8 }]
    .filter(({ gateway, prefix }) => !gateway && prefix > 0)
    .toSorted((one, other) => other.prefix - one.prefix);
  const leaves = trie.matchAll(/-- ([\d.]+)\n(?: +\/.*\n)*? +\/(\d+) host LOCAL/g);
  const local = [
    ...new Set([...leaves].map(([, address = '', prefix]) => (prefix === '32' ? address : `${address}/${prefix}`))),
  ];
  const addresses = local
    .filter((address) => !address.includes('/'))
    .flatMap((address): Address[] => {
      const route = direct.find(({ network, prefix }) => networkOf(address, prefix).network === network);
      return route ? [{ device: route.device, family: 4, address, prefix: route.prefix }] : [];
    });
  const way = routes.find(({ prefix }) => prefix === 0);
  const address = addresses.find(({ device }) => device === way?.device)?.address;
  return { addresses, local, route: way && { interface: way.device, address, gateway: way.gateway } };
}
