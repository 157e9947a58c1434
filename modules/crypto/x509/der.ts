// DER through asn1js, in terms of bytes, so that a part which is copied from a request stays exactly as it was.
import * as asn1 from 'asn1js';

export type Element = asn1.BaseBlock;

export class MalformedError extends Error {}

const UNIVERSAL_CLASS = 1;
const CONTEXT_CLASS = 3;
const SEQUENCE_TAG = 16;
const SET_TAG = 17;

export function parse(der: Buffer): Element {
  const { offset, result } = asn1.fromBER(der, { parseEmbedded: false });
  if (offset === -1) throw new MalformedError(result.error);
  return result;
}

/** The members of a sequence, a set or an explicit tag. */
export function membersOf(element: Element | undefined, atLeast = 0): Element[] {
  if (!(element instanceof asn1.Constructed) || element.valueBlock.value.length < atLeast) throw new MalformedError();
  return element.valueBlock.value;
}

export function bytesOf(element: Element): Buffer {
  return Buffer.from(element.valueBeforeDecodeView);
}

/** Its bytes without the tag and the length. */
export function contentOf(element: Element): Buffer {
  return bytesOf(element).subarray(element.idBlock.blockLength + element.lenBlock.blockLength);
}

/** The number of a tag such as `[3]`. */
export function contextTagOf({ idBlock }: Element): number | undefined {
  return idBlock.tagClass === CONTEXT_CLASS ? idBlock.tagNumber : undefined;
}

/** The element, which must be of this class. */
export function expectType<Type>(type: new () => Type, element: Element | undefined): Type {
  if (!(element instanceof type)) throw new MalformedError();
  return element;
}

export function oidOf(element: Element | undefined): string {
  return expectType(asn1.ObjectIdentifier, element).getValue();
}

export function encode(element: Element): Buffer {
  return Buffer.from(element.toBER());
}

/** asn1js's own containers take only its objects, and would encode each anew. */
function container(tagClass: number, tagNumber: number, members: readonly Buffer[]): Buffer {
  const element = new asn1.Primitive({ idBlock: { tagClass, tagNumber }, valueHex: Buffer.concat(members) });
  element.idBlock.isConstructed = true;
  return encode(element);
}

export function sequence(members: readonly Buffer[]): Buffer {
  return container(UNIVERSAL_CLASS, SEQUENCE_TAG, members);
}

export function setOf(member: Buffer): Buffer {
  return container(UNIVERSAL_CLASS, SET_TAG, [member]);
}

export function tagged(tagNumber: number, members: readonly Buffer[]): Buffer {
  return container(CONTEXT_CLASS, tagNumber, members);
}

export function taggedBytes(tagNumber: number, valueHex: Buffer): Buffer {
  return encode(new asn1.Primitive({ idBlock: { tagClass: CONTEXT_CLASS, tagNumber }, valueHex }));
}

export function oid(value: string): Buffer {
  return encode(new asn1.ObjectIdentifier({ value }));
}

export function integer(value: number | bigint): Buffer {
  return encode(asn1.Integer.fromBigInt(value));
}

export function octets(valueHex: Buffer): Buffer {
  return encode(new asn1.OctetString({ valueHex }));
}

export const TRUE = encode(new asn1.Boolean({ value: true }));
export const NULL = encode(new asn1.Null());
