import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { arg, defineModule, inspectFile, sh } from 'playbook-runner';
import { withBasicPath } from '../shared/basic-path.ts';
import { FILE_RETURNS, fileFields } from './shared/fields.ts';
import { absolute, inside } from './shared/paths.ts';

export default defineModule({
  name: 'tempfile',
  summary: 'Create a private temporary file or folder. It is not removed for you.',
  args: {
    state: arg.choice(['file', 'directory'], { default: 'file', doc: 'Which to create.' }),
    path: arg.path({ doc: "The folder to create it in. The default is the host's TMPDIR, or /tmp." }),
    prefix: arg.string({ default: 'ansible.', doc: 'The start of its name.' }),
    suffix: arg.string({ default: '', doc: 'The end of its name.' }),
  },
  returns: { path: 'What was created.', ...FILE_RETURNS },
  example: `- tempfile:
    state: directory
    suffix: .build
  register: workspace`,
  async run({ state, path: given, prefix, suffix }, host) {
    const usual = sh`for place in "$TMPDIR" "$TEMP" "$TMP" /tmp /var/tmp .; do [ -d "$place" ] && [ -w "$place" ] && break; done; printf %s "$place"`;
    const folder = await absolute(host, given ?? (await host.query(usual)).stdout);
    const path = posix.normalize(inside(folder, prefix + randomBytes(4).toString('hex') + suffix));
    await host.run(sh`umask 077; ${state === 'file' ? sh`set -C; true >${path}` : withBasicPath(sh`mkdir ${path}`)}`);
    return { result: { changed: true, path, ...fileFields((await inspectFile(host, path)).stat) } };
  },
});
