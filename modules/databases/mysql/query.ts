import { arg, Data, defineModule, fail, type ArgsOf } from 'playbook-runner';
import { declareIrreversible } from '../../shared/irreversible.ts';
import { onlyReads, previewQueries, queriesOf, withArguments } from '../shared/sql-text.ts';
import { CONTENTS, literal, loginArgs, lookUp, mysql, serverResources } from './client.ts';
import { parseQuery, runQueries, type Query, type QueryResult } from './session.ts';

const specs = {
  query: arg.data({ required: true, doc: 'The SQL, or a list of queries.' }),
  login_db: arg.string({ doc: 'The database.' }),
  positional_args: arg.list(arg.data(), { doc: 'A value for each %s in the query.' }),
  named_args: arg.data({ doc: 'A dict with a value for each %(name)s.' }),
  single_transaction: arg.bool({ default: false, doc: 'Commit only once all have run.' }),
  ...loginArgs,
};

type Args = ArgsOf<typeof specs>;

export default defineModule({
  name: 'mysql_query',
  summary: 'Run SQL on a MySQL or MariaDB server.',
  args: specs,
  exclusive: [['positional_args', 'named_args']],
  declaresChanges: true,
  returns: {
    query_result: 'For each query, a list of its rows as dicts.',
    rowcount: 'For each, how many rows it has returned or changed.',
    executed_queries: 'The queries with their arguments.',
  },
  notes: [
    'As in Ansible, `changed` goes by the first word of each query, so GRANT and SET do not count.',
    'A float without a fraction is returned as an integer.',
  ],
  example: `- mysql_query:
    login_db: shop
    query: SELECT count(*) AS n FROM orders WHERE customer = %s
    positional_args: [Ada]
  register: orders`,
  preview(args, { forecast }) {
    const statements = parsed(args, true).flatMap((query) => query.statements);
    const isDisturbed = [...serverResources(args), 'mysql-*'].some((resource) => forecast!.changedBy(resource));
    return previewQueries(forecast!, { texts: queriesOf(args.query), statements }, { contents: CONTENTS, isDisturbed });
  },
  async run(args, host, task) {
    const { tables } = await lookUp(host, mysql(args), ['SELECT @@global.sql_mode']);
    const queries = parsed(args, !tables.join().includes('NO_BACKSLASH_ESCAPES'));
    if (!queries.every(({ statements }) => statements.every(onlyReads)))
      await declareIrreversible('MySQL query', 'what a query does is not known', host, task);
    const results = await runQueries(host, args, queries, args.single_transaction);
    return {
      result: {
        changed: queries.some((query, index) => isChange(query, results[index]!)),
        executed_queries: queries.map(({ text }) => text),
        query_result: results.map(({ rows }) => rows),
        rowcount: results.map(({ count }) => count),
        execution_time_ms: results.map(({ milliseconds }) => Data.float(milliseconds)),
      },
    };
  },
});

function parsed(args: Args, escapes: boolean): Query[] {
  const quote = (value: Data): string => literalOf(value, escapes);
  return queriesOf(args.query).map((query) => parseQuery(withArguments(query, args, quote), escapes));
}

function literalOf(value: Data, escapes: boolean): string {
  const plain = value.toPlain();
  if (plain === null) return 'NULL';
  if (typeof plain === 'string') return escapes ? literal(plain) : `'${plain.replaceAll("'", "''")}'`;
  if (typeof plain === 'boolean') return plain ? '1' : '0';
  if (Array.isArray(plain))
    return `(${value
      .items()!
      .map((item) => literalOf(item, escapes))
      .join(',')})`;
  if (typeof plain === 'object')
    fail('Cannot execute SQL: a dict cannot be an argument', {}, 'Pass it through to_json.');
  // Without an exponent the server would take a float for a decimal.
  return /^-?\d+\.\d+$/.test(value.toText()) ? `${value.toText()}e0` : value.toText();
}

function isChange({ statements: [first] }: Query, { count }: QueryResult): boolean {
  const { outline } = first!;
  return (
    /^(create|drop|alter|rename|truncate)\b/.test(outline) ||
    (/^(insert|update|delete|replace)\b/.test(outline) && count > 0)
  );
}
