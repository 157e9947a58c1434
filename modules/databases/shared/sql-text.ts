// The little that the query modules must know of their authors' SQL.
import { fail, Unsupported, type Data, type Forecast, type Preview } from 'playbook-runner';

export interface Statement {
  readonly text: string;
  /** Where it starts in the query. */
  readonly start: number;
  /** In lower case, without comments, and with `?` for whatever is quoted. */
  readonly outline: string;
}

export interface Dialect {
  /** Matches one comment at the start of the text. */
  readonly comment: (text: string) => string | undefined;
  /** Matches one quoted thing, or else one word, at the start of the text. */
  readonly quoted: RegExp;
  /** Matches the start of a comment or quoted thing, which is unclosed if neither of the others matches. */
  readonly opening: RegExp;
}

export function statementsOf(query: string, { comment, quoted, opening }: Dialect): Statement[] {
  if (query.includes('\0')) fail('A query cannot contain a NUL character');
  const statements: Statement[] = [];
  let [start, outline, depth] = [0, '', 0];
  const end = (at: number): void => {
    if (outline.trim()) statements.push({ text: query.slice(start, at), start, outline: outline.trim() });
    [start, outline] = [at + 1, ''];
  };
  for (let at = 0; at < query.length;) {
    const rest = query.slice(at);
    const skipped = comment(rest);
    const hidden = skipped ?? quoted.exec(rest)?.[0];
    if (hidden === undefined && opening.test(rest)) fail('Cannot execute SQL: a quotation or comment is not closed');
    const token = hidden ?? /^[\w$\u0080-\uffff]+|^[^]/.exec(rest)![0];
    if (token === '(' || token === ')') depth += token === '(' ? 1 : -1;
    if (token === ';' && depth <= 0) end(at);
    else outline += skipped ? ' ' : hidden ? '?' : token.toLowerCase();
    at += token.length;
  }
  end(query.length);
  return statements;
}

export function queriesOf(query: Data): string[] {
  const all = (query.items() ?? [query]).map((item) => item.toPlain());
  if (all.length === 0 || all.some((item) => typeof item !== 'string')) fail('query must be text, or a list of texts');
  return all as string[];
}

export interface QueryArguments {
  readonly positional_args: readonly Data[] | undefined;
  readonly named_args: Data | undefined;
}

/** Puts literals in place of `%s` or `%(name)s`. As with Python's drivers, `%` is special only if there are arguments. */
export function withArguments(query: string, args: QueryArguments, literalOf: (value: Data) => string): string {
  const positional = [...(args.positional_args ?? [])];
  const named = new Map(args.named_args?.entries());
  if (args.named_args && !args.named_args.entries()) throw new Unsupported('named_args that is not a dict');
  if (positional.length === 0 && named.size === 0) return query;
  const filled = query.replace(/%(?:\(([^)]*)\))?([^]?)/g, (found, name: string | undefined, format: string) => {
    if (found === '%%') return '%';
    if (format !== 's') fail(`Cannot execute SQL: "${found}" is no placeholder`, {}, 'Write %% for a percent sign.');
    const value = name === undefined ? positional.shift() : named.get(name);
    return value ? literalOf(value) : fail(`Cannot execute SQL: there is no argument for ${found}`);
  });
  if (positional.length > 0) fail('Cannot execute SQL: there are more positional_args than placeholders');
  return filled;
}

/** The words that may come before a parenthesis in a statement that surely only reads. */
const HARMLESS = new Set(
  (
    'all and any array as avg by cast coalesce concat convert count current_database current_setting current_user ' +
    'database exists filter from greatest having ifnull in join least length lower max min not now nullif on or over ' +
    'pg_is_in_recovery quote select sum union upper user using values version when where'
  ).split(' '),
);

/** False wherever that is in doubt: a function may do anything. */
export function onlyReads({ outline }: Statement): boolean {
  const called = Array.from(outline.matchAll(/([\w$?.\u0080-\uffff]+)\s*\(/g), ([, name]) => name!);
  return (
    /^(select|show|values|table|with)\b/.test(outline) &&
    !/\b(into|insert|update|delete|merge)\b/.test(outline) &&
    called.every((name) => HARMLESS.has(name))
  );
}

/** What a plan says of queries, which it does not run. `contents` is the resource for all that is on the server. */
export function previewQueries(
  forecast: Forecast,
  queries: { readonly texts: readonly string[]; readonly statements: readonly Statement[] },
  server: { readonly contents: string; readonly isDisturbed: boolean },
): Preview {
  const command = queries.texts.join('\n');
  if (queries.statements.every(onlyReads)) return { command, onlyReads: true, mayRun: !server.isDisturbed };
  forecast.doubt('only running the query would tell what it changes');
  forecast.mark(server.contents, false);
  return { command };
}
