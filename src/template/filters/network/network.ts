// An IPv4 or IPv6 address together with its prefix length.
import { createRequire } from 'node:module';
import { isIP } from 'node:net';
import type * as IpAddr from 'ipaddr.js';

export type Version = 4 | 6;

const WIDTHS = { 4: 32, 6: 128 };

let loaded: typeof IpAddr | undefined;

function library(): typeof IpAddr {
  return (loaded ??= createRequire(import.meta.url)('ipaddr.js') as typeof IpAddr);
}

export class Network {
  readonly width: number;

  constructor(
    readonly version: Version,
    readonly address: bigint,
    readonly prefix = WIDTHS[version],
  ) {
    this.width = WIDTHS[version];
  }

  /** An address, perhaps followed by a prefix length, a netmask or a hostmask. */
  static parse(text: string): Network | undefined {
    const [address = '', suffix, extra] = text.split('/');
    const host = parseAddress(address);
    if (!host || extra !== undefined) return undefined;
    if (suffix === undefined) return host;
    return host.withPrefix(/^\s*\d+\s*$/.test(suffix) ? Number(suffix) : prefixOfMask(suffix, host.version));
  }

  get size(): bigint {
    return 1n << BigInt(this.width - this.prefix);
  }

  get first(): bigint {
    return this.address - (this.address % this.size);
  }

  get last(): bigint {
    return this.first + this.size - 1n;
  }

  get ip(): string {
    return this.format(this.address);
  }

  get netmask(): string {
    return this.format((1n << BigInt(this.width)) - this.size);
  }

  get hostmask(): string {
    return this.format(this.size - 1n);
  }

  /** The network alone, such as `192.0.2.0/24`. */
  get cidr(): string {
    return `${this.format(this.first)}/${this.prefix}`;
  }

  /** The first and last address that a host may have. Both ends of a /31 count. */
  get usable(): [first: bigint, last: bigint] {
    return this.size > 2n ? [this.first + 1n, this.last - 1n] : [this.first, this.last];
  }

  toString(): string {
    return `${this.ip}/${this.prefix}`;
  }

  /** Another address of the same version. */
  at(address: bigint): Network | undefined {
    return address >= 0n && address >> BigInt(this.width) === 0n ? new Network(this.version, address) : undefined;
  }

  withPrefix(prefix: number): Network | undefined {
    return prefix >= 0 && prefix <= this.width ? new Network(this.version, this.address, prefix) : undefined;
  }

  /** The address at an index, which counts from the end if it is negative. */
  nth(index: bigint): string | undefined {
    if (index >= this.size || index < -this.size) return undefined;
    return this.format(index < 0n ? this.last + 1n + index : this.first + index);
  }

  contains(other: Network): boolean {
    return this.version === other.version && this.first <= other.first && other.last <= this.last;
  }

  /** Whether it lies in one of the networks that `list` names with spaces between. */
  within(list: string): boolean {
    return list.split(' ').some((text) => Network.parse(text)!.contains(this));
  }

  format(address: bigint): string {
    if (this.version === 4) return [24n, 16n, 8n, 0n].map((shift) => (address >> shift) & 255n).join('.');
    const high = address >> 32n;
    if (high === 0xffffn || (high === 0n && address > 0xffffn))
      return `::${high ? 'ffff:' : ''}${new Network(4, address).ip}`;
    const bytes = Buffer.from(address.toString(16).padStart(32, '0'), 'hex');
    return library()
      .fromByteArray([...bytes])
      .toString();
  }
}

function parseAddress(text: string): Network | undefined {
  const version = text.includes('%') ? 0 : isIP(text);
  if (version === 4)
    return new Network(
      4,
      text.split('.').reduce((sum, octet) => (sum << 8n) + BigInt(octet), 0n),
    );
  if (version !== 6) return undefined;
  // The library would take `::1.2.3.4` for `::ffff:1.2.3.4`.
  const hex = text.replace(/\d+\.[\d.]+$/, (tail) =>
    parseAddress(tail)!.address.toString(16).padStart(8, '0').replace(/..../, '$&:'),
  );
  return new Network(6, BigInt(`0x${Buffer.from(library().parse(hex).toByteArray()).toString('hex')}`));
}

/** NaN for what is neither a netmask nor a hostmask. */
function prefixOfMask(text: string, version: Version): number {
  const mask = parseAddress(text);
  if (mask?.version !== version) return NaN;
  const bits = mask.address.toString(2).padStart(mask.width, '0');
  return (/^(1*)0*$/.exec(bits) ?? /^(0*)1*$/.exec(bits))?.[1]?.length ?? NaN;
}

const NOT_GLOBAL =
  '0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 192.168.0.0/16 ' +
  '198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 ' +
  '::/127 ::ffff:0:0/96 64:ff9b:1::/48 100::/64 2001::/23 2001:db8::/32 2002::/16 fc00::/7 fe80::/10';
const GLOBAL_AFTER_ALL =
  '192.0.0.9 192.0.0.10 2001:1::1 2001:1::2 2001:3::/32 2001:4:112::/48 2001:20::/28 2001:30::/28';

export const MULTICAST = '224.0.0.0/4 ff00::/8';
export const LOOPBACK = '127.0.0.0/8 ::1';

/** By IANA's registries of special-purpose addresses. */
export function isGlobal(network: Network): boolean {
  return !network.within(NOT_GLOBAL) || network.within(GLOBAL_AFTER_ALL);
}
