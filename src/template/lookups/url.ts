// The text at a URL, fetched by the controller.
import { homedir } from 'node:os';
import { join } from 'node:path';
import { readBytes } from '../../config/read.ts';
import { RunnerError } from '../../errors/error.ts';
import { expandHome, isFile } from '../../files/search.ts';
import { decodeText } from '../../text/encodings.ts';
import { netrcLogin } from '../../text/netrc.ts';
import { truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import { Dict, type Value } from '../../values/value.ts';
import type { RenderContext } from '../plugins.ts';
import { valueError } from '../python/errors.ts';
import { expectChoice, expectDict, expectText } from '../python/expect.ts';
import { floatOf } from '../python/parse-numbers.ts';
import { splitOutput } from './commands.ts';
import { booleanOption, listOption, type Lookups, type Options, withOptions } from './define.ts';
import { requestUrl, type UrlRequest } from './url-request.ts';

const OPTIONS = {
  validate_certs: true,
  split_lines: true,
  use_proxy: true,
  username: null,
  password: null,
  headers: new Dict(),
  force: false,
  timeout: 10n,
  http_agent: 'ansible-httpget',
  force_basic_auth: false,
  follow_redirects: 'urllib2',
  use_gssapi: false,
  use_netrc: true,
  unix_socket: null,
  ca_path: null,
  unredirected_headers: null,
  ciphers: null,
};
type UrlOptions = Options<keyof typeof OPTIONS>;

/** Options that a variable `ansible_lookup_url_NAME`, or the setting `LOOKUP_URL_NAME`, may set. */
const SETTABLE =
  'force timeout http_agent force_basic_auth follow_redirects use_gssapi use_netrc unix_socket ca_path unredirected_headers ciphers';
const SETTING_NAMES = new Map(Object.entries({ http_agent: 'agent', unredirected_headers: 'unredir_headers' }));

function storedLogin(host: string): string | undefined {
  const path = process.env.NETRC ?? join(homedir(), '.netrc');
  const login = isFile(path) ? netrcLogin(readBytes(path).toString(), host) : undefined;
  return login && `${login.user}:${login.password}`;
}

function describeRequest(url: URL, options: UrlOptions): UrlRequest {
  if (booleanOption(options.use_gssapi)) throw valueError('"use_gssapi" is not supported by the url lookup');
  const inUrl = url.username ? decodeURIComponent(`${url.username}:${url.password}`) : undefined;
  const given = truthy(options.username) ? `${toText(options.username)}:${toText(options.password ?? '')}` : inUrl;
  const login = given ?? (booleanOption(options.use_netrc) ? storedLogin(url.hostname) : undefined);
  const authorization = login && `Basic ${Buffer.from(login).toString('base64')}`;
  const extra = Array.from(expectDict(options.headers), ([name, value]) => [toText(name).toLowerCase(), toText(value)]);
  const redirects = expectChoice('follow_redirects', toText(options.follow_redirects), [
    'all',
    'yes',
    'safe',
    'urllib2',
    'none',
    'no',
  ]);
  return {
    url: url.origin + url.pathname + url.search,
    authorization,
    headers: {
      'user-agent': toText(options.http_agent),
      'cache-control': booleanOption(options.force) ? 'no-cache' : undefined,
      authorization: given === undefined || booleanOption(options.force_basic_auth) ? authorization : undefined,
      ...Object.fromEntries(extra),
    },
    redirects: redirects.startsWith('no') ? 0 : 10,
    unredirected: listOption(options.unredirected_headers).map((name) => name.toLowerCase()),
    timeout: Math.ceil((floatOf(options.timeout) ?? 10) * 1000),
    useProxy: booleanOption(options.use_proxy) && options.unix_socket === null,
    connect: {
      rejectUnauthorized: booleanOption(options.validate_certs),
      ca: options.ca_path === null ? undefined : readBytes(expandHome(toText(options.ca_path))).toString(),
      ciphers: listOption(options.ciphers).join(':') || undefined,
      socketPath: options.unix_socket === null ? undefined : toText(options.unix_socket),
    },
  };
}

function fetchText(address: string, options: UrlOptions, { environment }: RenderContext): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol === 'file:') return decodeText(environment.files.bytes(decodeURIComponent(url.pathname)));
  if (!url || !/^https?:$/.test(url.protocol)) throw valueError('the url lookup needs an http, https or file URL');
  if (options.ca_path !== null && !isFile(expandHome(toText(options.ca_path))))
    throw valueError('"ca_path" names no file');
  const answer = requestUrl(describeRequest(url, options));
  if ('body' in answer) return decodeText(answer.body);
  throw new RunnerError('url-failed', `could not fetch ${url.origin}${url.pathname}: ${answer.failure}`);
}

function settingsFrom(context: RenderContext): [string, Value][] {
  return SETTABLE.split(' ').flatMap((option): [string, Value][] => {
    const name = `lookup_url_${SETTING_NAMES.get(option) ?? option}`;
    const value = context.variable(`ansible_${name}`) ?? context.environment.setting(name.toUpperCase()) ?? null;
    return value === null ? [] : [[option, value]];
  });
}

const fetchAll = withOptions(OPTIONS, (terms, options, context) =>
  terms.flatMap((term) => {
    const text = fetchText(expectText(term), options, context);
    return booleanOption(options.split_lines) ? splitOutput(text) : text;
  }),
);

export const urlLookups: Lookups = {
  url: (terms, options, context) => fetchAll(terms, new Map([...settingsFrom(context), ...options]), context),
};
