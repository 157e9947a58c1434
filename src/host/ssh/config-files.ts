// A shallow look at ssh_config files: only enough to tell which hosts `ssh -G` must treat alike.
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';

const MAX_INCLUDE_DEPTH = 16;

/** Options whose value `ssh -G` works out from the host's name. */
const HOST_SPECIFIC =
  /^(canonicalizehostname\W+(?!no)|(hostname|user|userknownhostsfile|identityagent|forwardagent|setenv)\b.*%)/i;

/** `Match` criteria that are the same for all hosts with the same arguments, or that go by a list of patterns. */
const PLAIN_MATCH =
  /^match[\s=]+(?:!?(?:all|final|canonical|(?:host|originalhost|user|localuser|tagged)\s+[\w.*?!,:-]+)(?:\s+|$))+$/i;

export interface ConfigSummary {
  /** The patterns of all `Host` and `Match` lines. Two hosts that match the same patterns get the same options. */
  readonly patterns: RegExp[];
  /** Some option depends on the host's name, so hosts cannot share an answer even if they match the same patterns. */
  hostSpecific: boolean;
  /** The values of all `HostName` lines. */
  readonly hostnames: Set<string>;
  readonly files: string[];
  /** The `stampOf` of every file and folder that was looked at, including the missing ones. */
  readonly stamps: Map<string, string>;
}

let account: { name: string; home: string } | undefined;

/** `ssh` takes the home folder from the user database, and not from HOME. */
export function ownAccount(): { name: string; home: string } {
  if (account) return account;
  try {
    const { username, homedir: home } = userInfo();
    return (account = { name: username, home });
  } catch {
    return { name: process.env.USER ?? 'root', home: homedir() };
  }
}

export function expandTilde(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => ownAccount().home);
}

/** A pattern of ssh_config or known_hosts, in which only `*` and `?` are special. */
export function wildcard(pattern: string, flags = ''): RegExp {
  const source = pattern.replace(/\*+|\W/g, (mark) => (mark[0] === '*' ? '.*' : mark === '?' ? '.' : `\\${mark}`));
  return new RegExp(`^${source}$`, flags);
}

/** `named` is the file given with `-F`, and `options` are those given with `-o`. */
export function summariseConfig(named: string | undefined, options: readonly string[]): ConfigSummary {
  const hostSpecific = options.some((line) => HOST_SPECIFIC.test(line) || /^hostname/i.test(line));
  const summary: ConfigSummary = { patterns: [], hostSpecific, hostnames: new Set(), files: [], stamps: new Map() };
  const own = expandTilde('~/.ssh');
  if (named !== 'none') summariseFile(summary, named ?? join(own, 'config'), own, 0);
  if (named === undefined) summariseFile(summary, '/etc/ssh/ssh_config', '/etc/ssh', 0);
  return summary;
}

/** Whether the files are unchanged. A play that creates machines may also add them to ssh_config. */
export function isCurrent({ stamps }: ConfigSummary): boolean {
  return [...stamps].every(([path, stamp]) => stampOf(path) === stamp);
}

function summariseFile(summary: ConfigSummary, file: string, folder: string, depth: number): void {
  summary.stamps.set(file, stampOf(file));
  const text = depth > MAX_INCLUDE_DEPTH ? '' : readIfThere(file);
  if (text) summary.files.push(file);
  for (const line of text.split('\n').map((each) => each.trim())) {
    const [, keyword = '', rest = ''] = /^(host|hostname|include)[\s=]+(.*)/i.exec(line) ?? [];
    const words = Array.from(rest.matchAll(/"([^"]*)"|'([^']*)'|\S+/g), (word) => word[1] ?? word[2] ?? word[0]);
    if (HOST_SPECIFIC.test(line) || line.startsWith('"') || /[%$[\\]|~\w/.test(rest)) summary.hostSpecific = true;
    if (PLAIN_MATCH.test(line)) {
      const lists = Array.from(line.matchAll(/host\s+(\S+)/gi), (found) => found[1]!.split(','));
      summary.patterns.push(...lists.flat().map((word) => wildcard(word.replace(/^!/, ''), 'i')));
    } else if (/^match\b/i.test(line)) summary.hostSpecific = true;
    else if (/^host$/i.test(keyword)) summary.patterns.push(...words.map((word) => wildcard(word.replace(/^!/, ''))));
    else if (/^hostname$/i.test(keyword)) summary.hostnames.add(words[0]?.toLowerCase() ?? '');
    else {
      const included = words.flatMap((word) => filesMatching(summary, resolve(folder, expandTilde(word))));
      for (const each of included) summariseFile(summary, each, folder, depth + 1);
    }
  }
}

function filesMatching(summary: ConfigSummary, pattern: string): string[] {
  if (!/[*?]/.test(pattern)) return [pattern];
  const name = wildcard(basename(pattern));
  return filesMatching(summary, dirname(pattern)).flatMap((folder) => {
    summary.stamps.set(folder, stampOf(folder));
    return entriesOf(folder).flatMap((entry) => (name.test(entry.name) ? [join(folder, entry.name)] : []));
  });
}

/** A string that changes when the file does. It is empty if the file is missing or cannot be reached. */
export function stampOf(path: string): string {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : '';
  } catch {
    return '';
  }
}

export function entriesOf(folder: string): { name: string; isSocket(): boolean }[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Like `ssh`, this treats a missing or unreadable file as empty. Running out of file descriptors is still an error. */
export function readIfThere(file: string): string {
  try {
    // Most default key files are missing, and an exception for each of them on every host would be slow.
    return existsSync(file) ? readFileSync(file, 'utf8') : '';
  } catch (error) {
    if (/^E[MN]FILE$/.test((error as NodeJS.ErrnoException).code ?? '')) throw error;
    return '';
  }
}
