// Base64 and URLs.
import { decodeText, encodeText } from '../../text/encodings.ts';
import { quoteUrl, splitUrl, unquoteUrl } from '../../text/url.ts';
import { Bytes } from '../../values/bytes.ts';
import { Arguments } from '../../values/callable.ts';
import { truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import { valueError } from '../python/errors.ts';
import { expectChoice, expectText } from '../python/expect.ts';
import { entriesFrom } from '../python/methods/dicts.ts';
import { type Filters, simple, withArguments } from './define.ts';

export function bytesOf(value: Value, encoding?: string): Buffer {
  return value instanceof Bytes ? value.buffer : encodeText(toText(value), encoding);
}

/** Like Python, passes over stray characters but insists on the padding. */
function fromBase64(text: string, urlSafe: boolean): Buffer {
  const clean = text.replace(urlSafe ? /[^\w+/=-]/g : /[^A-Za-z\d+/=]/g, '');
  const digits = clean.replaceAll('=', '');
  const missing = -digits.length & 3;
  if (missing === 3 || !clean.endsWith('='.repeat(missing)))
    throw valueError('this is not Base64: its padding is wrong');
  return Buffer.from(digits, 'base64');
}

function describeUrl(url: string): Dict {
  const { scheme, netloc, path, query, fragment } = splitUrl(url);
  const at = netloc.lastIndexOf('@');
  const [, username = null, password = null] = at === -1 ? [] : /^([^:]*)(?::(.*))?$/s.exec(netloc.slice(0, at))!;
  const [, bracketed, bare, digits] = /^(?:\[([^\]]*)\]|([^:]*))[^:]*(?::(.*))?$/s.exec(netloc.slice(at + 1))!;
  if (digits && !(/^\d+$/.test(digits) && Number(digits) < 65536))
    throw valueError('the port of this URL is not valid');
  const hostname = (bracketed ?? bare)?.replace(/^[^%]*/, (name) => name.toLowerCase()) || null;
  const port = digits ? BigInt(digits) : null;
  return Dict.of({ fragment, hostname, netloc, password, path, port, query, scheme, username });
}

export const encodingFilters: Filters = {
  b64encode: withArguments({ encoding: 'utf-8', urlsafe: false }, (input, { encoding, urlsafe }) => {
    const text = bytesOf(input, expectText(encoding)).toString('base64');
    return truthy(urlsafe) ? text.replaceAll('+', '-').replaceAll('/', '_') : text;
  }),

  b64decode: withArguments({ encoding: 'utf-8', urlsafe: false }, (input, { encoding, urlsafe }) =>
    decodeText(fromBase64(bytesOf(input).toString('latin1'), truthy(urlsafe)), expectText(encoding)),
  ),

  urlencode: simple((input) => {
    if (!(input instanceof Dict) && !Array.isArray(input)) return quoteUrl(toText(input), false);
    const pairs = entriesFrom(new Arguments([input]));
    return pairs.map((pair) => pair.map((part) => quoteUrl(toText(part), true)).join('=')).join('&');
  }),

  urldecode: withArguments({ encoding: 'utf-8' }, (input, { encoding }) =>
    unquoteUrl(expectText(input), expectText(encoding)),
  ),

  urlsplit: withArguments({ query: '' }, (input, { query }) => {
    const parts = describeUrl(expectText(input));
    return truthy(query) ? parts.get(expectChoice('query', query, parts.keys() as string[]))! : parts;
  }),
};
