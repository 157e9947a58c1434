// The two ways in which a module makes a request.
import type { Reader } from '../../host/host.ts';
import { fail } from '../../operations/failure.ts';
import type { Header, HttpRequest, HttpResponse } from './request.ts';
import { withoutLogin } from './url.ts';

const OWN_HOST = /^\s*(file:|\w+:\/\/(localhost|127\.[\d.]+|\[::1\])([:/]|$))/i;

/**
 * Makes a request from the host, with its proxy settings and `.netrc`, and follows redirects. The host needs curl, or
 * else bash or BusyBox for http and openssl for https. Logins, headers and bodies stay off command lines. A bad status
 * does not fail the task. Only a request that changes nothing belongs in `read`.
 */
export async function httpRequest(host: Reader, request: HttpRequest): Promise<HttpResponse> {
  // Most runs make no request, and are spared loading node:http.
  const { send } = await import('./client.ts');
  const response = await send(host, request);
  const isIndependent = (response.ok || response.status === 304) && !OWN_HOST.test(withoutLogin(request.url));
  host.forecast?.dependOn(request.reads ?? (isIndependent ? [] : undefined));
  return response;
}

/** The whole of something small, such as a key. Any status but success fails the task. */
export async function download(
  host: Reader,
  url: string,
  validate_certs = true,
  headers: readonly Header[] = [],
): Promise<Buffer> {
  const { ok, msg, content } = await httpRequest(host, { url, validate_certs, headers });
  return ok ? content : fail(`Failed to download ${withoutLogin(url)}: ${msg}`);
}
