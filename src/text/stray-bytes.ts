// Files and their names are bytes. As text, a byte that is not UTF-8 becomes a lone surrogate, so that none is lost.
import { isUtf8 } from 'node:buffer';

const SURROGATE_BASE = 0xdc00;
const STRAY_BYTE = /([\udc80-\udcff])/u;
/** Over Latin-1 text: one well-formed UTF-8 character beyond ASCII, or else one stray byte. */
const BEYOND_ASCII =
  /[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf]{2}|[\x80-\xff]/g;

/** UTF-8 as text, such that `encodeUtf8` gives the same bytes back even where they were not valid. */
export function decodeUtf8(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(BEYOND_ASCII, (run) => {
    return run.length > 1 ? Buffer.from(run, 'latin1').toString() : asStrayByte(run);
  });
}

/** `byte` is a character of Latin-1 text. */
export function asStrayByte(byte: string): string {
  return String.fromCharCode(SURROGATE_BASE + byte.charCodeAt(0));
}

export function encodeUtf8(text: string): Buffer {
  if (!STRAY_BYTE.test(text)) return Buffer.from(text);
  return Buffer.concat(
    splitAtStrayBytes(text).map((part) => (typeof part === 'string' ? Buffer.from(part) : Buffer.of(part))),
  );
}

export function splitAtStrayBytes(text: string): (string | number)[] {
  return text.split(STRAY_BYTE).map((part, index) => (index % 2 ? part.charCodeAt(0) - SURROGATE_BASE : part));
}
