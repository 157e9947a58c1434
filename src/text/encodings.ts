// Text to bytes and back, by Python's names for encodings.
import { isUtf8 } from 'node:buffer';
import { RunnerError } from '../errors/error.ts';

/** A byte that was not UTF-8, kept in text as Python keeps it: as a lone surrogate. */
const KEPT_BYTE = /([\udc80-\udcff])/u;

/** Bytes that `decodeText` kept are given back, so binary data survives `b64decode | b64encode`. */
export function encodeText(text: string, encoding = 'utf-8'): Buffer {
  const name = canonical(encoding);
  if (name === 'utf8') {
    if (!KEPT_BYTE.test(text)) return Buffer.from(text);
    return Buffer.concat(text.split(KEPT_BYTE).map((part, index) => Buffer.from(part, index % 2 ? 'latin1' : 'utf8')));
  }
  if (name === 'utf16' || name === 'utf16le') return Buffer.from(name === 'utf16' ? `\ufeff${text}` : text, 'utf16le');
  if (name === 'utf16be') return Buffer.from(text, 'utf16le').swap16();
  if (name !== 'latin1' && name !== 'ascii') throw unknown(encoding);
  if (!(name === 'ascii' ? /[\x80-\uffff]/ : /[\u0100-\uffff]/).test(text)) return Buffer.from(text, 'latin1');
  throw new RunnerError('value-error', `this text cannot be written as ${encoding}`);
}

export function decodeText(bytes: Buffer, encoding = 'utf-8'): string {
  const name = canonical(encoding);
  if (name === 'utf8') return isUtf8(bytes) ? bytes.toString() : keepingBytes(bytes);
  if (name === 'latin1') return bytes.toString('latin1');
  try {
    const label = name === 'utf8sig' ? 'utf-8' : name.replace(/^utf16/, 'utf-16').replace(/^iso8859/, 'iso-8859-');
    return new TextDecoder(label, { fatal: true, ignoreBOM: /^utf16.e$/.test(name) }).decode(bytes);
  } catch (error) {
    throw error instanceof RangeError ? unknown(encoding) : new RunnerError('value-error', `this is not ${encoding}`);
  }
}

function keepingBytes(bytes: Buffer): string {
  const sequences = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
  return bytes.toString('latin1').replace(sequences, (found) => {
    const sequence = Buffer.from(found, 'latin1');
    return isUtf8(sequence)
      ? sequence.toString()
      : String.fromCharCode(...Array.from(sequence, (byte) => 0xdc00 + byte));
  });
}

function canonical(encoding: string): string {
  const name = encoding.toLowerCase().replace(/[-_ ]/g, '');
  return name === 'iso88591' ? 'latin1' : name;
}

function unknown(encoding: string): RunnerError {
  return new RunnerError('value-error', `the encoding "${encoding}" is not supported`, {
    hint: 'Use utf-8, utf-16, utf-16-le, utf-16-be, latin-1 or ascii.',
  });
}
