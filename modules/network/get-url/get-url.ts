import { posix } from 'node:path';
import {
  arg,
  defineModule,
  defineStage,
  fail,
  fileArgs,
  httpRequest,
  inspectFile,
  inspectOutput,
  planFile,
  sh,
  withoutLogin,
} from 'playbook-runner';
import type { ArgsOf, Fields, HttpRequest, HttpResponse, Plan, Reader, RemoteFile, Stage, Task } from 'playbook-runner';
import { backupArg } from '../../files/shared/arguments.ts';
import { FILE_RETURNS, fileFields } from '../../files/shared/fields.ts';
import { HTTP_NOTES, httpArgs, requestOf } from '../http-arguments.ts';
import { fileIn, inspectBody, inspectDest, planSave, type Destination } from '../save-response.ts';
import { resolveChecksum, type Checksum } from './checksum.ts';
import { download } from './download.ts';

const specs = {
  ...httpArgs,
  dest: arg.path({ required: true, doc: 'The file to write, or a folder in which the server names it.' }),
  checksum: arg.string({
    default: '',
    doc: 'Such as "sha256:9f86…", or "sha256:" and the URL of a list. A file that has it is not downloaded again.',
  }),
  force: arg.bool({ default: false, doc: 'Download it even if the file seems to be up to date.' }),
  backup: backupArg,
  url_username: arg.string({ aliases: ['username'], doc: 'The user for basic or digest authentication.' }),
  timeout: arg.int({ default: 10, doc: 'How many seconds the server may stay silent.' }),
  tmp_dest: arg.path({ doc: 'The folder to download into first.' }),
  ...fileArgs,
};

type Args = ArgsOf<typeof specs>;

interface State {
  readonly dest: Destination;
  readonly checksum: Checksum | undefined;
  /** Where to download to. It is undefined if `dest` has the checksum already. */
  readonly folder: string | undefined;
  readonly started: number;
  readonly isPlan: boolean;
}

interface Downloaded {
  readonly response: HttpResponse;
  readonly elapsed: number;
  readonly dest: Destination;
  /** Undefined if the server says that `dest` is up to date. */
  readonly body?: {
    readonly file: RemoteFile;
    readonly md5sum: string | undefined;
    readonly digest: string | undefined;
  };
}

export default defineModule({
  name: 'get_url',
  summary: 'Have the host download a file.',
  args: specs,
  returns: {
    dest: 'The file.',
    url: 'The URL, without any login.',
    status_code: 'The HTTP status.',
    msg: 'The status in words.',
    checksum_src: 'The SHA-1 of what was downloaded.',
    checksum_dest: 'The SHA-1 of the file before.',
    md5sum: 'The MD5 of what was downloaded.',
    backup_file: 'The backup, if one was made.',
    elapsed: 'The seconds that the download took.',
    ...FILE_RETURNS,
  },
  notes: [
    ...HTTP_NOTES,
    'owner, group and mode are also put right when the server says that the file has not changed. Ansible leaves them.',
    'Checksums are md5, sha1, sha224, sha256, sha384 or sha512.',
    'As in Ansible, check mode sends HEAD, and predicts a change unless the checksum or the server rules one out.',
  ],
  example: `- get_url:
    url: https://downloads.example.com/app-1.4.tar.gz
    dest: /var/cache/app-1.4.tar.gz
    checksum: sha256:https://downloads.example.com/SHA256SUMS
    mode: '0644'`,
  slowRead: true,
  async read(args, host, task): Promise<State> {
    if (args.tmp_dest) {
      const { isFolder, exists } = await inspectFile(host, args.tmp_dest, { uses: ['kind'] });
      if (!isFolder)
        fail(`${args.tmp_dest} ${exists ? 'is a file but should be a directory.' : 'directory does not exist.'}`);
    }
    const request = requestOf(args);
    const readList = async (url: string): Promise<string> => {
      const response = await httpRequest(host, { ...request, url, folder: await host.temporaryPath() });
      return requireSuccess(args, response).content.toString();
    };
    const checksum = args.checksum ? await resolveChecksum(args.checksum, args.url, readList) : undefined;
    const [dest, digest] = await Promise.all([
      inspectDest(host, args.dest, args, task),
      digestOf(host, args.dest, checksum),
    ]);
    const isCurrent = checksum && !args.force && digest === checksum.digits;
    const folder = isCurrent ? undefined : await host.temporaryPath(args.tmp_dest || undefined);
    return { dest, checksum, folder, started: Date.now(), isPlan: host.forecast !== undefined };
  },
  plan(args, state, task): Plan {
    const { dest, checksum, folder } = state;
    const result = { url: withoutLogin(args.url), dest: args.dest, elapsed: 0 };
    if (folder === undefined) {
      const changes = planSave(dest, args);
      const msg = `file already exists${changes.length > 0 ? ' but file attributes changed' : ''}`;
      return {
        changes,
        result: { ...result, checksum_dest: null, checksum_src: null, msg, ...fileFields(dest.replaced.stat) },
      };
    }
    // A file with the wrong checksum must be replaced, however new it is.
    const force = args.force || (checksum !== undefined && dest.file.kind === 'file');
    const request = { ...requestOf({ ...args, force }, dest.file), folder, read: false };
    const operation = download.plan({ request, dest: dest.file.realPath });
    const read = (host: Reader, response: HttpResponse): Promise<Downloaded> =>
      readDownloaded({ ...args, force }, state, response, host, task);
    if (state.isPlan) {
      // Only the server's answer can tell whether a file without a checksum stays as it is.
      const isCompared =
        dest.file.exists && !dest.file.unknown?.content && !(checksum && dest.file.kind === 'file' && !args.force);
      const compare = defineStage({
        read: async (host) => read(host, await httpRequest(host, request)),
        plan: (downloaded) => planInstall(args, checksum, downloaded),
      });
      return {
        changes: [],
        result,
        next: isCompared || /^file:/i.test(args.url) ? compare : foreseeDownload(args, dest, request),
      };
    }
    return {
      changes: [operation],
      result: { ...result, changed: false },
      next: defineStage({
        read: (host, outputOf) => read(host, outputOf(operation)!),
        plan: (downloaded) => planInstall(args, checksum, downloaded),
      }),
      preview: defineStage({
        async read(host) {
          const head = await read(host, await httpRequest(host, { ...request, method: 'HEAD' }));
          return { head, digest: head.body && (await digestOf(host, head.dest.file.path, checksum)) };
        },
        plan({ head, digest }) {
          // A file URL has no HEAD, and was read whole.
          if (!head.body || /^file:/i.test(head.response.url)) return planInstall(args, checksum, head);
          const changed = !checksum || digest !== checksum.digits;
          return { changes: [], result: { ...downloadFields(head), ...fileFields(head.dest.file.stat), changed } };
        },
      }),
    };
  },
});

