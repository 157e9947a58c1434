import { arg, defineModule, fail, openText, pythonRegex, type Plan } from 'playbook-runner';
import { textDiff } from './shared/diffs.ts';
import { EDIT_NOTES, editArgs, planEdit, readForEdit } from './shared/editing.ts';

export default defineModule({
  name: 'replace',
  summary: 'Replace every match of a regular expression in a file.',
  args: {
    ...editArgs,
    regexp: arg.string({ required: true, doc: 'What to find. ^ and $ match at each line.' }),
    replace: arg.string({ default: '', doc: 'What to put there, with \\1 and \\g<name> for groups.' }),
    after: arg.string({ doc: 'Change only what follows the first match of this. Its dot matches line breaks too.' }),
    before: arg.string({ doc: 'Change only what precedes a match of this. Its dot matches line breaks too.' }),
  },
  returns: { msg: 'How many replacements were made.', backup_file: 'The name of the backup, if one was made.' },
  notes: [
    ...EDIT_NOTES,
    'A pattern that names \\r sees the carriage returns, and so can remove them.',
    'A | in after or before offers whole alternatives. Ansible lets it split the pattern that it makes of the two.',
  ],
  example: `- replace:
    path: /etc/hosts
    regexp: '\\bold\\.example\\.com\\b'
    replace: new.example.com`,
  read: (args, host) => readForEdit(args, host),
  plan(args, remote) {
    const { path, regexp, after, before } = args;
    if (!remote.exists) fail(`Path ${path} does not exist !`, { rc: 257 });
    const file = openText(remote.content, args.encoding, /\\r|\r/.test(regexp));
    const section = sectionOf(file.text, after, before);
    if (!section) {
      const msg = `Pattern for before/after params did not match the given file: ${sectionPattern(after, before)}`;
      return { changes: [], result: { msg, rc: 0 } };
    }
    const [start, end] = section;
    const { text, count } = substitute(file.text.slice(start, end), regexp, args.replace);
    const content = file.save(file.text.slice(0, start) + text + file.text.slice(end));
    const plan = planEdit(args, remote, {
      content,
      msg: `${count} replacements made`,
      fields: (backup) => ({ backup_file: backup, rc: 0 }),
    });
    const diff: Plan['diff'] = (asked) =>
      asked && !remote.content?.equals(content) ? textDiff(path, remote.content, content) : undefined;
    return { ...plan, diff };
  },
});

function substitute(text: string, regexp: string, replacement: string): { text: string; count: number } {
  const regex = pythonRegex(regexp, { multiline: true });
  try {
    return regex.substitute(text, replacement);
  } catch (error) {
    return fail(`Unable to process replace due to error: ${(error as Error).message}`);
  }
}

function sectionPattern(after = '', before = ''): string {
  return `${after}(?P<subsection>.*${after && before ? '?' : ''})${before}`;
}

/** Where the part to be changed starts and ends, or undefined if the file has no such part. */
function sectionOf(text: string, after = '', before = ''): [number, number] | undefined {
  if (!after && !before) return [0, text.length];
  const middle = after && before ? '.*?' : '.*';
  const regex = pythonRegex(`${grouped(after)}(?P<subsection>${middle})(?P<beyond>${before})`, { dotAll: true });
  // Without `after`, a search that failed at the start would only fail again, slowly, at every later offset.
  const match = after ? regex.search(text) : regex.match(text);
  const [section, beyond] = [match?.group('subsection'), match?.group('beyond')];
  if (!match || section === undefined || beyond === undefined) return undefined;
  const end = match.end - beyond.length;
  return [end - section.length, end];
}

/** Wraps a pattern in a group, so that a `|` in it does not split the larger pattern. Inline flags have to stay in front. */
function grouped(pattern: string): string {
  return pattern.replace(/^(\(\?[a-z]+\))?(.*)$/s, '$1(?:$2)');
}
