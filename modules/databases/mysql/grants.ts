// An account's privileges: as a task writes them, as SHOW GRANTS prints them, and the statements between two such sets.
import { fail, Unsupported, type Data } from 'playbook-runner';
import { identifier, type Server } from './client.ts';

/**
 * The privileges by level, such as `` `shop`.* ``, in order. `GRANT` is the grant option, and each column has an entry of
 * its own. A level without any is left out.
 */
export type Grants = Readonly<Record<string, readonly string[]>>;

export type Mode = 'replace' | 'append' | 'subtract';

export interface Vocabulary extends Pick<Server, 'isMariaDb' | 'ignoresCase'> {
  /** What SHOW PRIVILEGES lists, in upper case. */
  readonly privileges: readonly string[];
}

const GLOBAL = '*.*';
const ON_TABLES =
  'SELECT,INSERT,UPDATE,DELETE,CREATE,DROP,REFERENCES,INDEX,ALTER,CREATE VIEW,SHOW VIEW,TRIGGER,DELETE HISTORY';
const ON_DATABASES = `${ON_TABLES},CREATE TEMPORARY TABLES,LOCK TABLES,EXECUTE,CREATE ROUTINE,ALTER ROUTINE,EVENT,SHOW CREATE ROUTINE`;

/** Each counts only on a server that knows the second name. */
const SYNONYMS: Readonly<Record<string, string>> = {
  'ALL PRIVILEGES': 'ALL',
  'GRANT OPTION': 'GRANT',
  'REPLICATION CLIENT': 'BINLOG MONITOR',
  'REPLICATION REPLICA': 'REPLICATION SLAVE',
  'REPLICATION REPLICA ADMIN': 'REPLICATION SLAVE ADMIN',
  'REPLICA MONITOR': 'SLAVE MONITOR',
  'READ ONLY ADMIN': 'READ_ONLY ADMIN',
};

const QUOTED = '`(?:[^`]|``)*`';
const GRANT_LINE = new RegExp(
  `^GRANT ((?:[^\`]|${QUOTED})+?) ON ((?:[A-Z ]+ )?(?:\\*|${QUOTED})\\.(?:\\*|${QUOTED})) TO ([^]*)$`,
);

