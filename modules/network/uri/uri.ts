import { posix } from 'node:path';
import {
  applyChanges,
  arg,
  Data,
  decodeText,
  defineModule,
  fail,
  fileArgs,
  inspectFile,
  planFile,
} from 'playbook-runner';
import type { ArgsOf, Fields, Host, Outcome, RemoteFile, Task } from 'playbook-runner';
import { fileFields } from '../../files/shared/fields.ts';
import { localContent } from '../../files/shared/sources.ts';
import { withoutEmpty } from '../empty-arguments.ts';
import { withoutLogin } from '../http/address.ts';
import { headersOf, HTTP_NOTES, httpArgs } from '../http/arguments.ts';
import type { Header } from '../http/carrier.ts';
import { absoluteUrl, withClient, type Client, type Response } from '../http/client.ts';
import { headerOf, type Payload } from '../http/exchange.ts';
import { fileNameOf, inspectDest, save } from '../http/saving.ts';
import { BODY_FORMATS, encodeBody } from './body.ts';

const specs = {
  ...httpArgs,
  method: arg.string({ default: 'GET', doc: 'The HTTP method.' }),
  body: arg.data({ doc: 'What to send: text, or data that body_format turns into text.' }),
  body_format: arg.choice(BODY_FORMATS, { default: 'raw', doc: 'How to encode body. It sets Content-Type too.' }),
  src: arg.string({ doc: 'A file to send in place of body, sought in files/ first.' }),
  remote_src: arg.bool({ default: false, doc: 'src, and the files of a multipart body, are on the host.' }),
  status_code: arg.list(arg.int(), { default: [200], doc: 'The statuses that are no failure. -1 means no answer.' }),
  return_content: arg.bool({ default: false, doc: 'Return the body as content.' }),
  dest: arg.path({ doc: 'A file, or a folder, to save the body in.' }),
  follow_redirects: arg.choice(['all', 'no', 'none', 'safe', 'urllib2', 'yes'], {
    default: 'safe',
    doc: 'Which redirects to follow. safe means those of GET and HEAD.',
  }),
  creates: arg.path({ doc: 'Do nothing if this path exists.' }),
  removes: arg.path({ doc: 'Do nothing unless this path exists.' }),
  force: arg.bool({ default: false, doc: 'Ask for a fresh copy, even if dest seems to be up to date.' }),
  url_username: arg.string({ aliases: ['user'], doc: 'The user for basic or digest authentication.' }),
  timeout: arg.int({ default: 30, doc: 'How many seconds the server may stay silent.' }),
  ca_path: arg.path({ doc: "A PEM file with the authorities to trust, in place of the host's." }),
  unix_socket: arg.path({ doc: 'A socket to connect to, in place of the host in the URL.' }),
  ...fileArgs,
};

type Args = ArgsOf<typeof specs>;

export default defineModule({
  name: 'uri',
  summary: 'Have the host make an HTTP request.',
  args: specs,
  exclusive: [['body', 'src']],
  returns: {
    status: 'The HTTP status, or -1 if there was no answer.',
    msg: 'The status in words.',
    content: 'The body, with return_content.',
    json: 'The body as data, if its Content-Type says that it is JSON.',
    url: 'Where the redirects led.',
    redirected: 'Whether there were any.',
    cookies: 'The cookies that were set, by name.',
    cookies_string: 'The same, as a Cookie header.',
    elapsed: 'The seconds that it took.',
    path: 'The file, with dest.',
    content_type: 'Each header of the answer is a field, in lower case and with underscores.',
  },
  notes: [
    ...HTTP_NOTES,
    'The host reads the whole body, so a URL that streams for ever needs a timeout on the task.',
    'A header of the answer never becomes changed, failed or another field that steers the run.',
    'With body_format raw, a list or dict is sent as JSON.',
  ],
  example: `- uri:
    url: http://127.0.0.1:8080/health
  register: health
  until: health.status == 200
  retries: 30
  delay: 2`,
  async run(given, host, task): Promise<Outcome> {
    const args = withoutEmpty(given, ['src', 'client_cert', 'client_key', 'ca_path', 'unix_socket']);
    const [creates, removes, dest] = await Promise.all([
      args.creates ? inspectFile(host, args.creates, { follow: true }) : undefined,
      args.removes === undefined ? undefined : inspectFile(host, args.removes, { follow: true }),
      args.dest ? inspectDest(host, args.dest, args, task) : undefined,
    ]);
    if (creates?.exists) return { result: { changed: false, stdout: `skipped, since '${args.creates}' exists` } };
    if (removes?.exists === false)
      return { result: { changed: false, stdout: `skipped, since '${args.removes}' does not exist` } };
    return withClient(host, (client) => call(args, dest, client, host, task));
  },
});

