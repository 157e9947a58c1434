// Configuration files as lists of lines, of which all but the edited ones keep their bytes.
import { decodeText, encodeText, fail, inspectFile, planFile, requireEditable } from 'playbook-runner';
import type { Change, Reader, RemoteFile, WantedFile } from 'playbook-runner';

export interface Line {
  /** Without its ending. */
  readonly text: string;
  /** Left out for a new line, which gets the file's usual one. */
  readonly ending?: string;
}

const BYTE_ORDER_MARK = '\ufeff';

/** Reads a file that need not exist. A link is followed. */
export async function readConfig(host: Reader, path: string, follow = true): Promise<RemoteFile> {
  const file = await inspectFile(host, path, { content: true, follow });
  if (file.parent.closed) fail(`${path} cannot be read: Permission denied`);
  return requireEditable(file);
}

export function linesOf(bytes: Buffer | undefined): Line[] {
  const text = bytes ? decodeText(bytes).replace(/^\ufeff/, '') : '';
  return (text.match(/[^\n]*\n|[^\n]+/g) ?? []).map((line) => {
    const ending = line.endsWith('\r\n') ? '\r\n' : line.endsWith('\n') ? '\n' : '';
    return { text: line.slice(0, line.length - ending.length), ending };
  });
}

/** The edited form of `original`. */
export function bytesOf(lines: readonly Line[], original?: Buffer): Buffer {
  const mark = original?.toString('utf8', 0, 3) === BYTE_ORDER_MARK ? BYTE_ORDER_MARK : '';
  const count = (wanted: string): number => lines.filter(({ ending }) => ending === wanted).length;
  const usual = count('\r\n') > count('\n') ? '\r\n' : '\n';
  const ended = lines.map(
    ({ text, ending }, at) => text + (at === lines.length - 1 ? (ending ?? usual) : ending || usual),
  );
  return encodeText(mark + ended.join(''));
}

/** Writes the lines if they differ from the file's. Without any, a missing file stays missing. */
export function planLines(file: RemoteFile, lines: readonly Line[], wanted: WantedFile = {}): Change[] {
  const content = bytesOf(lines, file.content);
  return content.equals(file.content ?? Buffer.alloc(0)) ? [] : planFile(file, { ...wanted, content });
}

/** A line break in a value would add a line that no later run could find again. */
export function requireOneLine(values: Readonly<Record<string, string | undefined>>): void {
  for (const [name, value] of Object.entries(values)) {
    if (value !== undefined && /[\r\n]/.test(value)) fail(`${name} cannot contain a line break`);
  }
}
