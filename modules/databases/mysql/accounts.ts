// The accounts of one user name, and the statements that turn one state of an account into another.
import { createHash } from 'node:crypto';
import type { Reader } from 'playbook-runner';
import type { Client } from '../shared/client.ts';
import { literal, lookUp, type Server } from './client.ts';
import { parseShown, statementsBetween as grantStatements, type Grants, type Vocabulary } from './grants.ts';

export const NATIVE = 'mysql_native_password';

/** Each limit with its column. */
export const LIMITS = {
  MAX_QUERIES_PER_HOUR: 'max_questions',
  MAX_UPDATES_PER_HOUR: 'max_updates',
  MAX_CONNECTIONS_PER_HOUR: 'max_connections',
  MAX_USER_CONNECTIONS: 'max_user_connections',
};

export interface Account {
  readonly host: string;
  readonly plugin: string;
  /** What the plugin has stored, in hexadecimal. */
  readonly hash: string;
  /** What follows REQUIRE. */
  readonly tls: string;
  readonly limits: Readonly<Record<string, number>>;
  readonly locked: boolean;
  readonly grants: Grants;
  /** What the server prints for making it again: CREATE USER, and then its grants. */
  readonly definition: readonly string[];
}

export interface Accounts {
  readonly server: Server;
  readonly vocabulary: Vocabulary;
  readonly accounts: readonly Account[];
}

export function accountName(user: string, host: string): string {
  return `${literal(user)}@${literal(host)}`;
}

export function hexOf(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase();
}

export function nativeHash(password: string): string {
  const sha1 = (data: string | Buffer): Buffer => createHash('sha1').update(data).digest();
  return `*${sha1(sha1(password)).toString('hex').toUpperCase()}`;
}

export function tlsClause(
  type: string,
  { CIPHER, ISSUER, SUBJECT }: Readonly<Record<string, string | undefined>>,
): string {
  const named = Object.entries({ CIPHER, ISSUER, SUBJECT }).flatMap(([key, text]) =>
    text ? `${key} ${literal(text)}` : [],
  );
  return named.join(' AND ') || type;
}

/** MySQL's hashes are not text, so it is told to print them in hexadecimal. MariaDB passes over that comment. */
export function showAccount(name: string): string[] {
  return [`/*!80017 SET print_identified_with_as_hex = 1 */;\nSHOW CREATE USER ${name}`, `SHOW GRANTS FOR ${name}`];
}

export async function readAccounts(host: Reader, client: Client, user: string): Promise<Accounts> {
  const select = `SELECT host, plugin, HEX(IFNULL(authentication_string, '')), ssl_type, CONVERT(ssl_cipher USING utf8mb4),
  CONVERT(x509_issuer USING utf8mb4), CONVERT(x509_subject USING utf8mb4), ${Object.values(LIMITS).join(', ')}
FROM mysql.user WHERE user = ${literal(user)} /*M! AND is_role = 'N' */ ORDER BY host`;
  const { server, tables } = await lookUp(host, client, [select, 'SHOW PRIVILEGES']);
  const [rows = [], privileges = []] = tables;
  const vocabulary = { ...server, privileges: privileges.map(([name]) => name!.toUpperCase()) };
  const shows = rows.flatMap(([from]) => showAccount(accountName(user, from!)));
  const shown = shows.length > 0 ? (await lookUp(host, client, shows)).tables : [];
  const accounts = rows.map(([from = '', plugin = '', hash = '', type, CIPHER, ISSUER, SUBJECT, ...limits], index) => {
    const [creation = [], grants = []] = shown.slice(index * 2).map((table) => table.map(([line]) => line!));
    return {
      host: from,
      plugin,
      hash,
      tls: tlsClause(type === 'ANY' ? 'SSL' : type === 'X509' ? type : 'NONE', { CIPHER, ISSUER, SUBJECT }),
      limits: Object.fromEntries(Object.keys(LIMITS).map((limit, at) => [limit, Number(limits[at])])),
      locked: /\bACCOUNT LOCK\b/.test(creation[0]!.replace(/`[^`]*`|'(?:[^'\\]|\\.)*'/g, '')),
      grants: parseShown(grants, vocabulary),
      definition: [...creation, ...grants],
    };
  });
  return { server, vocabulary, accounts };
}

export function identification({ plugin, hash }: Account): string {
  return `IDENTIFIED WITH ${literal(plugin)}${hash && ` AS ${literal(Buffer.from(hash, 'hex').toString())}`}`;
}

export function hasSameLogin(one: Account, other: Account): boolean {
  return one.plugin === other.plugin && one.hash === other.hash;
}

/** What CREATE USER and ALTER USER take after the identification. */
export function settingsBetween(from: Account, to: Account): string[] {
  const limits = Object.entries(to.limits).filter(([limit, value]) => from.limits[limit] !== value);
  return [
    ...(from.tls === to.tls ? [] : [`REQUIRE ${to.tls}`]),
    ...(limits.length > 0 ? [`WITH ${limits.flat().join(' ')}`] : []),
    ...(from.locked === to.locked ? [] : [`ACCOUNT ${to.locked ? 'LOCK' : 'UNLOCK'}`]),
  ];
}

/** Everything but the identification. */
export function alterations(name: string, from: Account, to: Account): string[] {
  const settings = settingsBetween(from, to);
  return [
    ...(settings.length > 0 ? [`ALTER USER ${name} ${settings.join(' ')}`] : []),
    ...grantStatements(name, from.grants, to.grants),
  ];
}
