// `str.encode`, and the methods of bytes that are used to get text back.
import { isAscii, isUtf8 } from 'node:buffer';
import { unescapeText } from '../../../text/escapes.ts';
import type { Arguments } from '../../../values/callable.ts';
import { valueError } from '../errors.ts';
import { expectText } from '../expect.ts';
import { asText, Bytes } from '../objects.ts';
import { methodTable, plain } from './table.ts';

interface Codec {
  readonly encoding: BufferEncoding;
  /** Matches the characters that it cannot hold. */
  readonly outside: RegExp;
  accepts(bytes: Buffer): boolean;
}

const UTF8: Codec = { encoding: 'utf8', outside: /\p{Cs}/gu, accepts: isUtf8 };
const ASCII: Codec = { encoding: 'latin1', outside: /\P{ASCII}/gu, accepts: isAscii };
const LATIN1: Codec = { encoding: 'latin1', outside: /[^\0-\xff]/gu, accepts: () => true };
const UTF16: Codec = { encoding: 'utf16le', outside: /\p{Cs}/gu, accepts: (bytes) => bytes.length % 2 === 0 };
const CODECS = new Map(
  Object.entries({ utf8: UTF8, ascii: ASCII, usascii: ASCII, latin1: LATIN1, iso88591: LATIN1, utf16le: UTF16 }),
);

function readArguments(args: Arguments): { codec: Codec; name: string; errors: string } {
  const [given = 'utf-8', errors = 'strict'] = args.bind('encoding?', 'errors?');
  const name = expectText(given);
  const codec = CODECS.get(name.toLowerCase().replace(/[-_]/g, ''));
  if (codec) return { codec, name, errors: expectText(errors) };
  throw valueError(`the encoding "${name}" is not supported`, 'Use utf-8, ascii, latin-1 or utf-16-le.');
}

function substitute(errors: string, replacement: string, complaint: string): string {
  if (errors !== 'ignore' && errors !== 'replace') throw valueError(complaint);
  return errors === 'ignore' ? '' : replacement;
}

export function encode(text: string, args: Arguments): Bytes {
  const { codec, name, errors } = readArguments(args);
  const held = text.replace(codec.outside, () => substitute(errors, '?', `the text cannot be written in ${name}`));
  return new Bytes(Buffer.from(held, codec.encoding));
}

export const BYTES_METHODS = methodTable<Buffer>({
  hex: plain((bytes) => bytes.toString('hex')),
  decode(bytes, args) {
    if (/^unicode[-_]escape$/.test(asText(args.bind('encoding?', 'errors?')[0]) ?? '')) {
      return unescapeText(bytes.toString('latin1'), (escape) => {
        throw valueError(`cannot read the escape "${escape}"`);
      });
    }
    const { codec, name, errors } = readArguments(args);
    const text = bytes.toString(codec.encoding);
    if (codec.accepts(bytes)) return text;
    return text.replace(
      codec === ASCII ? codec.outside : /\ufffd/g,
      substitute(errors, '\ufffd', `the bytes are not ${name}`),
    );
  },
});
