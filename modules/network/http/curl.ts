import { sh } from 'playbook-runner';
import type { Address } from './address.ts';
import type { Carriage, Hop } from './carrier.ts';

/** Those that curl would add of its own accord. */
const UNWANTED_HEADERS = ['Accept', 'Expect', 'Proxy-Connection', 'Transfer-Encoding'];

export function curl(hop: Hop): Carriage {
  const { address, proxy, method, headers, size, timeout } = hop;
  const isHead = method === 'HEAD';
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
    ['insecure', !hop.validate_certs],
    ['cacert', hop.validate_certs && hop.ca_path],
    // Or else the system's authorities would be trusted as well.
    ['capath', hop.validate_certs && hop.ca_path && '/dev/null'],
    ['cert', hop.client_cert?.replace(/[\\:]/g, '\\$&')],
    ['key', hop.client_key],
    ['ciphers', hop.ciphers?.join(':')],
    ['unix-socket', hop.unix_socket],
    ...headers.map(([name, value]) => ['header', value ? `${name}: ${value}` : `${name};`] as const),
    ...unwanted.map((name) => ['header', `${name}:`] as const),
  ];
  const lines = settings.flatMap(([name, value]) => {
    if (value === undefined || value === false) return [];
    return value === true ? `${name}\n` : `${name} = "${String(value).replace(/["\\]/g, '\\$&')}"\n`;
  });
  const body = isHead ? '/dev/null' : sh`"$dir/body"`;
  return {
    preface: lines.join(''),
    script: sh`curl -q -sS -g -K "$dir/preface" -D "$dir/head" -o ${body} <"$payload"`,
  };
}

function credentials({ login }: Address): string | undefined {
  return login && `${login.user}:${login.password}`.replace(/[\r\n]/g, '');
}
