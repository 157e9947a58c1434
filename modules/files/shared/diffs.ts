// The `diff` of a result, in the shapes that Ansible's file modules give it.
import type { Change, Fields, RemoteFile } from 'playbook-runner';

/** What changes about the file at `path`, apart from its text, or undefined if nothing does. */
function attributeSides(
  changes: readonly Change[],
  path: string | undefined,
): { before: Fields; after: Fields } | undefined {
  const adjustments = changes.filter(({ after }) => typeof after === 'object');
  if (adjustments.length === 0) return undefined;
  const side = (name: 'before' | 'after'): Fields =>
    Object.assign({}, ...adjustments.map((change) => change[name]), { path }) as Fields;
  return { before: side('before'), after: side('after') };
}

/** The `diff` of the `file` module. */
export function stateDiff(path: string, changes: readonly Change[]): Fields {
  return attributeSides(changes, path) ?? { before: { path }, after: { path } };
}

/** The `diff` of `copy` and `template` for a file that is written. */
export function writtenDiff({ exists }: RemoteFile, { subject, before, after, note }: Change): Fields[] {
  const replaced = exists && note === undefined ? subject : undefined;
  return [{ before_header: replaced, before, after_header: subject, after, prepared: note }];
}

export function textDiff(header: string, before: Buffer | undefined, after: Buffer | undefined): Fields {
  return { before: before?.toString() ?? '', after: after?.toString() ?? '', ...headers(header) };
}

/** The diff of a file's text: the first of two in the `diff` of `lineinfile` and `blockinfile`, and the whole `diff` of `ini_file`. */
export function contentDiff(file: RemoteFile, edited: Buffer | undefined, asked: boolean): Fields {
  const before = asked ? file.content : undefined;
  return textDiff(`${file.path} (content)`, before, asked ? (edited ?? before) : undefined);
}

export function attributesDiff({ path }: RemoteFile, changes: readonly Change[]): Fields {
  return { ...attributeSides(changes, undefined), ...headers(`${path} (file attributes)`) };
}

function headers(header: string): Fields {
  return { before_header: header, after_header: header };
}
