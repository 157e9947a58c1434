import { arg, defineModule, fail, openText, pythonRegex, splitLines, type ArgsOf } from 'playbook-runner';
import { editArgs, planEdit, readForEdit } from './shared/editing.ts';
import { withNewline } from './shared/lines.ts';

const specs = {
  ...editArgs,
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether the block should be there.' }),
  block: arg.string({
    default: '',
    aliases: ['content'],
    doc: 'The text between the markers. An empty one removes the block.',
  }),
  marker: arg.string({
    default: '# {mark} ANSIBLE MANAGED BLOCK',
    doc: 'The lines around the block, with {mark} for the word that differs.',
  }),
  marker_begin: arg.string({ default: 'BEGIN', doc: 'That word in the first line.' }),
  marker_end: arg.string({ default: 'END', doc: 'That word in the last line.' }),
  insertafter: arg.string({
    doc: 'Put a new block after the last match of this, or at the EOF, which is the default.',
  }),
  insertbefore: arg.string({ doc: 'Put a new block before the last match of this, or at the BOF.' }),
  prepend_newline: arg.bool({ default: false, doc: 'Have a blank line before it, unless it starts the file.' }),
  append_newline: arg.bool({ default: false, doc: 'Have a blank line after it, unless it ends the file.' }),
  create: arg.bool({ default: false, doc: 'Create the file and its folders if they are missing.' }),
};

type Args = ArgsOf<typeof specs>;

export default defineModule({
  name: 'blockinfile',
  summary: 'Keep a block of lines between two markers in a file.',
  args: specs,
  exclusive: [['insertbefore', 'insertafter']],
  returns: { msg: 'What was done.', backup_file: 'The name of the backup, if one was made.' },
  notes: [
    'A block whose lines end in CRLF is found and keeps them, and so does a marker after a byte order mark. Ansible adds a second block.',
    'A file that does not end in a line break is not changed by removing a block that it does not have, and a marker on its last line counts.',
  ],
  example: `- blockinfile:
    path: /etc/hosts
    marker: '# {mark} databases'
    block: |
      192.0.2.10 db1
      192.0.2.11 db2`,
  read: (args, host) => readForEdit(args, host),
  plan(args, before) {
    if (!before.exists && !args.create) fail(`Path ${args.path} does not exist !`, { rc: 257 });
    if (!before.exists && args.state === 'absent')
      return { changes: [], result: { msg: `File ${args.path} not present` } };
    // As in Ansible a new block ends its lines with LF in any file, but one that has come to have CRLF is still found.
    const raw = openText(before.content, args.encoding, true);
    const hasCrlf = raw.text.includes(`${markerLine(args, args.marker_begin)}\r\n`);
    const file = hasCrlf ? openText(before.content, args.encoding) : raw;
    const block = args.state === 'present' ? args.block : '';
    const content = file.save(putBlock(file.text, block, args));
    const msg = before.exists ? `Block ${block ? 'inserted' : 'removed'}` : 'File created';
    return planEdit(args, before, { content, msg, fields: (backup) => ({ backup_file: backup }) });
  },
});

function markerLine({ marker }: Args, mark: string): string {
  return marker.split('{mark}').join(mark);
}

function putBlock(text: string, block: string, args: Args): string {
  const lines = splitLines(text);
  const markers = [args.marker_begin, args.marker_end].map((mark) => `${markerLine(args, mark)}\n`);
  const found = markers.map((marker) => lines.findLastIndex((line) => withNewline(line) === marker));
  const start = found.includes(-1) ? insertionLine(text, lines, args) : Math.min(...found);
  const above = lines.slice(0, start).join('');
  const below = lines.slice(found.includes(-1) ? start : Math.max(...found) + 1);
  const isPresent = args.state === 'present';
  const gapAbove = isPresent && args.prepend_newline && start > 0 && lines[start - 1] !== '\n';
  const gapBelow = isPresent && args.append_newline && below.length > 0 && below[0] !== '\n';
  const inserted =
    (gapAbove ? '\n' : '') + (block && markers[0] + withNewline(block) + markers[1]) + (gapBelow ? '\n' : '');
  return (above && inserted ? withNewline(above) : above) + inserted + below.join('');
}

/** The number of lines that go before a new block. */
function insertionLine(text: string, lines: readonly string[], { insertafter, insertbefore }: Args): number {
  if (insertbefore === 'BOF') return 0;
  const pattern = insertafter ?? insertbefore;
  if (pattern === undefined || insertafter === 'EOF') return lines.length;
  const regex = pythonRegex(pattern);
  const after = insertafter === undefined ? 0 : 1;
  if (!/^\(\?[a-z]*m[a-z]*\)/.test(pattern)) {
    const last = lines.findLastIndex((line) => regex.search(line) !== undefined);
    return last < 0 ? lines.length : last + after;
  }
  // A pattern that starts with (?m) may span lines, and its first match counts.
  const match = regex.search(text);
  if (!match) return lines.length;
  return Math.min(lines.length, text.slice(0, after ? match.end : match.start).split('\n').length - 1 + after);
}
