// Text as playbooks mean it. Each function is given here with just the part of its type that is promised.
import * as glob from '../text/glob.ts';
import * as regex from '../text/regex.ts';
import { decodeUtf8, encodeUtf8 } from '../text/stray-bytes.ts';
import * as words from '../text/words.ts';

interface RegexMatch {
  readonly text: string;
  readonly start: number;
  readonly end: number;
  /** From group 1 on. One that took no part is undefined. */
  readonly groups: readonly (string | undefined)[];
  group(key: number | string): string | undefined;
  /** Fills in `\1` and `\g<name>`. */
  expand(replacement: string): string;
}

interface Regex {
  /** The number of each named group. */
  readonly groupNames: ReadonlyMap<string, number>;
  search(text: string): RegexMatch | undefined;
  /** Only at the start of the text. */
  match(text: string): RegexMatch | undefined;
  /** Replaces every match, and says how many there were. */
  substitute(text: string, replacement: string): { text: string; count: number };
}

/** A regular expression in Python's syntax, which is what playbooks hold. */
export const pythonRegex: (
  pattern: string,
  flags?: { readonly ignoreCase?: boolean; readonly multiline?: boolean; readonly dotAll?: boolean },
) => Regex = regex.pythonRegex;

/** Whether a name fits a pattern with `*`, `?` and `[…]`. Case counts, and `*` matches slashes and leading dots too. */
export const fnmatch: (name: string, pattern: string) => boolean = glob.fnmatch;

/** Splits as a shell would, expanding nothing. */
export const splitWords: (text: string) => string[] = words.splitWords;

/** UTF-8 as text, such that `encodeText` gives the same bytes back even where they were not valid. */
export const decodeText: (bytes: Buffer) => string = decodeUtf8;

export const encodeText: (text: string) => Buffer = encodeUtf8;
