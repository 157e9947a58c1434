import { ParseError } from '../errors/error.ts';

const decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true });

/** The text of a file that a person wrote, exactly as saved. */
export function decodeFile(bytes: Uint8Array, path: string): string {
  try {
    return decoder.decode(bytes);
  } catch {
    throw new ParseError('not-utf8', `${path} is not UTF-8 text`, {
      hint: 'It may have been saved as UTF-16 ("Unicode") or in a legacy encoding such as Latin-1. Save it as UTF-8.',
    });
  }
}
