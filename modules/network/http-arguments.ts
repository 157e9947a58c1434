import { arg, Data, fail, type ArgsOf, type HttpRequest, type RemoteFile } from 'playbook-runner';

/** The arguments that `get_url` and `uri` share. */
export const httpArgs = {
  url: arg.string({ required: true, doc: 'An http, https, ftp or file URL.' }),
  headers: arg.dict({ doc: 'Headers to send.' }),
  url_password: arg.string({ aliases: ['password'], secret: true, doc: 'The password for url_username.' }),
  force_basic_auth: arg.bool({ default: false, doc: 'Send the login at once, without waiting to be asked.' }),
  use_netrc: arg.bool({ default: true, doc: 'Take a login from ~/.netrc if none is given.' }),
  use_gssapi: arg.bool({ default: false, doc: 'Not supported: true is an error.' }),
  use_proxy: arg.bool({ default: true, doc: "Heed http_proxy, https_proxy and no_proxy in the task's environment." }),
  validate_certs: arg.bool({ default: true, doc: "Verify the server's certificate." }),
  client_cert: arg.path({ doc: 'A PEM file with a certificate to present, and perhaps its key.' }),
  client_key: arg.path({ doc: 'A PEM file with the key of client_cert.' }),
  ciphers: arg.list(arg.string(), { doc: "The ciphers to offer for TLS 1.2, by OpenSSL's names." }),
  http_agent: arg.string({ default: 'ansible-httpget', doc: 'The User-Agent header.' }),
  unredirected_headers: arg.list(arg.string(), { default: [], doc: 'Headers that are not sent on after a redirect.' }),
  decompress: arg.bool({ default: true, doc: 'Unpack an answer whose Content-Encoding is gzip.' }),
};

export const HTTP_NOTES = [
  'The host needs curl. Without it, bash or BusyBox will do for http, and openssl for https.',
  'Logins, headers and bodies reach those programs in private files, never on a command line.',
  'A login from .netrc goes only to the machine that it is for; Ansible sends it on after a redirect.',
  'When a connection fails, the reason is in the words of the program that made it.',
];

type Args = ArgsOf<typeof httpArgs> & Pick<HttpRequest, 'url_username' | 'timeout'> & { readonly force: boolean };

/** Unless it is forced, the request asks only for something newer than `dest`. */
export function requestOf(args: Args, dest?: RemoteFile): HttpRequest {
  if (args.use_gssapi) fail('use_gssapi is not supported. Run curl --negotiate with the command module.');
  const { url, url_username, url_password, force_basic_auth, use_netrc, use_proxy, unredirected_headers } = args;
  const { timeout, validate_certs, client_cert, client_key, ciphers, decompress } = args;
  const modified = dest?.kind === 'file' && new Date(dest.stat!.mtime * 1000).toUTCString();
  const headers = {
    'User-Agent': args.http_agent,
    ...(args.force ? { 'Cache-Control': 'no-cache' } : modified && { 'If-Modified-Since': modified }),
    ...args.headers,
  };
  return {
    url,
    headers: Object.entries(headers).map(([name, value]) => [name, Data.of(value).toText()]),
    url_username,
    url_password,
    force_basic_auth,
    use_netrc,
    use_proxy,
    unredirected_headers,
    timeout,
    validate_certs,
    client_cert: client_cert || undefined,
    client_key: client_key || undefined,
    ciphers,
    decompress,
  };
}
