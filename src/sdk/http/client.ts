// Redirects, logins and cookies. The controller handles them, so that they work alike with every backend.
import { randomUUID } from 'node:crypto';
import type { Reader } from '../../host/host.ts';
import { sh } from '../../host/script.ts';
import { netrcLogin } from '../../text/netrc.ts';
import { connectingPrograms } from '../tcp.ts';
import { answerChallenge, basic } from './authentication.ts';
import type { Backend } from './backend.ts';
import { CookieJar } from './cookies.ts';
import { curl } from './curl.ts';
import { exchange, headerOf, type Reply } from './exchange.ts';
import type { Header, HttpRequest, HttpResponse } from './request.ts';
import { parseUrl, proxyFor, type Login, type Url } from './url.ts';
import { withoutCurl } from './without-curl.ts';

/** What stays the same from one redirect to the next. */
interface Session {
  readonly host: Reader;
  readonly request: HttpRequest;
  readonly backend: Backend;
  readonly netrc: string;
  readonly folder: string;
  readonly cookies: CookieJar;
}

/** What a redirect may change. */
interface Hop {
  readonly method: string;
  readonly address: Url;
  readonly headers: readonly Header[];
  readonly body: HttpRequest['body'];
}

const MAX_REDIRECTS = 10;

export async function send(host: Reader, request: HttpRequest): Promise<HttpResponse> {
  const first = parseUrl(request.url);
  const [{ scratch }, programs, { stdout: netrc }] = await Promise.all([
    host.account(),
    connectingPrograms(host),
    host.query(sh`file=\${NETRC:-$HOME/.netrc}; [ -f "$file" ] && cat "$file"`, { ok: 'any', reads: [] }),
  ]);
  const backend: Backend = programs.has('curl') ? curl : (single) => withoutCurl(programs, single);
  const folder = request.folder ?? `${scratch}/http-${randomUUID()}`;
  try {
    return await followRedirects({ host, request, backend, netrc, folder, cookies: new CookieJar() }, first);
  } finally {
    if (request.folder === undefined) await host.query(sh`rm -rf -- ${folder}`, { reads: [] });
  }
}

async function followRedirects(session: Session, first: Url): Promise<HttpResponse> {
  const { request } = session;
  const { url_username: user, url_password: password = '', method = 'GET', body } = request;
  const login = user ? { user, password } : first.login;
  let hop: Hop = { method, body, address: first, headers: firstHeaders(request, login) };
  for (let redirects = 0; ; redirects++) {
    const { scheme, authority } = hop.address;
    const isTrusted = authority === first.authority && (scheme === first.scheme || scheme === 'https');
    const reply = await authenticate(session, hop, isTrusted ? login : undefined);
    const next = redirects < MAX_REDIRECTS ? redirect(request, hop, reply) : undefined;
    if (!next) return responseOf(session, hop, reply);
    hop = next;
  }
}

async function authenticate(session: Session, hop: Hop, login: Login | undefined): Promise<Reply> {
  const { host, request, backend, netrc, folder, cookies } = session;
  const { timeout = 10, validate_certs = true, read } = request;
  const { method, body } = hop;
  // FTP has its own way to log in.
  const address = { ...hop.address, login: hop.address.scheme === 'ftp' ? login : undefined };
  const proxy = request.use_proxy === false || request.unix_socket ? undefined : await proxyFor(host, address);
  const size = Buffer.isBuffer(body) ? body.length : body?.size;
  const attempt = async (given: readonly Header[]): Promise<Reply> => {
    const cookie = cookies.pairs(address).map((pair) => pair.join('='));
    const length = size ?? (['POST', 'PUT', 'PATCH'].includes(method) ? 0 : undefined);
    const headers = merge(cookie.length > 0 ? [['Cookie', cookie.join('; ')]] : [], given, [
      ...(length === undefined ? [] : [['Content-Length', String(length)] as const]),
      ['Connection', 'close'],
    ]);
    const single = { ...request, timeout, validate_certs, method, address, proxy, headers, size };
    const reply = await exchange(host, backend, single, { folder, body, read });
    cookies.keep(address, reply.headers);
    return reply;
  };

  const stored = login || request.use_netrc === false ? undefined : netrcLogin(netrc, address.hostname);
  const reply = await attempt(merge(stored ? [['Authorization', basic(stored)]] : [], hop.headers));
  if (reply.status !== 401 || !login || request.force_basic_auth) return reply;
  const answer = answerChallenge(headerOf(reply, 'www-authenticate') ?? '', login, method, address.target);
  return answer === undefined ? reply : attempt(merge(hop.headers, [['Authorization', answer]]));
}

