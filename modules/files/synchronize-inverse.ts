// How a transfer is taken back. A dry run tells which files it will touch.
import { decodeText, encodeText, type Inverse } from 'playbook-runner';

/** Options that choose files, set the attributes that undo restores, or tune the transfer. */
const KNOWN =
  /^(?:[^-]|-[acdhiklmnoprtuvxzCDEFGHIJLORSW0g]+$|-[ef]|--(?:archive|bwlimit|checksum|chmod|chown|compress|contimeout|copy-(?:links|dirlinks|unsafe)|cvs-|del|dirs|exclude|executab|existing|files-from|filter|force|from0|group|hard-links|human|ignore-|include|inplace|itemize|links|max-|min-|mkpath|no-(?!i$|itemize)|numeric-|omit-|one-file|owner|perms|port|progress|protect-|prune-|recursive|relative|rsh|rsync-path|safe-|size-only|sparse|stats|timeout|times|update|usermap|verbose|whole-))/;

/** Those of a task's `rsync_opts` that may change more than a dry run lists, such as `--backup` or `--acls`. */
export function unknownOptions(options: readonly string[]): string[] {
  return options.filter((option) => !KNOWN.test(option)).map((option) => option.split('=')[0]!);
}

/** `lines` are those of the dry run, as `%i %n%L` prints them. */
export function unsynchronize(dest: string, lines: readonly string[], options: readonly string[]): Inverse[] {
  return [
    { subject: dest, members: lines.flatMap(namesIn).map(unescaped) },
    ...unknownOptions(options).map((option) => ({
      subject: `the option ${option}`,
      irreversible: 'it may change more than rsync lists',
    })),
  ];
}

/** A link's name is followed by an arrow and its target, but a name may hold an arrow too. */
function namesIn(line: string): string[] {
  const text = line.slice('YXcstpoguax '.length);
  const arrows = /^(?:.L|h)/.test(line) ? [...text.matchAll(/ [-=]> /g)] : [];
  return arrows.length > 0 ? arrows.map(({ index }) => text.slice(0, index)) : [text];
}

function unescaped(name: string): string {
  const bytes = encodeText(name).toString('latin1');
  const byteOf = (_: string, octal: string): string => String.fromCharCode(parseInt(octal, 8));
  return decodeText(Buffer.from(bytes.replace(/\\#([0-7]{3})/g, byteOf), 'latin1'));
}
