import {
  arg,
  defineModule,
  fail,
  openText,
  pythonRegex,
  splitLines,
  type ArgsOf,
  type Plan,
  type RemoteFile,
} from 'playbook-runner';
import { EDIT_NOTES, editArgs, planEdit, readForEdit } from './shared/editing.ts';
import { withNewline } from './shared/lines.ts';

const specs = {
  ...editArgs,
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether the line should be there.' }),
  line: arg.string({ aliases: ['value'], doc: 'The line.' }),
  regexp: arg.string({
    aliases: ['regex'],
    doc: 'Finds the line to replace, which is the last match, or all lines to remove.',
  }),
  search_string: arg.string({ doc: 'Like regexp, but plain text.' }),
  backrefs: arg.bool({
    default: false,
    doc: 'Fill in \\1 and \\g<name> from regexp, and add nothing if it does not match.',
  }),
  insertafter: arg.string({ doc: 'Put a new line after the last match of this, or at the EOF, which is the default.' }),
  insertbefore: arg.string({ doc: 'Put a new line before the last match of this, or at the BOF.' }),
  firstmatch: arg.bool({ default: false, doc: 'Take the first match instead of the last.' }),
  create: arg.bool({ default: false, doc: 'Create the file and its folders if they are missing.' }),
};

type Args = ArgsOf<typeof specs>;

export default defineModule({
  name: 'lineinfile',
  summary: 'Make sure that a file has a line, or does not have it.',
  args: specs,
  exclusive: [
    ['insertbefore', 'insertafter'],
    ['regexp', 'search_string'],
  ],
  returns: {
    msg: 'What was done.',
    backup: 'The name of the backup, if one was made.',
    found: 'How many lines were removed.',
  },
  notes: [
    ...EDIT_NOTES,
    'A line inserted after a last line that has no line break starts a line of its own; Ansible joins the two.',
  ],
  example: `- lineinfile:
    path: /etc/ssh/sshd_config
    regexp: '^#?PermitRootLogin'
    line: PermitRootLogin no
    validate: /usr/sbin/sshd -t -f %s`,
  read: (args, host) => readForEdit(args, host),
  plan(args, before, task) {
    if (args.backrefs && args.search_string !== undefined)
      fail('parameters are mutually exclusive: backrefs|search_string');
    const sought = args.regexp === undefined ? 'search string' : 'regular expression';
    if ((args.regexp ?? args.search_string) === '')
      task.warn(`The ${sought} is an empty string, so every line matches.`);
    return args.state === 'present' ? planPresent(args, before) : planAbsent(args, before);
  },
});

const backupField = (backup = ''): { backup: string } => ({ backup });

function planPresent(args: Args, before: RemoteFile): Plan {
  if (args.backrefs && args.regexp === undefined) fail('regexp is required with backrefs=true');
  if (args.line === undefined) fail('line is required with state=present');
  if (!before.exists && !args.create) fail(`Destination ${args.path} does not exist !`, { rc: 257 });
  const file = openText(before.content, args.encoding, mentionsCarriageReturn(args));
  const lines = splitLines(file.text);
  const msg = putLine(lines, args.line, args);
  return planEdit(args, before, { content: msg ? file.save(lines.join('')) : undefined, msg, fields: backupField });
}

function planAbsent(args: Args, before: RemoteFile): Plan {
  const { line } = args;
  const matches = searchFor(args) ?? (line === undefined ? undefined : (text: string): boolean => bare(text) === line);
  if (!matches) fail('one of line, search_string, and regexp must say which lines to remove');
  if (!before.exists) return { changes: [], result: { msg: 'file not present' } };
  const file = openText(before.content, args.encoding, mentionsCarriageReturn(args));
  const lines = splitLines(file.text);
  const kept = lines.filter((text) => !matches(text));
  const found = lines.length - kept.length;
  const content = found > 0 ? file.save(kept.join('')) : undefined;
  return planEdit(args, before, {
    content,
    msg: `${found} line(s) removed`,
    fields: (backup) => ({ ...backupField(backup), found }),
  });
}

function mentionsCarriageReturn({ line, regexp, search_string }: Args): boolean {
  return `${line}${search_string}${regexp}`.includes('\r') || (regexp?.includes('\\r') ?? false);
}

function searchFor({
  regexp,
  search_string,
}: Pick<Partial<Args>, 'regexp' | 'search_string'>): ((text: string) => boolean) | undefined {
  if (search_string !== undefined) return (text) => text.includes(search_string);
  const regex = regexp === undefined ? undefined : pythonRegex(regexp);
  return regex && ((text) => regex.search(text) !== undefined);
}

const bare = (text: string): string => text.replace(/\r?\n$/, '');

/** Edits `lines`, and returns the result's `msg`. */
function putLine(lines: string[], line: string, args: Args): string {
  const { insertafter, insertbefore, firstmatch, backrefs } = args;
  const find = (test: ((text: string) => boolean) | undefined): number => {
    if (!test) return -1;
    return firstmatch ? lines.findIndex(test) : lines.findLastIndex(test);
  };
  const isLine = (text: string): boolean => bare(text) === line.replace(/\r$/, '');
  const atStart = insertafter === 'BOF' || insertbefore === 'BOF';
  const anchorPattern =
    atStart || insertafter === 'EOF' ? undefined : ((insertafter || undefined) ?? (insertbefore || undefined));
  const anchor = find(searchFor({ regexp: anchorPattern }));
  const match = find(searchFor(args));
  // With `firstmatch`, the line itself is sought only up to the first match of `insertafter` or `insertbefore`.
  const searched = firstmatch && anchor >= 0 ? lines.slice(0, anchor + 1) : lines;
  const at = match >= 0 ? match : searched.findLastIndex(isLine);
  if (at >= 0) {
    const wanted = withNewline(
      backrefs && match >= 0 ? pythonRegex(args.regexp!).search(lines[at]!)!.expand(line) : line,
    );
    if (lines[at] === wanted) return '';
    lines[at] = wanted;
    return 'line replaced';
  }
  if (backrefs) return '';
  const place = atStart ? 0 : anchor < 0 ? lines.length : anchor + (insertafter ? 1 : 0);
  if (!atStart && insertafter && isLine(lines[place] ?? '\0')) return '';
  if (place > 0) lines[place - 1] = withNewline(lines[place - 1]!);
  lines.splice(place, 0, `${line}\n`);
  return 'line added';
}
