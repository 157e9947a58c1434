// Requests through the environment's proxy, with redirects and retries.
import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dispatcher } from 'undici';
import { messageOf, RunnerError } from '../errors/error.ts';
import { remember } from '../values/remember.ts';
import { loginIn, webUrl, withoutLogin } from './urls.ts';

export interface Access {
  readonly verifiesCertificates: boolean;
  readonly timeoutSeconds: number;
  /** The Authorization header for this URL. It is asked again after each redirect. */
  readonly authorization?: (url: URL) => Promise<string | undefined>;
}

const MAX_REDIRECTS = 10;
const MAX_DOWNLOAD_BYTES = 1024 ** 3;
const MAX_JSON_BYTES = 64 * 1024 ** 2;
const BUSY_STATUSES = [429, 502, 503, 504, 520];
const RETRY_SECONDS = [0.5, 2, 8];

export class HttpError extends RunnerError {
  constructor(
    url: URL,
    readonly status: number,
  ) {
    const refused = status === 401 || status === 403;
    super('download-failed', `${withoutLogin(url.href)} answered with HTTP ${status}`, {
      hint: refused ? "Check the server's token or login." : undefined,
    });
  }
}

export class Http {
  private readonly agents = new Map<boolean, Dispatcher>();

  constructor(private readonly signal: AbortSignal) {}

  /** Fetches JSON with GET, or with POST if there is a form. */
  json(url: URL, access: Access, form?: URLSearchParams): Promise<unknown> {
    return this.explaining(url, async () => {
      const chunks: Buffer[] = [];
      for await (const chunk of limited(await this.open(url, access, form), MAX_JSON_BYTES)) chunks.push(chunk);
      try {
        return JSON.parse(Buffer.concat(chunks).toString()) as unknown;
      } catch {
        throw new RunnerError('not-json', `${withoutLogin(url.href)} did not answer with JSON`);
      }
    });
  }

  /** Downloads to a file, and returns its SHA-256. */
  download(url: URL, access: Access, file: string): Promise<string> {
    return this.explaining(url, async () => {
      const hash = createHash('sha256');
      const body = await this.open(url, access);
      await pipeline(async function* () {
        for await (const chunk of limited(body, MAX_DOWNLOAD_BYTES)) {
          hash.update(chunk);
          yield chunk;
        }
      }, createWriteStream(file));
      return hash.digest('hex');
    });
  }

  async close(): Promise<void> {
    await Promise.all(Array.from(this.agents.values(), (agent) => agent.destroy()));
  }

  private async open(start: URL, access: Access, form?: URLSearchParams): Promise<AsyncIterable<Buffer>> {
    const pauses = [...RETRY_SECONDS];
    for (let url = start, redirects = 0; ;) {
      const { statusCode, headers, body } = await this.send(url, access, form);
      if (statusCode < 300) return body;
      await body.dump();
      if (BUSY_STATUSES.includes(statusCode) && pauses.length > 0) {
        await sleep(pauses.shift()! * 1000, undefined, { signal: this.signal });
        continue;
      }
      // A form holds a secret, so it is never sent on to a redirect's target.
      if (statusCode >= 400 || typeof headers.location !== 'string' || form) throw new HttpError(url, statusCode);
      const next = webUrl(headers.location, url);
      if (++redirects > MAX_REDIRECTS) throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
      if (url.protocol === 'https:' && next.protocol === 'http:') throw new Error('it redirects from https to http');
      url = next;
    }
  }

  private async send(url: URL, access: Access, form?: URLSearchParams): Promise<Dispatcher.ResponseData> {
    const { EnvHttpProxyAgent, request } = await import('undici');
    const { verifiesCertificates, timeoutSeconds } = access;
    const tls = { rejectUnauthorized: verifiesCertificates };
    // Proxies commonly tunnel only to port 443, so plain HTTP is forwarded.
    const newAgent = (): Dispatcher => new EnvHttpProxyAgent({ connect: tls, requestTls: tls, proxyTunnel: false });
    const authorization = loginIn(url) ?? (await access.authorization?.(url));
    return request(url.origin + url.pathname + url.search, {
      dispatcher: remember(this.agents, verifiesCertificates, newAgent),
      method: form ? 'POST' : 'GET',
      body: form?.toString(),
      headers: {
        'user-agent': 'playbook-runner',
        accept: 'application/json, */*',
        ...(authorization && { authorization }),
        ...(form && { 'content-type': 'application/x-www-form-urlencoded' }),
      },
      headersTimeout: timeoutSeconds * 1000,
      bodyTimeout: timeoutSeconds * 1000,
      signal: this.signal,
    });
  }

  private async explaining<T>(url: URL, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof RunnerError) throw error;
      const reason = messageOf(error) || (error as NodeJS.ErrnoException).code;
      throw new RunnerError('download-failed', `could not fetch ${withoutLogin(url.href)}: ${reason}`);
    }
  }
}

async function* limited(body: AsyncIterable<Buffer>, limit: number): AsyncGenerator<Buffer> {
  let size = 0;
  for await (const chunk of body) {
    if ((size += chunk.length) > limit) throw new Error(`it is larger than ${limit / 1024 ** 2} MiB`);
    yield chunk;
  }
}
