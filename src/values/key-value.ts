// Arguments written on one line: `path=/tmp/x mode="0644" owner={{ user }}`.
import { ParseError } from '../errors/error.ts';
import { readEscape } from '../text/escapes.ts';

export interface KeyValue {
  readonly pairs: Map<string, string>;
  /** The words that are not pairs, with their spacing and newlines. */
  readonly rest: string;
}

const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[\\'"abfnrtv])/g;
const TEMPLATE_MARKERS = [
  ['{{', '}}'],
  ['{%', '%}'],
  ['{#', '#}'],
] as const;

/** With `only`, pairs with other keys are left in `rest`, as in a command line. */
export function parseKeyValue(text: string, { only }: { only?: ReadonlySet<string> | undefined } = {}): KeyValue {
  const pairs = new Map<string, string>();
  const rest: string[] = [];
  for (const word of splitArguments(text)) {
    const decoded = word.replace(ESCAPE, (escape) => readEscape(escape) ?? escape);
    const equals = decoded.search(/(?<=[^\\])=/);
    if (equals === -1) rest.push(decoded.includes('=') ? decoded.replaceAll('\\=', '=') : word);
    else if (only && !only.has(decoded.slice(0, equals))) rest.push(word);
    else pairs.set(decoded.slice(0, equals).trim(), unquote(decoded.slice(equals + 1).trim()));
  }
  const spaced = rest.map((word, index) => (index === 0 || /(?:^|\n)$/.test(rest[index - 1]!) ? word : ` ${word}`));
  return { pairs, rest: spaced.join('') };
}

/** Removes one pair of quotes from around the whole text. */
export function unquote(text: string): string {
  return /^(["'])[^]*(?<!\\)\1$/.test(text) ? text.slice(1, -1) : text;
}

/** The quote and the template markers that are open at some point in the text. */
class Enclosure {
  private quote: string | undefined;
  private readonly depths = TEMPLATE_MARKERS.map(() => 0);

  get quoted(): boolean {
    return this.quote !== undefined;
  }

  get opener(): string | undefined {
    return this.quote ?? TEMPLATE_MARKERS.find((_, kind) => this.depths[kind]! > 0)?.[0];
  }

  pass(piece: string): void {
    for (const [quote] of piece.matchAll(/(?<!\\)["']/g)) {
      if (this.quote === undefined) this.quote = quote;
      else if (this.quote === quote) this.quote = undefined;
    }
    for (const [kind, [open, close]] of TEMPLATE_MARKERS.entries()) {
      this.depths[kind] = Math.max(0, this.depths[kind]! + piece.split(open).length - piece.split(close).length);
    }
  }
}

/** Splits at spaces outside quotes and templates. Further spaces, and newlines, stay on the word before them. */
export function splitArguments(text: string): string[] {
  const words: string[] = [];
  const enclosure = new Enclosure();
  const extend = (more: string): number => words.push((words.pop() ?? '') + more);
  const lines = text.split('\n');
  for (const [row, line] of lines.entries()) {
    let continued = false;
    for (const [column, piece] of line.split(' ').entries()) {
      if (piece === '\\' && !enclosure.quoted) continued = true;
      else if (piece !== '' && enclosure.opener === undefined) words.push(piece);
      else if (column > 0) extend(` ${piece}`);
      else if (piece !== '') extend(piece);
      enclosure.pass(piece);
    }
    if (!continued && row < lines.length - 1) extend('\n');
  }
  if (enclosure.opener === undefined) return words;
  throw new ParseError('unbalanced-arguments', `these arguments open ${enclosure.opener} and never close it`, {
    hint: 'Close it, or give the arguments as a mapping. A command can go under "cmd:", where it is not split.',
  });
}
