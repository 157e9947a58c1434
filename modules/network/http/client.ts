// HTTP from the host. The host only carries requests; what to send next is decided here, the same way for every carrier.
import { randomUUID } from 'node:crypto';
import { fail, sh, type Reader } from 'playbook-runner';
import { connectingPrograms } from '../socket.ts';
import { parseAddress, proxyFor, withoutLogin, type Address, type Login } from './address.ts';
import { answerChallenge, basic, netrcLogin } from './authentication.ts';
import type { Carrier, Connection, Header } from './carrier.ts';
import { CookieJar } from './cookies.ts';
import { curl } from './curl.ts';
import { exchange, headerOf, type Answer, type Payload, type Reading } from './exchange.ts';
import { pipeThrough } from './pipe.ts';

export interface Request extends Connection {
  readonly url: string;
  readonly method?: string | undefined;
  readonly headers?: readonly Header[] | undefined;
  readonly payload?: Payload | undefined;
  readonly reading: Reading;
  readonly follow_redirects?: 'all' | 'yes' | 'safe' | 'urllib2' | 'no' | 'none' | undefined;
  readonly unredirected_headers?: readonly string[] | undefined;
  readonly url_username?: string | undefined;
  readonly url_password?: string | undefined;
  readonly force_basic_auth?: boolean | undefined;
  readonly use_netrc?: boolean | undefined;
  readonly use_proxy?: boolean | undefined;
  readonly http_agent?: string | undefined;
  readonly decompress?: boolean | undefined;
  /** Ask caches for a fresh copy. */
  readonly force?: boolean | undefined;
  /** Ask only for something newer than this, in seconds since 1970. */
  readonly since?: number | undefined;
}

export interface Response extends Answer {
  /** Where the redirects led. */
  readonly address: Address;
  readonly ok: boolean;
  /** As Ansible words it. */
  readonly msg: string;
  readonly cookies: CookieJar;
  /** The body on the host, until the next request. */
  readonly file: string;
}

interface Step {
  readonly method: string;
  readonly address: Address;
  readonly headers: readonly Header[];
  readonly payload: Payload | undefined;
}

const MAX_REDIRECTS = 10;

/** Lends a client. It writes only to a private folder on the host, which is removed afterwards. */
export async function withClient<T>(host: Reader, work: (client: Client) => Promise<T>, parent?: string): Promise<T> {
  const client = new Client(host, `${parent ?? (await host.account()).scratch}/.runner-http-${randomUUID()}`);
  try {
    return await work(client);
  } finally {
    await client.tidy();
  }
}

/** The whole of something small, such as a key. */
export async function download(
  host: Reader,
  url: string,
  validate_certs = true,
  headers: readonly Header[] = [],
): Promise<Buffer> {
  const request = { url, validate_certs, headers, timeout: 10, reading: 'always' } as const;
  const { ok, msg, content } = await withClient(host, (client) => client.send(request));
  return ok ? content : fail(`Failed to download ${withoutLogin(url)}: ${msg}`);
}

export class Client {
  #equipment: Promise<{ carrier: Carrier; netrc: string }> | undefined;

  constructor(
    private readonly host: Reader,
    readonly folder: string,
  ) {}

  async send(request: Request): Promise<Response> {
    const first = parseAddress(request.url);
    const { url_username: user, url_password: password = '' } = request;
    const login = user ? { user, password } : first.login;
    const cookies = new CookieJar();
    const { method = 'GET', payload } = request;
    let step: Step = { method, payload, address: first, headers: firstHeaders(request, login) };
    for (let redirects = 0; ; redirects++) {
      const { scheme, authority } = step.address;
      const isTrusted = authority === first.authority && (scheme === first.scheme || scheme === 'https');
      const answer = await this.#authenticate(request, step, cookies, isTrusted ? login : undefined);
      const next = redirects < MAX_REDIRECTS ? redirect(request, step, answer) : undefined;
      if (!next) return this.#finish(request, step, answer, cookies);
      step = next;
    }
  }

  async tidy(): Promise<void> {
    if (this.#equipment) await this.host.query(sh`rm -rf -- ${this.folder}`);
  }

  async #equip(): Promise<{ carrier: Carrier; netrc: string }> {
    const [programs, netrc] = await Promise.all([
      connectingPrograms(this.host),
      this.host.query(sh`file=\${NETRC:-$HOME/.netrc}; [ -f "$file" ] && cat "$file"`, { ok: 'any' }),
    ]);
    return { carrier: programs.has('curl') ? curl : (hop) => pipeThrough(programs, hop), netrc: netrc.stdout };
  }

