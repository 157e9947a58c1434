import { arg, checksumOf, defineModule, encodeText, fail, inspectFile } from 'playbook-runner';
import type { ArgsOf, Data, Fields, Plan, Reader, Task } from 'playbook-runner';
import { planCopiedTree, readLocalTree, readRemoteTree, type Tree } from './copy-tree.ts';
import { fileFields } from './shared/fields.ts';
import { isNullDevice, lastPart, withoutFinalSlash } from './shared/paths.ts';
import { findDest, DEST_RETURNS, destArgs, planCopy, type FileCopy } from './shared/copying.ts';
import { findSource, localContent } from './shared/sources.ts';

const specs = {
  src: arg.string({
    doc: 'A file or folder on the controller, sought in files/ first. With a final slash, only what the folder holds.',
  }),
  content: arg.data({ unlisted: true, doc: 'The text to write, in place of src. A list or dict is written as JSON.' }),
  ...destArgs,
  remote_src: arg.bool({ default: false, doc: 'src is on the host.' }),
  directory_mode: arg.mode({ doc: 'The permissions of folders that are created.' }),
  local_follow: arg.bool({ doc: 'Copy what links in a folder lead to. That is the default, except with remote_src.' }),
  decrypt: arg.bool({ default: true, doc: 'Decrypt sources that are vaults.' }),
  checksum: arg.string({ doc: 'The SHA-1 that the source must have.' }),
};

type CopyArgs = ArgsOf<typeof specs>;

type State = Tree | (FileCopy & { readonly result?: Fields });

export default defineModule({
  name: 'copy',
  summary: 'Copy a file, a folder or some text to the host.',
  args: specs,
  returns: { ...DEST_RETURNS, src: 'The source.', md5sum: 'The MD5 of a file that was written.' },
  notes: [
    'Content that validate refuses leaves no backup. With remote_src, validate does not give the source the owner and mode, as it does in Ansible.',
    `content that renders to None is an error, as in ansible-core 2.20. Up to 2.18, a template that wrote nothing gave an empty file: start it with {{ '' }} for that.`,
    'src in the result is the source itself; in Ansible it is a temporary file that no longer exists.',
    'md5sum is left out for a file from the controller that is larger than 256 kB.',
    "With remote_src, a file that is replaced keeps its owner and mode, as it does without. ansible-core 2.20 gives it the source's mode and the task's user.",
  ],
  example: `- copy:
    src: motd
    dest: /etc/motd
    owner: root
    mode: '0644'`,
  async read(args, host, task): Promise<State> {
    const { src, content } = args;
    if (src && content) fail('src and content are mutually exclusive');
    if (content) return { content: textOf(content), before: await findDest(args, host, task, undefined) };
    if (!src) fail('src (or content) is required');
    return args.remote_src ? readRemote(args, await host.expand(src), host, task) : readLocal(args, src, host, task);
  },
  plan(args, state): Plan {
    if ('entries' in state) return planCopiedTree(state);
    const plan = planCopy(args, state);
    const checksum = checksumOf(state.content);
    if (args.checksum && args.checksum !== checksum && plan.changes.length > 0) {
      fail('Copied file does not have the checksum that the task gives', {
        checksum,
        expected_checksum: args.checksum,
      });
    }
    return {
      ...plan,
      result: { ...plan.result, ...state.result },
      diff: args.remote_src ? () => undefined : plan.diff,
    };
  },
});

function textOf(content: Data): Buffer {
  return encodeText(content.entries() || content.items() ? content.toJson({ ascii: true }) : content.toText());
}

async function readLocal(args: CopyArgs, name: string, host: Reader, task: Task): Promise<State> {
  // Ansible drops a final `/.` from an absolute path. In a relative one it means the folder's contents, like a final slash.
  const tidy = /^[/~]/.test(name) ? withoutFinalSlash(name.replace(/\/\.$/, '/')) : name;
  const { path: src, stat } = findSource(task, tidy, 'files');
  if (stat.isDirectory()) return readLocalTree(args, src, name.endsWith('/') || lastPart(tidy) === '.', host, task);
  const [content, before] = await Promise.all([
    localContent(task, src, { decrypt: args.decrypt, keep: true, stat }),
    findDest(args, host, task, lastPart(src)),
  ]);
  return { before, content, src, mode: stat.mode };
}

async function readRemote(args: CopyArgs, src: string, host: Reader, task: Task): Promise<State> {
  const uses = args.mode === 'preserve' ? (['kind', 'content', 'mode'] as const) : (['kind', 'content'] as const);
  const [source, { checksum: md5sum }, before] = await Promise.all([
    inspectFile(host, src, { follow: true, checksum: true, content: task.diff && 'for-diff', uses }),
    inspectFile(host, src, { follow: true, checksum: 'md5', uses }),
    findDest(args, host, task, lastPart(src) || '.'),
  ]);
  if (!source.exists) fail(`Source ${src} not found`);
  if (!source.readable) fail(`Source ${src} not readable`);
  if (source.isFolder) return readRemoteTree(args, source, host, task);
  // /dev/null is the one device allowed as a source, since people copy it to empty a file.
  const isDevice = isNullDevice(source);
  if (source.kind !== 'file' && !isDevice) fail(`Cannot copy invalid source '${src}': not a file`);
  const kept = !args.force && before.exists;
  const result = kept
    ? { msg: 'file already exists', dest: before.realPath, ...fileFields(before.stat) }
    : { src, md5sum, path: undefined };
  return {
    before,
    content: isDevice ? Buffer.alloc(0) : source,
    src,
    mode: source.stat?.mode,
    mtime: source.unknown?.mtime ? 'now' : source.stat?.mtime,
    result,
  };
}
