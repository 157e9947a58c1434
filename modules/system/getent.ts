import { arg, Data, defineModule, fail, hasProgram, option, queryProgram, requireProgram, sh } from 'playbook-runner';
import type { Forecast, Returnable } from 'playbook-runner';
import { printEntry, rowsOf } from './accounts/database.ts';
import { plannedRows, PlannedTables, unsureAfter, type Database } from './accounts/planned.ts';
import { packagesChangingAccounts } from '../shared/package-scripts.ts';

const NOT_FOUND = 2;
const COMPLAINTS: Readonly<Record<number, string>> = {
  1: 'Missing arguments, or database unknown.',
  [NOT_FOUND]: 'One or more supplied key could not be found in the database.',
  3: 'Enumeration not supported on this database.',
};

const DATABASES =
  `ahosts ahostsv4 ahostsv6 aliases ethers group gshadow hosts initgroups netgroup networks passwd protocols
  rpc services shadow`.split(/\s+/);

const NAME_SOURCES = ['file:/etc/nsswitch.conf', 'file:/etc/resolv.conf', 'hostname', 'package:libnss*'];

interface Answer {
  readonly rc: number;
  readonly stdout: string;
  /** In a plan: by entry, which of its other fields are not known (by default all), and a task that may add entries. */
  readonly unknownFields?: ReadonlyMap<string, { readonly task: string; readonly positions?: readonly number[] }>;
  readonly incompleteAfter?: string | undefined;
}

export default defineModule({
  name: 'getent',
  summary: 'Look up users, groups, hosts or services, and keep the answer as a fact.',
  args: {
    database: arg.string({ required: true, doc: 'The database, such as passwd, group or hosts.' }),
    key: arg.string({ doc: 'The entry to look up. Without it, all are listed.' }),
    service: arg.string({ doc: 'Ask only this service, such as files.' }),
    split: arg.string({ doc: 'What separates the fields. The default is a colon for accounts, and otherwise spaces.' }),
    fail_key: arg.bool({ default: true, doc: 'Fail if the key is not found.' }),
  },
  readOnly: true,
  facts(given) {
    const database = given('database');
    return (database ? [database] : DATABASES).map((name) => `getent_${name}`);
  },
  returns: {
    ansible_facts:
      'getent_DATABASE: the other fields of each entry, by its first. Entries that share it make a list of lists.',
  },
  notes: ['On a host without getent, passwd, group and shadow are read from their files.'],
  example: `- getent:
    database: passwd
    key: deploy
- debug:
    msg: "{{ ansible_facts.getent_passwd.deploy[4] }}"`,
  async read({ database, key, service }, host) {
    const ask = sh`${requireProgram('getent')}; getent ${option('-s', service)} ${key?.startsWith('-') && '--'} ${database} ${key}`;
    const hasFile = database === 'passwd' || database === 'group' || database === 'shadow';
    const script = hasFile
      ? sh`if ${hasProgram('getent')}; then ${ask}; else ${printEntry(database, key, true)}; fi`
      : ask;
    const reads = hasFile ? [] : [`file:/etc/${database.replace(/^ahosts.*/, 'hosts')}`, ...NAME_SOURCES];
    const { rc, stdout } = await queryProgram(host, script, { ok: [0, 1, NOT_FOUND, 3], reads });
    const answer: Answer = { rc, stdout };
    return host.forecast && hasFile && (rc === 0 || rc === NOT_FOUND)
      ? plannedAnswer(host.forecast, database, key, stdout)
      : answer;
  },
  plan({ database, key, split, fail_key }, { rc, stdout, unknownFields, incompleteAfter }) {
    const msg = COMPLAINTS[rc];
    if (msg && (rc !== NOT_FOUND || fail_key)) fail(msg);
    const separator = split || (/^(passwd|group|g?shadow)$/.test(database) ? ':' : undefined);
    const entries = new Map<string, Returnable>(entriesOf(stdout, separator));
    for (const [name, { task, positions }] of unknownFields ?? []) {
      const fields = entries.get(name) as string[];
      entries.set(
        name,
        fields.map((field, at) => ((positions?.includes(at) ?? true) ? Data.unknown(task) : field)),
      );
    }
    const found = incompleteAfter ? Data.unknown(incompleteAfter, entries) : entries;
    const facts = { [`getent_${database}`]: rc === NOT_FOUND ? new Map([[key, null]]) : found };
    return { changes: [], result: { ansible_facts: facts, msg }, effects: [{ type: 'facts', facts }] };
  },
});

function plannedAnswer(forecast: Forecast, database: Database, key: string | undefined, printed: string): Answer {
  const kind = database === 'group' ? 'group' : 'user';
  const asked = key === undefined ? undefined : { text: key, isNumber: /^\d+$/.test(key) && database !== 'shadow' };
  const rows = plannedRows(forecast, database, asked, rowsOf(printed));
  const tables = forecast.model(PlannedTables);
  const incompleteAfter = tables.incompleteAfter ?? packagesChangingAccounts(forecast);
  if (asked) {
    const name = rows[0]?.[0] ?? asked.text;
    forecast.doubtIfUnknown(`${kind}:${name}`);
    const task = rows.length === 0 ? packagesChangingAccounts(forecast) : undefined;
    const cause =
      task ?? (asked.isNumber && (unsureAfter(forecast, kind, name, true) ?? (rows.length === 0 && incompleteAfter)));
    if (cause) forecast.doubt(`it is not known whether "${cause}" leaves a ${kind} ${key}`, cause);
  }
  const unknownFields = new Map<string, { task: string; positions?: number[] }>();
  for (const [name = ''] of rows) {
    const [unknown, estimated] = [forecast.unknownBy(`${kind}:${name}`), unsureAfter(forecast, kind, name, true)];
    // In a password's row, that is the day of its last change.
    const changed = database === 'shadow' && tables.rows.shadow.has(name) && forecast.changedBy(`user:${name}`);
    if (unknown) unknownFields.set(name, { task: unknown });
    else if (changed) unknownFields.set(name, { task: changed, positions: [1] });
    else if (estimated && database !== 'shadow') unknownFields.set(name, { task: estimated, positions: [1, 2] });
    else if (database === 'group' && incompleteAfter)
      unknownFields.set(name, { task: incompleteAfter, positions: [2] });
  }
  return {
    rc: asked && rows.length === 0 ? NOT_FOUND : 0,
    stdout: rows.map((row) => `${row.join(':')}\n`).join(''),
    unknownFields,
    incompleteAfter: asked ? undefined : incompleteAfter,
  };
}

function entriesOf(text: string, separator: string | undefined): Map<string, string[] | string[][]> {
  const rows = new Map<string, string[][]>();
  for (const line of text.split('\n').filter(Boolean)) {
    const [first = '', ...rest] = separator === undefined ? line.trim().split(/\s+/) : line.split(separator);
    if (!rows.get(first)?.push(rest)) rows.set(first, [rest]);
  }
  return new Map(Array.from(rows, ([first, found]) => [first, found.length === 1 ? found[0]! : found]));
}
