import {
  arg,
  defineModule,
  fail,
  inspectFile,
  sh,
  type Fields,
  type FileStat,
  type Reader,
  type RemoteFile,
} from 'playbook-runner';
import { checksumAlgorithmArg } from './shared/arguments.ts';
import { statFields, withoutGuesses } from './shared/fields.ts';
import { asOperand } from './shared/paths.ts';

/** Ansible's words for the letters of `lsattr`. */
const FLAG_NAMES: Readonly<Record<string, string>> = {
  A: 'noatime',
  a: 'append',
  c: 'compressed',
  C: 'nocow',
  d: 'nodump',
  D: 'dirsync',
  e: 'extents',
  E: 'encrypted',
  h: 'blocksize',
  i: 'immutable',
  I: 'indexed',
  j: 'journalled',
  N: 'inline',
  s: 'zero',
  S: 'synchronous',
  t: 'notail',
  T: 'blockroot',
  u: 'undelete',
  X: 'compressedraw',
  Z: 'compresseddirty',
};

export default defineModule({
  name: 'stat',
  summary: 'Describe a file, folder or link.',
  args: {
    path: arg.path({ required: true, aliases: ['dest', 'name'], doc: 'What to describe.' }),
    follow: arg.bool({ default: false, doc: 'Describe what a link leads to.' }),
    get_checksum: arg.bool({ default: true, doc: "Add a file's checksum." }),
    checksum_algorithm: checksumAlgorithmArg,
    get_mime: arg.bool({
      default: true,
      aliases: ['mime', 'mime_type', 'mime-type'],
      doc: 'Add its media type, if the host has the file program.',
    }),
    get_attributes: arg.bool({
      default: true,
      aliases: ['attr', 'attributes'],
      doc: 'Add its attributes, if the host has lsattr.',
    }),
    get_selinux_context: arg.bool({ default: false, doc: 'Add its SELinux context.' }),
  },
  returns: {
    stat: 'exists and, if it does: path, mode, size, uid, gid, pw_name, gr_name, isreg, isdir, islnk, lnk_target, lnk_source, atime, mtime, ctime, checksum, mimetype, readable, writeable, executable and more.',
  },
  notes: [
    'A file whose name is written with a final slash does not exist. Ansible fails.',
    'On BusyBox, times are whole seconds.',
  ],
  example: `- stat:
    path: /etc/app.conf
  register: conf
- command: app --init
  when: not conf.stat.exists`,
  readOnly: true,
  async read(args, host): Promise<Fields> {
    const { path, follow, get_attributes: attributes } = args;
    const checksum = args.get_checksum && args.checksum_algorithm;
    const [file, mime] = await Promise.all([
      inspectFile(host, path, { follow, checksum, attributes, uses: ['kind'] }),
      args.get_mime ? mimeOf(host, path) : {},
    ]);
    if (file.parent.closed && !file.exists) fail('Permission denied');
    if (file.parent.blocked && path !== '' && !file.exists) fail('Not a directory');
    if (!file.stat) return { exists: false };
    const isLink = file.kind === 'link';
    const [user = null, role = null, type = null, ...level] = file.stat.context?.split(':') ?? [];
    const fields = {
      exists: true,
      ...statFields(path, file.stat),
      blocks: file.stat.blocks,
      block_size: file.stat.blockSize,
      device_type: deviceNumber(file.stat),
      readable: file.readable,
      writeable: file.writable,
      executable: file.executable,
      lnk_source: isLink ? (await inspectFile(host, path, { follow: true, uses: ['kind'] })).realPath : undefined,
      lnk_target: isLink ? file.link?.target : undefined,
      ...(checksum && file.kind === 'file' && { checksum: file.checksum }),
      ...mime,
      ...(attributes && flagFields(isLink ? undefined : file.flags)),
      selinux_context: args.get_selinux_context
        ? [user, role, type, ...(level.length > 0 ? [level.join(':')] : [])]
        : undefined,
    };
    return withoutGuesses(fields, file.stat);
  },
  plan: (_args, stat) => ({ changes: [], result: { stat } }),
});

async function mimeOf(host: Reader, path: string): Promise<Fields> {
  const name = asOperand(path);
  const script = sh`{ [ -e ${name} ] || [ -L ${name} ]; } && file -b --mime-type --mime-encoding ${name}`;
  const { stdout } = await host.query(script, { ok: 'any', reads: [] });
  const [, mimetype = 'unknown', charset = 'unknown'] = /^(\S+); charset=(\S+)/.exec(stdout) ?? [];
  return { mimetype, charset };
}

function flagFields(flags: RemoteFile['flags']): Fields {
  const letters = flags?.letters ?? '';
  const attributes = letters.split('').flatMap((letter) => FLAG_NAMES[letter] ?? []);
  return { version: flags?.version || null, attributes, attr_flags: letters };
}

/** Combines the major and minor numbers as Linux's `makedev` does. */
function deviceNumber({ special: { major, minor } }: FileStat): number {
  return (minor & 0xff) + major * 0x100 + (minor >> 8) * 0x100000;
}
