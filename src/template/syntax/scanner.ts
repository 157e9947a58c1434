// Splits a template into the tokens that Nunjucks's parser reads. Comments, `raw` and whitespace control end here.
import lexer, { type Token } from 'nunjucks/src/lexer.js';
import { remember } from '../../values/remember.ts';
import { stripText, WHITESPACE } from '../python/strings.ts';
import type { Options } from './options.ts';
import type { Origin } from './origin.ts';
import { LINE_END, TagScanner } from './tag-scanner.ts';

const SPACES = `[${WHITESPACE}]*`;
const NEWLINE = String.raw`(?:\r\n?|\n)`;

type Patterns = Record<'opening' | 'variableEnd' | 'blockEnd' | 'commentEnd' | 'rawStart' | 'rawEnd', RegExp>;

const patternsByOptions = new WeakMap<Options, Patterns>();

function quote(mark: string): string {
  return mark.replace(/[$()*+.?[\\\]^{|}]/g, '\\$&');
}

function makePatterns(options: Options): Patterns {
  const [blockStart, blockEnd] = [quote(options.block_start_string), quote(options.block_end_string)];
  const variableEnd = quote(options.variable_end_string);
  const closing = (mark: string): string =>
    `(?:\\+${mark}|-${mark}${SPACES}|${mark}${options.trim_blocks ? `${NEWLINE}?` : ''})`;
  const openings: [kind: string, mark: string, before: string][] = [
    ['variable', options.variable_start_string, ''],
    ['block', options.block_start_string, ''],
    ['comment', options.comment_start_string, ''],
    ['line', options.line_statement_prefix, '^[ \\t\\v]*'],
    ['note', options.line_comment_prefix, '(?:^|(?<=\\S))[^\\S\\r\\n]*'],
  ];
  const opening = openings
    .filter(([, mark]) => mark !== '')
    .toSorted(([, left], [, right]) => right.length - left.length)
    .map(([kind, mark, before]) => `(?<${kind}>${before}${quote(mark)})`);
  return {
    opening: new RegExp(`(?:${opening.join('|')})(?<sign>[-+]?)`, 'gm'),
    variableEnd: new RegExp(`-${variableEnd}${SPACES}|${variableEnd}`, 'y'),
    blockEnd: new RegExp(closing(blockEnd), 'y'),
    commentEnd: new RegExp(closing(quote(options.comment_end_string)), 'g'),
    rawStart: new RegExp(`${SPACES}raw${SPACES}(?:-${blockEnd}${SPACES}|${blockEnd})`, 'y'),
    rawEnd: new RegExp(`${blockStart}(?<sign>[-+]?)${SPACES}endraw${SPACES}${closing(blockEnd)}`, 'g'),
  };
}

class Scanner extends TagScanner {
  private readonly patterns: Patterns;

  constructor(
    origin: Origin,
    private readonly options: Options,
    private readonly escapesInOutput: boolean,
  ) {
    const finalNewline = options.keep_trailing_newline ? '' : /\r?\n$|\r$|$/.exec(origin.source.slice(-2))![0];
    super(origin, origin.source.slice(0, origin.source.length - finalNewline.length), options.newline_sequence);
    this.patterns = remember(patternsByOptions, options, () => makePatterns(options));
  }

  scanFrom(start: number): Token[] {
    this.position = start;
    for (let tag; (tag = this.scanTextUpTo(this.patterns.opening));) {
      if (!this.scanOpened(tag))
        throw this.error(tag.index, tag.index + tag[0].length, `this "${tag[0]}" is never closed`);
    }
    this.addText(this.text.slice(this.position));
    return this.tokens;
  }

  /** Adds the text before the next match, trimmed as that tag asks, and moves past the match. */
  private scanTextUpTo(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = this.position;
    const tag = pattern.exec(this.text);
    if (!tag) return null;
    const { sign, variable } = tag.groups!;
    let text = this.text.slice(this.position, tag.index);
    if (sign === '-') text = stripText(text, undefined, 'right');
    else if (sign === '' && variable === undefined && this.options.lstrip_blocks) text = this.withoutIndent(text);
    this.addText(text);
    this.position = tag.index + tag[0].length;
    return tag;
  }

  private withoutIndent(text: string): string {
    const lineStart = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;
    const startsLine = lineStart > 0 || /[\r\n]/.test(this.text[this.position - 1] ?? '\n');
    return startsLine && stripText(text.slice(lineStart)) === '' ? text.slice(0, lineStart) : text;
  }

  private addText(text: string): void {
    if (text === '') return;
    this.add(lexer.TOKEN_DATA, text.replace(LINE_END, this.newline), this.position, this.position + text.length);
  }

  /** Scans the rest of a tag. False if it is never closed. */
  private scanOpened({ groups, index }: RegExpExecArray): boolean {
    const { variable, block, comment, note } = groups!;
    const { patterns } = this;
    if (comment !== undefined) return this.take(patterns.commentEnd) !== undefined;
    if (note !== undefined) return this.take(/[^\r\n]*/y) !== undefined;
    if (variable !== undefined) {
      this.add(lexer.TOKEN_VARIABLE_START, '', index);
      return this.scanTag(patterns.variableEnd, lexer.TOKEN_VARIABLE_END, this.escapesInOutput);
    }
    if (block !== undefined && this.take(patterns.rawStart)) return this.scanTextUpTo(patterns.rawEnd) !== null;
    this.add(lexer.TOKEN_BLOCK_START, '', index);
    return this.scanTag(block === undefined ? /\s*(?:\n|$)/y : patterns.blockEnd, lexer.TOKEN_BLOCK_END, true);
  }
}

/** `escapesInOutput` is off for values in YAML, where a backslash between `{{` and `}}` is only a backslash. */
export function scanTemplate(origin: Origin, start: number, options: Options, escapesInOutput: boolean): Token[] {
  return new Scanner(origin, options, escapesInOutput).scanFrom(start);
}

/** An expression with no marks around it. Its last token is the end of a variable. */
export function scanExpression(origin: Origin): Token[] {
  const scanner = new TagScanner(origin, origin.source, '\n');
  scanner.scanTag(/$/y, lexer.TOKEN_VARIABLE_END, true);
  return scanner.tokens;
}