/** The file is sure to be written, with content that a plan does not fetch. */
function foreseeDownload(args: Args, dest: Destination, request: HttpRequest): Stage {
  return defineStage({
    async read(host) {
      const forecast = host.forecast!;
      const head = await httpRequest(host, { ...request, method: 'HEAD', reads: [] });
      // Some servers refuse only HEAD, and an earlier task may bring what the request needs.
      if ([-1, 404, 410].includes(head.status ?? 200) && !forecast.changedBy('*')) requireSuccess(args, head);
      forecast.approximate('what it would download is not known');
      return inspectOutput(host, sh`false`, { checksum: false });
    },
    plan(content) {
      const note = `download ${withoutLogin(args.url)}`;
      const changes = planFile(dest.replaced, { ...args, content, overwrite: true });
      return { changes: changes.map((change) => ({ ...change, before: undefined, after: undefined, note })) };
    },
  });
}

async function readDownloaded(
  args: Args,
  { dest: found, checksum, started }: State,
  response: HttpResponse,
  host: Reader,
  task: Task,
): Promise<Downloaded> {
  const elapsed = Math.floor((Date.now() - started) / 1000);
  if (response.status === 304 && found.file.kind === 'file' && !args.force) return { response, elapsed, dest: found };
  requireSuccess(args, response, { elapsed, ...fileFields(found.file.stat) });
  const [dest, file, { checksum: md5sum }, digest] = await Promise.all([
    inspectDest(host, found.file.isFolder ? fileIn(args.dest, response) : args.dest, args, task),
    inspectBody(host, response, task),
    inspectFile(host, response.file, { checksum: 'md5' }),
    digestOf(host, response.file, checksum),
  ]);
  return { response, elapsed, dest, body: { file, md5sum, digest } };
}

function planInstall(args: Args, checksum: Checksum | undefined, downloaded: Downloaded): Plan {
  const { response, dest, body } = downloaded;
  const fields = { url: withoutLogin(args.url), ...downloadFields(downloaded) };
  if (body && checksum && body.digest !== checksum.digits)
    fail(`The checksum for ${response.file} did not match ${checksum.digits}; it was ${body.digest}.`, fields);
  const { path, exists, parent } = dest.file;
  const obstacle =
    !parent.exists || path.endsWith('/') ? 'does not exist' : !exists && !parent.writable && 'is not writable';
  return {
    changes: planSave(dest, args, body?.file),
    result: { ...fields, md5sum: body?.md5sum, status_code: response.status, ...fileFields(dest.replaced.stat) },
    problem: obstacle ? { message: `Destination ${posix.dirname(`${path}.`)} ${obstacle}`, fields } : undefined,
  };
}

function downloadFields({ response, elapsed, dest: { file }, body }: Downloaded): Fields {
  const sums = body && { src: response.file, checksum_src: body.file.checksum, checksum_dest: file.checksum ?? null };
  return { dest: file.path, elapsed, msg: response.msg, ...sums };
}

async function digestOf(host: Reader, path: string, checksum: Checksum | undefined): Promise<string | undefined> {
  return (
    checksum &&
    (await inspectFile(host, path, { follow: true, checksum: checksum.algorithm, uses: ['kind', 'content'] })).checksum
  );
}

function requireSuccess({ dest }: Args, response: HttpResponse, fields: Fields = {}): HttpResponse {
  const { status, msg, url } = response;
  const about = { url, dest, elapsed: 0, ...fields };
  if (status === -1) fail(msg, about);
  return status === 200 || status === null
    ? response
    : fail('Request failed', { ...about, status_code: status, response: msg });
}
