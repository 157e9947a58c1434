// Runs an author's queries through the client, and reads their rows and types from what it prints.
import { isUtf8 } from 'node:buffer';
import { randomBytes } from 'node:crypto';
import { Data, decodeText, fail, Unsupported, type Host, type Returnable } from 'playbook-runner';
import { execute } from '../shared/client.ts';
import { statementsOf, type Dialect, type Statement } from '../shared/sql-text.ts';
import { lookUp, mysql, type Login } from './client.ts';

export interface Query {
  readonly text: string;
  readonly statements: readonly Statement[];
}

export interface QueryResult {
  readonly rows: readonly ReadonlyMap<string, Returnable>[];
  /** Those that it has returned, or else changed. */
  readonly count: number;
  readonly milliseconds: number;
}

/** The client tells no types. But it prints text as hexadecimal if the server sends it as bytes, and numbers and times as they are. */
const FLAGS = ['--binary-mode', '--comments', '--xml', '--binary-as-hex'];
const AS_BYTES = 'SET character_set_results = binary';

const OTHER_CHARACTER_SETS = `SELECT DISTINCT character_set_name FROM information_schema.columns
WHERE character_set_name NOT LIKE 'utf8%' AND character_set_name <> 'ascii'
  AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')`;

function dialectOf(escapes: boolean): Dialect {
  return {
    // The server runs what is in a comment that starts with an exclamation mark.
    comment: (text) => /^(?:(?:#|--(?=\s|$))[^\n]*|\/\*(?!M?!)[^]*?\*\/)/.exec(text)?.[0],
    quoted: escapes ? /^(?:'(?:[^'\\]|\\[^])*'|"(?:[^"\\]|\\[^])*"|`[^`]*`)/ : /^(?:'[^']*'|"[^"]*"|`[^`]*`)/,
    opening: /^(?:['"`]|\/\*(?!M?!))/,
  };
}

/** `escapes` is whether a backslash does so on this server. */
export function parseQuery(text: string, escapes: boolean): Query {
  const statements = statementsOf(text, dialectOf(escapes));
  if (statements.length === 0) fail('Cannot execute SQL: Query was empty');
  const has = (pattern: RegExp): boolean => statements.some(({ outline }) => pattern.test(outline));
  // The statement that counts rows comes between two queries, and these would speak of it.
  if (has(/^select\b[^]*\b(row_count|found_rows)\s*\(|^show\b[^]*\b(warnings|errors)\b/))
    throw new Unsupported('a query about the one before it');
  if (has(/\\|^delimiter\b/)) fail("Cannot execute SQL: it has a command of the client's");
  return { text, statements };
}

/** Its rows, each with the names and contents of its fields. */
type Table = readonly (readonly (readonly [name: string, cell: string | undefined])[])[];

export async function runQueries(
  host: Host,
  login: Login & { readonly login_db: string | undefined },
  queries: readonly Query[],
  inTransaction: boolean,
): Promise<QueryResult[]> {
  // No query or value can contain this, so the client sends each query whole.
  const token = `x${randomBytes(7).toString('hex')}`;
  const client = mysql(login, { database: login.login_db, flags: [...FLAGS, `--delimiter=${token}`] });
  const mark = `SELECT ROW_COUNT() AS ${token.toUpperCase()}, UNIX_TIMESTAMP(NOW(6)) AS time LIMIT 1`;
  const statements = [
    `SET autocommit = ${inTransaction ? 0 : 1}`,
    ...queries.flatMap(({ text }) => [AS_BYTES, mark, text, mark]),
    ...(inTransaction ? ['COMMIT'] : []),
  ];
  const input = statements.map((statement) => `${statement}\n${token}\n`).join('');
  const tables = tablesOf((await execute(host, client, input, 'Cannot execute SQL')).stdout);
  const marks = tables.flatMap((table, index) => (table[0]?.[0]?.[0] === token.toUpperCase() ? index : []));
  if (marks.length !== queries.length * 2) fail('The queries have run, but the client printed something unexpected');
  const decode = await decoderFor(host, login, tables);
  return queries.map((_, index) => {
    const [from, to] = [marks[index * 2]!, marks[index * 2 + 1]!];
    const numbersAt = (at: number): number[] => tables[at]![0]!.map(([, cell]) => Number(cell));
    const [[, start = 0], [changed = 0, end = 0]] = [numbersAt(from), numbersAt(to)];
    const table = to > from + 1 ? tables[from + 1]! : undefined;
    const rows = table?.map((row) => new Map(row.map(([name, cell]) => [name, valueOf(cell, decode)])));
    const milliseconds = Math.round((end - start) * 1e6) / 1e3;
    return { rows: rows ?? [], count: rows?.length ?? Math.max(changed, 0), milliseconds };
  });
}

const ENTITIES: Readonly<Record<string, string>> = { lt: '<', gt: '>', amp: '&', quot: '"' };

function tablesOf(xml: string): Table[] {
  const fieldsOf = (row: string): Table[number] =>
    Array.from(row.matchAll(/<field name="([^"]*)"(?:>([^<]*))?/g), ([, name = '', cell]) => [
      name.replace(/&(\w+);/g, (found, entity: string) => ENTITIES[entity] ?? found),
      cell?.trim(),
    ]);
  const [, ...tables] = xml.split('<resultset');
  return tables.map((table) => table.split('<row>').slice(1).map(fieldsOf));
}

function bytesOf(cell: string | undefined): Buffer | undefined {
  return cell?.startsWith('0x') ? Buffer.from(cell.slice(2), 'hex') : undefined;
}

/** Text comes in its column's own character set, which the client does not tell. */
async function decoderFor(host: Host, login: Login, tables: readonly Table[]): Promise<(bytes: Buffer) => string> {
  const isPlain = (bytes: Buffer | undefined): boolean => !bytes || (isUtf8(bytes) && !bytes.includes(0));
  if (tables.flat(2).every(([, cell]) => isPlain(bytesOf(cell)))) return decodeText;
  const others = (await lookUp(host, mysql(login), [OTHER_CHARACTER_SETS])).tables[0]!.flat();
  if (others.some((name) => name !== 'latin1'))
    fail(
      `The queries have run, but their text may be in ${others.join(' or ')}`,
      {},
      'Use CONVERT(column USING utf8mb4).',
    );
  return (bytes) => (others.length === 0 || isUtf8(bytes) ? decodeText(bytes) : fromLatin1(bytes));
}

/** The server's latin1 is Windows-1252, which has these in place of the controls from 0x80 on. */
const WINDOWS_1252 = '€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ';

function fromLatin1(bytes: Buffer): string {
  return bytes.toString('latin1').replace(/[\x80-\x9f]/g, (control) => WINDOWS_1252[control.charCodeAt(0) - 0x80]!);
}

function valueOf(cell: string | undefined, decode: (bytes: Buffer) => string): Returnable {
  if (cell === undefined) return null;
  const bytes = bytesOf(cell);
  if (bytes) return decode(bytes);
  if (/^-?\d+$/.test(cell)) return BigInt(cell);
  if (/^-?[\d.]+(e[+-]?\d+)?$/.test(cell)) return Data.float(Number(cell));
  if (!/^(?!0000)\d{4}-\d\d-\d\d /.test(cell)) return cell;
  return cell.replace(' ', 'T').replace(/\.\d+/, (fraction) => (Number(fraction) ? fraction.padEnd(7, '0') : ''));
}
