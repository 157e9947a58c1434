// Python's `shlex`. The library of that name also expands `$'..'` and knows no comments.
import { RunnerError } from '../errors/error.ts';

const TOKEN = /([ \t\r\n]+)|'([^']*)'|"((?:[^"\\]|\\[^])*)"|\\([^])|[^ \t\r\n'"\\#]+|#/y;

/** Splits as a shell would, expanding nothing. With `comments`, an unquoted `#` ends its line, even inside a word. */
export function splitWords(text: string, { comments = false }: { comments?: boolean } = {}): string[] {
  const words: string[] = [];
  let word: string | undefined;
  for (let at = 0; at < text.length;) {
    TOKEN.lastIndex = at;
    const [token, space, single, double, escaped] = TOKEN.exec(text) ?? refuse(text[at]!);
    at += token.length;
    const startsComment = comments && token === '#';
    if (startsComment) at = text.indexOf('\n', at) + 1 || text.length;
    if (startsComment || space) {
      if (word !== undefined) words.push(word);
      word = undefined;
    } else {
      word = (word ?? '') + (single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? token);
    }
  }
  return word === undefined ? words : [...words, word];
}

/** One word for a POSIX shell, quoted only if it needs to be. */
export function quoteWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`;
}

function refuse(mark: string): never {
  const message = mark === '\\' ? 'nothing follows the final backslash' : `no closing quotation mark (${mark})`;
  throw new RunnerError('unbalanced-quotes', message);
}
