import { createHash, randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { Writable } from 'node:stream';
import {
  arg,
  defineModule,
  fail,
  inspectFile,
  makeLocalFolder,
  sh,
  type ArgsOf,
  type Fields,
  type Host,
  type Reader,
  type RemoteFile,
  type Task,
} from 'playbook-runner';
import { declareIrreversible } from '../shared/irreversible.ts';
import { asOperand, lastPart } from './shared/paths.ts';
import { explainLocal } from './shared/sources.ts';

const specs = {
  src: arg.path({ required: true, doc: 'The file on the host.' }),
  dest: arg.string({
    required: true,
    doc: "A folder on the controller. The file goes to the host's name and src below it.",
  }),
  flat: arg.bool({
    default: false,
    doc: 'dest is the file itself or, if it ends in a slash, the folder that receives it.',
  }),
  fail_on_missing: arg.bool({ default: true, doc: 'Fail if the file is missing or cannot be read.' }),
  validate_checksum: arg.bool({
    default: true,
    doc: 'Fail if what arrives differs from what was on the host a moment before.',
  }),
};

export default defineModule({
  name: 'fetch',
  summary: 'Copy a file from the host to the controller.',
  args: specs,
  extraArgs: 'Any other argument, such as mode, has no effect, as in Ansible, and draws a warning.',
  returns: {
    dest: 'The file on the controller.',
    file: 'The file on the host.',
    checksum: 'Its SHA-1.',
    md5sum: 'Its MD5.',
  },
  notes: [
    "A src with .. that would lead out of the host's own folder is refused.",
    'A file that arrives incomplete or fails its checksum never replaces the one on the controller.',
  ],
  example: `- fetch:
    src: /var/log/app.log
    dest: logs/`,
  declaresChanges: true,
  runsInCheckMode: true,
  async preview(args, host, task) {
    const { remote, dest, result } = await compare(args, host, task);
    const command = `fetch ${args.src} to ${dest ?? args.dest}`;
    return {
      command,
      fetches: result ? [] : [dest!],
      result: result ?? { changed: true, file: args.src, dest, checksum: remote.checksum },
    };
  },
  async run(args, host, task) {
    if (task.check)
      return { result: { skipped: true, msg: 'check mode not (yet) supported for this module' }, unpredicted: true };
    const { remote, dest, result } = await compare(args, host, task);
    if (result) return { result };
    await declareIrreversible(dest!, 'it is on the controller, where undo changes nothing', host, task);
    const sums = await download(host, remote, dest!, args.validate_checksum).catch(explainLocal);
    return {
      result: { changed: true, file: args.src, dest, ...sums, remote_checksum: remote.checksum, remote_md5sum: null },
    };
  },
});

/** There is a `result` if nothing is to be fetched. */
async function compare(
  args: ArgsOf<typeof specs>,
  host: Reader,
  task: Task,
): Promise<{ remote: RemoteFile; dest?: string; result?: Fields }> {
  for (const name of task.extraArgs.keys()) task.warn(`fetch ignores "${name}"`);
  const { src: file } = args;
  const remote = await inspectFile(host, file, { follow: true, checksum: true, uses: ['kind'] });
  const obstacle = remote.unknown?.kind ? undefined : whyUnreadable(remote);
  if (obstacle && args.fail_on_missing) fail(obstacle, { file });
  if (obstacle) return { remote, result: { changed: false, file, msg: `${obstacle}, not transferring, ignored` } };
  try {
    const dest = destinationOf(file, args.dest, args.flat, task);
    const there = fs.statSync(dest, { throwIfNoEntry: false });
    if (there && !there.isFile()) fail(`${dest} on the controller is not a regular file`);
    const guessed = remote.unknown?.content;
    if (there && guessed) host.forecast!.doubt(`it is not known what "${guessed}" leaves in ${file}`, guessed);
    if (guessed && !there) host.forecast!.approximate(`it is not known what "${guessed}" leaves in ${file}`, guessed);
    const held = there && (await sumsOf(dest));
    return {
      remote,
      dest,
      result: held && held.checksum === remote.checksum ? { changed: false, file, dest, ...held } : undefined,
    };
  } catch (error) {
    return explainLocal(error);
  }
}

function whyUnreadable({ exists, isFolder, kind, readable, parent }: RemoteFile): string | undefined {
  if (isFolder) return 'remote file is a directory, fetch cannot work on directories';
  if (!exists && !parent.closed) return 'the remote file does not exist';
  if (!readable) return 'no read permission on remote file';
  return kind === 'file' ? undefined : `remote file is a ${kind}, not a regular file`;
}

/** The path on the controller. A host can influence `src` through `~`, variables and results, so `src` must not lead out of `dest`. */
function destinationOf(src: string, dest: string, flat: boolean, task: Task): string {
  const given = path.resolve(task.playbookFolder, dest.replace(/^~(?=\/|$)/, homedir));
  if (flat && !dest.endsWith('/')) {
    if (!fs.statSync(given, { throwIfNoEntry: false })?.isDirectory()) return given;
    fail('dest is an existing directory. End it with a slash to have the file put inside');
  }
  const folder = flat ? given : below(given, task.hostName);
  return below(folder, flat ? lastPart(src) : src);
}

function below(folder: string, name: string): string {
  const joined = path.join(folder, name);
  const isInside = joined.startsWith(path.join(folder, '/')) && joined !== folder;
  return isInside ? joined : fail(`Detected directory traversal: "${name}" is not inside ${folder}`);
}

type Sums = { checksum: string; md5sum: string };

function createSums(): { add(chunk: Buffer): void; finish(): Sums } {
  const [sha1, md5] = [createHash('sha1'), createHash('md5')];
  return {
    add: (chunk) => [sha1, md5].forEach((hash) => hash.update(chunk)),
    finish: () => ({ checksum: sha1.digest('hex'), md5sum: md5.digest('hex') }),
  };
}

async function sumsOf(file: string): Promise<Sums> {
  const sums = createSums();
  for await (const chunk of fs.createReadStream(file)) sums.add(chunk as Buffer);
  return sums.finish();
}

const TEMPORARY = /^\.runner-fetch-(\d+)-/;

async function download(host: Host, remote: RemoteFile, dest: string, validate: boolean): Promise<Sums> {
  const folder = path.dirname(dest);
  makeLocalFolder(folder);
  removeStale(folder);
  const temporary = path.join(folder, `.runner-fetch-${process.pid}-${randomBytes(6).toString('hex')}`);
  const old = fs.statSync(dest, { throwIfNoEntry: false });
  // Ansible's sftp gives a new file the permissions of the host's. It is not used under `become`.
  const { transport, become } = await host.route();
  const mode = transport === 'ssh' && become.length === 0 ? ((remote.stat?.mode ?? 0o666) & 0o777) | 0o200 : 0o666;
  const descriptor = fs.openSync(temporary, 'wx', old ? 0o600 : mode);
  try {
    const sums = await receive(host, remote.path, descriptor);
    if (validate && sums.checksum !== remote.checksum) {
      fail('checksum mismatch', { file: remote.path, dest, ...sums, remote_checksum: remote.checksum });
    }
    if (old && process.getuid?.() === 0) fs.fchownSync(descriptor, old.uid, old.gid);
    if (old) fs.fchmodSync(descriptor, old.mode & 0o777);
    fs.renameSync(temporary, dest);
    return sums;
  } finally {
    fs.closeSync(descriptor);
    fs.rmSync(temporary, { force: true });
  }
}

async function receive(host: Host, file: string, descriptor: number): Promise<Sums> {
  const sums = createSums();
  let failure: unknown;
  // After a failed write the rest is read and dropped, so that it does not end up in the shell's next reply.
  const write = (chunk: Buffer, _encoding: string, done: () => void): void => {
    try {
      if (failure === undefined) fs.writeFileSync(descriptor, chunk);
      sums.add(chunk);
    } catch (error) {
      failure = error;
    }
    done();
  };
  await host.query(sh`cat ${asOperand(file)}`, { sink: new Writable({ write }) });
  if (failure !== undefined) throw failure;
  return sums.finish();
}

/** Removes the temporary files that killed runs left in the folder. */
function removeStale(folder: string): void {
  for (const name of fs.readdirSync(folder)) {
    const pid = TEMPORARY.exec(name)?.[1];
    try {
      if (pid) process.kill(Number(pid), 0);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ESRCH') fs.rmSync(path.join(folder, name), { force: true });
    }
  }
}
