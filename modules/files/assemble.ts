import fs from 'node:fs';
import {
  arg,
  checksumOf,
  defineModule,
  encodeText,
  fail,
  fileArgs,
  inspectFile,
  planFile,
  pythonRegex,
} from 'playbook-runner';
import type { Plan, Reader, Task } from 'playbook-runner';
import { backupArg, usedBy, validateArg } from './shared/arguments.ts';
import { FILE_RETURNS, planDescribed } from './shared/fields.ts';
import { inside, listWhole } from './shared/paths.ts';
import { md5Of } from './shared/copying.ts';
import { stateDiff, writtenDiff } from './shared/diffs.ts';
import { withNewline } from './shared/lines.ts';
import { planOwnAttributes } from './shared/unfollowed.ts';

export default defineModule({
  name: 'assemble',
  summary: 'Join the files of a folder, in the order of their names, into one file.',
  args: {
    src: arg.string({ required: true, doc: 'The folder of fragments.' }),
    dest: arg.path({ required: true, doc: 'The file to write.' }),
    remote_src: arg.bool({ default: true, doc: 'src is on the host, not on the controller.' }),
    regexp: arg.string({ doc: 'Take only the fragments whose names match this.' }),
    ignore_hidden: arg.bool({ default: false, doc: 'Leave out names that start with a dot.' }),
    delimiter: arg.string({ doc: 'A line to put between fragments. \\n and its kin are understood.' }),
    decrypt: arg.bool({ default: true, doc: 'Decrypt fragments on the controller that are vaults.' }),
    backup: backupArg,
    validate: validateArg,
    ...fileArgs,
  },
  returns: { dest: 'The file.', checksum: 'The SHA-1 of its content.', ...FILE_RETURNS },
  notes: [
    'The fragments are joined on the controller, and must fit in its memory.',
    'A dest that is a folder is an error. Without remote_src, Ansible writes a file called src there.',
  ],
  example: `- assemble:
    src: /etc/app/conf.d
    dest: /etc/app/app.conf
    regexp: '\\.conf$'`,
  async read(args, host, task) {
    const { regexp, owner, group, attributes } = args;
    const wants = (name: string): boolean =>
      !(args.ignore_hidden && name.startsWith('.')) &&
      (regexp === undefined || pythonRegex(regexp).search(name) !== undefined);
    const src = args.remote_src ? await host.expand(args.src) : task.findFile(args.src, 'files');
    const [fragments, before] = await Promise.all([
      args.remote_src ? remoteFragments(host, src, wants) : localFragments(task, src, wants, args.decrypt),
      inspectFile(host, args.dest, {
        follow: args.remote_src,
        checksum: true,
        content: task.diff && 'for-diff',
        owner,
        group,
        attributes,
        uses: usedBy(args, 'content'),
      }),
    ]);
    return { src, before, content: join(fragments, args.delimiter, args.remote_src) };
  },
  plan(args, { src, before, content }) {
    if (before.isFolder) fail(`${args.dest} is a directory`, { path: args.dest });
    const sums = { checksum: checksumOf(content), md5sum: md5Of(content) };
    // As in Ansible, with remote_src a link is compared by what it leads to, and is replaced by a file with the attributes of that.
    const isSame = before.kind === 'file' && before.checksum === sums.checksum;
    const changes = isSame
      ? planOwnAttributes(before, args)
      : planFile({ ...before, realPath: before.path }, { ...args, content });
    const result = { src, dest: args.dest, ...sums, msg: args.remote_src ? 'OK' : undefined };
    const diff: Plan['diff'] = (asked) => {
      if (!asked || args.remote_src) return undefined;
      return isSame ? stateDiff(args.dest, changes) : writtenDiff(before, content);
    };
    return { ...planDescribed(changes, before.link?.stat ?? before.stat, result), diff };
  },
});

async function remoteFragments(host: Reader, src: string, wants: (name: string) => boolean): Promise<Buffer[]> {
  const [folder, names] = await Promise.all([
    inspectFile(host, src, { follow: true, uses: ['kind'] }),
    listWhole(host, src, { depth: 1 }),
  ]);
  if (!folder.isFolder) fail(`Source (${src}) ${folder.exists ? 'is not a directory' : 'does not exist'}`);
  const files = await Promise.all(
    names
      .filter(wants)
      .map((name) => inspectFile(host, inside(src, name), { content: true, uses: ['kind', 'content'] })),
  );
  return files.flatMap(({ content }) => (content ? [content] : []));
}

function localFragments(task: Task, src: string, wants: (name: string) => boolean, decrypt: boolean): Buffer[] {
  if (!fs.statSync(src).isDirectory()) fail(`Source (${src}) is not a directory`);
  const paths = fs
    .readdirSync(src)
    .sort()
    .filter(wants)
    .map((name) => inside(src, name));
  const files = paths.filter((path) => fs.statSync(path, { throwIfNoEntry: false })?.isFile());
  return files.map((path) => (decrypt ? task.readFile(path) : fs.readFileSync(path)));
}

const NEWLINE = Buffer.from('\n');
const ESCAPES: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t', '\\': '\\', '"': '"', "'": "'" };

/** Decodes Python's backslash escapes, which Ansible allows in `delimiter`. */
function unescape(text: string): string {
  return text.replace(
    /\\(?:(x[\da-fA-F]{2}|u[\da-fA-F]{4})|([0-7]{1,3})|(.))/g,
    (whole, hex?: string, octal?: string, letter: string = '') => {
      if (hex) return String.fromCharCode(parseInt(hex.slice(1), 16));
      return octal ? String.fromCharCode(parseInt(octal, 8)) : (ESCAPES[letter] ?? whole);
    },
  );
}

function join(fragments: readonly Buffer[], delimiter: string | undefined, onHost: boolean): Buffer {
  // On the controller, Ansible adds a line break even to a delimiter that ends in one.
  const line = (text: string): string => (onHost ? withNewline(text) : `${text}\n`);
  const between = encodeText(delimiter ? line(unescape(delimiter)) : '');
  const parts = fragments.flatMap((fragment, index) => {
    if (index === fragments.length - 1) return [fragment];
    return fragment.at(-1) === NEWLINE[0] ? [fragment, between] : [fragment, NEWLINE, between];
  });
  return Buffer.concat(parts);
}
