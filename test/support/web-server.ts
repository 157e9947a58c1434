// A web server and a proxy for tests of the modules that download.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request as forward, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createServer as createTlsServer, type ServerOptions } from 'node:https';
import { connect, type AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';

export interface WebServer {
  readonly url: string;
  /** Each request, as `GET /path`. */
  readonly log: string[];
  close(): void;
}

export interface WebOptions {
  readonly address?: string;
  /** Served by path, and last changed in 2020. */
  readonly files?: Record<string, string | Buffer>;
  readonly tls?: ServerOptions;
}

export const LOGIN = { user: 'ann', password: 'open sesame' };
const BASIC = `Basic ${Buffer.from(`${LOGIN.user}:${LOGIN.password}`).toString('base64')}`;
const MODIFIED = 'Wed, 01 Jan 2020 00:00:00 GMT';

type Route = (request: IncomingMessage, response: ServerResponse, query: URLSearchParams) => unknown;

function send(response: ServerResponse, status: number, headers: object, body: string | Buffer = ''): void {
  response.writeHead(status, { ...headers, 'Content-Length': Buffer.byteLength(body) }).end(body);
}

const echo: Route = async (request, response) => {
  const { method, url, headers } = request;
  const body = await buffer(request).then(String, () => 'broken off');
  response.writeHead(200, { 'Content-Type': 'application/json' }).end(JSON.stringify({ method, url, headers, body }));
};

function isDigestRight({ method, headers }: IncomingMessage): boolean {
  const field = (name: string) => new RegExp(`[ ,]${name}="?([^",]*)`).exec(headers.authorization ?? '')?.[1];
  const md5 = (...parts: unknown[]) => createHash('md5').update(parts.join(':')).digest('hex');
  const secret = md5(LOGIN.user, 'shop', LOGIN.password);
  return field('response') === md5(secret, 'n1', field('nc'), field('cnonce'), 'auth', md5(method, field('uri')));
}

const ROUTES: Record<string, Route> = {
  '/echo': echo,
  // Answers with the status and body in the query. The rest of the query becomes headers.
  '/reply': (_, response, query) => {
    const headers = [...query.keys()].filter((name) => name !== 'status' && name !== 'body');
    const values = Object.fromEntries(headers.map((name) => [name, query.getAll(name)]));
    send(response, Number(query.get('status') ?? 200), values, query.get('body') ?? '');
  },
  '/basic': (request, response, query) =>
    request.headers.authorization === BASIC
      ? echo(request, response, query)
      : send(response, 401, { 'WWW-Authenticate': 'Basic realm="shop"' }),
  '/digest': (request, response) =>
    isDigestRight(request)
      ? send(response, 200, {}, 'welcome')
      : send(response, 401, { 'WWW-Authenticate': 'Digest realm="shop", nonce="n1", qop="auth"' }),
  '/gzip': (_, response) => send(response, 200, { 'Content-Encoding': 'gzip' }, gzipSync('unpacked\n')),
  '/chunks': (_, response) => response.write('one\r\n0\r\n', () => response.end('two\n')),
  '/short': (_, response) => response.writeHead(200, { 'Content-Length': 100 }).write('part', () => response.destroy()),
  '/short-chunks': (_, response) => response.write('part', () => response.destroy()),
  '/loop': (_, response) => send(response, 302, { Location: '/loop' }),
  '/silent': () => {},
};

export function startWebServer({ address = '127.0.0.1', files = {}, tls }: WebOptions = {}): Promise<WebServer> {
  const server = tls ? createTlsServer(tls) : createServer();
  server.on('request', (request: IncomingMessage, response: ServerResponse) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://localhost');
    const file = files[decodeURIComponent(pathname)];
    const isCurrent = Date.parse(request.headers['if-modified-since'] ?? '') >= Date.parse(MODIFIED);
    if (ROUTES[pathname]) ROUTES[pathname](request, response, searchParams);
    else if (file === undefined) send(response, 404, {}, 'no such page');
    else if (isCurrent) response.writeHead(304).end();
    else send(response, 200, { 'Last-Modified': MODIFIED }, file);
  });
  return listen(server, address, tls ? 'https' : 'http');
}

/** It wants `LOGIN`, and leads only to its own address. */
export function startProxy(address = '127.0.0.1'): Promise<WebServer> {
  const admits = ({ headers }: IncomingMessage, { hostname }: URL) =>
    headers['proxy-authorization'] === BASIC && hostname === address;
  const server = createServer((request, response) => {
    const url = new URL(request.url ?? '', 'http://nowhere');
    if (!admits(request, url)) return send(response, 407, { 'Proxy-Authenticate': 'Basic realm="proxy"' });
    const onward = forward(url, { method: request.method, headers: request.headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers)),
    );
    request.pipe(onward).on('error', () => response.destroy());
  });
  server.on('connect', (request, socket) => {
    const url = new URL(`http://${request.url}`);
    // From here on the socket's errors are ours, and a client that is refused may reset it.
    socket.on('error', () => {});
    if (!admits(request, url)) return void socket.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    const onward = connect(Number(url.port), address, () => socket.write('HTTP/1.1 200 Connected\r\n\r\n'));
    socket
      .on('error', () => onward.destroy())
      .pipe(onward)
      .on('error', () => socket.destroy())
      .pipe(socket);
  });
  return listen(server, address, 'http');
}

export async function listen(server: Server, address: string, scheme: string): Promise<WebServer> {
  const log: string[] = [];
  const note = ({ method, url }: IncomingMessage) => log.push(`${method} ${url}`);
  await once(server.on('request', note).on('connect', note).listen(0, address), 'listening');
  const close = () => server.close().closeAllConnections();
  return { url: `${scheme}://${address}:${(server.address() as AddressInfo).port}`, log, close };
}
