// One request and its answer, in one round trip.
import { STATUS_CODES } from 'node:http';
import { unescape } from 'node:querystring';
import { fail, sh, type Reader } from 'playbook-runner';
import type { Carriage, Carrier, Header, Hop } from './carrier.ts';

/** Bytes on the controller, or a file on the host. */
export type Payload = Buffer | { readonly path: string; readonly size: number };

/** When to bring the body to the controller; JSON and errors are telling. It is always left in the file `body`. */
export type Reading = 'always' | 'if-telling' | 'never';

export interface Answer {
  /** -1 if there was no answer. A file or FTP URL that could be read has none. */
  readonly status: number | null;
  /** The status in words, or what went wrong. */
  readonly reason: string;
  /** With names in lower case. */
  readonly headers: readonly Header[];
  readonly content: Buffer;
}

interface Errand {
  readonly folder: string;
  readonly carrier: Carrier;
  readonly payload: Payload | undefined;
  readonly reading: Reading;
}

/** For each way of reading, a command that succeeds if the body is to be brought along. */
const WANTS_BODY = {
  always: sh`true`,
  never: sh`false`,
  'if-telling': sh`grep -Eqi '^content-type:.*(json|javascript)|^HTTP/[^ ]* [345]' "$dir/head"`,
};

export async function exchange(host: Reader, hop: Hop, { folder, carrier, payload, reading }: Errand): Promise<Answer> {
  checkSyntax(hop);
  const { preface, script, env } = hop.address.scheme === 'file' ? readFile(hop) : carrier(hop);
  const start = Buffer.from(preface);
  const remote = Buffer.isBuffer(payload) ? undefined : payload;
  const { rc, bytes, stderr } = await host.query(
    sh`dir=${folder}; payload=${remote?.path ?? `${folder}/payload`}
    umask 077; mkdir -p "$dir" && cat >"$dir/input" && head -c ${start.length} "$dir/input" >"$dir/preface" &&
      tail -c ${`+${start.length + 1}`} "$dir/input" >"$dir/payload" && : >"$dir/head" && : >"$dir/body" || exit
    (${script}) || exit
    echo $(wc -c <"$dir/head") $(wc -c <"$dir/body"); cat "$dir/head"; if ${WANTS_BODY[reading]}; then cat "$dir/body"; fi`,
    { ok: 'any', env, stdin: Buffer.concat(Buffer.isBuffer(payload) ? [start, payload] : [start]) },
  );
  return rc === 0 ? parseAnswer(hop, bytes) : noAnswer(stderr);
}

export function headerOf({ headers }: Pick<Answer, 'headers'>, name: string): string | undefined {
  const values = headers.filter(([own]) => own.toLowerCase() === name).map(([, value]) => value);
  return values.length > 0 ? values.join(', ') : undefined;
}

/** A line break in a header would start another header, or another option of curl's. */
function checkSyntax({ method, headers, ca_path, client_cert, client_key, ciphers, unix_socket }: Hop): void {
  if (!/^[A-Z]+$/.test(method)) fail("Parameter 'method' needs to be a single word in uppercase, like GET or POST.");
  const bad = headers.find(([name, value]) => !/^[!-9;-~]+$/.test(name) || /[\r\n\0]/.test(value));
  if (bad)
    fail(`Invalid header ${JSON.stringify(bad[0])}: its name or value holds a line break or the like`, { status: -1 });
  if (/[\r\n]/.test([ca_path, client_cert, client_key, ciphers, unix_socket].join(''))) {
    fail('The names of certificates, keys, ciphers and sockets cannot hold line breaks');
  }
}

function readFile({ address }: Hop): Carriage {
  return { preface: '\n', script: sh`cat ${unescape(address.target)} >"$dir/body"` };
}

function noAnswer(complaint: string): Answer {
  const reason = complaint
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

function parseAnswer({ address, method }: Hop, output: Buffer): Answer {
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
  if (code === undefined) return noAnswer('the answer is not HTTP');
  const headers = lines.flatMap((line): Header[] => {
    const [, name, value = ''] = /^([^:]+):(.*)/s.exec(line) ?? [];
    return name === undefined ? [] : [[name.toLowerCase(), value.trim()]];
  });
  const hasLength = method !== 'HEAD' && !/^[23]04$/.test(code) && !headerOf({ headers }, 'transfer-encoding');
  const promised = hasLength ? parseInt(headerOf({ headers }, 'content-length') ?? '0') : 0;
  if (size < promised) return noAnswer(`only ${size} of ${promised} bytes arrived`);
  return { status: Number(code), reason: reason || (STATUS_CODES[code] ?? ''), headers, content };
}
