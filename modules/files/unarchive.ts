import { statSync } from 'node:fs';
import { arg, defineModule, defineStage, fail, fileArgs, httpRequest, inspectFile } from 'playbook-runner';
import { isUnreachable, listFolder, planTree, withoutLogin } from 'playbook-runner';
import type { ArgsOf, Plan, ReadOnlyHost, Stage, Task } from 'playbook-runner';
import { attributesOf, usedBy } from './shared/arguments.ts';
import { FILE_RETURNS, fileFields } from './shared/fields.ts';
import { absolute, inside } from './shared/paths.ts';
import { localContent } from './shared/sources.ts';
import { compareArchive, readArchive, type Archive } from './unarchive-formats.ts';
import { mayTryOut } from './unarchive-trial.ts';
import { unpack, type Unpack } from './unarchive-unpack.ts';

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
    'A folder gets owner, group and mode even if all that it holds is excluded. Ansible leaves it.',
    'Its diff lists the members that are missing or differ.',
  ],
  example: `- unarchive:
    src: app-1.4.tar.gz
    dest: /srv/app
    extra_opts: [--strip-components=1]`,
  slowRead: true,
  read({ dest, creates, include, exclude }, host) {
    if (include.length > 0 && exclude.length > 0) fail('parameters are mutually exclusive: include|exclude');
    return Promise.all([
      inspectFile(host, dest, { follow: true, uses: ['kind'] }),
      creates ? inspectFile(host, creates, { follow: true, uses: ['kind'] }) : undefined,
    ]);
  },
  plan(args, [dest, creates], task): Plan {
    if (creates?.exists)
      return { changes: [], result: { skipped: true, msg: `skipped, since ${args.creates} exists` } };
    if (!dest.isFolder && !dest.unknown?.kind) fail(`dest '${args.dest}' must be an existing dir`);
    const isRemote = args.remote_src ?? args.copy === false;
    const next = defineStage({
      async read(host): Promise<Archive | Unpack> {
        const folder = await absolute(host, args.dest);
        const open = async (): Promise<Archive | undefined> => {
          const src = await (isRemote ? locate(args, host) : upload(args, host, task));
          return src === undefined ? undefined : readArchive(host, { ...args, src, dest: folder });
        };
        const src = withoutLogin(args.src);
        const unread = { src, dest: folder, paths: [], outdated: [src], command: [] };
        return (await (host.forecast ? openInPlan(args, host, open) : open())) ?? unread;
      },
      plan: (found) => ('handler' in found ? planArchive(args, found, isRemote) : { changes: [unpack.plan(found)] }),
    });
    return { changes: [], checkModeSkip: isRemote && args.src.includes('://') ? NO_CHECK_MODE : undefined, next };
  },
});

const NO_CHECK_MODE = 'remote module (unarchive) does not support check mode for this archive';

function planArchive(args: Args, archive: Archive, isRemote: boolean): Plan {
  return {
    changes: [],
    result: {
      handler: archive.handler,
      dest: args.dest,
      src: isRemote ? archive.src : args.src,
      files: args.list_files ? archive.members : undefined,
    },
    checkModeSkip: archive.handler === 'ZipArchive' ? undefined : NO_CHECK_MODE,
    next: unpackStage(args, archive),
  };
}

/** Undefined if the archive cannot be read before the run. It is then sure to be unpacked only if `dest` lacks what it brings. */
async function openInPlan(
  { dest, creates, extra_opts }: Args,
  host: ReadOnlyHost,
  open: () => Promise<Archive | undefined>,
): Promise<Archive | undefined> {
  const forecast = host.forecast!;
  const earlier = forecast.changedBy('*');
  // An earlier task may be meant to bring the program that fetches or unpacks it.
  const excuse = (error: unknown): undefined => {
    if (isUnreachable(error) || !(forecast.isDoubted || forecast.changedBy('package:*'))) throw error;
  };
  const archive = mayTryOut(extra_opts) ? await open().catch(excuse) : undefined;
  if (archive) return archive;
  const isLacking =
    creates?.startsWith(inside(dest, '')) || (await listFolder(host, dest, { depth: 1 })).names.length === 0;
  forecast[isLacking ? 'approximate' : 'doubt']('what the archive holds is not known', earlier);
  return undefined;
}

/** Undefined in a plan, for a file whose content is not known. */
async function locate({ src, validate_certs }: Args, host: ReadOnlyHost): Promise<string | undefined> {
  if (src.includes('://')) {
    const folder = await host.temporaryPath();
    const { status, msg, file } = await httpRequest(host, { url: src, validate_certs, folder, read: false });
    return status === 200 || status === null ? file : fail(`Failure downloading ${withoutLogin(src)}, ${msg}`);
  }
  const file = await inspectFile(host, await host.expand(src), { follow: true, uses: ['kind'] });
  if (file.unknown?.content) return undefined;
  if (!file.exists) fail(`Source '${file.path}' does not exist`);
  if (!file.readable) fail(`Source '${file.path}' not readable`);
  if (file.kind === 'file' && file.unknown?.inode) {
    const { content } = await inspectFile(host, file.path, { follow: true, content: true, uses: ['content'] });
    return host.temporaryFile(content!);
  }
  if (file.kind !== 'file' || file.stat?.size === 0) fail(`Invalid archive '${file.path}', it is empty or not a file`);
  return absolute(host, file.path);
}

async function upload({ src, decrypt }: Args, host: ReadOnlyHost, task: Task): Promise<string> {
  const local = task.findFile(src, 'files');
  if (!statSync(local).isFile()) fail(`Invalid archive '${local}', it is not a file`);
  return host.temporaryFile(await localContent(task, local, { decrypt, keep: true }));
}

function unpackStage(args: Args, archive: Archive): Stage {
  return defineStage({
    read: (host) => compareArchive(host, archive),
    plan: (wanted) => ({
      changes: wanted.outdated.length > 0 ? [unpack.plan(wanted)] : [],
      next: attributesStage(args, wanted),
    }),
  });
}

/** The members get the attributes, and so does a top folder that the archive only implies. */
function attributesStage(args: Args, { dest, paths }: Unpack): Stage {
  const wanted = attributesOf(args);
  const describeDest = defineStage({
    read: (host) => inspectFile(host, args.dest, { uses: [] }),
    plan: ({ stat }) => ({ changes: [], result: fileFields(stat) }),
  });
  if (Object.values(wanted).every((value) => value === undefined)) return describeDest;
  const names = paths.map((path) => path.replace(/^\/+|\/+$/g, '')).filter((name) => !name.split('/').includes('..'));
  const all = new Set([...names.map((name) => name.split('/')[0]!), ...names]);
  return defineStage({
    read: (host) =>
      Promise.all(
        Array.from(all, (name) => inspectFile(host, inside(args.dest, name), { ...wanted, uses: usedBy(args) })),
      ),
    plan(files) {
      const changes = planTree(files.map((before) => ({ ...wanted, before })));
      // One inverse for all spares an undo several programs for each member. It knows no labels or flags.
      const isPlain = (args.attributes ?? args.seuser ?? args.serole ?? args.setype ?? args.selevel) === undefined;
      const undo = isPlain ? [{ subject: dest, members: [...all], attributesOnly: true }] : undefined;
      return { changes: changes.map((change) => ({ ...change, undo })), next: describeDest };
    },
  });
}
