// The body of a `uri` request, in each `body_format`.
import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { encodeText, fail, type Data } from 'playbook-runner';

export const BODY_FORMATS = ['form-urlencoded', 'json', 'raw', 'form-multipart'] as const;

interface Body {
  readonly bytes: Buffer | undefined;
  readonly type?: string;
}

type ReadFile = (name: string) => Promise<Buffer>;

export async function encodeBody(
  format: (typeof BODY_FORMATS)[number],
  body: Data | undefined,
  read: ReadFile,
): Promise<Body> {
  if (format === 'form-multipart')
    return multipart(body?.entries() ?? fail('body must be mapping for form-multipart'), read);
  const plain = body?.toPlain();
  const text = typeof plain === 'string' ? encodeText(plain) : undefined;
  if (format === 'json')
    return { bytes: text ?? Buffer.from(body?.toJson({ ascii: true }) ?? 'null'), type: 'application/json' };
  if (format === 'form-urlencoded')
    return { bytes: text ?? (body && Buffer.from(form(body))), type: 'application/x-www-form-urlencoded' };
  // Older releases of Ansible turn a template that gives JSON into a dict, so people pass either.
  return { bytes: text ?? (body && Buffer.from(body.toJson({ ascii: true }))) };
}

function form(body: Data): string {
  const pairs =
    body.entries() ??
    body.items()?.map(pairOf) ??
    fail('failed to parse body as form_urlencoded: it is no dict or list');
  const escape = (text: string): string =>
    encodeText(text)
      .toString('latin1')
      .replace(/[^\w.~ -]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`)
      .replaceAll(' ', '+');
  return pairs
    .flatMap(([name, value]) =>
      (value.items() ?? [value])
        .filter((item) => item.toPlain() !== null)
        .map((item) => `${escape(name)}=${escape(item.toText())}`),
    )
    .join('&');
}

function pairOf(item: Data): [string, Data] {
  const [name, value, extra] = item.items() ?? [];
  if (!name || !value || extra) fail('failed to parse body as form_urlencoded: each item must be a name and a value');
  return [name.toText(), value];
}

const MEDIA_TYPES: Readonly<Record<string, string>> = {
  '.csv': 'text/csv',
  '.gif': 'image/gif',
  '.html': 'text/html',
  '.jpeg': 'image/jpeg',
  '.jpg': 'image/jpeg',
  '.json': 'application/json',
  '.pdf': 'application/pdf',
  '.png': 'image/png',
  '.tar': 'application/x-tar',
  '.txt': 'text/plain',
  '.xml': 'application/xml',
  '.zip': 'application/zip',
};

async function multipart(fields: readonly [string, Data][], read: ReadFile): Promise<Body> {
  const boundary = randomUUID();
  const sorted = fields.toSorted(([one], [other]) => (one < other ? -1 : 1));
  const parts = await Promise.all(sorted.map(([name, value]) => part(name, value, read)));
  const framed = parts.flatMap((bytes) => [Buffer.from(`--${boundary}\r\n`), bytes, Buffer.from('\r\n')]);
  return {
    bytes: Buffer.concat([...framed, Buffer.from(`--${boundary}--\r\n`)]),
    type: `multipart/form-data; boundary="${boundary}"`,
  };
}

async function part(name: string, value: Data, read: ReadFile): Promise<Buffer> {
  if (typeof value.toPlain() !== 'string' && !value.entries())
    fail(`failed to parse body as form-multipart: ${name} must be text or a dict`);
  const given = value.entries()?.map(([key, item]) => [key, item.toText()] as const);
  const {
    filename,
    content,
    mime_type,
    multipart_encoding = 'base64',
  } = given ? Object.fromEntries(given) : { content: value.toText(), mime_type: 'text/plain' };
  if (!filename && !content && given)
    fail(`failed to parse body as form-multipart: ${name} needs a filename or content`);
  if (!['base64', '7or8bit'].includes(multipart_encoding)) fail('multipart_encoding must be one of base64, 7or8bit');
  const file = filename && !content ? await read(filename) : undefined;
  const isEncoded = file !== undefined && multipart_encoding === 'base64';
  const quoted = (text: string): string => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;
  const head = [
    ...(isEncoded ? ['Content-Transfer-Encoding: base64'] : []),
    `Content-Type: ${mime_type ?? MEDIA_TYPES[posix.extname(filename ?? '').toLowerCase()] ?? 'application/octet-stream'}`,
    `Content-Disposition: form-data; name=${quoted(name)}${filename ? `; filename=${quoted(posix.basename(filename))}` : ''}`,
  ];
  const bytes = isEncoded
    ? Buffer.from(file.toString('base64').replace(/.{1,76}/g, '$&\r\n'))
    : (file ?? encodeText(content ?? ''));
  return Buffer.concat([Buffer.from(`${head.join('\r\n')}\r\n\r\n`), bytes]);
}
