// Running git on the host.
import { unescape } from 'node:querystring';
import {
  applyChanges,
  fail,
  inspectFile,
  planFile,
  requireProgram,
  sh,
  splitWords,
  withoutLogin,
  type Host,
  type Output,
  type Script,
  type Word,
} from 'playbook-runner';
import type { GitArgs } from './arguments.ts';

export class Repository {
  /** The URL as the clone keeps it. */
  readonly storedUrl: string;
  /** The URL for command lines: a login in it reaches git through the environment. */
  readonly url: string;
  readonly dest: string;

  private constructor(
    readonly host: Host,
    readonly args: GitArgs,
    private readonly sshCommand: string | undefined,
    cwd: string,
  ) {
    // Git ignores depth for a plain path.
    this.storedUrl = args.repo.startsWith('/') ? `file://${args.repo}` : args.repo;
    this.url = /^https?:/.test(this.storedUrl) ? withoutLogin(this.storedUrl) : this.storedUrl;
    this.dest = args.dest?.startsWith('/') ? args.dest : `${cwd}/${args.dest ?? ''}`;
  }

  static async open(host: Host, args: GitArgs): Promise<Repository> {
    const repo = args.repo.startsWith('~') ? await host.expand(args.repo) : args.repo;
    return new Repository(host, { ...args, repo }, await sshCommandFor(host, args), (await host.account()).cwd);
  }

  /** A script in which `git` is the right program, in the clone unless `outside`. */
  script(commands: Script, outside = false): Script {
    const { executable = 'git', umask } = this.args;
    const program = splitWords(executable);
    return sh`${requireProgram(program[0] ?? 'git')}; git() { command ${program} "$@"; }
      ${umask !== undefined && sh`umask ${umask} || exit`}
      ${!outside && sh`cd ${this.dest} || exit`}
      ${commands}`;
  }

  /** Any exit code is returned. */
  ask(commands: Script, outside = false): Promise<Output> {
    return this.host.query(this.script(commands, outside), { ok: 'any', env: this.environment() });
  }

  async read(words: Word): Promise<string> {
    return accepted(await this.ask(sh`git ${words}`), '').stdout.trimEnd();
  }

  async change(commands: Script, failure: string, outside = false): Promise<Output> {
    return accepted(
      await this.host.run(this.script(commands, outside), { ok: 'any', env: this.environment() }),
      failure,
    );
  }

  /** Puts the login into the remote's URL, where Ansible leaves it and where a later `git pull` looks for it. */
  async storeLogin(): Promise<void> {
    if (this.url === this.storedUrl) return;
    const path = await this.read(['rev-parse', '--git-path', 'config']);
    const before = await inspectFile(this.host, path.startsWith('/') ? path : `${this.dest}/${path}`, {
      content: true,
    });
    const spell = (url: string): string => `\turl = ${/[#;"\\]/.test(url) ? JSON.stringify(url) : url}\n`;
    const content = String(before.content).replaceAll(spell(this.url), () => spell(this.storedUrl));
    await applyChanges(planFile(before, { content, overwrite: true }), this.host);
  }

  private environment(): Record<string, string> {
    const always = { LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0' };
    const ssh: Record<string, string> = this.sshCommand === undefined ? {} : { GIT_SSH_COMMAND: this.sshCommand };
    if (this.url === this.storedUrl) return { ...always, ...ssh };
    const { user, password } = loginOf(this.storedUrl);
    const [site, siteWithLogin] = [this.url, this.storedUrl].map((url) => /^\w+:\/\/[^/]*/.exec(url)![0]);
    const settings = [
      // Git would pass the stored URL to its own helper program on a command line.
      `url.${site}/.insteadOf=${siteWithLogin}/`,
      `credential.${site}.helper=`,
      `credential.${site}.helper=!f() { printf "username=%s\\npassword=%s\\n" "$RUNNER_GIT_USER" "$RUNNER_GIT_PASSWORD"; }; f`,
    ];
    return {
      ...always,
      ...ssh,
      GIT_CONFIG_PARAMETERS: sh`${settings}`.text,
      RUNNER_GIT_USER: user,
      RUNNER_GIT_PASSWORD: password,
    };
  }
}

/** The login in an http URL. Both parts are empty for any other. */
export function loginOf(url: string): { user: string; password: string } {
  const [, user = '', password = ''] = /^https?:\/\/([^/:]*)(?::([^/]*))?@/.exec(url) ?? [];
  return { user: unescape(user), password: unescape(password) };
}

export function accepted(output: Output, failure: string): Output {
  const { rc, stdout, stderr } = output;
  return rc === 0 ? output : fail([failure, stderr.trim()].filter(Boolean).join(': '), { rc, stdout, stderr });
}

async function sshCommandFor(host: Host, args: GitArgs): Promise<string | undefined> {
  const { ssh_opts = '', key_file, accept_hostkey, accept_newhostkey } = args;
  const checking = (accept_hostkey && 'no') || (accept_newhostkey && 'accept-new');
  // Without options of ours, core.sshCommand must keep its say. ssh has no terminal to ask on.
  if (!ssh_opts && !key_file && !checking) return undefined;
  const names = ['$GIT_SSH_COMMAND', '$GIT_SSH'];
  const program = (await Promise.all(names.map((name) => host.expand(name)))).find((value) => !names.includes(value));
  const options = [
    checking && ['-o', `StrictHostKeyChecking=${checking}`],
    ['-o', 'BatchMode=yes'],
    key_file !== undefined && ['-i', key_file, '-o', 'IdentitiesOnly=yes'],
  ];
  return `${program || 'ssh'} ${ssh_opts} ${sh`${options}`.text}`;
}
