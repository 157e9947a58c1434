import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { applyChanges, arg, defineModule, fail, fileArgs, inspectFile, planFile, planTree, sh } from 'playbook-runner';
import type { ArgsOf, Change, Fields, Host, Outcome, Task } from 'playbook-runner';
import { attributesOf } from './shared/arguments.ts';
import { FILE_RETURNS, fileFields } from './shared/fields.ts';
import { absolute, inside } from './shared/paths.ts';
import { localContent } from './shared/sources.ts';
import { openArchive } from './unarchive-formats.ts';

const specs = {
  src: arg.string({
    required: true,
    doc: 'The archive: on the controller, sought in files/ first, or with remote_src a path or URL on the host.',
  }),
  dest: arg.path({ required: true, doc: 'The folder to unpack into. It must exist.' }),
  remote_src: arg.bool({ doc: 'src is on the host, or is downloaded by it.' }),
  copy: arg.bool({ doc: 'The opposite of remote_src.' }),
  creates: arg.path({ doc: 'Do nothing if this path exists.' }),
  include: arg.list(arg.string(), { default: [], doc: 'Unpack only these members.' }),
  exclude: arg.list(arg.string(), { default: [], doc: 'Leave out the members that match these globs.' }),
  keep_newer: arg.bool({ default: false, doc: 'Leave files that are newer than those in the archive.' }),
  extra_opts: arg.list(arg.string(), { default: [], doc: 'Further options for tar or unzip.' }),
  list_files: arg.bool({ default: false, doc: 'Return the names of the members.' }),
  validate_certs: arg.bool({ default: true, doc: 'Verify the certificate of an https URL.' }),
  decrypt: arg.bool({ default: true, doc: 'Decrypt an archive on the controller that is a vault.' }),
  io_buffer_size: arg.int({ doc: 'Accepted, and of no effect.' }),
  ...fileArgs,
};

type Args = ArgsOf<typeof specs>;

export default defineModule({
  name: 'unarchive',
  summary: 'Unpack a tar or zip archive, unless all that it holds is there already.',
  args: specs,
  exclusive: [['copy', 'remote_src']],
  returns: {
    dest: 'The folder.',
    src: 'The archive.',
    handler: 'Its kind, such as TgzArchive.',
    files: 'With list_files, its members.',
    ...FILE_RETURNS,
  },
  notes: [
    'The host needs tar or unzip, and the program for the compression. Unlike Ansible, it may be the tar of BusyBox or BSD.',
    'A zip file, or a tar file with keep_newer or without GNU tar, is compared by unpacking it into the temporary folder first.',
    'As in Ansible, check mode skips a tar file. It skips a URL too.',
  ],
  example: `- unarchive:
    src: app-1.4.tar.gz
    dest: /srv/app
    extra_opts: [--strip-components=1]`,
  // An action, because it holds a temporary folder from start to end.
  runsInCheckMode: true,
  async run(args, host, task): Promise<Outcome> {
    const { creates } = args;
    if (args.include.length > 0 && args.exclude.length > 0) fail('parameters are mutually exclusive: include|exclude');
    const [folder, made] = await Promise.all(
      [args.dest, creates].map(async (path) => path && inspectFile(host, path, { follow: true })),
    );
    if (made && made.exists) return { result: { skipped: true, msg: `skipped, since ${creates} exists` } };
    if (!folder || !folder.isFolder) fail(`dest '${args.dest}' must be an existing dir`);
    const workshop = inside((await host.account()).scratch, `unarchive-${randomBytes(6).toString('hex')}`);
    await host.run(sh`mkdir -m 700 ${workshop}`);
    try {
      const result = await unpack(args, workshop, host, task);
      return { result, unpredicted: result === NO_CHECK_MODE };
    } finally {
      // If the host is lost, the folder goes with the shell's own.
      await host
        .run(sh`rm -rf ${workshop} 2>/dev/null || { chmod -R u+rwx ${workshop}; rm -rf ${workshop}; }`)
        .catch(() => {});
    }
  },
});

const NO_CHECK_MODE = { skipped: true, msg: 'remote module (unarchive) does not support check mode for this archive' };

async function unpack(args: Args, workshop: string, host: Host, task: Task): Promise<Fields> {
  const isRemote = args.remote_src ?? args.copy === false;
  if (task.check && isRemote && args.src.includes('://')) return NO_CHECK_MODE;
  const src = isRemote ? await locate(args, workshop, host, task) : await upload(args, workshop, host, task);
  const archive = await openArchive(host, { ...args, src, dest: await absolute(host, args.dest), workshop });
  if (task.check && archive.handler !== 'ZipArchive') return NO_CHECK_MODE;
  const { differs, paths, extract } = await archive.compare();
  const extracted = differs && !task.check ? await extract() : undefined;
  const adjustments = await planAttributes(args, paths, host);
  if (!task.check) await applyChanges(adjustments, host);
  return {
    changed: differs || adjustments.length > 0,
    handler: archive.handler,
    dest: args.dest,
    src: isRemote ? src : args.src,
    extract_results: extracted,
    files: args.list_files ? archive.members : undefined,
    ...fileFields((await inspectFile(host, args.dest)).stat),
  };
}

async function locate({ src, validate_certs }: Args, workshop: string, host: Host, task: Task): Promise<string> {
  if (src.includes('://')) {
    const dest = inside(workshop, 'source');
    const { result } = await task.call('ansible.builtin.get_url', { url: src, dest, validate_certs });
    return result.failed ? fail(`Failure downloading ${src}, ${result.msg as string}`) : dest;
  }
  const file = await inspectFile(host, await host.expand(src), { follow: true });
  if (!file.exists) fail(`Source '${file.path}' does not exist`);
  if (!file.readable) fail(`Source '${file.path}' not readable`);
  if (file.kind !== 'file' || file.stat?.size === 0) fail(`Invalid archive '${file.path}', it is empty or not a file`);
  return absolute(host, file.path);
}

async function upload({ src, decrypt }: Args, workshop: string, host: Host, task: Task): Promise<string> {
  const local = task.findFile(src, 'files');
  if (!statSync(local).isFile()) fail(`Invalid archive '${local}', it is not a file`);
  const [content, place] = await Promise.all([
    localContent(task, local, { decrypt, keep: true }),
    inspectFile(host, inside(workshop, 'source')),
  ]);
  await applyChanges(planFile(place, { content }), host);
  return place.path;
}

/** The members get the attributes, and so does a top folder that the archive only implies. */
async function planAttributes(args: Args, paths: readonly string[], host: Host): Promise<Change[]> {
  const wanted = attributesOf(args);
  if (Object.values(wanted).every((value) => value === undefined)) return [];
  const names = paths.map((path) => path.replace(/^\/+|\/+$/g, '')).filter((name) => !name.split('/').includes('..'));
  const all = new Set([...names.map((name) => name.split('/')[0]!), ...names]);
  const files = await Promise.all(Array.from(all, (name) => inspectFile(host, inside(args.dest, name), wanted)));
  return planTree(files.map((before) => ({ ...wanted, before })));
}
