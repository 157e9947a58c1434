// Text to the `yaml` library's nodes, accepting what Ansible's older parser accepts.
import { Composer, CST, Lexer, Parser, type Document, type YAMLError } from 'yaml';
import { ParseError } from '../../errors/error.ts';
import type { SourceFile, Span } from '../../errors/source.ts';
import { MAX_NESTING } from '../value.ts';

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

export const QUOTE_TEMPLATE = 'A value that starts with "{{" must be quoted as a whole: key: "{{ value }}".';

/** `detail` quotes the file, so it is left out where the file came from a vault. */
export function invalidYaml(at: Span, message: string, hint?: string, detail?: string): ParseError {
  const quoted = detail === undefined || at.file.secret ? '' : `: ${detail}`;
  return new ParseError('invalid-yaml', `invalid YAML: ${message}${quoted}`, { at, hint });
}

export function tooDeep(at: Span): ParseError {
  return new ParseError('too-deep', `data is nested more than ${MAX_NESTING} levels deep`, { at });
}

export function composeDocuments(file: SourceFile): Document.Parsed[] {
  const control = file.text.search(/[\0-\x08\v\f\x0e-\x1f\x7f]/);
  if (control !== -1) {
    const hint = 'Remove it, or write it as an escape such as "\\e" inside double quotes.';
    throw invalidYaml({ file, start: control, end: control + 1 }, 'a control character is not allowed', hint);
  }
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false, strict: false });
  const documents = [...composer.compose(tokensOf(file))];
  const [error] = [...documents.flatMap(({ errors }) => errors), ...composer.streamInfo().errors];
  if (error) throw explain(file, error);
  return documents;
}

function* tokensOf(file: SourceFile): Generator<CST.Token> {
  const [lexer, parser] = [new LenientLexer(), new Parser()];
  // Neither change moves an offset.
  parser.offset = file.text.startsWith(CST.BOM) ? 1 : 0;
  const text = file.text.slice(parser.offset).replace(/\r(?!\n)/g, '\n');
  for (const lexeme of lexer.lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_NESTING + 2) throw tooDeep({ file, start: parser.offset - 1, end: parser.offset });
  }
  yield* parser.end();
}

const CHECK_INDENTATION = 'Check that this line is indented like its neighbours, and that each key ends in ": ".';

/** The usual mistakes, by the library's code for the error they cause. */
const EXPLANATIONS: Partial<Record<YAMLError['code'], [message: string, hint: string]>> = {
  TAB_AS_INDENT: ['a tab is used as indentation', 'Indent with spaces.'],
  BLOCK_AS_IMPLICIT_KEY: [
    'a second key starts inside this value',
    'Quote a value that contains ": ". If the next line is a key of its own, it is indented too far.',
  ],
  MULTILINE_IMPLICIT_KEY: ['a key runs over more than one line', CHECK_INDENTATION],
  BAD_DQ_ESCAPE: ['unknown escape in double quotes', 'Double the backslash, or use single quotes.'],
  BAD_SCALAR_START: ['a value cannot start with this character', 'Put the value in quotes.'],
};

function explain(file: SourceFile, { code, message, pos }: YAMLError): ParseError {
  const { text } = file;
  const start = Math.min(pos[0], Math.max(0, text.trimEnd().length - 1));
  const at = { file, start, end: Math.max(start + 1, Math.min(pos[1], text.length)) };
  const lineEnd = text.indexOf('\n', start);
  const line = text.slice(text.lastIndexOf('\n', start) + 1, lineEnd === -1 ? undefined : lineEnd);
  if (/^ *\t/.test(line)) return invalidYaml(at, ...EXPLANATIONS.TAB_AS_INDENT!);
  if (/^[\s-]*(?:[^\s:]+:\s+)?\{[{%]/.test(line)) return invalidYaml(at, 'a template is not quoted', QUOTE_TEMPLATE);
  const known = EXPLANATIONS[code];
  if (known) return invalidYaml(at, ...known);
  const halfQuoted = /^[\s-]*(?:[^\s:]+:\s+)?(["']).*\1\s*[^\s#:]/.test(line);
  const hint = halfQuoted ? 'A value that starts with a quote must end with it: quote the whole value.' : undefined;
  // The library's messages quote the file after a colon.
  const [summary = '', ...detail] = message.split(': ');
  const sentence = summary.charAt(0).toLowerCase() + summary.slice(1);
  const fallback = /quote/.test(message) ? 'A quote that was opened above is never closed.' : CHECK_INDENTATION;
  return invalidYaml(at, sentence, hint ?? fallback, detail.join(': ') || undefined);
}
