// URLs, and the logins that may be written in them.
import { RunnerError } from '../errors/error.ts';
import { unquoteUrl } from '../text/url.ts';

/** A URL, or text with URLs in it, without the passwords and signed queries that they may hold. */
export function withoutLogin(text: string): string {
  return text.replace(/(?<=:\/\/)[^/\s]*@/g, '').replace(/(:\/\/[^\s?]*)\?[^\s']*/g, '$1');
}

export function basicAuthorization(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

/** The Authorization header for a name and password that are written in a URL. */
export function loginIn({ username, password }: URL): string | undefined {
  return username ? basicAuthorization(unquoteUrl(username, 'utf-8'), unquoteUrl(password, 'utf-8')) : undefined;
}

export function webUrl(address: string, base?: URL): URL {
  const url = URL.parse(address, base?.href);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new RunnerError('bad-url', `"${withoutLogin(address)}" is not an http or https URL`);
}
