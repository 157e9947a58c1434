// Text in the encodings that playbooks name, by Python's names for them.
import { fail } from '../operations/failure.ts';
import { decodeText, encodeText } from './text.ts';

export interface Codec {
  decode(bytes: Buffer): string;
  encode(text: string): Buffer;
}

const MARK = '\ufeff';
const UTF8: Codec = { decode: decodeText, encode: encodeText };
const marked = (text: string): string => (text.startsWith(MARK) ? text : MARK + text);

function utf16(bigEndian: boolean): Codec {
  const order = (bytes: Buffer): Buffer => (bigEndian ? Buffer.from(bytes).swap16() : bytes);
  return {
    decode: (bytes) => (bytes.length % 2 ? fail('the file is not in UTF-16') : order(bytes).toString('utf16le')),
    encode: (text) => order(Buffer.from(text, 'utf16le')),
  };
}

/** `existing` settles the byte order where the name leaves it open. */
export function codecFor(name: string, existing?: Buffer): Codec {
  const plain = name.toLowerCase().replaceAll(/[-_ ]/g, '');
  if (plain === 'utf8' || plain === 'u8') return UTF8;
  if (plain === 'utf16le' || plain === 'utf16be') return utf16(plain === 'utf16be');
  if (plain === 'utf8sig' || plain === 'utf16') {
    const codec = plain === 'utf16' ? utf16(existing?.[0] === 0xfe && existing[1] === 0xff) : UTF8;
    return existing?.length ? codec : { ...codec, encode: (text) => codec.encode(marked(text)) };
  }
  return singleByte(name, upperHalf(name, plain));
}

/** The characters of bytes 128 to 255. The web's labels mean Windows-1252 by ASCII and Latin-1, so those come first. */
function upperHalf(name: string, plain: string): string {
  const bytes = Buffer.from(Array.from({ length: 128 }, (_, index) => 128 + index));
  if (plain === 'ascii' || plain === 'usascii') return '';
  if (['latin1', 'latin', 'l1', 'iso88591'].includes(plain)) return bytes.toString('latin1');
  const label = plain
    .replace(/^(?:cp|windows)(125\d)$/, 'windows-$1')
    .replace(/^iso8859/, 'iso-8859-')
    .replace(/^koi8/, 'koi8-')
    .replace(/^latin9$/, 'l9');
  if (!/^(windows-125\d|iso-8859-([2-8]|1[0345])|koi8-[ru]|latin[2-46]|l9|cp866)$/.test(label)) {
    fail(`the encoding "${name}" is not supported: use UTF-8, UTF-16 or one with a byte for each character`);
  }
  return new TextDecoder(label).decode(bytes, { stream: true });
}

/** A byte that has no character is kept as `decodeText` keeps it. */
function singleByte(name: string, upper: string): Codec {
  const characters = Array.from({ length: 256 }, (_, byte) => {
    const known = byte < 128 ? String.fromCharCode(byte) : upper[byte - 128];
    return known === undefined || known === '\ufffd' ? String.fromCharCode(0xdc00 + byte) : known;
  });
  const bytesByCharacter = new Map(characters.map((character, byte) => [character, byte]));
  const beyondAscii = /[^\0-\x7f]/gu;
  const spell = (character: string): string =>
    String.fromCharCode(bytesByCharacter.get(character) ?? fail(`"${character}" cannot be written in ${name}`));
  return {
    decode: (bytes) => bytes.toString('latin1').replace(beyondAscii, (byte) => characters[byte.charCodeAt(0)]!),
    encode: (text) => Buffer.from(text.replace(beyondAscii, spell), 'latin1'),
  };
}
