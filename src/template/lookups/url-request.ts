// The request of the url lookup. Where a render cannot wait for a promise, a child process makes it.
import { createRequire } from 'node:module';
import type { ConnectionOptions } from 'node:tls';
import type * as Undici from 'undici';
import { runProgramBlocking } from '../../waiting/programs.ts';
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

/** The child runs this function's text, so it uses nothing else of this file. */
async function download(undici: typeof Undici, job: UrlRequest, signal?: AbortSignal): Promise<UrlAnswer> {
  const { timeout } = job;
  const connect = { ...job.connect, timeout };
  const options = { connect, requestTls: connect, maxResponseSize: 256 * 2 ** 20 };
  let dispatcher: Undici.Dispatcher | undefined;
  let [url, headers, redirects] = [new URL(job.url), job.headers, job.redirects];
  try {
    dispatcher = job.useProxy ? new undici.EnvHttpProxyAgent(options) : new undici.Agent(options);
    for (;;) {
      const reply = await undici.request(url, {
        headers,
        dispatcher,
        signal,
        headersTimeout: timeout,
        bodyTimeout: timeout,
      });
      const body = Buffer.from(await reply.body.arrayBuffer());
      if (reply.statusCode < 300) return { body };
      const isHome = url.origin === new URL(job.url).origin;
      if (reply.statusCode === 401 && isHome && job.authorization && !headers.authorization) {
        headers = { ...headers, authorization: job.authorization };
        continue;
      }
      const { location } = reply.headers;
      if (reply.statusCode >= 400 || !location || redirects-- === 0)
        return { failure: `HTTP Error ${reply.statusCode}` };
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
function downloadInChild(undiciPath: string, input: string): UrlAnswer {
  const program = `(${download.toString()})(require(process.argv[1]), JSON.parse(require('node:fs').readFileSync(0, 'utf8')))
    .then(({ body, failure }) => (body ? process.stdout : process.stderr).write(body ?? failure, () => process.exit(body ? 0 : 1)))`;
  const child = runProgramBlocking(process.execPath, ['--no-warnings', '-e', program, undiciPath], { input });
  return child.status === 0 && !child.failure
    ? { body: child.stdout }
    : { failure: child.failure ?? child.stderr.toString() };
}

export function requestUrl(job: UrlRequest): UrlAnswer {
  const require = createRequire(import.meta.url);
  const input = JSON.stringify(job);
  return waitFor(
    `url ${input}`,
    (signal) => download(require('undici') as typeof Undici, job, signal),
    () => downloadInChild(require.resolve('undici'), input),
  );
}
