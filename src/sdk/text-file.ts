// A file opened for editing. Editors see plain lines; its byte order mark and line endings are put back on saving.
import type { RemoteFile } from '../host/files/inspect.ts';
import { codecFor } from './encodings.ts';
import { fail } from '../operations/failure.ts';

export interface TextFile {
  /** With plain line feeds. */
  readonly text: string;
  /** Puts back the line endings and the byte order mark. */
  save(edited: string): Buffer;
}

/** Each line keeps its line feed; the last may have none. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/**
 * Fails unless a file that was inspected with its content is regular or absent. One that is masked, by a link to
 * /dev/null, reads as empty.
 */
export function requireEditable(file: RemoteFile): RemoteFile {
  if (file.kind === 'character' && file.realPath === '/dev/null') return { ...file, content: Buffer.alloc(0) };
  if (file.exists && !file.content && !file.link?.dangling) fail(`${file.path} is a ${file.kind}, not a regular file`);
  return file;
}

/** With `raw`, carriage returns stay in the text, for an edit that is about them. */
export function openText(bytes: Buffer | undefined, encoding = 'utf-8', raw = false): TextFile {
  const codec = codecFor(encoding, bytes);
  const whole = codec.decode(bytes ?? Buffer.alloc(0));
  const mark = whole.startsWith('\ufeff') ? '\ufeff' : '';
  const original = whole.slice(mark.length);
  const text = raw ? original : original.replaceAll('\r\n', '\n');
  return {
    text,
    save: (edited) => codec.encode(mark + (text === original ? edited : restoreEndings(original, edited))),
  };
}

/** A line that is still there, or was changed in place, keeps its ending. A new one gets the file's usual ending. */
function restoreEndings(original: string, edited: string): string {
  const old = splitLines(original);
  const plain = old.map((line) => line.replace(/\r\n$/, '\n'));
  const lines = splitLines(edited);
  const whole = old.filter((line) => line.endsWith('\n'));
  const usual = whole.filter((line) => line.endsWith('\r\n')).length * 2 >= whole.length ? '\r\n' : '\n';
  const endLike = (line: string, model = ''): string => {
    const ending = /\r?\n$/.exec(model)?.[0] ?? usual;
    return ending === '\n' ? line : line.replace(/\r?\n$/, ending);
  };

  const most = Math.min(old.length, lines.length);
  let [head, tail] = [0, 0];
  while (head < most && lines[head] === plain[head]) head++;
  while (head + tail < most && lines.at(-1 - tail) === plain.at(-1 - tail)) tail++;
  const survivors = new Map<string, string[]>();
  for (let at = old.length - tail - 1; at >= head; at--) {
    if (!survivors.get(plain[at]!)?.push(old[at]!)) survivors.set(plain[at]!, [old[at]!]);
  }
  const middle = lines.slice(head, lines.length - tail).map((line, offset) => {
    const at = head + offset;
    if (lines.length !== old.length) return survivors.get(line)?.pop() ?? endLike(line);
    return line === plain[at] ? old[at]! : endLike(line, old[at]);
  });
  return [...old.slice(0, head), ...middle, ...old.slice(old.length - tail)].join('');
}