  async #authenticate(request: Request, step: Step, cookies: CookieJar, login: Login | undefined): Promise<Answer> {
    const { carrier, netrc } = await (this.#equipment ??= this.#equip());
    const { method, payload } = step;
    // FTP has its own way to log in.
    const address = { ...step.address, login: step.address.scheme === 'ftp' ? login : undefined };
    const proxy = request.use_proxy === false || request.unix_socket ? undefined : await proxyFor(this.host, address);
    const size = Buffer.isBuffer(payload) ? payload.length : payload?.size;
    const attempt = async (given: readonly Header[]): Promise<Answer> => {
      const cookie = cookies.text(address);
      const length = size ?? (['POST', 'PUT', 'PATCH'].includes(method) ? 0 : undefined);
      const headers = merge(cookie ? [['Cookie', cookie]] : [], given, [
        ...(length === undefined ? [] : [['Content-Length', String(length)] as const]),
        ['Connection', 'close'],
      ]);
      const errand = { folder: this.folder, carrier, payload, reading: request.reading };
      const answer = await exchange(this.host, { ...request, method, address, proxy, headers, size }, errand);
      cookies.keep(address, answer.headers);
      return answer;
    };

    const stored = login || request.use_netrc === false ? undefined : netrcLogin(netrc, address.hostname);
    const answer = await attempt(merge(stored ? [['Authorization', basic(stored)]] : [], step.headers));
    if (answer.status !== 401 || !login || request.force_basic_auth) return answer;
    const reply = answerChallenge(headerOf(answer, 'www-authenticate') ?? '', login, method, address.target);
    return reply === undefined ? answer : attempt(merge(step.headers, [['Authorization', reply]]));
  }

  async #finish(request: Request, { address, method }: Step, answer: Answer, cookies: CookieJar): Promise<Response> {
    const { status, reason } = answer;
    const ok = status === null || (status >= 200 && status < 300);
    const file = `${this.folder}/body`;
    const failure = status === -1 ? `Request failed: <urlopen error ${reason}>` : `HTTP Error ${status}: ${reason}`;
    const msg = ok ? `OK (${headerOf(answer, 'content-length') ?? 'unknown'} bytes)` : failure;
    const response = { ...answer, address, ok, msg, cookies, file };
    const isPacked = method !== 'HEAD' && headerOf(answer, 'content-encoding')?.toLowerCase() === 'gzip';
    if (!isPacked || request.decompress === false) return response;
    const { bytes } = await this.host.query(
      sh`file=${file}; { [ ! -s "$file" ] || gzip -dc <"$file"; } >"$file.plain" ${answer.content.length > 0 && sh`&& cat "$file.plain"`}`,
    );
    return { ...response, file: `${file}.plain`, content: bytes };
  }
}

/** Of two headers with the same name, the later one counts. */
function merge(...lists: (readonly Header[])[]): Header[] {
  return [...new Map(lists.flat().map((header) => [header[0].toLowerCase(), header])).values()];
}

function firstHeaders(request: Request, login: Login | undefined): Header[] {
  const { force, since, payload } = request;
  const defaults = {
    'Accept-Encoding': 'identity',
    'User-Agent': request.http_agent ?? 'ansible-httpget',
    'Content-Type': payload && 'application/x-www-form-urlencoded',
    'Cache-Control': force ? 'no-cache' : undefined,
    'If-Modified-Since': force || since === undefined ? undefined : new Date(since * 1000).toUTCString(),
  };
  return merge(
    Object.entries(defaults).flatMap(([name, value]): Header[] => (value === undefined ? [] : [[name, value]])),
    request.headers ?? [],
    login && request.force_basic_auth ? [['Authorization', basic(login)]] : [],
  );
}

function redirect(request: Request, step: Step, answer: Answer): Step | undefined {
  const { follow_redirects: policy = 'urllib2', unredirected_headers = [] } = request;
  const { method } = step;
  const status = answer.status ?? 0;
  const location = answer.headers.find(([name]) => name === 'location')?.[1];
  if (![301, 302, 303, 307, 308].includes(status) || location === undefined) return undefined;
  const isSafe = method === 'GET' || method === 'HEAD';
  const urllib2 = isSafe || (method === 'POST' && status <= 303);
  if (!{ all: true, yes: true, safe: isSafe, urllib2, no: false, none: false }[policy]) return undefined;
  const url = absoluteUrl(location, step.address);
  // A server must not be able to point us at the host's own files.
  if (!/^(https?|ftp):\/\//i.test(url)) return undefined;

  const repeats = status >= 307;
  const keepsMethod = repeats || method === 'HEAD' || (status === 301 && method !== 'POST');
  const dropped = [...unredirected_headers, ...(repeats ? [] : ['content-type', 'content-length'])];
  return {
    address: parseAddress(url),
    method: keepsMethod ? method : 'GET',
    payload: repeats ? step.payload : undefined,
    headers: step.headers.filter(([name]) => !dropped.some((other) => other.toLowerCase() === name.toLowerCase())),
  };
}

export function absoluteUrl(location: string, base: Address): string {
  const escaped = location.replace(
    /[^!-~]/g,
    (byte) => `%${byte.charCodeAt(0).toString(16).padStart(2, '0').toUpperCase()}`,
  );
  return /^\w+:\/\//.test(escaped) || !URL.canParse(escaped, base.url) ? escaped : new URL(escaped, base.url).href;
}
