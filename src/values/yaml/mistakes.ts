// Errors in YAML, told in terms of the mistakes that people make.
import { isCollection, isScalar, visit, type Document, type YAMLError } from 'yaml';
import { ParseError } from '../../errors/error.ts';
import type { SourceFile, Span } from '../../errors/source.ts';
import { MAX_NESTING } from '../value.ts';

export const QUOTE_TEMPLATE = 'A value that starts with "{{" must be quoted as a whole: key: "{{ value }}".';

/** `detail` quotes the file, so it is left out where the file came from a vault. */
export function invalidYaml(at: Span, message: string, hint?: string, detail?: string): ParseError {
  const quoted = detail === undefined || at.file.secret ? '' : `: ${detail}`;
  return new ParseError('invalid-yaml', `invalid YAML: ${message}${quoted}`, { at, hint });
}

export function tooDeep(at: Span): ParseError {
  return new ParseError('too-deep', `data is nested more than ${MAX_NESTING} levels deep`, { at });
}

type Explanation = readonly [message: string, hint: string];

/** The patterns below backtrack, so they see only this much of a line. */
const EXAMINED_LENGTH = 500;

const CHECK_INDENTATION = 'Check that this line is indented like its neighbours, and that each key ends in ": ".';
const TAB: Explanation = ['a tab is used as indentation', 'Indent with spaces.'];

/** By what the line looks like. These come first, since the library's own error is then only a consequence. */
const BY_LINE: readonly (readonly [RegExp, Explanation])[] = [
  [/^ *\t/, TAB],
  [/^[\s-]*(?:[^\s:]+:\s+)?\{[{%]/, ['a template is not quoted', QUOTE_TEMPLATE]],
  [
    /^[ -]*\u00a0|:\u00a0/,
    ['this line has a no-break space, as text copied from a web page may', 'Type an ordinary space.'],
  ],
  [/^\s*```/, ['this is a Markdown code fence', 'Remove it, and the one that closes it.']],
  [/^\s*\/[/*]/, ['this is not a comment', 'A comment starts with "#".']],
];

/** By the library's code for the error. */
const BY_CODE: Partial<Record<YAMLError['code'], Explanation>> = {
  TAB_AS_INDENT: TAB,
  BLOCK_AS_IMPLICIT_KEY: [
    'a second key starts inside this value',
    'Quote a value that contains ": ". If the next line is a key of its own, it is indented too far.',
  ],
  MULTILINE_IMPLICIT_KEY: ['this is not a key followed by ": "', CHECK_INDENTATION],
  BAD_DQ_ESCAPE: ['unknown escape in double quotes', 'Double the backslash, or use single quotes.'],
  BAD_SCALAR_START: ['a value cannot start with this character', 'Put the value in quotes.'],
};

export function explain(file: SourceFile, { code, message, pos }: YAMLError, documents: Document[]): ParseError {
  const { text } = file;
  const opener = /closing|end with a [\]}]/.test(message) ? findUnclosed(text, documents) : undefined;
  const start = opener ?? Math.min(pos[0], Math.max(0, text.trimEnd().length - 1));
  const at = {
    file,
    start,
    end: opener === undefined ? Math.max(start + 1, Math.min(pos[1], text.length)) : start + 1,
  };
  const lineEnd = text.indexOf('\n', start);
  const line = text
    .slice(text.lastIndexOf('\n', start) + 1, lineEnd === -1 ? undefined : lineEnd)
    .slice(0, EXAMINED_LENGTH);
  const known = BY_LINE.find(([pattern]) => pattern.test(line))?.[1] ?? BY_CODE[code];
  if (known) return invalidYaml(at, ...known);
  if (opener !== undefined) return invalidYaml(at, `this ${text[opener]} is never closed`);
  const halfQuoted = /^[\s-]*(?:[^\s:]+:\s+)?(["']).*\1\s*[^\s#:]/.test(line);
  const hint = halfQuoted
    ? 'A value that starts with a quote must end with it: quote the whole value.'
    : CHECK_INDENTATION;
  // The library's messages quote the file after a colon.
  const [summary = '', ...detail] = message.split(': ');
  return invalidYaml(at, summary.charAt(0).toLowerCase() + summary.slice(1), hint, detail.join(': ') || undefined);
}

const CLOSERS = new Map(Object.entries({ '"': '"', "'": "'", '[': ']', '{': '}' }));

/** The library reports the place where it gave up, which is often the end of the file. This finds the innermost opener. */
function findUnclosed(text: string, documents: Document[]): number | undefined {
  let opener: number | undefined;
  for (const document of documents) {
    visit(document, (_, node) => {
      if (!(isScalar(node) || (isCollection(node) && node.flow)) || !node.range) return;
      const [start, end] = node.range;
      const closer = CLOSERS.get(text.charAt(start));
      if (closer && end > start && !text.slice(start + 1, end).endsWith(closer)) opener = start;
    });
  }
  return opener;
}
