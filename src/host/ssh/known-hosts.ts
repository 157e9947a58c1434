import { createHash, createHmac, randomBytes } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { makeLocalFolder } from '../../config/folders.ts';
import { remember } from '../../values/remember.ts';
import { readIfThere, stampOf, wildcard } from './config-files.ts';
import type { SshConfig } from './config.ts';

export interface KnownKey {
  /** `@revoked`, `@cert-authority`, or empty. */
  readonly marker: string;
  readonly type: string;
  readonly base64: string;
  /** The file and line of the entry. */
  readonly location: string;
}

interface KnownHostsFile {
  readonly stamp: string;
  readonly byName: Map<string, KnownKey[]>;
  /** Hashed names and patterns, which must be tried one by one. */
  readonly others: { matches(name: string): boolean; key: KnownKey }[];
}

/** The known_hosts files of a run, each read again only when it has changed. */
export class KnownHosts {
  private readonly tables = new Map<string, KnownHostsFile>();

  lookUp(config: SshConfig, name = knownName(config)): KnownKey[] {
    const system = filesOf(config, 'globalknownhostsfile', '/etc/ssh/ssh_known_hosts');
    return [...userFiles(config), ...system].flatMap((file) => {
      const { byName, others } = this.table(file);
      return [...(byName.get(name) ?? []), ...others.filter((other) => other.matches(name)).map(({ key }) => key)];
    });
  }

  add(config: SshConfig, key: Buffer): void {
    const [file] = userFiles(config);
    if (file === undefined || file === '/dev/null') return;
    const salt = randomBytes(20);
    const name = knownName(config);
    const shown = config.isOn('hashknownhosts') ? `|1|${salt.toString('base64')}|${hash(salt, name)}` : name;
    const line = `${shown} ${keyType(key)} ${key.toString('base64')}`;
    const table = this.table(file);
    const text = readIfThere(file);
    makeLocalFolder(dirname(file), 0o700);
    appendFileSync(file, `${text === '' || text.endsWith('\n') ? '' : '\n'}${line}\n`);
    // The parsed file is updated in place, so that adding many hosts does not parse it again for each.
    addLine(table, line.replace(shown, name), file);
    this.tables.set(file, { ...table, stamp: stampOf(file) });
  }

  private table(file: string): KnownHostsFile {
    const stamp = stampOf(file);
    const cached = this.tables.get(file);
    if (cached?.stamp === stamp) return cached;
    const table: KnownHostsFile = { stamp, byName: new Map(), others: [] };
    for (const [index, line] of readIfThere(file).split('\n').entries()) addLine(table, line, `${file}:${index + 1}`);
    this.tables.set(file, table);
    return table;
  }
}

export function knownName(config: SshConfig): string {
  const { hostname, port } = config;
  return (config.get('hostkeyalias') ?? (port === 22 ? hostname : `[${hostname}]:${port}`)).toLowerCase();
}

export function keyType(key: Buffer): string {
  return key.toString('latin1', 4, 4 + key.readUInt32BE(0));
}

export function fingerprint(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}

function userFiles(config: SshConfig): string[] {
  return filesOf(config, 'userknownhostsfile', '~/.ssh/known_hosts');
}

function filesOf(config: SshConfig, option: string, fallback: string): string[] {
  const [list = fallback] = config.all(option);
  // `ssh -G` joins the paths with spaces, which a path may hold too.
  const files = list.split(/ (?=[/~.])/);
  return list === 'none'
    ? []
    : files.map((file) => (config.sshInstalled && file[0] !== '~' ? file : config.path(file)));
}

function hash(salt: Buffer, name: string): string {
  return createHmac('sha1', salt).update(name).digest('base64');
}

function addLine({ byName, others }: KnownHostsFile, line: string, location: string): void {
  const [, marker = '', names = '', type = '', base64] =
    /^\s*(?:(@\S+)\s+)?([^#\s]\S*)\s+(\S+)\s+(\S+)/.exec(line) ?? [];
  if (base64 === undefined) return;
  const key = { marker, type, base64, location };
  if (names.startsWith('|1|')) {
    const [salt = '', digest] = names.slice(3).split('|');
    const saltBytes = Buffer.from(salt, 'base64');
    others.push({ key, matches: (name) => hash(saltBytes, name) === digest });
  } else if (/[*?!]/.test(names)) {
    const patterns = names
      .split(',')
      .map((each) => ({ not: each[0] === '!', regex: wildcard(each.replace(/^!/, ''), 'i') }));
    const matches = (name: string): boolean => {
      const found = patterns.filter(({ regex }) => regex.test(name));
      return found.length > 0 && !found.some(({ not }) => not);
    };
    others.push({ key, matches });
  } else {
    for (const name of names.toLowerCase().split(',')) remember(byName, name, () => []).push(key);
  }
}
