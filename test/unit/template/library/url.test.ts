import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { scratchProject } from '../../../support/project.ts';
import { failure } from '../core/harness.ts';
import { project } from './project.ts';

// The lookup blocks this thread, so the servers run in another. The second also acts as a proxy.
const SERVERS = `
const { createServer } = require('node:http');
const port = (server) => server.address().port;
function serve({ url, headers }, reply) {
  if (url === '/lines') reply.end('a\\r\\né\\n');
  else if (url === '/who') reply.end(headers['user-agent'] + ' ' + (headers.authorization ?? 'nobody'));
  else if (url === '/private') reply.writeHead(headers.authorization ? 200 : 401).end(headers.authorization);
  else if (url === '/away') reply.writeHead(302, { location: 'http://127.0.0.1:' + port(second) + '/who' }).end();
  else if (url !== '/silent') reply.writeHead(404).end();
}
const [first, second] = [createServer(serve), createServer(serve)];
second.on('connect', (_, socket) => {
  socket.write('HTTP/1.1 200 OK\\r\\n\\r\\n');
  socket.on('error', () => {}).once('data', () => socket.end('HTTP/1.1 200 OK\\r\\ncontent-length: 7\\r\\n\\r\\nproxied'));
});
first.listen(0, '127.0.0.1', () => second.listen(0, '127.0.0.1', () => {
  require('node:worker_threads').parentPort.postMessage([first, second].map((server) => 'http://127.0.0.1:' + port(server)));
}));`;

let worker: Worker;
let [site, proxy] = ['', ''];

beforeAll(async () => {
  worker = new Worker(SERVERS, { eval: true });
  [[site, proxy]] = await once(worker, 'message');
  for (const name of ['http_proxy', 'https_proxy', 'no_proxy']) {
    vi.stubEnv(name, undefined);
    vi.stubEnv(name.toUpperCase(), undefined);
  }
});

afterAll(async () => {
  vi.unstubAllEnvs();
  await worker.terminate();
});

const fetched = (path: string, options = '', vars = '') =>
  project({}, vars).show(`q('url', '${site}${path}', use_netrc=false, ${options})`);

test('gives lines, or the whole text', () => {
  expect([fetched('/lines'), fetched('/lines', 'split_lines=false')]).toEqual(["['a', 'é']", "['a\\r\\né\\n']"]);
});

test('sends a password when it is asked for, and never to another site', () => {
  expect(fetched('/private', `username='u', password='p'`)).toBe("['Basic dTpw']");
  expect(fetched('/away', `username='u', force_basic_auth=true`, 'ansible_lookup_url_agent: me')).toBe("['me nobody']");
});

test.for([
  ['/none', '', 'HTTP Error 404'],
  ['/away', `follow_redirects='none'`, 'HTTP Error 302'],
  ['/silent', 'timeout=0.2', 'Timeout'],
] as const)('%s %s fails', ([path, options, reason]) => {
  expect(failure(() => fetched(path, options)).message).toContain(reason);
});

test('goes through the proxy unless told not to', () => {
  vi.stubEnv('http_proxy', proxy);
  expect([fetched('/lines'), fetched('/lines', 'use_proxy=false')]).toEqual(["['proxied']", "['a', 'é']"]);
});

test("takes the host's entry in .netrc before the default one, and reads quoted words", () => {
  const netrc = 'default login any password other\nmachine 127.0.0.1 login me password "a b"\n';
  vi.stubEnv('NETRC', scratchProject({ netrc }).path('netrc'));
  expect(project({}, '').show(`q('url', '${site}/private', use_proxy=false)`)).toBe(`['Basic ${btoa('me:a b')}']`);
});
