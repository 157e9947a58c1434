// A host's SSH options. `ssh -G` works them out, so `Include`, `Match` and all the rest mean what they mean to `ssh`.
import { execFile } from 'node:child_process';
import { hostname as ownHostname } from 'node:os';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import pLimit from 'p-limit';
import type { Warn } from '../../errors/error.ts';
import { remember } from '../../values/remember.ts';
import { parseArguments } from './arguments.ts';
import { entriesOf, expandTilde, isCurrent, ownAccount, summariseConfig, type ConfigSummary } from './config-files.ts';
import { ConnectFailed } from './failure.ts';

type Options = ReadonlyMap<string, readonly string[]>;

export const DEFAULT_IDENTITIES = ['rsa', 'ecdsa', 'ecdsa_sk', 'ed25519', 'ed25519_sk', 'xmss', 'dsa'].map(
  (type) => `~/.ssh/id_${type}`,
);

export class SshConfig {
  constructor(
    /** The host's name before `HostName` is applied. */
    readonly alias: string,
    readonly hostname: string,
    private readonly options: Options,
    readonly sshInstalled: boolean,
  ) {}

  get port(): number {
    return Number(this.get('port') ?? 22);
  }

  get user(): string {
    return this.get('user') ?? ownAccount().name;
  }

  /** The first value of an option, whose name is given in lower case. `none` counts as unset. */
  get(name: string): string | undefined {
    const [value] = this.all(name);
    return value === 'none' ? undefined : value;
  }

  all(name: string): readonly string[] {
    return this.options.get(name) ?? [];
  }

  isOn(name: string, fallback = false): boolean {
    const [value] = this.all(name);
    return value === undefined ? fallback : !/^(no|false|off|none)$/i.test(value);
  }

  /** Expands tokens such as `%h`, passing each value through `escape`. */
  fill(text: string, escape = (value: string): string => value): string {
    if (!text.includes('%')) return text;
    const { name, home } = ownAccount();
    const { alias, hostname, port, user } = this;
    const [l, k] = [ownHostname(), this.get('hostkeyalias') ?? alias];
    const tokens = { h: hostname, n: alias, p: port, r: user, u: name, d: home, k, l, L: l.split('.')[0] };
    const values = new Map(Object.entries({ ...tokens, i: process.getuid?.() }));
    return text.replace(/%(.)/g, (token, letter: string) =>
      letter === '%' ? '%' : values.has(letter) ? escape(String(values.get(letter))) : token,
    );
  }

  path(text: string): string {
    return this.fill(expandTilde(text)).replace(/\$\{(\w+)\}/g, (whole, name: string) => process.env[name] ?? whole);
  }
}

/** Asks `ssh` once for all the hosts that its configuration files cannot tell apart. */
export class ConfigResolver {
  private readonly summaries = new Map<string, ConfigSummary>();
  private readonly answers = new Map<string, Promise<{ host: string; options: Options | undefined }>>();
  private readonly limit = pLimit(8);

  constructor(private readonly warn: Warn) {}

  async resolve(host: string, args: readonly string[]): Promise<SshConfig> {
    const { configFile, options: given } = parseArguments(args);
    const summaryKey = JSON.stringify([configFile, given.filter((line) => /%|hostname/i.test(line))]);
    const known = this.summaries.get(summaryKey);
    if (known && !isCurrent(known)) {
      this.summaries.delete(summaryKey);
      this.answers.clear();
    }
    const summary = remember(this.summaries, summaryKey, () => summariseConfig(configFile, given));

    const alone = summary.hostSpecific || !/^[a-z\d._-]+$/.test(host);
    const kind = alone ? host : summary.patterns.flatMap((pattern, index) => (pattern.test(host) ? [index] : []));
    let answer = await this.ask(host, args, kind);
    // Another host's answer cannot be reused if a `HostName` line names that host, or if this host may have a control
    // socket of its own.
    const ownName = answer.options?.get('hostname')?.[0] === answer.host;
    const controlPath = answer.options?.get('controlpath')?.[0];
    const sockets = controlPath !== undefined && entriesOf(dirname(controlPath)).some((entry) => entry.isSocket());
    if (answer.host !== host && (sockets || (ownName && summary.hostnames.has(answer.host)))) {
      answer = await this.ask(host, args, host);
    }
    if (!answer.options) return this.withoutSsh(host, given, summary);
    const [hostname = host] = answer.options.get('hostname') ?? [];
    const borrowed = answer.host !== host && hostname === answer.host;
    return new SshConfig(host, borrowed ? host : hostname, answer.options, true);
  }

  private ask(
    host: string,
    args: readonly string[],
    kind: unknown,
  ): Promise<{ host: string; options: Options | undefined }> {
    const key = JSON.stringify([args, kind]);
    return remember(this.answers, key, () => {
      const answer = this.limit(async () => ({ host, options: await askSsh(host, args) }));
      answer.catch(() => this.answers.delete(key));
      return answer;
    });
  }

  private withoutSsh(host: string, given: readonly string[], { files: [file] }: ConfigSummary): SshConfig {
    if (file) this.warn({ code: 'ssh-missing', message: `${file} is not used, because ssh is not installed` });
    const options = parseOptions(given.map((line) => line.replace(/^(\w+)[\s=]+"(.*)"$/, '$1 $2')));
    if (!options.has('identityfile')) options.set('identityfile', DEFAULT_IDENTITIES);
    return new SshConfig(host, options.get('hostname')?.[0] ?? host, options, false);
  }
}

/** Runs `ssh -G`. Returns undefined if `ssh` is not installed. */
async function askSsh(host: string, args: readonly string[]): Promise<Options | undefined> {
  try {
    const { stdout } = await promisify(execFile)('ssh', ['-G', ...args, '-T', '--', host], { timeout: 60_000 });
    return parseOptions(stdout.split('\n'));
  } catch (error) {
    const { code, stderr } = error as { code?: unknown; stderr?: string };
    if (code === 'ENOENT') return undefined;
    if (typeof code === 'string') throw error;
    throw new ConnectFailed(stderr?.trim() || '"ssh -G" gave no answer', 'refused');
  }
}

function parseOptions(lines: readonly string[]): Map<string, string[]> {
  const options = new Map<string, string[]>();
  for (const line of lines) {
    const [, name, value = ''] = /^(\w+)[\s=]+(.*)/.exec(line) ?? [];
    if (name) remember(options, name.toLowerCase(), () => []).push(value);
  }
  return options;
}
