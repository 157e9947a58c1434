import { randomUUID } from 'node:crypto';
import { applyChanges, arg, Data, decodeText, defineModule, fail, fileArgs } from 'playbook-runner';
import { httpRequest, inspectFile, planFile, sh, withoutLogin } from 'playbook-runner';
import type { ArgsOf, Fields, Host, HttpRequest, HttpResponse, Outcome, Preview, Reader, Task } from 'playbook-runner';
import { fileFields } from '../../files/shared/fields.ts';
import { localContent } from '../../files/shared/sources.ts';
import { declareIrreversible } from '../../shared/irreversible.ts';
import { HTTP_NOTES, httpArgs, requestOf } from '../http-arguments.ts';
import { fileIn, inspectBody, inspectDest, planSave, type Destination } from '../save-response.ts';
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
    'curl sends no body with HEAD.',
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
  declaresChanges: true,
  async preview(args, host, task): Promise<Preview> {
    const forecast = host.forecast!;
    const method = args.method.toUpperCase();
    const command = `${method} ${withoutLogin(args.url)}`;
    const [result, dest] = await inspect(args, host, task);
    const onlyReads = !dest && (method === 'GET' || method === 'HEAD');
    // The run reports a change only for a file that it saves, whatever the server does.
    if (!result && !onlyReads && dest?.file.exists !== false)
      forecast.doubt('only the server knows what the request changes');
    const touches = [args.dest, args.creates, args.removes].flatMap((path) => path || []);
    return { command, result, onlyReads, mayRun: onlyReads && !forecast.changedBy('*'), touches };
  },
  async run(args, host, task): Promise<Outcome> {
    const [result, dest] = await inspect(args, host, task);
    if (result) return { result };
    const folder = `${(await host.account()).scratch}/uri-${randomUUID()}`;
    try {
      return await call(args, dest, folder, host, task);
    } finally {
      await host.query(sh`rm -rf -- ${folder}`, { reads: [] });
    }
  },
});

function inspect(args: Args, host: Reader, task: Task): Promise<[Fields | undefined, Destination | undefined]> {
  return Promise.all([reasonToSkip(args, host), args.dest ? inspectDest(host, args.dest, args, task) : undefined]);
}

async function reasonToSkip(args: Args, host: Reader): Promise<Fields | undefined> {
  const options = { follow: true, uses: ['kind'] } as const;
  const [creates, removes] = await Promise.all([
    args.creates ? inspectFile(host, args.creates, options) : undefined,
    args.removes === undefined ? undefined : inspectFile(host, args.removes, options),
  ]);
  if (creates?.exists) return { changed: false, stdout: `skipped, since '${args.creates}' exists` };
  if (removes?.exists !== false) return undefined;
  return { changed: false, stdout: `skipped, since '${args.removes}' does not exist` };
}

async function call(
  args: Args,
  found: Destination | undefined,
  folder: string,
  host: Host,
  task: Task,
): Promise<Outcome> {
  const started = Date.now();
  const method = args.method.toUpperCase();
  const request = await withBody(requestOf(args, found?.file), args, folder, host, task);
  if (!['GET', 'HEAD', 'OPTIONS'].includes(method)) {
    task.beginChange();
    await declareIrreversible(`the ${method} request`, 'only the server knows what it changed', host, task);
  }
  const response = await httpRequest(host, {
    ...request,
    method,
    folder,
    read: args.return_content || 'json-or-error',
    follow_redirects: args.follow_redirects,
    ca_path: args.ca_path || undefined,
    unix_socket: args.unix_socket || undefined,
  });
  const status = response.status ?? 200;
  const elapsed = Math.floor((Date.now() - started) / 1000);
  let dest = status === -1 ? undefined : found;
  if (dest?.file.isFolder) dest = await inspectDest(host, fileIn(dest.file.path, response), args, task);
  const result = { ...describe(args, response), status, elapsed, changed: false };
  const unsaved = { ...result, ...(dest && { path: dest.file.path, ...fileFields(dest.file.stat) }) };
  if (!args.status_code.includes(status)) {
    const message = `Status code was ${status} and not [${args.status_code.join(', ')}]: ${response.msg}`;
    fail(message, { ...unsaved, msg: undefined });
  }
  if (!dest || status === 304) return { result: unsaved };
  const changes = planSave(dest, args, await inspectBody(host, response, task));
  const saved = { ...fileFields(dest.replaced.stat), ...(await applyChanges(changes, host, task)) };
  return { result: { ...unsaved, ...saved, changed: true }, differences: changes };
}

async function withBody(
  request: HttpRequest,
  args: Args,
  folder: string,
  host: Host,
  task: Task,
): Promise<HttpRequest> {
  const { bytes, type } = await encodeBody(args.body_format, args.body, async (name) => {
    if (!args.remote_src) return task.readFile(task.findFile(name, 'files'));
    return (await inspectFile(host, name, { content: true })).content ?? fail(`Unable to open source file ${name}`);
  });
  const [given, typed] = [request.headers ?? [], type === undefined ? [] : [['Content-Type', type] as const]];
  // The later header wins, and only our own Content-Type knows the boundary between the parts.
  const headers = args.body_format === 'form-multipart' ? [...given, ...typed] : [...typed, ...given];
  if (!args.src) return { ...request, headers, body: bytes };
  const path = args.remote_src ? await host.expand(args.src) : await upload(args.src, folder, host, task);
  const { stat, kind, readable } = await inspectFile(host, path, { follow: true });
  if (kind !== 'file' || !readable) fail(`Unable to open source file ${args.src}`, { elapsed: 0 });
  return { ...request, headers, body: { path, size: stat!.size } };
}

async function upload(name: string, folder: string, host: Host, task: Task): Promise<string> {
  const content = await localContent(task, task.findFile(name, 'files'), { decrypt: true, keep: false });
  const before = await inspectFile(host, `${folder}/source`);
  await applyChanges(planFile(before, { content, createParents: { mode: '0700' } }), host);
  return before.path;
}

const RESERVED = /^(_?ansible_.*|changed|failed|skipped|unreachable|rc|results|warnings|deprecations|diff|exception)$/;

function describe(args: Args, response: HttpResponse): Fields {
  const { url, msg, headers, cookies, ok } = response;
  const fields = Array.from(headers, ([name, value]) => [name.replaceAll('-', '_'), value] as const);
  const type = headers.get('content-type') ?? '';
  const content = textOf(response.content, /charset="?([\w-]+)/i.exec(type)?.[1]);
  return {
    ...Object.fromEntries(fields.filter(([name]) => !RESERVED.test(name))),
    url: ok ? url : withoutLogin(args.url),
    redirected: ok && url !== withoutLogin(args.url).trim(),
    msg,
    cookies: ok ? new Map(cookies) : undefined,
    cookies_string: ok ? cookies.map((pair) => pair.join('=')).join('; ') : undefined,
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
