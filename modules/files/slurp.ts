import { arg, decodeText, defineModule, fail, inspectFile, sh, type RemoteFile } from 'playbook-runner';
import { asOperand, isNullDevice } from './shared/paths.ts';

const UNREADABLE = 3;

export default defineModule({
  name: 'slurp',
  summary: 'Read a file from the host.',
  args: {
    src: arg.path({ required: true, aliases: ['path'], doc: 'The file.' }),
    armor: arg.bool({ default: true, doc: 'Give the content in Base64. Without it, the content is text.' }),
  },
  returns: {
    content: 'Its bytes in Base64, or its text.',
    encoding: 'base64, or without `armor` utf-8.',
    source: 'Its path.',
  },
  example: `- slurp:
    src: /etc/machine-id
  register: machine
- debug:
    msg: '{{ machine.content | b64decode | trim }}'`,
  readOnly: true,
  async read({ src }, host) {
    // In a plan the file may not be written yet, so that only an inspection can read it.
    const planned =
      host.forecast && (await inspectFile(host, src, { content: true, follow: true, uses: ['kind', 'content'] }));
    if (planned) return planned.content ?? explainUnreadable(planned);
    const path = asOperand(src);
    const script = sh`[ -r ${path} ] && [ -f ${path} ] || exit ${UNREADABLE}; cat ${path}`;
    const { rc, bytes } = await host.query(script, { ok: [0, UNREADABLE] }).catch((error: { code?: string }) => {
      if (error.code !== 'output-too-large') throw error;
      fail(`${src} is larger than 64 MiB, the limit for slurp`, {}, 'Use fetch to get it.');
    });
    return rc === 0 ? bytes : explainUnreadable(await inspectFile(host, src, { follow: true }));
  },
  plan: ({ src, armor }, bytes) => ({
    changes: [],
    result: {
      content: armor ? bytes.toString('base64') : decodeText(bytes),
      source: src,
      encoding: armor ? 'base64' : 'utf-8',
    },
  }),
});

function explainUnreadable(file: RemoteFile): Buffer {
  const src = file.path;
  if (isNullDevice(file)) return Buffer.alloc(0);
  if (file.isFolder) fail(`Source is a directory and must be a file: ${src}`);
  if (file.exists && file.kind !== 'file') fail(`${src} is a ${file.kind}, not a regular file`);
  fail(file.exists || file.parent.closed ? `File is not readable: ${src}` : `File not found: ${src}`);
}
