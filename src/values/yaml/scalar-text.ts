// The few scalars to which the library gives another text than Ansible's YAML 1.1 does are read again here:
// - U+2028 and U+2029 end a line, but stay where a newline would be folded away. The library is given newlines for them.
// - It drops an empty line after an escaped line break, and a last line of spaces in a block such as `|2`.
// - It ends a block with a newline even where the file has none to give it.
import { CST, type Document, visit } from 'yaml';

const SEPARATOR = /[\u2028\u2029]/;
const BREAK = String.raw`(?:\r\n|\r(?!\n)|[\n\x85\u2028\u2029])`;
const BREAKS = String.raw`(?:${BREAK}[ \t]*)+`;
const MISREAD = new RegExp(String.raw`${SEPARATOR.source}|\\${BREAK}[ \t]*${BREAK}|[|>][-+]?\d`);

export function mayBeMisread(text: string): boolean {
  return MISREAD.test(text) || (!text.endsWith('\n') && /[|>]/.test(text));
}

/** The documents must have been composed with `keepSourceTokens`. */
export function rereadScalars(documents: readonly Document.Parsed[], text: string): void {
  for (const document of documents) {
    visit(document, {
      Scalar(_, node) {
        const [token, [start, end]] = [node.srcToken, node.range!];
        const written = text.slice(start, end);
        if (token?.type === 'block-scalar')
          node.source = blockText(text, start, node === document.contents ? -1 : token.indent);
        else if (CST.isScalar(token) && MISREAD.test(written)) node.source = flowText(token, written);
      },
    });
  }
}

function breaksIn(text: string): string[] {
  return (text.match(new RegExp(BREAK, 'g')) ?? []).map((one) => (SEPARATOR.test(one) ? one : '\n'));
}

function flowText(token: CST.FlowScalar, written: string): string {
  const hasEscapes = token.type === 'double-quoted-scalar';
  const parts = new RegExp(String.raw`${hasEscapes ? String.raw`\\${BREAKS}|\\.|` : ''}[ \t]*${BREAKS}`, 'g');
  const source = written.replace(parts, (part) => {
    const [first, ...others] = breaksIn(part);
    if (first === undefined) return part;
    const kept = part.startsWith('\\') || first === '\n' ? others : [first, ...others];
    // No file has a NUL, so one can stand for a newline that is not to be folded again.
    return kept.join('').replaceAll('\n', hasEscapes ? '\\n' : '\0') || (part.startsWith('\\') ? '' : ' ');
  });
  const { value } = CST.resolveAsScalar({ ...token, source }, false);
  return hasEscapes ? value : value.replaceAll('\0', '\n');
}

/** `start` is at its `|` or `>`. `outer` is the column of the list or dict that holds it, or -1 if none does. */
function blockText(text: string, start: number, outer: number): string {
  const line = new RegExp(String.raw`( *)([^\n\r\x85\u2028\u2029]*)(${BREAK}?)`, 'y');
  line.lastIndex = start;
  const [header] = /^\S*/.exec(line.exec(text)![2]!)!;
  const given = /\d/.exec(header);
  let indent = given ? Math.max(outer, 0) + Number(given[0]) : undefined;
  let [content, breaks, mayFold] = ['', [] as string[], false];
  while (line.lastIndex < text.length) {
    const [, spaces = '', rest, lineBreak = ''] = line.exec(text)!;
    if (rest) indent ??= Math.max(spaces.length, outer + 1);
    if (rest && (spaces.length < indent! || (!spaces && /^(---|\.\.\.)(\s|$)/.test(rest)))) break;
    const added = indent === undefined ? '' : spaces.slice(indent) + rest;
    if (added) {
      const folds: boolean = header.startsWith('>') && !/^[ \t]/.test(added);
      content += (mayFold && folds && breaks[0] === '\n' ? breaks.slice(1).join('') || ' ' : breaks.join('')) + added;
      [breaks, mayFold] = [[], folds];
    }
    breaks.push(...breaksIn(lineBreak));
  }
  const kept = header.includes('+') ? breaks : header.includes('-') || !content ? [] : breaks.slice(0, 1);
  return content + kept.join('');
}
