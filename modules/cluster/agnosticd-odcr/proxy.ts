// The controller's proxy variables, which boto honours and the AWS SDK does not.
import type { EC2ClientConfig } from '@aws-sdk/client-ec2';
import { EnvHttpProxyAgent, request } from 'undici';
import { refuse } from './arguments.ts';

const CONNECT_MS = 10_000;
const ANSWER_MS = 60_000;

interface SignedRequest {
  readonly protocol: string;
  readonly path: string;
  readonly method: string;
  readonly headers: Record<string, string>;
  readonly body: string;
}

/** How the SDK is to send its requests to an endpoint, which is AWS itself if it is undefined. */
export function requestHandlerFor(endpoint = 'https:'): EC2ClientConfig['requestHandler'] {
  const name = endpoint.startsWith('https:') ? 'https_proxy' : 'http_proxy';
  const given = process.env[name] ?? process.env[name.toUpperCase()];
  if (!given) return { connectionTimeout: CONNECT_MS, requestTimeout: ANSWER_MS, throwOnRequestTimeout: true };
  const proxy = given.includes('://') ? given : `http://${given}`;
  // The message leaves the value out, as it may hold a password.
  if (!/^https?:/.test(proxy) || !URL.canParse(proxy)) refuse(`${name} must be an http or https URL`);
  // The agent itself heeds no_proxy.
  const dispatcher = new EnvHttpProxyAgent({ httpProxy: proxy, httpsProxy: proxy, connectTimeout: CONNECT_MS });
  return {
    async handle({ protocol, path, method, headers, body }: SignedRequest): Promise<{ response: object }> {
      const options = { method, headers, body, dispatcher, signal: AbortSignal.timeout(ANSWER_MS) };
      return { response: await request(`${protocol}//${headers.host}${path}`, options) };
    },
    destroy: () => void dispatcher.destroy(),
  };
}
