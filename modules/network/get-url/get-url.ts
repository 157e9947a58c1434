import { posix } from 'node:path';
import { arg, defineModule, fail, fileArgs, inspectFile } from 'playbook-runner';
import type { ArgsOf, Fields, Host, Outcome, RemoteFile, Task } from 'playbook-runner';
import { FILE_RETURNS, fileFields } from '../../files/shared/fields.ts';
import { resolveChecksum, type Checksum } from './checksum.ts';
import { withoutEmpty } from '../empty-arguments.ts';
import { withoutLogin } from '../http/address.ts';
import { headersOf, HTTP_NOTES, httpArgs } from '../http/arguments.ts';
import { withClient, type Client, type Request, type Response } from '../http/client.ts';
import { fileNameOf, inspectDest, save } from '../http/saving.ts';

const specs = {
  ...httpArgs,
  dest: arg.path({ required: true, doc: 'The file to write, or a folder in which the server names it.' }),
  checksum: arg.string({
    default: '',
    doc: 'Such as "sha256:9f86…", or "sha256:" and the URL of a list. A file that has it is not downloaded again.',
  }),
  force: arg.bool({ default: false, doc: 'Download it even if the file seems to be up to date.' }),
  backup: arg.bool({ default: false, doc: 'Keep the old file, under a name with the date.' }),
  url_username: arg.string({ aliases: ['username'], doc: 'The user for basic or digest authentication.' }),
  timeout: arg.int({ default: 10, doc: 'How many seconds the server may stay silent.' }),
  tmp_dest: arg.path({ doc: 'The folder to download into first.' }),
  ...fileArgs,
};

type Args = ArgsOf<typeof specs>;

interface Job {
  readonly args: Args;
  readonly host: Host;
  readonly task: Task;
  readonly client: Client;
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
  // An action, because it holds a temporary folder from start to end.
  runsInCheckMode: true,
  async run(given, host, task): Promise<Outcome> {
    const args = withoutEmpty(given, ['tmp_dest', 'client_cert', 'client_key']);
    if (args.tmp_dest !== undefined) {
      const { isFolder, exists } = await inspectFile(host, args.tmp_dest);
      if (!isFolder)
        fail(`${args.tmp_dest} ${exists ? 'is a file but should be a directory.' : 'directory does not exist.'}`);
    }
    return withClient(host, (client) => converge({ args, host, task, client }), args.tmp_dest);
  },
});

async function converge(job: Job): Promise<Outcome> {
  const { args, host, task, client } = job;
  const request: Request = { ...args, headers: headersOf(args), reading: 'never' };
  const readList = async (url: string): Promise<string> =>
    accepted(job, await client.send({ ...request, url, reading: 'always' })).content.toString();
  const checksum = args.checksum ? await resolveChecksum(args.checksum, args.url, readList) : undefined;
  const [dest, sum] = await Promise.all([inspectDest(host, args.dest, args, task), digest(host, args.dest, checksum)]);
  const known = { url: withoutLogin(args.url), dest: args.dest, elapsed: 0 };

  if (checksum && !args.force && sum === checksum.digits) {
    const { fields, differences } = await save(host, task, dest, args);
    const msg = `file already exists${fields.changed ? ' but file attributes changed' : ''}`;
    return { result: { ...known, checksum_dest: null, checksum_src: null, msg, ...fields }, differences };
  }

  const started = Date.now();
  const since = dest.kind === 'file' ? dest.stat?.mtime : undefined;
  const force = args.force || (checksum !== undefined && since !== undefined);
  const response = await client.send({ ...request, method: task.check ? 'HEAD' : 'GET', force, since });
  const result = {
    ...known,
    msg: response.msg,
    elapsed: Math.floor((Date.now() - started) / 1000),
  };
  if (response.status === 304 && since !== undefined && !force) {
    const { fields, differences } = await save(host, task, dest, args);
    return { result: { ...result, status_code: 304, ...fields }, differences };
  }
  accepted(job, response, { elapsed: result.elapsed, ...fileFields(dest.stat) });
  const before = dest.isFolder
    ? await inspectDest(host, posix.join(args.dest, fileNameOf(response)), args, task)
    : dest;
  return install(job, response, before, checksum, { ...result, dest: before.path });
}

async function install(
  { args, host, task }: Job,
  { file, address, status }: Response,
  before: RemoteFile,
  checksum: Checksum | undefined,
  known: Fields,
): Promise<Outcome> {
  const [content, { checksum: md5sum }, sum] = await Promise.all([
    inspectFile(host, file, { checksum: true, content: task.diff && 'for-diff' }),
    inspectFile(host, file, { checksum: 'md5' }),
    digest(host, file, checksum),
  ]);
  const result = { ...known, src: file, checksum_src: content.checksum, checksum_dest: before.checksum ?? null };
  const folder = posix.dirname(`${before.path}.`);
  // In check mode an earlier task may only have predicted the folder.
  if (task.check && address.scheme !== 'file') {
    const changed = !checksum || (await digest(host, before.path, checksum)) !== checksum.digits;
    return { result: { ...result, ...fileFields(before.stat), changed } };
  }
  if (!task.check && (!before.parent.exists || before.path.endsWith('/')))
    fail(`Destination ${folder} does not exist`, result);
  if (!task.check && !before.exists && !before.parent.writable) fail(`Destination ${folder} is not writable`, result);
  if (checksum && sum !== checksum.digits) {
    fail(`The checksum for ${file} did not match ${checksum.digits}; it was ${sum}.`, result);
  }
  const { fields, differences } = await save(host, task, before, { ...args, content });
  return { result: { ...result, md5sum, status_code: status, ...fields }, differences };
}

async function digest(host: Host, path: string, checksum: Checksum | undefined): Promise<string | undefined> {
  return checksum && (await inspectFile(host, path, { follow: true, checksum: checksum.algorithm })).checksum;
}

function accepted({ args }: Job, response: Response, fields: Fields = {}): Response {
  const { status, msg, address } = response;
  const about = { url: address.url, dest: args.dest, elapsed: 0, ...fields };
  if (status === -1) fail(msg, about);
  return status === 200 || status === null
    ? response
    : fail('Request failed', { ...about, status_code: status, response: msg });
}