async function call(
  args: Args,
  dest: RemoteFile | undefined,
  client: Client,
  host: Host,
  task: Task,
): Promise<Outcome> {
  const started = Date.now();
  const composed = await compose(args, client, host, task);
  const method = args.method.toUpperCase();
  if (method !== 'GET' && method !== 'HEAD') task.beginChange();
  const response = await client.send({
    ...args,
    ...composed,
    method,
    reading: args.return_content ? 'always' : 'if-telling',
    since: dest?.kind === 'file' ? dest.stat?.mtime : undefined,
  });
  const status = response.status ?? 200;
  const result = {
    ...describe(args, response),
    status,
    elapsed: Math.floor((Date.now() - started) / 1000),
    changed: false,
  };
  const before =
    dest?.isFolder && status !== -1
      ? await inspectDest(host, posix.join(dest.path, fileNameOf(response)), args, task)
      : dest;
  const unsaved = { ...result, ...(before && status !== -1 && { path: before.path, ...fileFields(before.stat) }) };
  if (!args.status_code.includes(status)) {
    fail(`Status code was ${status} and not [${args.status_code.join(', ')}]: ${response.msg}`, {
      ...unsaved,
      msg: undefined,
    });
  }
  if (!before || status === 304 || status === -1) return { result: unsaved };
  const content = await inspectFile(host, response.file, { checksum: true, content: task.diff && 'for-diff' });
  const { fields, differences } = await save(host, task, before, { ...args, content });
  return { result: { ...unsaved, ...fields, changed: true }, differences };
}

async function compose(
  args: Args,
  client: Client,
  host: Host,
  task: Task,
): Promise<{ headers: Header[]; payload: Payload | undefined }> {
  const { bytes, type } = await encodeBody(args.body_format, args.body, async (name) => {
    if (!args.remote_src) return task.readFile(task.findFile(name, 'files'));
    return (await inspectFile(host, name, { content: true })).content ?? fail(`Unable to open source file ${name}`);
  });
  const typed: Header[] = type === undefined ? [] : [['Content-Type', type]];
  // Only our own Content-Type knows the boundary between the parts.
  const headers =
    args.body_format === 'form-multipart' ? [...headersOf(args), ...typed] : [...typed, ...headersOf(args)];
  if (args.src === undefined) return { headers, payload: bytes };
  const path = args.remote_src ? await host.expand(args.src) : await upload(args.src, client, host, task);
  const { stat, kind, readable } = await inspectFile(host, path, { follow: true });
  if (kind !== 'file' || !readable) fail(`Unable to open source file ${args.src}`, { elapsed: 0 });
  return { headers, payload: { path, size: stat!.size } };
}

async function upload(name: string, { folder }: Client, host: Host, task: Task): Promise<string> {
  const content = await localContent(task, task.findFile(name, 'files'), { decrypt: true, keep: false });
  const before = await inspectFile(host, `${folder}/source`);
  await applyChanges(planFile(before, { content, createParents: { mode: '0700' } }), host);
  return before.path;
}

const RESERVED = /^(_?ansible_.*|changed|failed|skipped|unreachable|rc|results|warnings|deprecations|diff|exception)$/;

function describe(args: Args, response: Response): Fields {
  const { address, msg, cookies, ok } = response;
  const names = response.headers
    .map(([name]) => [name.replaceAll('-', '_'), name] as const)
    .filter(([field]) => !RESERVED.test(field));
  const location = headerOf(response, 'location');
  const type = headerOf(response, 'content-type') ?? '';
  const content = textOf(response.content, /charset="?([\w-]+)/i.exec(type)?.[1]);
  return {
    ...Object.fromEntries(names.map(([field, name]) => [field, headerOf(response, name)])),
    location: location && absoluteUrl(location, address),
    url: ok ? address.url : withoutLogin(args.url),
    redirected: ok && address.url !== withoutLogin(args.url).trim(),
    msg,
    cookies: ok ? new Map(cookies.pairs()) : undefined,
    cookies_string: ok ? cookies.text() : undefined,
    content: args.return_content ? content : undefined,
    body: !ok && response.status !== -1 && args.status_code.includes(response.status ?? 0) ? content : undefined,
    json: /^[^;]*[/+](json|javascript)\s*(;|,|$)/i.test(type) ? parseJson(content) : undefined,
  };
}

function textOf(bytes: Buffer, charset = 'utf-8'): string {
  if (/^utf-?8$/i.test(charset)) return decodeText(bytes);
  try {
    return new TextDecoder(charset).decode(bytes);
  } catch {
    return decodeText(bytes);
  }
}

/** As in Ansible, a body that is not what it claims to be only leaves `json` out. */
function parseJson(text: string): Data | undefined {
  try {
    return Data.fromJson(text);
  } catch {
    return undefined;
  }
}
