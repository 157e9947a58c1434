// Python's `urllib.parse`. JavaScript's `URL` refuses relative URLs and rewrites the rest.
import { RunnerError } from '../errors/error.ts';
import { decodeText, encodeText } from './encodings.ts';

export interface UrlParts {
  readonly scheme: string;
  readonly netloc: string;
  readonly path: string;
  readonly query: string;
  readonly fragment: string;
}

export function splitUrl(url: string): UrlParts {
  const clean = url.replace(/^[\0- ]+|[\t\r\n]/g, '');
  const [, scheme = '', netloc = '', path = '', query = '', fragment = ''] =
    /^(?:([a-z][a-z\d+.-]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?$/is.exec(clean)!;
  if (netloc.includes('[') !== netloc.includes(']')) {
    throw new RunnerError('value-error', 'this URL has an IPv6 address with one bracket');
  }
  return { scheme: scheme.toLowerCase(), netloc, path, query, fragment };
}

/** `inQuery` also escapes slashes, and writes a space as `+`. */
export function quoteUrl(text: string, inQuery: boolean): string {
  return encodeText(text)
    .toString('latin1')
    .replace(inQuery ? /[^\w.~-]/g : /[^\w.~/-]/g, (byte) => {
      return inQuery && byte === ' ' ? '+' : `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;
    });
}

export function unquoteUrl(text: string, encoding: string): string {
  return text.replaceAll('+', ' ').replace(/(?:%[\da-f]{2})+/gi, (escapes) => {
    const bytes = Buffer.from(escapes.replaceAll('%', ''), 'hex');
    return /^utf-?8$/i.test(encoding) ? bytes.toString() : decodeText(bytes, encoding);
  });
}
