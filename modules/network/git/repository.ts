// Running git on the host.
import { unescape } from 'node:querystring';
import { fail, requireProgram, sh, splitWords, withoutLogin } from 'playbook-runner';
import type { Host, Output, Reader, Script } from 'playbook-runner';
import { resourcesBelow } from '../../files/shared/paths.ts';
import type { GitArgs } from './arguments.ts';

/** The task's arguments, with `repo` as the clone's configuration keeps it and an absolute `dest`. */
export interface Repository extends GitArgs {
  readonly dest: string;
  /** `repo` for command lines. Its login reaches git through the environment. */
  readonly url: string;
}

export async function repositoryOf(host: Reader, args: GitArgs): Promise<Repository> {
  const path = args.repo.startsWith('~') ? await host.expand(args.repo) : args.repo;
  // Git ignores depth for a plain path.
  const repo = path.startsWith('/') ? `file://${path}` : path;
  const dest = args.dest?.startsWith('/') ? args.dest : `${(await host.account()).cwd}/${args.dest ?? ''}`;
  return { ...args, repo, dest, url: /^https?:/.test(repo) ? withoutLogin(repo) : repo };
}

/** The login in an http URL. Both parts are empty for any other. */
export function loginOf(url: string): { user: string; password: string } {
  const [, user = '', password = ''] = /^https?:\/\/([^/:]*)(?::([^/]*))?@/.exec(url) ?? [];
  return { user: unescape(user), password: unescape(password) };
}

/** A script in which `git` is the task's program. It runs in the clone, unless it is to stay `outside`. */
export function gitScript(repository: Repository, commands: Script, outside = false): Script {
  const { executable, umask, dest } = repository;
  const program = splitWords(executable || 'git');
  return sh`${requireProgram(program[0] ?? 'git')}; git() { command ${program} "$@"; }
    ${exportSshCommand(repository)}
    ${umask !== undefined && sh`umask ${umask} || exit`}
    ${!outside && sh`cd ${dest} || exit`}
    ${commands}`;
}

/** Any exit code is returned. By default its answer depends on the clone. */
export function queryGit(
  host: Reader,
  repository: Repository,
  commands: Script,
  outside = false,
  reads = resourcesBelow(repository.dest),
): Promise<Output> {
  return host.query(gitScript(repository, commands, outside), { ok: 'any', env: environmentOf(repository), reads });
}

export function runGit(host: Host, repository: Repository, commands: Script, outside = false): Promise<Output> {
  return host.run(gitScript(repository, commands, outside), { ok: 'any', env: environmentOf(repository) });
}

/** Gives standard output, or fails the task with `context` before git's own message. */
export function requireSuccess({ rc, stdout, stderr }: Output, context = ''): string {
  return rc === 0 ? stdout : fail([context, stderr.trim()].filter(Boolean).join(': '), { rc, stdout, stderr });
}

function environmentOf({ url, repo }: Repository): Record<string, string> {
  const always = { LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', GIT_OPTIONAL_LOCKS: '0' };
  if (url === repo) return always;
  const { user, password } = loginOf(repo);
  const [site, siteWithLogin] = [url, repo].map((text) => /^\w+:\/\/[^/]*/.exec(text)![0]);
  const settings = [
    // Git would pass the stored URL to its own helper program on a command line.
    `url.${site}/.insteadOf=${siteWithLogin}/`,
    `credential.${site}.helper=`,
    `credential.${site}.helper=!f() { printf "username=%s\\npassword=%s\\n" "$RUNNER_GIT_USER" "$RUNNER_GIT_PASSWORD"; }; f`,
  ];
  return {
    ...always,
    GIT_CONFIG_PARAMETERS: sh`${settings}`.text,
    RUNNER_GIT_USER: user,
    RUNNER_GIT_PASSWORD: password,
  };
}

function exportSshCommand({ ssh_opts = '', key_file, accept_hostkey, accept_newhostkey }: Repository): Script | false {
  const checking = (accept_hostkey && 'no') || (accept_newhostkey && 'accept-new');
  // GIT_SSH_COMMAND overrides core.sshCommand, so it is set only if the task has options for ssh.
  if (!ssh_opts && !key_file && !checking) return false;
  const options = [
    checking && ['-o', `StrictHostKeyChecking=${checking}`],
    // ssh has no terminal to ask on.
    ['-o', 'BatchMode=yes'],
    key_file ? ['-i', key_file, '-o', 'IdentitiesOnly=yes'] : undefined,
  ];
  return sh`export GIT_SSH_COMMAND="\${GIT_SSH_COMMAND:-\${GIT_SSH:-ssh}}"${` ${ssh_opts} ${sh`${options}`.text}`}`;
}
