// The extensions of requests and certificates: making them from a task's words, and putting them into words again.
import { createHash, type KeyObject } from 'node:crypto';
import * as asn1 from 'asn1js';
import { fail } from 'playbook-runner';
import { contentOf, contextTagOf, encode, expectType, integer, membersOf, octets, oid, oidOf } from './der.ts';
import { parse, sequence, tagged, taggedBytes, TRUE, type Element } from './der.ts';
import { generalName, textOfGeneralName } from './names.ts';
import { nameOfOid, oidNamed } from './oids.ts';
import { publicKeyBytes } from './signature.ts';

export interface Extension {
  /** A key of `KNOWN`, or else its object identifier. */
  readonly name: string;
  readonly critical: boolean;
  readonly value: Buffer;
}

/** In the order of their bits. */
const KEY_USAGES = [
  ['digitalSignature', 'Digital Signature'],
  ['nonRepudiation', 'Non Repudiation'],
  ['keyEncipherment', 'Key Encipherment'],
  ['dataEncipherment', 'Data Encipherment'],
  ['keyAgreement', 'Key Agreement'],
  ['keyCertSign', 'Certificate Sign'],
  ['cRLSign', 'CRL Sign'],
  ['encipherOnly', 'Encipher Only'],
  ['decipherOnly', 'Decipher Only'],
];

const STATUS_REQUEST = 5;

const inHex = (value: Element): string[] => [contentOf(value).toString('hex')];

/** Those that `openssl_csr` has a say in, by the names of its arguments. */
const KNOWN: Readonly<Record<string, { readonly oid: string; words(value: Element): string[] }>> = {
  subject_alt_name: { oid: '2.5.29.17', words: (value) => membersOf(value).map(textOfGeneralName) },
  key_usage: { oid: '2.5.29.15', words: keyUsageWords },
  extended_key_usage: { oid: '2.5.29.37', words: (value) => membersOf(value).map((one) => nameOfOid(oidOf(one))) },
  basic_constraints: { oid: '2.5.29.19', words: basicConstraintWords },
  ocsp_must_staple: { oid: '1.3.6.1.5.5.7.1.24', words: inHex },
  name_constraints: { oid: '2.5.29.30', words: nameConstraintWords },
  subject_key_identifier: { oid: '2.5.29.14', words: inHex },
  authority_key_identifier: { oid: '2.5.29.35', words: inHex },
  crl_distribution_points: { oid: '2.5.29.31', words: inHex },
};

export function isKnown({ name }: Extension): boolean {
  return name in KNOWN;
}

export function parseExtensions(list: Element | undefined): Extension[] {
  return (list ? membersOf(list) : []).map((element) => {
    const [type, ...rest] = membersOf(element, 2);
    const dotted = oidOf(type);
    const extension = {
      name: Object.keys(KNOWN).find((name) => KNOWN[name]!.oid === dotted) ?? dotted,
      critical: rest.length > 1 && expectType(asn1.Boolean, rest[0]).getValue(),
      value: contentOf(expectType(asn1.OctetString, rest.at(-1))),
    };
    // A malformed value is to show now, while the file can still count as unreadable.
    wordsOf(extension);
    return extension;
  });
}

export function encodeExtensions(extensions: readonly Extension[]): Buffer {
  const encoded = extensions.map(({ name, critical, value }) =>
    sequence([oid(KNOWN[name]?.oid ?? name), ...(critical ? [TRUE] : []), octets(value)]),
  );
  return sequence(encoded);
}

function wordsOf({ name, critical, value }: Extension): string[] {
  return [...(critical ? ['critical'] : []), ...(KNOWN[name]?.words(parse(value)) ?? [value.toString('hex')])];
}

/** For a diff. Identifiers of keys are left out, since a plan cannot know those of a new key. */
export function describeExtensions(extensions: readonly Extension[]): Record<string, string[] | true> {
  const describe = (one: Extension): string[] | true => one.name.endsWith('key_identifier') || wordsOf(one);
  return Object.fromEntries(extensions.map((one) => [one.name, describe(one)]));
}

