// Text to bytes and back, by Python's names for encodings.
import { RunnerError } from '../errors/error.ts';
import { asStrayByte, decodeUtf8, encodeUtf8 } from './stray-bytes.ts';

const OUT_OF_RANGE = new Map(Object.entries({ ascii: /[\x80-\uffff]/, latin1: /[\u0100-\uffff]/ }));
const SYNONYMS = new Map(Object.entries({ iso88591: 'latin1', usascii: 'ascii' }));

export function canEncode(text: string, encoding: string): boolean {
  return !OUT_OF_RANGE.get(canonical(encoding))?.test(text);
}

/** Bytes that `decodeText` kept are given back, so binary data survives `b64decode | b64encode`. */
export function encodeText(text: string, encoding = 'utf-8'): Buffer {
  const name = canonical(encoding);
  if (name === 'utf8') return encodeUtf8(text);
  if (name === 'utf16' || name === 'utf16le') return Buffer.from(name === 'utf16' ? `\ufeff${text}` : text, 'utf16le');
  if (name === 'utf16be') return Buffer.from(text, 'utf16le').swap16();
  if (!OUT_OF_RANGE.has(name)) throw unknown(encoding);
  if (canEncode(text, encoding)) return Buffer.from(text, 'latin1');
  throw new RunnerError('value-error', `this text cannot be written as ${encoding}`);
}

export function decodeText(bytes: Buffer, encoding = 'utf-8'): string {
  const name = canonical(encoding);
  if (name === 'utf8') return decodeUtf8(bytes);
  if (name === 'latin1') return bytes.toString('latin1');
  if (name === 'ascii') return bytes.toString('latin1').replace(/[\x80-\xff]/g, asStrayByte);
  try {
    const label = name === 'utf8sig' ? 'utf-8' : name.replace(/^utf16/, 'utf-16').replace(/^iso8859/, 'iso-8859-');
    return new TextDecoder(label, { fatal: true, ignoreBOM: /^utf16.e$/.test(name) }).decode(bytes);
  } catch (error) {
    throw error instanceof RangeError ? unknown(encoding) : new RunnerError('value-error', `this is not ${encoding}`);
  }
}

function canonical(encoding: string): string {
  const name = encoding.toLowerCase().replace(/[-_ ]/g, '');
  return SYNONYMS.get(name) ?? name;
}

function unknown(encoding: string): RunnerError {
  return new RunnerError('value-error', `the encoding "${encoding}" is not supported`, {
    hint: 'Use utf-8, utf-16, utf-16-le, utf-16-be, latin-1 or ascii.',
  });
}
