import { arg, defineModule, fail } from 'playbook-runner';
import type { ArgsOf, Inverse, Plan, Reader, Task } from 'playbook-runner';
import { doubtingFailure, undoCanLogIn } from '../shared/client.ts';
import { asPlanned, cannotUndo, runStatements, undoWith } from '../shared/statements.ts';
import { commentOn, identifier, literal, loginArgs, lookUp, printing, psql, serverResources } from './psql.ts';

const specs = {
  name: arg.string({ required: true, aliases: ['ext'], doc: 'The extension.' }),
  login_db: arg.string({ required: true, aliases: ['db'], doc: 'The database.' }),
  state: arg.choice(['absent', 'present'], { default: 'present', doc: 'Whether it should be there.' }),
  version: arg.string({ doc: 'The version to create or update to, or latest.' }),
  schema: arg.string({ doc: 'Where the objects of a new one go.' }),
  cascade: arg.bool({ default: false, doc: 'Create the extensions that it needs, or drop what depends on it.' }),
  comment: arg.string({ doc: 'Its comment.' }),
  ...loginArgs,
};

type Args = ArgsOf<typeof specs>;

interface Extension {
  readonly version: string;
  readonly comment: string;
}

interface Version extends Extension {
  /** The extensions that it needs, and that the database lacks. */
  readonly lacks: readonly string[];
}

interface Found {
  readonly extension: Extension | null;
  readonly latest: string | null;
  readonly available: readonly Version[];
}

interface State {
  readonly scope: string;
  readonly extension: Extension | null;
  /** The version that it should have, unless it should be absent. */
  readonly wanted: Version | undefined;
  readonly canUndo: boolean;
}

export default defineModule({
  name: 'postgresql_ext',
  manages: 'postgresql-extension',
  summary: 'Create, update or drop an extension in a PostgreSQL database.',
  args: specs,
  returns: {
    prev_version: 'The version before, or empty text.',
    version: 'The one after.',
    queries: 'The statements.',
  },
  example: `- postgresql_ext:
    name: pg_trgm
    login_db: shop
  become: true
  become_user: postgres`,
  read: (args, host, task) => doubtingFailure(host, () => readExtension(args, host, task)),
  plan(args, state): Plan {
    const { name, login_db: db, cascade } = args;
    const { extension: before, wanted } = state;
    const after = wanted ? { version: wanted.version, comment: args.comment ?? (before ?? wanted).comment } : null;
    const queries = statementsFor(args, state);
    const result = { db, ext: name, prev_version: before?.version ?? '', version: after?.version ?? '', queries };
    if (queries.length === 0) return { changes: [], result };
    const brought = cascade && !before ? (wanted?.lacks ?? []) : [];
    const subjectOf = (extension: string): string => `PostgreSQL extension ${extension} in ${db}`;
    const change = runStatements.plan({
      client: psql(args, db),
      statements: queries,
      failure: 'Management of PostgreSQL extension failed',
      differences: [
        { subject: subjectOf(name), before: before ?? undefined, after: after ?? undefined },
        ...brought.map((other) => ({ subject: subjectOf(other), note: 'is created too' })),
      ],
      scope: state.scope,
      leaves: [
        [`postgresql-extension:${name}`, after],
        ...(brought.length > 0 || (cascade && !after) ? [['postgresql-extension:?'] as const] : []),
      ],
      undo: [
        ...brought.map((other) => cannotUndo(psql(args, db), 'extension', `${other} in ${db}`, 'cascade created it')),
        inverseOf(args, state, after),
      ],
    });
    return { changes: [change], result };
  },
});

function selectExtension(name: string): string {
  return `SELECT json_build_object('version', extversion, 'comment', coalesce(obj_description(oid, 'pg_extension'), ''))
FROM pg_extension WHERE extname = ${literal(name)}`;
}

