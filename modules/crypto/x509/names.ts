// Distinguished names, such as a subject, and general names, such as `DNS:example.com`.
import { isIP } from 'node:net';
import * as asn1 from 'asn1js';
import ipaddr from 'ipaddr.js';
import { fail, Unsupported } from 'playbook-runner';
import { bytesOf, contentOf, contextTagOf, encode, membersOf, oid, oidOf, parse } from './der.ts';
import { sequence, setOf, taggedBytes, type Element } from './der.ts';
import { nameOfOid, oidNamed } from './oids.ts';

export interface Name {
  readonly der: Buffer;
  /** Each relative name, such as `CN=web`. The kind of string that holds a value does not count. */
  readonly parts: readonly string[];
}

export type NameField = readonly [attribute: string, value: string];

const PRINTABLE_ATTRIBUTES = ['C', 'serialNumber', 'dnQualifier', 'jurisdictionC'];
const ASCII_ATTRIBUTES = ['emailAddress', 'DC'];
const ASCII = /^[\0-\x7f]*$/;

export function parseName(element: Element): Name {
  const attribute = (pair: Element): string => {
    const [type, value] = membersOf(pair, 2);
    const text = value instanceof asn1.BaseStringBlock ? value.getValue() : `#${bytesOf(value!).toString('hex')}`;
    return `${nameOfOid(oidOf(type))}=${text.replace(/[\\+,]/g, '\\$&')}`;
  };
  const parts = membersOf(element).map((part) => membersOf(part).map(attribute).sort().join('+'));
  return { der: bytesOf(element), parts };
}

export function nameOf(fields: readonly NameField[]): Name {
  const parts = fields.map(([attribute, value]) => {
    const dotted = oidNamed(attribute);
    return setOf(sequence([oid(dotted), encode(stringFor(nameOfOid(dotted), value))]));
  });
  return parseName(parse(sequence(parts)));
}

/** RFC 5280 prescribes a kind of string for a few attributes. */
function stringFor(attribute: string, value: string): Element {
  if (attribute.endsWith('C') && attribute !== 'DC' && !/^..$/.test(value))
    fail(`A country name must be a code of two letters, not "${value}"`);
  if (PRINTABLE_ATTRIBUTES.includes(attribute)) {
    if (/[^A-Za-z\d '()+,./:=?-]/.test(value)) fail(`${attribute} cannot hold all the characters of "${value}"`);
    return new asn1.PrintableString({ value });
  }
  if (!ASCII_ATTRIBUTES.includes(attribute)) return new asn1.Utf8String({ value });
  if (!ASCII.test(value)) fail(`${attribute} must be in ASCII, which "${value}" is not`);
  return new asn1.IA5String({ value });
}

export function textOfName({ parts }: Name): string {
  return parts.join(', ');
}

const TAGS: Readonly<Record<string, number>> = { email: 1, DNS: 2, URI: 6, IP: 7 };

/** The collection rewrites any other, such as one with a capital in its host or an empty query. */
const PLAIN_URI = /^[a-z][a-z\d+.-]*:(\/\/[a-z\d._-]+(:[1-9]\d{0,3})?(?=[/?#]|$)|(?!\/))(?!.*[?#;](#|\?|$))[!-~]*$/;

export function generalName(name: string): Buffer {
  const [, kind = '', value = ''] = /^([^:]*):(.*)$/s.exec(name) ?? [];
  if (['RID', 'otherName', 'dirName'].includes(kind)) throw new Unsupported(`a name of the kind ${kind}`);
  if (!Object.hasOwn(TAGS, kind))
    fail(`Cannot parse the name "${name}"`, {}, 'It must start with DNS:, IP:, email: or URI:, with no space before.');
  if (!ASCII.test(value)) throw new Unsupported(`the international name "${name}"`);
  if (kind === 'URI' && !PLAIN_URI.test(value)) throw new Unsupported(`the form of "${name}"`);
  if (kind === 'email' && !/^[^\s<>]+$/.test(value)) fail(`Cannot parse the name "${name}"`);
  return taggedBytes(TAGS[kind]!, kind === 'IP' ? addressBytes(value) : Buffer.from(value));
}

/** A network, as in a name constraint, is its address and then its mask. */
function addressBytes(text: string): Buffer {
  const [, address = '', prefix] = /^([^/%]*)(?:\/(.*))?$/s.exec(text) ?? [];
  if (!isIP(address)) fail(`"${text}" is not an IP address`);
  // ipaddr.js takes ::1.2.3.4 for ::ffff:1.2.3.4, so it gets the form without dots.
  const plain = isIP(address) === 6 ? new URL(`http://[${address}]`).hostname.slice(1, -1) : address;
  const bytes = ipaddr.parse(plain).toByteArray();
  if (prefix === undefined) return Buffer.from(bytes);
  if (!/^\d+$/.test(prefix)) throw new Unsupported(`the mask of "${text}"`);
  if (Number(prefix) > bytes.length * 8) fail(`"${text}" is not an IP network`);
  const mask = (bytes.length === 4 ? ipaddr.IPv4 : ipaddr.IPv6)
    .subnetMaskFromPrefixLength(Number(prefix))
    .toByteArray();
  if (bytes.some((byte, index) => byte & ~mask[index]!)) fail(`"${text}" has host bits set`);
  return Buffer.from([...bytes, ...mask]);
}

export function textOfGeneralName(element: Element): string {
  const kind = Object.keys(TAGS).find((name) => TAGS[name] === contextTagOf(element));
  const content = contentOf(element);
  if (kind && kind !== 'IP') return `${kind}:${content.toString('latin1')}`;
  if (!kind || ![4, 8, 16, 32].includes(content.length)) return `#${bytesOf(element).toString('hex')}`;
  const size = content.length < 16 ? 4 : 16;
  const halves = [content.subarray(0, size), content.subarray(size)].filter(({ length }) => length > 0);
  return `IP:${halves.map((half) => ipaddr.fromByteArray([...half]).toString()).join('/')}`;
}
