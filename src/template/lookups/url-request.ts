// The request of the url lookup. Where a render cannot wait for a promise, a child process makes it.
import type * as Http from 'node:http';
import { createRequire } from 'node:module';
import type { ConnectionOptions } from 'node:tls';
import type * as Undici from 'undici';
import { runProgram } from '../../waiting/programs.ts';
import { waitFor } from '../../waiting/replay.ts';

type Headers = Record<string, string | undefined>;

/** Plain data, since it may travel as JSON. */
export interface UrlRequest {
  readonly url: string;
  /** Sent if the server asks for it. */
  readonly authorization: string | undefined;
  readonly headers: Headers;
  readonly redirects: number;
  readonly unredirected: readonly string[];
  /** In milliseconds. */
  readonly timeout: number;
  readonly useProxy: boolean;
  readonly connect: Pick<ConnectionOptions, 'rejectUnauthorized' | 'ca' | 'ciphers'> & {
    readonly socketPath: string | undefined;
  };
}

export type UrlAnswer = { readonly body: Buffer } | { readonly failure: string };

interface Reply {
  readonly statusCode?: number | undefined;
  readonly headers: { readonly location?: string | string[] | undefined };
  readonly body: AsyncIterable<Buffer>;
}

/** The child runs this function's text, so it uses nothing else of this file. */
async function download(load: (name: string) => unknown, job: UrlRequest, signal?: AbortSignal): Promise<UrlAnswer> {
  const { timeout } = job;
  const connect = { ...job.connect, timeout };
  let dispatcher: Undici.Dispatcher | undefined;
  let [url, headers, redirects] = [new URL(job.url), job.headers, job.redirects];

  // undici takes longer to load than fifty requests take, so it is only for proxies.
  function throughProxy(): Promise<Reply> {
    const undici = load('undici') as typeof Undici;
    dispatcher ??= new undici.EnvHttpProxyAgent({ connect, requestTls: connect });
    return undici.request(url, { headers, dispatcher, signal, headersTimeout: timeout, bodyTimeout: timeout });
  }

  function directly(): Promise<Reply> {
    const { get } = load(url.protocol === 'https:' ? 'node:https' : 'node:http') as typeof Http;
    const given = Object.fromEntries(Object.entries(headers).filter(([, value]) => value !== undefined));
    return new Promise((resolve, reject) => {
      let body: Http.IncomingMessage | undefined;
      const request = get(url, { ...connect, auth: null, headers: given, agent: false, signal }, (reply) => {
        resolve({ statusCode: reply.statusCode, headers: reply.headers, body: (body = reply) });
      });
      request.on('error', reject).on('timeout', () => (body ?? request).destroy(new Error('Timeout Error')));
    });
  }

  try {
    const hasProxy = ['http_proxy', 'https_proxy'].some((name) => process.env[name] || process.env[name.toUpperCase()]);
    for (;;) {
      const reply = await (job.useProxy && hasProxy ? throughProxy() : directly());
      const { statusCode = 0 } = reply;
      const chunks: Buffer[] = [];
      let size = 0;
      for await (const chunk of reply.body) {
        if ((size += chunk.length) > 256 * 2 ** 20) return { failure: 'it is larger than 256 MiB' };
        chunks.push(chunk);
      }
      if (statusCode < 300) return { body: Buffer.concat(chunks) };
      const isHome = url.origin === new URL(job.url).origin;
      if (statusCode === 401 && isHome && job.authorization && !headers.authorization) {
        headers = { ...headers, authorization: job.authorization };
        continue;
      }
      const { location } = reply.headers;
      if (statusCode >= 400 || !location || redirects-- === 0) return { failure: `HTTP Error ${statusCode}` };
      const next = new URL(String(location), url);
      const dropped = [...job.unredirected, ...(next.origin === url.origin ? [] : ['authorization', 'cookie'])];
      headers = Object.fromEntries(Object.entries(headers).filter(([name]) => !dropped.includes(name)));
      url = next;
    }
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    return { failure: message || String(code) };
  } finally {
    void dispatcher?.destroy();
  }
}

/** Secrets stay private on the child's standard input. */
function downloadInChild(input: string): UrlAnswer {
  const program = `(${download.toString()})(require('node:module').createRequire(process.argv[1]), JSON.parse(require('node:fs').readFileSync(0, 'utf8')))
    .then(({ body, failure }) => (body ? process.stdout : process.stderr).write(body ?? failure, () => process.exit(body ? 0 : 1)))`;
  const words = [process.execPath, '--no-warnings', '-e', program, import.meta.url];
  const { status, stdout, stderr } = runProgram(words, { input });
  return status === 0 ? { body: stdout } : { failure: typeof status === 'string' ? status : stderr.toString() };
}

export function requestUrl(job: UrlRequest): UrlAnswer {
  const input = JSON.stringify(job);
  return waitFor(
    `url ${input}`,
    (signal) => download(createRequire(import.meta.url), job, signal),
    () => downloadInChild(input),
  );
}
