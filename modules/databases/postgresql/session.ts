// Runs an author's queries through psql, and reads their rows, types and statuses from what it prints.
import { randomBytes } from 'node:crypto';
import { fail, Unsupported, type Host, type Returnable } from 'playbook-runner';
import { execute, type Client } from '../shared/client.ts';
import { statementsOf, type Dialect, type Statement } from '../shared/sql-text.ts';
import { literal } from './psql.ts';
import { valueOf } from './values.ts';

export interface Query {
  readonly text: string;
  readonly statements: readonly Statement[];
}

export interface QueryResult {
  /** Such as `INSERT 0 1`. */
  readonly status: string;
  readonly rows: readonly ReadonlyMap<string, Returnable>[];
  readonly milliseconds: number;
}

const DIALECT: Dialect = {
  comment(text) {
    if (!text.startsWith('/*')) return /^--[^\n\r]*/.exec(text)?.[0];
    let depth = 0;
    for (const { 0: mark, index } of text.matchAll(/\/\*|\*\//g))
      if ((depth += mark === '/*' ? 1 : -1) === 0) return text.slice(0, index + 2);
    return undefined;
  },
  quoted: /^(?:[eE]'(?:[^'\\]|\\[^]|'')*'|'[^']*'|"[^"]*"|(\$(?:[^\W\d]\w*)?\$)[^]*?\1)/,
  opening: /^(?:[eE]?'|"|\$(?:[^\W\d]\w*)?\$|\/\*)/,
};

const PREPARABLE = /^(\(|(select|with|values|table)\b|(insert|update|delete|merge)\b[^]*\breturning\b)/;
const OTHER_WITH_ROWS = /^(call|fetch|execute|explain)\b/;

export function parseQuery(text: string, autocommit: boolean): Query {
  const statements = statementsOf(text, DIALECT);
  const last = statements.at(-1) ?? fail("Cannot execute SQL: can't execute an empty query");
  const has = (pattern: RegExp): boolean => statements.some(({ outline }) => pattern.test(outline));
  if (has(/^copy\b[^]*\bstd(in|out)\b/)) throw new Unsupported('COPY from or to the client');
  if (has(/^(set|begin|start)\b[^]*\b(isolation|deferrable|snapshot)\b/)) throw new Unsupported('a level of isolation');
  if (OTHER_WITH_ROWS.test(last.outline) && !isPlainToPsql(last) && !/^explain\b(?![^]*\bjson\b)/.test(last.outline))
    throw new Unsupported('a colon or backslash in CALL, FETCH, EXECUTE or EXPLAIN');
  // They would have to be sent apart, and so would no longer be one transaction.
  if (autocommit && statements.length > 1 && hasRows(last)) throw new Unsupported('autocommit for several statements');
  return { text, statements };
}

function hasRows({ outline }: Statement): boolean {
  return PREPARABLE.test(outline) || OTHER_WITH_ROWS.test(outline) || /^show\b/.test(outline);
}

/** It has nothing that psql would take for a variable or a command of its own. */
function isPlainToPsql({ text }: Statement): boolean {
  return !/[\\:;]/.test(text.replaceAll('::', ''));
}

/** Has psql send the text as it stands. */
function sending(text: string): string {
  return `SELECT ${literal(text)} \\gexec`;
}

/** Prints the names and types of the statement's columns, without running it. */
function describing(statement: Statement): string {
  if (PREPARABLE.test(statement.outline))
    return `${sending(`PREPARE runner_query AS ${statement.text}`)}\nEXECUTE runner_query \\gdesc\nDEALLOCATE runner_query;`;
  return OTHER_WITH_ROWS.test(statement.outline) && isPlainToPsql(statement) ? `${statement.text}\n\\gdesc` : '';
}

/** `opening` and `closing` are statements that go around them all. */
export async function runQueries(
  host: Host,
  client: Client,
  queries: readonly Query[],
  { opening, closing }: { readonly opening: string; readonly closing: string },
): Promise<QueryResult[]> {
  // No value can contain these.
  const token = randomBytes(12).toString('hex');
  const [part, row, field, nothing] = [`P${token}`, `R${token}`, `F${token}`, `N${token}`];
  const blocks = queries.map(({ text, statements }) => {
    const last = statements.at(-1)!;
    const isApart = statements.length > 1 && hasRows(last);
    return [
      isApart ? sending(text.slice(0, last.start)) : '',
      `\\echo ${part}\n${describing(last)}\n\\echo ${part}`,
      `\\timing on\n\\set QUIET off\n${sending(isApart ? last.text : text)}\n\\set QUIET on\n\\timing off\n\\echo ${part}`,
    ].join('\n');
  });
  const script = [
    `\\pset tuples_only off\n\\pset recordsep ${row}\n\\pset fieldsep ${field}\n\\pset null ${nothing}`,
    '\\set SHOW_ALL_RESULTS off\nSET DateStyle = ISO;',
    opening,
    ...blocks,
    closing,
  ];
  const { stdout } = await execute(host, client, `${script.join('\n')}\n`, 'Cannot execute SQL');
  const parts = stdout.split(`${part}\n`);
  const tableOf = (text: string): string[][] => text.split(row).map((line) => line.split(field));
  return queries.map(({ statements }, index) => {
    const types = tableOf(parts[index * 3 + 1]!).slice(1, -1);
    const table = tableOf(parts[index * 3 + 2]!);
    const ending = table.pop()![0]!.replace(/^\(\d+ rows?\)\n/, '');
    const [names = [], ...records] = table;
    const cell = (text: string, at: number): [string, Returnable] => [
      names[at]!,
      text === nothing ? null : valueOf(text, types[at]?.[1] ?? 'text'),
    ];
    // psql prints no status after rows, unless the statement has changed some.
    const verb = /^(show|explain|call|fetch)\b/.exec(statements.at(-1)!.outline)?.[0].toUpperCase() ?? 'SELECT';
    const status = /^(?!Time: ).+/.exec(ending)?.[0] ?? (/^[SF]E/.test(verb) ? `${verb} ${records.length}` : verb);
    const milliseconds = Number(/^Time: ([\d.]+)/m.exec(ending)?.[1]);
    return { status, rows: records.map((record) => new Map(record.map(cell))), milliseconds };
  });
}
