// One request and its reply, in one round trip.
import { STATUS_CODES } from 'node:http';
import { unescape } from 'node:querystring';
import type { Reader } from '../../host/host.ts';
import { sh } from '../../host/script.ts';
import { fail } from '../../operations/failure.ts';
import type { Backend, BackendCommand, SingleRequest } from './backend.ts';
import type { Header, HttpRequest } from './request.ts';

export interface Reply {
  /** -1 if there was no answer. A file or FTP URL that could be read has none. */
  readonly status: number | null;
  /** The status in words, or what went wrong. */
  readonly reason: string;
  /** With names in lower case. */
  readonly headers: readonly Header[];
  readonly content: Buffer;
}

const IS_JSON_OR_ERROR = sh`grep -Eqi '^content-type:.*(json|javascript)|^HTTP/[^ ]* [345]' "$dir/head"`;

/** The reply's body is always left in the file `body` of the folder. */
export async function exchange(
  host: Reader,
  backend: Backend,
  request: SingleRequest,
  { folder, body: payload, read = true }: Pick<HttpRequest, 'body' | 'read'> & { readonly folder: string },
): Promise<Reply> {
  const wantsBody = read === 'json-or-error' ? IS_JSON_OR_ERROR : sh`${String(read)}`;
  checkSyntax(request);
  const { prelude, script, env } = request.address.scheme === 'file' ? readFile(request) : backend(request);
  const start = Buffer.from(prelude);
  const remote = Buffer.isBuffer(payload) ? undefined : payload;
  const { rc, bytes, stderr } = await host.query(
    sh`dir=${folder}; payload=${remote?.path ?? `${folder}/payload`}
    umask 077; mkdir -p "$dir" && cat >"$dir/input" && head -c ${start.length} "$dir/input" >"$dir/request" &&
      tail -c ${`+${start.length + 1}`} "$dir/input" >"$dir/payload" && : >"$dir/head" && : >"$dir/body" || exit
    (${script}) || exit
    echo $(wc -c <"$dir/head") $(wc -c <"$dir/body"); cat "$dir/head"; if ${wantsBody}; then cat "$dir/body"; fi`,
    { ok: 'any', reads: [], env, stdin: Buffer.concat(Buffer.isBuffer(payload) ? [start, payload] : [start]) },
  );
  return rc === 0 ? parseReply(request, bytes) : noReply(stderr);
}

export function headerOf({ headers }: Pick<Reply, 'headers'>, name: string): string | undefined {
  const values = headers.filter(([own]) => own.toLowerCase() === name).map(([, value]) => value);
  return values.length > 0 ? values.join(', ') : undefined;
}

/** A line break in a header would start another header, or another option of curl's. */
function checkSyntax({ method, headers, ca_path, client_cert, client_key, ciphers, unix_socket }: SingleRequest): void {
  if (!/^[A-Z]+$/.test(method)) fail("Parameter 'method' needs to be one word of capitals, such as PUT");
  const bad = headers.find(([name, value]) => !/^[!-9;-~]+$/.test(name) || /[\r\n\0]/.test(value));
  if (bad)
    fail(`Invalid header ${JSON.stringify(bad[0])}: its name or value holds a line break or the like`, { status: -1 });
  if (/[\r\n]/.test([ca_path, client_cert, client_key, ciphers, unix_socket].join(''))) {
    fail('The names of certificates, keys, ciphers and sockets cannot hold line breaks');
  }
}

function readFile({ address }: SingleRequest): BackendCommand {
  return { prelude: '\n', script: sh`cat ${unescape(address.target)} >"$dir/body"` };
}

function noReply(stderr: string): Reply {
  const reason = stderr
    .replace(/\nMore details here:.*/s, '')
    .replace(/^(Can't use SSL_get_servername|depth=\d|bash: connect:).*\n/gm, '')
    .replace(/^curl:  \(\d+\) /gm, '')
    .replace(/Operation too slow.*/, 'timed out')
    .replace(
      /.*(SSL certificate problem|no alternative certificate|certificate verify failed)/,
      '[SSL: CERTIFICATE_VERIFY_FAILED] $1',
    )
    .replace(/Couldn't connect to server|Could not connect to server/, '$& (Connection refused, or no route)');
  return { status: -1, reason: reason.trim().replaceAll('\n', '; '), headers: [], content: Buffer.alloc(0) };
}

function parseReply({ address, method }: SingleRequest, output: Buffer): Reply {
  const start = output.indexOf('\n') + 1;
  const [headSize = 0, size = 0] = output.toString('latin1', 0, start).split(' ').map(Number);
  const content = output.subarray(start + headSize);
  if (!address.scheme.startsWith('http')) {
    return { status: null, reason: 'OK', headers: [['content-length', String(size)]], content };
  }
  // A proxy's answer and interim ones come first, and trailers last.
  const blocks = output.toString('latin1', start, start + headSize).split(/\r?\n\r?\n/);
  const [first = '', ...lines] = blocks.findLast((block) => block.startsWith('HTTP/'))?.split(/\r?\n(?![ \t])/) ?? [];
  const [, code, reason] = /^HTTP\/\S+ +(\d{3}) *(.*)/.exec(first) ?? [];
  if (code === undefined) return noReply('the answer is not HTTP');
  const headers = lines.flatMap((line): Header[] => {
    const [, name, value = ''] = /^([^:]+):(.*)/s.exec(line) ?? [];
    return name === undefined ? [] : [[name.toLowerCase(), value.trim()]];
  });
  const hasLength = method !== 'HEAD' && !/^[23]04$/.test(code) && !headerOf({ headers }, 'transfer-encoding');
  const promised = hasLength ? parseInt(headerOf({ headers }, 'content-length') ?? '0') : 0;
  if (size < promised) return noReply(`only ${size} of ${promised} bytes arrived`);
  return { status: Number(code), reason: reason || (STATUS_CODES[code] ?? ''), headers, content };
}
