// URLs, and the proxy that the host's environment chooses for one.
import { unescape } from 'node:querystring';
import type { Reader } from '../../host/host.ts';
import { fail } from '../../operations/failure.ts';

/** @internal */
export interface Login {
  readonly user: string;
  readonly password: string;
}

/** @internal */
export interface Url {
  /** Without the login. */
  readonly url: string;
  readonly scheme: string;
  /** Without the brackets of an IPv6 address. */
  readonly hostname: string;
  readonly port: number;
  /** As in a `Host` header. */
  readonly authority: string;
  /** The path and query as they were written: a signed URL does not survive being tidied. */
  readonly target: string;
  readonly login: Login | undefined;
}

/** @internal */
export function parseUrl(text: string): Url {
  const [, scheme, userinfo, server, rest = ''] =
    /^([a-z][\w+.-]*):\/\/(?:([^/]*)@)?([^/?#]*)(.*)$/is.exec(text.trim()) ?? [];
  const url = `${scheme}://${server}${rest}`;
  if (scheme === undefined || !URL.canParse(url))
    fail(`unknown url type: '${withoutLogin(text)}'`, { status: -1, url: withoutLogin(text) });
  const { protocol, hostname, host, port } = new URL(url);
  const target = rest.replace(/#.*/s, '').replace(/[^!-~]+/g, encodeURIComponent);
  const [user = '', ...password] = userinfo?.split(':') ?? [];
  return {
    url,
    scheme: protocol.slice(0, -1),
    hostname: hostname.replace(/^\[|\]$/g, ''),
    port: Number(port || (protocol === 'https:' ? 443 : 80)),
    authority: host,
    target: target.startsWith('/') ? target : `/${target}`,
    login: userinfo ? { user: unescape(user), password: unescape(password.join(':')) } : undefined,
  };
}

/** The URL as it may be shown. */
export function withoutLogin(url: string): string {
  return url.replace(/(?<=:\/\/)[^/]*@/, '');
}

/** @internal */
export async function proxyFor(host: Reader, { scheme, hostname, port }: Url): Promise<Url | undefined> {
  const proxy = await environmentVariable(host, `${scheme}_proxy`, `${scheme.toUpperCase()}_PROXY`);
  if (!proxy) return undefined;
  const exceptions = (await environmentVariable(host, 'no_proxy', 'NO_PROXY'))?.toLowerCase().split(',') ?? [];
  const names = [hostname, `${hostname}:${port}`, `[${hostname}]`];
  const isExcepted = exceptions
    .map((entry) => entry.trim().replace(/^\.+/, ''))
    .some((entry) => entry === '*' || names.some((name) => name === entry || name.endsWith(`.${entry}`)));
  return isExcepted ? undefined : parseUrl(proxy.includes('://') ? proxy : `http://${proxy}`);
}

/** A variable of the task's environment, by the first of its names that is set. */
async function environmentVariable(host: Reader, ...names: string[]): Promise<string | undefined> {
  const values = await Promise.all(names.map((name) => host.expand(`$${name}`)));
  return values.find((value, index) => value !== `$${names[index]}`);
}
