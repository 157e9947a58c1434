import type { Url } from './url.ts';
import type { Header } from './request.ts';

interface Cookie {
  readonly name: string;
  readonly value: string;
  readonly domain: string;
  readonly withSubdomains: boolean;
  readonly path: string;
  readonly secure: boolean;
}

/** The cookies of one request and its redirects: a login page sets them and redirects to a page that wants them. */
export class CookieJar {
  readonly #cookies = new Map<string, Cookie>();

  keep({ hostname, target }: Url, headers: readonly Header[]): void {
    for (const [, line] of headers.filter(([name]) => name === 'set-cookie')) {
      const [[name, value] = ['', ''], ...rest] = line.split(';').map(splitPair);
      const attributes = new Map(rest.map(([key, text]) => [key.toLowerCase(), text]));
      const domain = attributes.get('domain')?.replace(/^\./, '').toLowerCase() || undefined;
      if (!name || (domain && !isWithin(hostname, domain))) continue;
      const path = attributes.get('path') || target.replace(/\?.*/s, '').replace(/\/[^/]*$/, '') || '/';
      const cookie = { name, value, path, domain: domain ?? hostname, withSubdomains: domain !== undefined };
      const key = `${cookie.domain} ${path} ${name}`;
      const age = attributes.get('max-age');
      const expired = age ? Number(age) <= 0 : Date.parse(attributes.get('expires') ?? '') <= Date.now();
      if (expired) this.#cookies.delete(key);
      else this.#cookies.set(key, { ...cookie, secure: attributes.has('secure') });
    }
  }

  /** The cookies to send to an address, or all of them without one. */
  pairs(address?: Url): [string, string][] {
    const cookies = [...this.#cookies.values()].filter((cookie) => !address || isFor(cookie, address));
    return cookies.map(({ name, value }) => [name, value]);
  }
}

function splitPair(text: string): [string, string] {
  const [name = '', ...value] = text.split('=');
  return [name.trim(), value.join('=').trim()];
}

function isWithin(hostname: string, domain: string): boolean {
  return hostname === domain || hostname.endsWith(`.${domain}`);
}

function isFor({ domain, withSubdomains, path, secure }: Cookie, { scheme, hostname, target }: Url): boolean {
  const isOnPath = `${target.replace(/\?.*/s, '')}/`.startsWith(path.replace(/\/?$/, '/'));
  return (
    (withSubdomains ? isWithin(hostname, domain) : hostname === domain) && isOnPath && (!secure || scheme === 'https')
  );
}