/** Roles and proxies are left out, since a task's `priv` has no say in them. */
export function parseShown(lines: readonly string[], vocabulary: Vocabulary): Grants {
  if (lines.some((line) => line.startsWith('REVOKE '))) throw new Unsupported('an account with partial revokes');
  const entries = lines.flatMap((line): [string, string[]][] => {
    const [, list, level, rest] = GRANT_LINE.exec(line) ?? [];
    if (list === undefined) return [];
    const hasOption = /\bWITH GRANT OPTION\b/.test(rest!.replace(/`[^`]*`|'(?:[^'\\]|\\.)*'/g, ''));
    return [[foldCase(level!, vocabulary), [...parseList(list, vocabulary), ...(hasOption ? ['GRANT'] : [])]]];
  });
  return collect(entries);
}

/** Levels that have only USAGE are kept, without privileges. */
export function parseWanted(priv: Data, keepsCase: boolean, vocabulary: Vocabulary): Map<string, string[]> {
  const text = priv.entries()?.map(([level, list]) => `${level}:${list.toText()}`) ?? priv.toPlain();
  if (typeof text !== 'string' && !priv.entries()) fail('priv parameter must be str or dict');
  const items = [text as string | string[]].flat().flatMap((part) => part.trim().split('/'));
  const entries = items.map((item): [string, string[]] => {
    const [, kind = '', database, table, list] =
      /^((?:FUNCTION|PROCEDURE) )?(.+)\.([^.]+):([^:]+)$/s.exec(item.trim()) ?? [];
    if (list === undefined) fail(`invalid privileges string: "${item}"`, {}, 'Write it as db.table:PRIV,PRIV.');
    const side = (name: string): string => (name === '*' ? name : identifier(name));
    const level = kind + [database!, table!].map((name) => side(name.replace(/^`+|`+$/g, ''))).join('.');
    const privileges = parseList(keepsCase ? list : list.toUpperCase(), vocabulary);
    const unknown = privileges.map(nameOf).find((name) => !isKnown(name, vocabulary));
    if (unknown !== undefined) throw new Unsupported(`the privilege "${unknown}"`);
    return [foldCase(level, vocabulary), privileges];
  });
  return new Map(entries);
}

function isKnown(name: string, { privileges }: Vocabulary): boolean {
  return name === 'ALL' || name === 'GRANT' || (name !== 'PROXY' && privileges.includes(name));
}

function nameOf(privilege: string): string {
  return privilege.split(' (')[0]!;
}

function parseList(list: string, vocabulary: Vocabulary): string[] {
  const items = list.matchAll(new RegExp(`([^,(]+)(?:\\(((?:${QUOTED}|[^)])*)\\))?`, 'g'));
  return [...items].flatMap(([, words = '', columns]) => {
    const written = words.trim().replace(/\s+/g, ' ').toUpperCase();
    const synonym = SYNONYMS[written];
    const name = synonym && isKnown(synonym, vocabulary) ? synonym : written;
    if (columns === undefined) return name === 'USAGE' || name === '' ? [] : [name];
    const names = columns.match(new RegExp(`${QUOTED}|[^,\\s][^,]*`, 'g')) ?? [];
    return names.map((one) => `${name} (${new RegExp(`^${QUOTED}$`).test(one) ? one : identifier(one.trim())})`);
  });
}

/** The names of routines never depend on case. */
function foldCase(level: string, { ignoresCase }: Vocabulary): string {
  const part = ignoresCase ? /`[^]*/ : /(?<=^[A-Z ]+ .*\.)`[^]*/;
  return level.replace(part, (names) => names.toLowerCase());
}

function collect(entries: readonly (readonly [string, readonly string[]])[]): Grants {
  const grants = new Map<string, string[]>();
  for (const [level, privileges] of entries)
    if (privileges.length > 0) grants.set(level, [...new Set([...(grants.get(level) ?? []), ...privileges])].sort());
  return Object.fromEntries(grants);
}

function allAt(level: string, { privileges }: Vocabulary): readonly string[] {
  if (level === GLOBAL) return privileges.filter((name) => !['USAGE', 'PROXY', 'GRANT OPTION'].includes(name));
  if (!level.startsWith('`')) return ['EXECUTE', 'ALTER ROUTINE'];
  return (level.endsWith('.*') ? ON_DATABASES : ON_TABLES).split(',').filter((name) => privileges.includes(name));
}

/** The privileges as SHOW GRANTS would print them. It says ALL for a full list, except that MySQL spells out a global one. */
function asShown(level: string, privileges: readonly string[], vocabulary: Vocabulary): readonly string[] {
  const all = allAt(level, vocabulary);
  const isSpeltOut = !level.startsWith('`') && !(level === GLOBAL && vocabulary.isMariaDb);
  if (!privileges.includes('ALL') && !all.every((name) => privileges.includes(name))) return privileges;
  return [...(isSpeltOut ? all : ['ALL']), ...privileges.filter((name) => name !== 'ALL' && !all.includes(name))];
}

/** With `keepsOthers`, replacing leaves the levels that the task does not name. The global one always counts as named. */
export function grantsAfter(
  held: Grants,
  wanted: ReadonlyMap<string, readonly string[]>,
  { mode, keepsOthers }: { readonly mode: Mode; readonly keepsOthers: boolean },
  vocabulary: Vocabulary,
): Grants {
  const levels = [...new Set([...Object.keys(held), ...wanted.keys()])];
  const privilegesAt = (level: string): readonly string[] => {
    const [old = [], named] = [held[level], wanted.get(level)];
    if (mode === 'subtract') return old.filter((name) => name === 'GRANT' || !named?.includes(name));
    if (mode === 'replace' && !named) return keepsOthers && level !== GLOBAL ? old : [];
    return asShown(level, [...(mode === 'append' ? old : []), ...(named ?? [])], vocabulary);
  };
  return collect(levels.map((level) => [level, privilegesAt(level)]));
}

export function statementsBetween(account: string, from: Grants, to: Grants): string[] {
  return [...new Set([...Object.keys(from), ...Object.keys(to)])].flatMap((level) => {
    const [old = [], wanted = []] = [from[level], to[level]];
    const isKept = (name: string): boolean =>
      wanted.includes(name) || (wanted.includes('ALL') && name !== 'GRANT' && name === nameOf(name));
    const lost = old.filter((name) => !isKept(name));
    // Revoking a privilege on a table takes it from the columns too.
    const gained = wanted.filter((name) => !old.includes(name) || (lost.length > 0 && name !== nameOf(name)));
    // ALL must stand alone.
    const lists = (names: readonly string[]): string[] =>
      [names.includes('ALL') ? 'ALL' : '', names.filter((name) => !['ALL', 'GRANT'].includes(name)).join(', ')].filter(
        Boolean,
      );
    const revoked = [...(lost.includes('GRANT') ? ['GRANT OPTION'] : []), ...lists(lost).reverse()];
    // MySQL keeps a grant option for each dynamic privilege, so all are granted again with it.
    const granted =
      wanted.join() === 'GRANT' && gained.length > 0 ? ['USAGE'] : lists(gained.includes('GRANT') ? wanted : gained);
    const option = wanted.includes('GRANT') ? ' WITH GRANT OPTION' : '';
    return [
      ...revoked.map((list) => `REVOKE ${list} ON ${level} FROM ${account}`),
      // Until then, MySQL would go on letting the account pass on its dynamic privileges.
      ...(level === GLOBAL && lost.includes('GRANT') ? ['FLUSH PRIVILEGES'] : []),
      ...granted.map((list) => `GRANT ${list} ON ${level} TO ${account}${option}`),
    ];
  });
}