/** Whether they say the same, in whatever order. With `exactly`, the order within each extension counts. */
export function areAlike(some: readonly Extension[], others: readonly Extension[], exactly = false): boolean {
  const spell = (one: Extension): string =>
    JSON.stringify([one.name, exactly ? wordsOf(one) : [...new Set(wordsOf(one))].sort()]);
  return some.map(spell).sort().join() === others.map(spell).sort().join();
}

export function alternativeNames(names: readonly string[]): Buffer {
  return sequence(names.map(generalName));
}

export function extendedKeyUsage(usages: readonly string[]): Buffer {
  return sequence(usages.map((usage) => oid(oidNamed(usage))));
}

export function keyUsage(usages: readonly string[]): Buffer {
  const bits = usages.map((usage) => {
    const bit = KEY_USAGES.findIndex((names) => names.includes(usage));
    return bit === -1 ? fail(`Unknown key usage "${usage}"`) : bit;
  });
  const last = Math.max(...bits);
  if (last >= 7 && !bits.includes(4)) fail('encipherOnly and decipherOnly need keyAgreement');
  const valueHex = Buffer.alloc((last >> 3) + 1);
  for (const bit of bits) valueHex[bit >> 3]! |= 0x80 >> (bit & 7);
  return encode(new asn1.BitString({ valueHex, unusedBits: 7 - (last & 7) }));
}

function keyUsageWords(value: Element): string[] {
  const bytes = expectType(asn1.BitString, value).valueBlock.valueHexView;
  return KEY_USAGES.filter((_, bit) => (bytes[bit >> 3] ?? 0) & (0x80 >> (bit & 7))).map(([name]) => name!);
}

export function basicConstraints(constraints: readonly string[]): Buffer {
  const unknown = constraints.find((constraint) => !/^(CA:(TRUE|FALSE)|pathlen: *\d{1,9})$/.test(constraint));
  if (unknown !== undefined) fail(`Unknown basic constraint "${unknown}"`, {}, 'Give CA:TRUE, CA:FALSE or pathlen:N.');
  const isAuthority = constraints.findLast((constraint) => constraint.startsWith('CA:')) === 'CA:TRUE';
  const length = constraints.findLast((constraint) => constraint.startsWith('pathlen:'))?.split(':')[1];
  if (length && !isAuthority) fail('The basic constraint pathlen needs CA:TRUE');
  return sequence([...(isAuthority ? [TRUE] : []), ...(length ? [integer(Number(length))] : [])]);
}

function basicConstraintWords(value: Element): string[] {
  const members = membersOf(value);
  const isAuthority = members.some((one) => one instanceof asn1.Boolean && one.getValue());
  const lengths = members.flatMap((one) => (one instanceof asn1.Integer ? [`pathlen:${one.toBigInt()}`] : []));
  return [isAuthority ? 'CA:TRUE' : 'CA:FALSE', ...lengths];
}

export function mustStaple(): Buffer {
  return sequence([integer(STATUS_REQUEST)]);
}

export function nameConstraints(permitted: readonly string[], excluded: readonly string[]): Buffer {
  const subtree = (name: string): Buffer => {
    if (/^IP:[^/]*$/.test(name)) fail(`The name constraint "${name}" must be a network, such as IP:10.0.0.0/8`);
    return sequence([generalName(name)]);
  };
  return sequence(
    [permitted, excluded].flatMap((names, tag) => (names.length > 0 ? [tagged(tag, names.map(subtree))] : [])),
  );
}

function nameConstraintWords(value: Element): string[] {
  return membersOf(value).flatMap((list) => {
    const verdict = contextTagOf(list) === 0 ? 'permitted' : 'excluded';
    return membersOf(list).map((subtree) => `${verdict} ${textOfGeneralName(membersOf(subtree, 1)[0]!)}`);
  });
}

/** The SHA-1 of the key's bits, as RFC 5280 proposes. */
export function subjectKeyIdentifier(publicKey: KeyObject): Extension {
  const bits = contentOf(membersOf(parse(publicKeyBytes(publicKey)))[1]!).subarray(1);
  return { name: 'subject_key_identifier', critical: false, value: octets(createHash('sha1').update(bits).digest()) };
}

export function authorityKeyIdentifier(ofIssuer: Extension): Extension {
  const value = sequence([taggedBytes(0, contentOf(parse(ofIssuer.value)))]);
  return { name: 'authority_key_identifier', critical: false, value };
}
