// Certificates (RFC 5280).
import * as asn1 from 'asn1js';
import { contextTagOf, encode, expectType, integer, MalformedError, membersOf, parse, sequence } from './der.ts';
import { tagged, type Element } from './der.ts';
import { encodeExtensions, parseExtensions } from './extensions.ts';
import { parseName, type Name } from './names.ts';
import type { Request } from './request.ts';
import { parsePublicKey, publicKeyBytes, signatureCheck } from './signature.ts';

export interface Certificate extends Request {
  readonly serialNumber: bigint;
  readonly issuer: Name;
  readonly notBefore: Date;
  readonly notAfter: Date;
}

const VERSION_3 = 2;

export function parseCertificate(der: Buffer): Certificate {
  const signed = parse(der);
  const members = membersOf(membersOf(signed)[0], 6);
  // Version 1 lacks the first member.
  const [serialNumber, , issuer, validity, subject, publicKey] = members.slice(contextTagOf(members[0]!) === 0 ? 1 : 0);
  if (!publicKey) throw new MalformedError();
  const [notBefore, notAfter] = membersOf(validity, 2).map((time) => expectType(asn1.UTCTime, time).toDate());
  const extensions = members.find((member) => contextTagOf(member) === 3);
  return {
    serialNumber: expectType(asn1.Integer, serialNumber).toBigInt(),
    issuer: parseName(issuer!),
    notBefore: notBefore!,
    notAfter: notAfter!,
    subject: parseName(subject!),
    publicKey: parsePublicKey(publicKey),
    extensions: parseExtensions(extensions && membersOf(extensions)[0]),
    isSignedBy: signatureCheck(signed),
  };
}

/** The part that is signed. */
export function encodeCertificate(certificate: Certificate, algorithm: Buffer): Buffer {
  const { serialNumber, issuer, notBefore, notAfter, subject, publicKey, extensions } = certificate;
  return sequence([
    tagged(0, [integer(VERSION_3)]),
    integer(serialNumber),
    algorithm,
    issuer.der,
    sequence([notBefore, notAfter].map((date) => encode(timeOf(date)))),
    subject.der,
    publicKeyBytes(publicKey),
    ...(extensions.length > 0 ? [tagged(3, [encodeExtensions(extensions)])] : []),
  ]);
}

function timeOf(valueDate: Date): Element {
  return valueDate.getUTCFullYear() < 2050 ? new asn1.UTCTime({ valueDate }) : new asn1.GeneralizedTime({ valueDate });
}
