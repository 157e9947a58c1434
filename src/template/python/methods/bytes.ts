// `str.encode`, and the methods of bytes that are used to get text back.
import { canEncode, decodeText, encodeText } from '../../../text/encodings.ts';
import { unescapeText } from '../../../text/escapes.ts';
import { Bytes } from '../../../values/bytes.ts';
import type { Arguments } from '../../../values/callable.ts';
import { valueError } from '../errors.ts';
import { expectText } from '../expect.ts';
import { methodTable, plain } from './table.ts';

function readArguments(args: Arguments): { encoding: string; errors: string } {
  const [encoding = 'utf-8', errors = 'strict'] = args.bind('encoding?', 'errors?');
  return { encoding: expectText(encoding), errors: expectText(errors) };
}

/** What stands for a character or byte that the encoding has no place for. */
function substitute(errors: string, replacement: string, complaint: string): string {
  if (errors !== 'ignore' && errors !== 'replace') throw valueError(complaint);
  return errors === 'ignore' ? '' : replacement;
}

export function encode(text: string, args: Arguments): Bytes {
  const { encoding, errors } = readArguments(args);
  const held = text.replace(/\P{ASCII}/gu, (character) =>
    canEncode(character, encoding) ? character : substitute(errors, '?', `this text cannot be written as ${encoding}`),
  );
  return new Bytes(encodeText(held, encoding));
}

function refuseEscape(escape: string): never {
  throw valueError(`cannot read the escape "${escape}"`);
}

export const BYTES_METHODS = methodTable<Buffer>({
  hex: plain((bytes) => bytes.toString('hex')),
  decode(bytes, args) {
    const { encoding, errors } = readArguments(args);
    if (/^unicode[-_]escape$/.test(encoding)) return unescapeText(bytes.toString('latin1'), refuseEscape);
    // `decodeText` keeps each byte that it cannot read as a lone surrogate.
    return decodeText(bytes, encoding).replace(/\p{Cs}/gu, () =>
      substitute(errors, '\ufffd', `this is not ${encoding}`),
    );
  },
});
