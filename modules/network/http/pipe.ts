// HTTP on a host without curl. The controller writes the request, and the host only needs a program that makes a
// connection: openssl for TLS, which comes with Debian's CA certificates, and otherwise bash or BusyBox.
import { isIP } from 'node:net';
import { fail, option, sh, type Script } from 'playbook-runner';
import { connectWith } from '../socket.ts';
import type { Address } from './address.ts';
import { basic } from './authentication.ts';
import type { Carriage, Header, Hop } from './carrier.ts';

/** An upload shows no progress, so it is given as long as it would take at this rate. */
const SLOWEST_UPLOAD = 50_000;

export function pipeThrough(programs: ReadonlySet<string>, hop: Hop): Carriage {
  const { address, proxy } = hop;
  const isPlain = address.scheme === 'http';
  if (!isPlain && address.scheme !== 'https') needs(`${address.scheme} URLs`, 'curl');
  if (proxy && proxy.scheme !== 'http') needs(`a proxy that speaks ${proxy.scheme}`, 'curl');
  if (isPlain && hop.unix_socket) needs('unix_socket', 'curl');
  if (!isPlain && !programs.has('openssl')) needs('https', 'curl or openssl');
  const talk = sh`cat "$dir/preface" "$payload"; exec cat >"$dir/raw"`;
  const connect = isPlain ? connectWith(programs, proxy ?? address, talk) : tls(hop);
  const patience = hop.timeout + Math.floor((hop.size ?? 0) / SLOWEST_UPLOAD);
  return {
    preface: requestHead(hop),
    env: { RUNNER_PROXY_PASSWORD: proxy?.login?.password ?? '' },
    script: sh`${whileItSpeaks(connect ?? needs('http', 'curl or bash'), patience)}
      ${splitAnswer(hop.method === 'HEAD')} <"$dir/raw"`,
  };
}

function needs(what: string, programs: string): never {
  fail(`The host needs ${programs} for ${what}. Install it in an earlier task.`, { status: -1 });
}

function requestHead({ method, address, proxy, headers }: Hop): string {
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

function tls(hop: Hop): Script {
  const { address, proxy, unix_socket } = hop;
  const { hostname } = address;
  const place = ({ authority, port }: Address): string => `${authority.replace(/:\d+$/, '')}:${port}`;
  const options = [
    unix_socket ? ['-unix', unix_socket] : ['-connect', place(address)],
    !isIP(hostname) && ['-servername', hostname],
    proxy && ['-proxy', place(proxy)],
    proxy?.login && ['-proxy_user', proxy.login.user, '-proxy_pass', 'env:RUNNER_PROXY_PASSWORD'],
    hop.validate_certs && [
      ['-verify_return_error', isIP(hostname) ? '-verify_ip' : '-verify_hostname', hostname],
      option('-CAfile', hop.ca_path),
    ],
    option('-cert', hop.client_cert),
    // The same file holds any intermediate certificates.
    option('-cert_chain', hop.client_cert),
    option('-key', hop.client_key),
    option('-cipher', hop.ciphers?.join(':')),
  ];
  return sh`cat "$dir/preface" "$payload" | openssl s_client -quiet -verify_quiet ${options} >"$dir/raw"`;
}

/** Ends the connection once `$dir/raw` has stopped growing for so many seconds. `$!` is a pipeline's last program. */
function whileItSpeaks(connect: Script, seconds: number): Script {
  return sh`export dir payload; : >"$dir/raw"; rm -f "$dir/silent"
    ${connect} &
    talker=$!
    ( quiet=0 last=0
      while [ $quiet -lt ${seconds} ] && sleep 1; do
        now=$(($(wc -c <"$dir/raw")))
        if [ $now = $last ]; then quiet=$((quiet + 1)); else quiet=0 last=$now; fi
      done
      : >"$dir/silent"; kill $talker ) >/dev/null 2>&1 &
    watcher=$!
    wait $talker 2>/dev/null; kill $watcher 2>/dev/null
    broken() { if [ -e "$dir/silent" ]; then echo 'timed out' >&2; else echo "$1" >&2; fi; exit 1; }`;
}

/** The controller compares the body with `Content-Length`; the other two ways to end one are checked here. */
function splitAnswer(isHead: boolean): Script {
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
