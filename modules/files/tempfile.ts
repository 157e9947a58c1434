import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import {
  applyChanges,
  arg,
  defineModule,
  fail,
  foreseeFiles,
  inspectFile,
  sh,
  type ArgsOf,
  type Reader,
} from 'playbook-runner';
import { FILE_RETURNS, fileFields } from './shared/fields.ts';
import { absolute, inside } from './shared/paths.ts';

const specs = {
  state: arg.choice(['file', 'directory'], { default: 'file', doc: 'Which to create.' }),
  path: arg.path({ doc: "The folder to create it in. The default is the host's TMPDIR, or /tmp." }),
  prefix: arg.string({ default: 'ansible.', doc: 'The start of its name.' }),
  suffix: arg.string({ default: '', doc: 'The end of its name.' }),
};

export default defineModule({
  name: 'tempfile',
  summary: 'Create a private temporary file or folder. It is not removed for you.',
  args: specs,
  returns: { path: 'What was created.', ...FILE_RETURNS },
  example: `- tempfile:
    state: directory
    suffix: .build
  register: workspace`,
  declaresChanges: true,
  async preview(args, host) {
    const forecast = host.forecast!;
    const [path, { uid, gid }] = await Promise.all([pathFor(args, forecast.standInName(), host), host.account()]);
    const folder = await inspectFile(host, posix.dirname(path), { uses: [] });
    if (!folder.isFolder && !folder.unknown?.kind) fail(`${folder.path} is not a directory`);
    const made = args.state === 'file' ? { mode: 0o600, content: Buffer.alloc(0) } : { mode: 0o700 };
    const file = { path, kind: args.state, owner: String(uid), group: String(gid), ...made };
    await foreseeFiles({ forecast, host }, { brings: [file] });
    return { command: `create a temporary ${args.state} in ${folder.path}`, result: { changed: true, path } };
  },
  async run(args, host, task) {
    const { state } = args;
    const path = await pathFor(args, randomBytes(4).toString('hex'), host);
    const apply = sh`umask 077; ${state === 'file' ? sh`set -C; true >${path}` : sh`mkdir ${path}`}`;
    const undo = [{ subject: path, members: [], temporary: true }];
    await applyChanges([{ subject: path, apply, undo }], host, task).catch(async (error: unknown) => {
      const folder = await inspectFile(host, posix.dirname(path), { follow: true, uses: [] });
      if (folder.isFolder) throw error;
      fail(`${folder.exists ? '[Errno 20] Not a directory' : '[Errno 2] No such file or directory'}: '${path}'`);
    });
    return { result: { changed: true, path, ...fileFields((await inspectFile(host, path)).stat) } };
  },
});

async function pathFor({ path, prefix, suffix }: ArgsOf<typeof specs>, name: string, host: Reader): Promise<string> {
  const usual = sh`for place in "$TMPDIR" "$TEMP" "$TMP" /tmp /var/tmp .; do [ -d "$place" ] && [ -w "$place" ] && break; done; printf %s "$place"`;
  const folder = await absolute(host, path ?? (await host.query(usual, { reads: [] })).stdout);
  return posix.normalize(inside(folder, prefix + name + suffix));
}
