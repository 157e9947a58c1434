// HTTP on a host without curl. The controller writes the request, and the host only needs a program that makes a
// connection: openssl for TLS, which comes with Debian's CA certificates, and otherwise bash or BusyBox.
import { isIP } from 'node:net';
import { sh, type Script } from '../../host/script.ts';
import { option } from '../../operations/programs.ts';
import { fail } from '../../operations/failure.ts';
import { connectWith } from '../tcp.ts';
import type { Url } from './url.ts';
import { basic } from './authentication.ts';
import type { BackendCommand, SingleRequest } from './backend.ts';
import type { Header } from './request.ts';

/** An upload shows no progress, so it is given as long as it would take at this rate. */
const SLOWEST_UPLOAD = 50_000;

export function withoutCurl(programs: ReadonlySet<string>, request: SingleRequest): BackendCommand {
  const { address, proxy } = request;
  const isPlain = address.scheme === 'http';
  if (!isPlain && address.scheme !== 'https') needs(`${address.scheme} URLs`, 'curl');
  if (proxy && proxy.scheme !== 'http') needs(`a proxy that speaks ${proxy.scheme}`, 'curl');
  if (isPlain && request.unix_socket) needs('unix_socket', 'curl');
  if (!isPlain && !programs.has('openssl')) needs('https', 'curl or openssl');
  const talk = sh`cat "$dir/request" "$payload"; exec cat >"$dir/raw"`;
  const connect = isPlain ? connectWith(programs, proxy ?? address, talk) : tls(request);
  const idleSeconds = request.timeout + Math.floor((request.size ?? 0) / SLOWEST_UPLOAD);
  return {
    prelude: requestHead(request),
    env: { RUNNER_PROXY_PASSWORD: proxy?.login?.password ?? '' },
    script: sh`${withIdleTimeout(connect ?? needs('http', 'curl or bash'), idleSeconds)}
      ${splitReply(request.method === 'HEAD')} <"$dir/raw"`,
  };
}

function needs(what: string, programs: string): never {
  fail(`The host needs ${programs} for ${what}. Install it in an earlier task.`, { status: -1 });
}

function requestHead({ method, address, proxy, headers }: SingleRequest): string {
  const relay = address.scheme === 'http' ? proxy : undefined;
  const own: Header[] = [
    ['Host', address.authority],
    ...(relay?.login ? [['Proxy-Authorization', basic(relay.login)] as const] : []),
  ];
  const all: Header[] = [
    ...own.filter(([name]) => !headers.some(([given]) => given.toLowerCase() === name.toLowerCase())),
    ...headers,
  ];
  const target = relay ? `http://${address.authority}${address.target}` : address.target;
  return [`${method} ${target} HTTP/1.1`, ...all.map((header) => header.join(': ')), '', ''].join('\r\n');
}

function tls(request: SingleRequest): Script {
  const { address, proxy, unix_socket } = request;
  const { hostname } = address;
  const hostAndPort = ({ authority, port }: Url): string => `${authority.replace(/:\d+$/, '')}:${port}`;
  const options = [
    unix_socket ? ['-unix', unix_socket] : ['-connect', hostAndPort(address)],
    !isIP(hostname) && ['-servername', hostname],
    proxy && ['-proxy', hostAndPort(proxy)],
    proxy?.login && ['-proxy_user', proxy.login.user, '-proxy_pass', 'env:RUNNER_PROXY_PASSWORD'],
    request.validate_certs && [
      ['-verify_return_error', isIP(hostname) ? '-verify_ip' : '-verify_hostname', hostname],
      option('-CAfile', request.ca_path),
    ],
    option('-cert', request.client_cert),
    // The same file holds any intermediate certificates.
    option('-cert_chain', request.client_cert),
    option('-key', request.client_key),
    option('-cipher', request.ciphers?.join(':')),
  ];
  return sh`cat "$dir/request" "$payload" | openssl s_client -quiet -verify_quiet ${options} >"$dir/raw"`;
}

/** Ends the connection once `$dir/raw` has stopped growing for so many seconds. `$!` is a pipeline's last program. */
function withIdleTimeout(connect: Script, seconds: number): Script {
  return sh`export dir payload; : >"$dir/raw"; rm -f "$dir/silent"
    ${connect} &
    connection=$!
    ( quiet=0 last=0
      while [ $quiet -lt ${seconds} ] && sleep 1; do
        now=$(($(wc -c <"$dir/raw")))
        if [ $now = $last ]; then quiet=$((quiet + 1)); else quiet=0 last=$now; fi
      done
      : >"$dir/silent"; kill $connection ) >/dev/null 2>&1 &
    watchdog=$!
    wait $connection 2>/dev/null; kill $watchdog 2>/dev/null
    broken() { if [ -e "$dir/silent" ]; then echo 'timed out' >&2; else echo "$1" >&2; fi; exit 1; }`;
}

/** The controller compares the body with `Content-Length`; the other two ways to end one are checked here. */
function splitReply(isHead: boolean): Script {
  return sh`{ cr=$(printf '\r') status= framing=
    while :; do
      IFS= read -r line || broken 'the connection ended without an answer'
      printf '%s\n' "$line" >>"$dir/head"
      line=\${line%"$cr"}
      case $line in
        HTTP/*) status=\${line#* } framing= ;;
        [Tt]ransfer-[Ee]ncoding:*[Cc]hunked*) framing=chunks ;;
        [Cc]ontent-[Ll]ength:*) framing=\${framing:-length} ;;
        '') case $status in 1*) ;; 204*|304*) exit 0 ;; *) break; esac
      esac
    done
    ${isHead && sh`exit 0`}
    [ -n "$framing" ] || [ ! -e "$dir/silent" ] || broken
    [ "$framing" = chunks ] || exec cat >"$dir/body"
    while IFS= read -r line; do
      size=\${line%%[!0-9A-Fa-f]*}
      [ -n "$size" ] || break
      [ $((0x$size)) != 0 ] || exit 0
      dd bs=$((0x$size)) count=1 2>/dev/null && IFS= read -r line || break
    done >"$dir/body"
    broken 'the connection ended in the middle of the answer'
  }`;
}