async function responseOf(session: Session, { address, method }: Hop, reply: Reply): Promise<HttpResponse> {
  const { status, reason, content } = reply;
  const headers = new Map(reply.headers.map(([name]) => [name, headerOf(reply, name)!]));
  if (headers.get('location')) headers.set('location', absoluteUrl(headers.get('location')!, address));
  const ok = status === null || (status >= 200 && status < 300);
  const file = `${session.folder}/body`;
  const failure = status === -1 ? `Request failed: <urlopen error ${reason}>` : `HTTP Error ${status}: ${reason}`;
  const msg = ok ? `OK (${headers.get('content-length') ?? 'unknown'} bytes)` : failure;
  const response = { status, ok, msg, url: address.url, headers, cookies: session.cookies.pairs(), content, file };
  const isCompressed = method !== 'HEAD' && headers.get('content-encoding')?.toLowerCase() === 'gzip';
  if (!isCompressed || session.request.decompress === false) return response;
  const { bytes } = await session.host.query(
    sh`file=${file}; { [ ! -s "$file" ] || gzip -dc <"$file"; } >"$file.plain" ${content.length > 0 && sh`&& cat "$file.plain"`}`,
    { reads: [] },
  );
  return { ...response, file: `${file}.plain`, content: bytes };
}

/** Of two headers with the same name, the later one counts. */
function merge(...lists: (readonly Header[])[]): Header[] {
  return [...new Map(lists.flat().map((header) => [header[0].toLowerCase(), header])).values()];
}

function firstHeaders(request: HttpRequest, login: Login | undefined): Header[] {
  return merge(
    Object.entries({ 'Accept-Encoding': 'identity', 'User-Agent': 'ansible-httpget' }),
    request.body ? [['Content-Type', 'application/x-www-form-urlencoded']] : [],
    request.headers ?? [],
    login && request.force_basic_auth ? [['Authorization', basic(login)]] : [],
  );
}

function redirect(request: HttpRequest, hop: Hop, reply: Reply): Hop | undefined {
  const { follow_redirects: policy = 'urllib2', unredirected_headers = [] } = request;
  const { method } = hop;
  const status = reply.status ?? 0;
  const location = reply.headers.find(([name]) => name === 'location')?.[1];
  if (![301, 302, 303, 307, 308].includes(status) || location === undefined) return undefined;
  const isSafe = method === 'GET' || method === 'HEAD';
  const urllib2 = isSafe || (method === 'POST' && status <= 303);
  if (!{ all: true, yes: true, safe: isSafe, urllib2, no: false, none: false }[policy]) return undefined;
  const url = absoluteUrl(location, hop.address);
  // A server must not be able to point us at the host's own files.
  if (!/^(https?|ftp):\/\//i.test(url)) return undefined;

  const repeats = status >= 307;
  const keepsMethod = repeats || method === 'HEAD' || (status === 301 && method !== 'POST');
  const dropped = [...unredirected_headers, ...(repeats ? [] : ['content-type', 'content-length'])];
  return {
    address: parseUrl(url),
    method: keepsMethod ? method : 'GET',
    body: repeats ? hop.body : undefined,
    headers: hop.headers.filter(([name]) => !dropped.some((other) => other.toLowerCase() === name.toLowerCase())),
  };
}

function absoluteUrl(location: string, base: Url): string {
  const escaped = location.replace(
    /[^!-~]/g,
    (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, '0').toUpperCase()}`,
  );
  return /^\w+:\/\//.test(escaped) || !URL.canParse(escaped, base.url) ? escaped : new URL(escaped, base.url).href;
}
