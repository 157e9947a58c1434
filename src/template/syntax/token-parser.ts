// Nunjucks's parser, fed from our scanner and failing with our errors.
import lexer, { type Token } from 'nunjucks/src/lexer.js';
import nunjucks from 'nunjucks/src/parser.js';
import { MAX_SYNTAX_NESTING, overLimit } from '../python/limits.ts';
import { type Site, siteOf } from './nodes.ts';
import { type Origin, spanIn, syntaxError } from './origin.ts';

const TAGS = { VARIABLE_START: '', VARIABLE_END: '', COMMENT_START: '', COMMENT_END: '' };

export class TokenParser extends nunjucks.Parser {
  private readonly cursor: { next: number };
  private nesting = 0;

  constructor(
    protected readonly origin: Origin,
    private readonly all: readonly Token[],
  ) {
    const cursor = { next: 0 };
    super({ nextToken: () => all[cursor.next++] ?? null, tags: TAGS });
    this.cursor = cursor;
  }

  /** The token this far after the next. Inside a tag there always is a next one, for the scanner closes every tag. */
  protected peek(ahead = 0): Token {
    this.peekToken();
    return this.all[Math.min(this.cursor.next - 1 + ahead, this.all.length - 1)]!;
  }

  /** Whether that token is this name or operator, and not a string that spells it. */
  protected sees(word: string, ahead = 0): boolean {
    const { type, value } = this.peek(ahead);
    return value === word && type !== lexer.TOKEN_STRING;
  }

  protected takeAny(...words: string[]): Token | undefined {
    return words.some((word) => this.sees(word)) ? this.nextToken()! : undefined;
  }

  protected require(word: string): Token {
    return this.takeAny(word) ?? this.unexpected(`"${word}"`);
  }

  override expect(type: string): Token {
    return this.peek().type === type
      ? this.nextToken()!
      : this.unexpected(type === lexer.TOKEN_SYMBOL ? 'a name' : type);
  }

  /** From `start` to the end of the last token taken. */
  protected since(start: number): Site {
    return { start, end: this.peek(-1).colno };
  }

  protected nested<Parsed>(parse: () => Parsed): Parsed {
    if (++this.nesting > MAX_SYNTAX_NESTING) {
      const error = overLimit(`this template is nested more than ${MAX_SYNTAX_NESTING} levels deep`);
      throw Object.assign(error, { at: spanIn(this.origin, siteOf(this.peek())) });
    }
    const parsed = parse();
    this.nesting--;
    return parsed;
  }

  protected unexpected(wanted: string, hint?: string): never {
    const token = this.peek();
    const written = this.origin.source.slice(token.lineno, token.colno);
    const found = written === '' ? 'the end' : token.type === lexer.TOKEN_STRING ? written : `"${written}"`;
    return this.refuse(siteOf(token), `expected ${wanted}, but found ${found}`, hint);
  }

  protected refuse(site: Site, message: string, hint?: string): never {
    throw syntaxError(this.origin, site, message, hint);
  }

  /** Nunjucks starts its messages with the name of the method. */
  override fail(message: string, start = this.peek().lineno, end = this.peek().colno): never {
    return this.refuse({ start, end }, message.replace(/^\w+: /, ''));
  }

  override advanceAfterVariableEnd(): void {
    if (this.skip(lexer.TOKEN_VARIABLE_END)) return;
    this.unexpected('the end of the expression', this.sees('=') ? 'Write "==" to compare.' : undefined);
  }
}