async function readExtension(args: Args, host: Reader, task: Task): Promise<State> {
  const { name, login_db, version } = args;
  host.forecast?.dependOn([...serverResources(args), `postgresql-database:${login_db}`]);
  const client = psql(args, login_db);
  const select = `SELECT json_build_object('extension', (${selectExtension(name)}),
  'latest', (SELECT default_version FROM pg_available_extensions WHERE name = ${literal(name)}),
  'available', ARRAY(SELECT json_build_object('version', version, 'comment', coalesce(comment, ''),
    'lacks', ARRAY(SELECT unnest(requires) EXCEPT SELECT extname FROM pg_extension ORDER BY 1))
    FROM pg_available_extension_versions WHERE name = ${literal(name)}))`;
  const [{ server, found }, canUndo] = await Promise.all([
    lookUp<Found>(host, client, { select }),
    undoCanLogIn(host, client, task),
  ]);
  const scope = `${server} ${login_db}`;
  const extension = asPlanned(host, scope, `postgresql-extension:${name}`, found.extension);
  const state = { scope, extension, canUndo };
  const isLatest = !version || version === 'latest';
  if (isLatest && !found.latest) fail(`Extension ${name} is not available`);
  if (args.state === 'absent') return { ...state, wanted: undefined };
  // Any package may bring a newer version.
  if (version === 'latest') host.forecast?.dependOn(['package:*']);
  const target = isLatest ? found.latest! : version;
  if (extension && (!version || extension.version === target)) return { ...state, wanted: { ...extension, lacks: [] } };
  const wanted = found.available.find((one) => one.version === target);
  if (!wanted) fail(`Passed version '${target}' is not available`);
  const isLacking = (other: string): boolean => !asPlanned(host, scope, `postgresql-extension:${other}`, null);
  return { ...state, wanted: { ...wanted, lacks: wanted.lacks.filter(isLacking) } };
}

function statementsFor(args: Args, { extension: before, wanted }: State): string[] {
  const { schema, version, comment } = args;
  const [name, cascade] = [identifier(args.name), args.cascade ? ' CASCADE' : ''];
  if (!wanted) return before ? [`DROP EXTENSION ${name}${cascade}`] : [];
  const withVersion = (word: string): string =>
    !version || version === 'latest' ? '' : ` ${word} ${literal(version)}`;
  const place = schema ? ` WITH SCHEMA ${identifier(schema)}` : '';
  const isCommented = comment !== undefined && comment !== (before ?? wanted).comment;
  return [
    ...(before ? [] : [`CREATE EXTENSION ${name}${place}${withVersion('VERSION')}${cascade}`]),
    ...(before && before.version !== wanted.version ? [`ALTER EXTENSION ${name} UPDATE${withVersion('TO')}`] : []),
    ...(isCommented ? [commentOn('EXTENSION', args.name, comment)] : []),
  ];
}

function inverseOf(args: Args, { extension: before, canUndo }: State, after: Extension | null): Inverse {
  const client = psql(args, args.login_db);
  const name = `${args.name} in ${args.login_db}`;
  if (!after) return cannotUndo(client, 'extension', name, 'it was dropped with its objects');
  if (before && before.version !== after.version) return cannotUndo(client, 'extension', name, 'it was updated');
  // The server refuses to drop one that other objects use, but would drop the rows of its own tables.
  const hasTables = `SELECT 'its tables may hold data' FROM pg_depend, pg_extension e, pg_class c
WHERE refobjid = e.oid AND objid = c.oid AND classid = 'pg_class'::regclass AND deptype = 'e' AND relkind IN ('r', 'p')
  AND extname = ${literal(args.name)} LIMIT 1`;
  return undoWith(client, canUndo, {
    kind: 'extension',
    name,
    state: printing(client, { select: selectExtension(args.name) }),
    statements: [
      before ? commentOn('EXTENSION', args.name, before.comment) : `DROP EXTENSION ${identifier(args.name)}`,
    ],
    obstacle: before ? undefined : printing(client, { select: hasTables }),
  });
}
