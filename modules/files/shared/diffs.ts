// The `diff` of a result, in the shapes that Ansible's file modules give it.
import { Data, type Change, type Content, type Fields, type RemoteFile } from 'playbook-runner';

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

/** The `diff` of the `file` module. `known` is what the changes do not tell of each side. */
export function stateDiff(path: string, changes: readonly Change[], known?: { before: Fields; after: Fields }): Fields {
  const { before, after } = attributeSides(changes, path) ?? {};
  const side = (fields: Fields): Fields => {
    const times = ['atime', 'mtime'].filter((name) => fields[name] === 'now');
    return { path, ...fields, ...Object.fromEntries(times.map((name) => [name, Data.float(Date.now() / 1000)])) };
  };
  return { before: side({ ...before, ...known?.before }), after: side({ ...after, ...known?.after }) };
}

/** Ansible's limit, above which `inspectFile` reads no content for a diff either. */
const MAX_DIFF_BYTES = 104_448;

/** The `diff` of a file that `copy`, `template` or `assemble` writes. `source` names where the content comes from. */
export function writtenDiff(file: RemoteFile, content: Content, source = file.realPath): Fields {
  const side = (end: 'dst' | 'src', bytes: Buffer | undefined, fields: (text: string) => Fields): Fields => {
    if (!bytes || bytes.length > MAX_DIFF_BYTES) return { [`${end}_larger`]: MAX_DIFF_BYTES };
    return bytes.includes(0) ? { [`${end}_binary`]: 1 } : fields(bytes.toString());
  };
  const before = (text: string): Fields => ({ before_header: file.realPath, before: text });
  return {
    ...(file.kind === 'file' ? side('dst', file.content, before) : { before: '' }),
    ...side('src', Buffer.isBuffer(content) ? content : undefined, (after) => ({ after_header: source, after })),
  };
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
