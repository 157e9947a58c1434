import { sh } from '../../host/script.ts';
import type { Url } from './url.ts';
import type { BackendCommand, SingleRequest } from './backend.ts';

/** Headers that curl adds by default and Ansible does not send. */
const UNWANTED_HEADERS = ['Accept', 'Expect', 'Proxy-Connection', 'Transfer-Encoding'];

export function curl(request: SingleRequest): BackendCommand {
  const { address, proxy, method, size, timeout } = request;
  const isHead = method === 'HEAD';
  // curl sends no body with HEAD, and a server would wait for one that was announced.
  const headers = request.headers.filter(([name]) => !(isHead && name.toLowerCase() === 'content-length'));
  const unwanted = UNWANTED_HEADERS.filter(
    (name) => !headers.some(([own]) => own.toLowerCase() === name.toLowerCase()),
  );
  const settings: (readonly [string, string | number | boolean | undefined])[] = [
    ['url', `${address.scheme}://${address.authority}${address.target}`],
    ['user', credentials(address)],
    // In a file, unlike on the command line, an old curl passes over the options that it does not know.
    ['http1.1', true],
    ['path-as-is', true],
    isHead ? ['head', true] : ['request', address.scheme !== 'ftp' && method],
    ['upload-file', Boolean(size) && !isHead && '-'],
    ['proxy', proxy ? `${proxy.scheme}://${proxy.authority.replace(/:\d+$/, '')}:${proxy.port}` : ''],
    ['proxy-user', proxy && credentials(proxy)],
    ['noproxy', ''],
    ['connect-timeout', timeout],
    ['speed-limit', 1],
    ['speed-time', timeout],
    ['insecure', !request.validate_certs],
    ['cacert', request.validate_certs && request.ca_path],
    // Or else the system's authorities would be trusted as well.
    ['capath', request.validate_certs && request.ca_path && '/dev/null'],
    ['cert', request.client_cert?.replace(/[\\:]/g, '\\$&')],
    ['key', request.client_key],
    ['ciphers', request.ciphers?.join(':')],
    ['unix-socket', request.unix_socket],
    ...headers.map(([name, value]) => ['header', value ? `${name}: ${value}` : `${name};`] as const),
    ...unwanted.map((name) => ['header', `${name}:`] as const),
  ];
  const lines = settings.flatMap(([name, value]) => {
    if (value === undefined || value === false) return [];
    return value === true ? `${name}\n` : `${name} = "${String(value).replace(/["\\]/g, '\\$&')}"\n`;
  });
  const body = isHead ? '/dev/null' : sh`"$dir/body"`;
  return {
    prelude: lines.join(''),
    script: sh`curl -q -sS -g -K "$dir/request" -D "$dir/head" -o ${body} <"$payload"`,
  };
}

function credentials({ login }: Url): string | undefined {
  return login && `${login.user}:${login.password}`.replace(/[\r\n]/g, '');
}
