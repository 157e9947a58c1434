import { arg, Data, defineModule, fail, Unsupported, type ArgsOf } from 'playbook-runner';
import { declareIrreversible } from '../../shared/irreversible.ts';
import { onlyReads, previewQueries, queriesOf, withArguments } from '../shared/sql-text.ts';
import { CONTENTS, literal, loginArgs, lookUp, psql, serverResources } from './psql.ts';
import { parseQuery, runQueries, type Query, type QueryResult } from './session.ts';
import { literalOf } from './values.ts';

const specs = {
  query: arg.data({ required: true, doc: 'The SQL, or a list of queries, which run in one transaction.' }),
  login_db: arg.string({ aliases: ['db'], doc: 'The database.' }),
  positional_args: arg.list(arg.data(), { doc: 'A value for each %s in the query.' }),
  named_args: arg.data({ doc: 'A dict with a value for each %(name)s.' }),
  autocommit: arg.bool({ default: false, doc: 'Use no transaction, as VACUUM needs. Check mode then fails.' }),
  search_path: arg.list(arg.string(), { doc: 'The schemas in which names are sought.' }),
  encoding: arg.string({ doc: "The session's encoding: only UTF-8." }),
  ...loginArgs,
};

type Args = ArgsOf<typeof specs>;

export default defineModule({
  name: 'postgresql_query',
  summary: 'Run SQL in a PostgreSQL database.',
  args: specs,
  exclusive: [['positional_args', 'named_args']],
  runsInCheckMode: true,
  declaresChanges: true,
  returns: {
    query_result: "The last query's rows, each a dict; an empty dict if there are none.",
    query_all_results: 'The same for each query.',
    rowcount: 'How many rows they have returned or changed.',
    statusmessage: 'The last status, such as INSERT 0 1.',
  },
  notes: ['Check mode runs the queries and rolls them back. A plan shows them, and does not run them.'],
  example: `- postgresql_query:
    login_db: shop
    query: SELECT count(*) FROM orders WHERE customer = %s
    positional_args: [Ada]
  register: orders`,
  preview(args, { forecast }) {
    const queries = parsed(args);
    const isDisturbed = [...serverResources(args), 'postgresql-*'].some((resource) => forecast!.changedBy(resource));
    const statements = queries.flatMap((query) => query.statements);
    return previewQueries(forecast!, { texts: queriesOf(args.query), statements }, { contents: CONTENTS, isDisturbed });
  },
  async run(args, host, task) {
    const { autocommit, search_path = [] } = args;
    if (autocommit && task.check) fail('Using autocommit is mutually exclusive with check_mode');
    const queries = parsed(args);
    const client = psql(args, args.login_db);
    await lookUp(host, client, { select: 'NULL' });
    if (!task.check && !queries.every(({ statements }) => statements.every(onlyReads)))
      await declareIrreversible('PostgreSQL query', 'what a query does is not known', host, task);
    const path = `SELECT pg_catalog.set_config('search_path', ${literal(search_path.join(','))}, false);`;
    const results = await runQueries(host, client, queries, {
      opening: `${autocommit ? '' : 'BEGIN;'}\n${search_path.length > 0 ? path : ''}`,
      closing: autocommit ? '' : task.check ? 'ROLLBACK;' : 'COMMIT;',
    });
    const all = results.map(({ rows }) => (rows.length > 0 ? rows : {}));
    return {
      result: {
        changed: results.some(({ status }) => !/^(SELECT|SHOW)\b|^(INSERT|UPDATE|DELETE)\b.* 0$/.test(status)),
        query: queries.at(-1)!.text,
        query_list: queriesOf(args.query),
        statusmessage: results.at(-1)!.status,
        query_result: all.at(-1),
        query_all_results: all,
        rowcount: results.reduce((sum, result) => sum + countOf(result), 0),
        execution_time_ms: results.map(({ milliseconds }) => Data.float(milliseconds)),
      },
    };
  },
});

function parsed(args: Args): Query[] {
  if (args.encoding && !/^utf.?8$/i.test(args.encoding)) throw new Unsupported(`the encoding ${args.encoding}`);
  return queriesOf(args.query).map((query) => parseQuery(withArguments(query, args, literalOf), args.autocommit));
}

function countOf({ rows, status }: QueryResult): number {
  return rows.length || Number(/ (\d+)$/.exec(status)?.[1] ?? 0);
}
