// Files and their names are bytes. As text, a byte that is not UTF-8 becomes a lone surrogate, so that none is lost.
import { isUtf8 } from 'node:buffer';

const SURROGATE_BASE = 0xdc00;
const STRAY_BYTE = /([\udc80-\udcff])/u;

/** UTF-8 as text, such that `encodeUtf8` gives the same bytes back even where they were not valid. */
export function decodeUtf8(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  // One pass into one buffer, since binary output can hold tens of millions of stray bytes.
  const units = Buffer.allocUnsafe(2 * bytes.length);
  // Until V8 has optimised it, Buffer's own `writeUInt16LE` takes several times as long.
  const view = new DataView(units.buffer, units.byteOffset);
  let end = 0;
  for (let at = 0; at < bytes.length;) {
    const length = characterLength(bytes, at);
    let code = bytes[at]!;
    if (length === 0) code += SURROGATE_BASE;
    else if (length > 1) code &= 0x7f >> length;
    for (let next = 1; next < length; next++) code = (code << 6) | (bytes[at + next]! & 0x3f);
    if (code > 0xffff) {
      view.setUint16(2 * end++, 0xd800 + ((code - 0x10000) >> 10), true);
      code = SURROGATE_BASE + (code & 0x3ff);
    }
    view.setUint16(2 * end++, code, true);
    at += length || 1;
  }
  return units.toString('utf16le', 0, 2 * end);
}

/** The length of the well-formed character that starts at `at`, or 0 if none does. */
function characterLength(bytes: Buffer, at: number): number {
  const lead = bytes[at]!;
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  // These bounds rule out overlong forms, surrogates and what lies beyond U+10FFFF.
  const second = bytes[at + 1] ?? 0;
  if (second < (lead === 0xe0 ? 0xa0 : lead === 0xf0 ? 0x90 : 0x80)) return 0;
  if (second > (lead === 0xed ? 0x9f : lead === 0xf4 ? 0x8f : 0xbf)) return 0;
  for (let next = 2; next < length; next++) if (((bytes[at + next] ?? 0) & 0xc0) !== 0x80) return 0;
  return length;
}

/** `byte` is a character of Latin-1 text. */
export function asStrayByte(byte: string): string {
  return String.fromCharCode(SURROGATE_BASE + byte.charCodeAt(0));
}

export function encodeUtf8(text: string): Buffer {
  if (!STRAY_BYTE.test(text)) return Buffer.from(text);
  // Node writes three bytes for each stray one, which are replaced in place.
  const bytes = Buffer.from(text);
  let [from, to] = [0, 0];
  for (let at = 0; at < text.length; at++) {
    const code = text.codePointAt(at)!;
    const length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    if (code >= SURROGATE_BASE + 0x80 && code <= SURROGATE_BASE + 0xff) bytes[to++] = code - SURROGATE_BASE;
    else for (let next = 0; next < length; next++) bytes[to++] = bytes[from + next]!;
    from += length;
    if (length === 4) at++;
  }
  return bytes.subarray(0, to);
}

export function splitAtStrayBytes(text: string): (string | number)[] {
  return text.split(STRAY_BYTE).map((part, index) => (index % 2 ? part.charCodeAt(0) - SURROGATE_BASE : part));
}
