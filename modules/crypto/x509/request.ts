// Certificate signing requests (RFC 2986).
import type { KeyObject } from 'node:crypto';
import type { Fields } from 'playbook-runner';
import { integer, membersOf, oid, oidOf, parse, sequence, setOf, tagged } from './der.ts';
import { describeExtensions, encodeExtensions, parseExtensions, type Extension } from './extensions.ts';
import { parseName, textOfName, type Name } from './names.ts';
import { parsePublicKey, publicKeyBytes, signatureCheck } from './signature.ts';

export interface Request {
  readonly subject: Name;
  readonly publicKey: KeyObject;
  readonly extensions: readonly Extension[];
  readonly isSignedBy: (publicKey: KeyObject) => boolean;
}

const EXTENSION_REQUEST = '1.2.840.113549.1.9.14';
const MICROSOFT_EXTENSION_REQUEST = '1.3.6.1.4.1.311.2.1.14';

export function parseRequest(der: Buffer): Request {
  const signed = parse(der);
  const [, subject, publicKey, attributes] = membersOf(membersOf(signed)[0], 3);
  const requested = (attributes ? membersOf(attributes) : [])
    .map((attribute) => membersOf(attribute, 2))
    .find(([type]) => [EXTENSION_REQUEST, MICROSOFT_EXTENSION_REQUEST].includes(oidOf(type)));
  return {
    subject: parseName(subject!),
    publicKey: parsePublicKey(publicKey!),
    extensions: parseExtensions(requested && membersOf(requested[1])[0]),
    isSignedBy: signatureCheck(signed),
  };
}

/** The part that is signed. */
export function encodeRequest({ subject, publicKey, extensions }: Request): Buffer {
  const requested = sequence([oid(EXTENSION_REQUEST), setOf(encodeExtensions(extensions))]);
  const attributes = tagged(0, extensions.length > 0 ? [requested] : []);
  return sequence([integer(0), subject.der, publicKeyBytes(publicKey), attributes]);
}

export function describeRequest({ subject, extensions }: Pick<Request, 'subject' | 'extensions'>): Fields {
  return { subject: textOfName(subject), ...describeExtensions(extensions) };
}
