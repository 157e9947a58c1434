// Text to the `yaml` library's nodes, accepting what Ansible's older parser accepts.
import { Composer, CST, Lexer, Parser, type Document } from 'yaml';
import { ParseError } from '../../errors/error.ts';
import type { SourceFile } from '../../errors/source.ts';
import { MAX_NESTING } from '../value.ts';
import { explain, invalidYaml, tooDeep } from './mistakes.ts';
import { mayBeMisread, rereadScalars } from './scalar-text.ts';

/** The private parts of the library's lexer that we rely on. Its version is pinned for their sake. */
interface LexerInternals extends Pick<Lexer, 'lex'> {
  indentNext: number;
  flowLevel: number;
  peek(length: number): string;
  pushCount(length: number): Generator<string, number>;
  pushIndicators(): Generator<string, number>;
  parseQuotedScalar(): Generator<string, string>;
  parseFlowCollection(): Generator<string, string>;
}

/** Lets quoted text and `[ ]` or `{ }` collections continue on lines of any indentation. */
class LenientLexer extends (Lexer as unknown as new () => LexerInternals) {
  override parseQuotedScalar(): Generator<string, string> {
    return this.atAnyIndent(super.parseQuotedScalar());
  }

  override parseFlowCollection(): Generator<string, string> {
    return this.atAnyIndent(super.parseFlowCollection());
  }

  /** In `[a, -]` and `{a: -}` the dash is text. */
  override pushIndicators(): Generator<string, number> {
    const dash = this.flowLevel > 0 ? /^(?:: )?(?=-[,\]}])/.exec(this.peek(4)) : null;
    return dash ? this.pushEach(dash[0].length) : super.pushIndicators();
  }

  private *pushEach(count: number): Generator<string, number> {
    for (let pushed = 0; pushed < count; pushed++) yield* this.pushCount(1);
    return count;
  }

  private *atAnyIndent(step: Generator<string, string>): Generator<string, string> {
    const { indentNext } = this;
    this.indentNext = 0;
    const next = yield* step;
    this.indentNext = indentNext;
    return next;
  }
}

export function composeDocuments(file: SourceFile): Document.Parsed[] {
  const control = file.text.search(/[\0-\x08\v\f\x0e-\x1f\x7f]/);
  if (control !== -1) {
    const hint = 'Remove it, or write it as an escape such as "\\e" inside double quotes.';
    throw invalidYaml({ file, start: control, end: control + 1 }, 'a control character is not allowed', hint);
  }
  const keepSourceTokens = mayBeMisread(file.text);
  const composer = new Composer({
    keepSourceTokens,
    schema: 'failsafe',
    resolveKnownTags: false,
    uniqueKeys: false,
    strict: false,
  });
  const documents = [...composer.compose(tokensOf(file))];
  const [error] = [...documents.flatMap(({ errors }) => errors), ...composer.streamInfo().errors];
  if (error) throw explain(file, error, documents);
  if (keepSourceTokens) rereadScalars(documents, file.text);
  return documents;
}

/** Each takes nearly a kilobyte while the file is parsed. */
const MAX_VALUES = 2_000_000;
const VALUE_STARTS = new Set([CST.SCALAR, '"', "'", '*', '[', '{', '-']);

/** Counting is quick beside parsing, and keeps nothing. */
function checkValueCount(file: SourceFile, text: string): void {
  let count = 0;
  let isPlain = false;
  for (const lexeme of new LenientLexer().lex(text)) {
    // A plain or block scalar is a mark, and then its text.
    if (!isPlain && VALUE_STARTS.has(lexeme[0]!) && ++count > MAX_VALUES) {
      throw new ParseError('too-large', `this file has more than ${MAX_VALUES} keys, items and values`, {
        at: { file, start: 0, end: 1 },
        hint: 'Split it, or save it as JSON.',
      });
    }
    isPlain = lexeme === CST.SCALAR;
  }
}

function* tokensOf(file: SourceFile): Generator<CST.Token> {
  const [lexer, parser] = [new LenientLexer(), new Parser()];
  // Neither change moves an offset.
  parser.offset = file.text.startsWith(CST.BOM) ? 1 : 0;
  const text = file.text.slice(parser.offset).replace(/\r(?!\n)|[\x85\u2028\u2029]/g, '\n');
  if (text.length > MAX_VALUES) checkValueCount(file, text);
  for (const lexeme of lexer.lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_NESTING + 2) throw tooDeep({ file, start: parser.offset - 1, end: parser.offset });
  }
  yield* parser.end();
}
