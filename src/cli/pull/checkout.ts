// Brings the checkout of `runner pull` up to date with the `git` module.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Settings } from '../../config/settings.ts';
import { RunnerError } from '../../errors/error.ts';
import { ignoringErrors } from '../../errors/ignore.ts';
import { withoutLogin } from '../../install/urls.ts';

export interface CheckoutFlags {
  readonly url: string;
  readonly checkout?: string;
  readonly clean?: boolean;
  readonly full?: boolean;
  readonly trackSubs?: boolean;
  readonly verifyCommit?: boolean;
  readonly acceptHostKey?: boolean;
  readonly privateKey?: string | undefined;
}

interface GitResult {
  readonly changed?: boolean;
  readonly after?: string;
  readonly msg?: string;
}

/** The task has a process of its own, so that no setting or callback that is meant for playbooks bears on it. */
export function updateCheckout(
  folder: string,
  flags: CheckoutFlags,
  settings: Settings,
): { readonly changed: boolean; readonly commit: string } {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(?:ANSIBLE|RUNNER)_/.test(name));
  const env = {
    ...Object.fromEntries(inherited),
    ANSIBLE_CONFIG: '/dev/null',
    ANSIBLE_REMOTE_TEMP: settings.get('REMOTE_TMP'),
    RUNNER_JOURNAL: 'no',
  };
  const task = ['run', 'localhost', '-i', 'localhost,', '-c', 'local', '-m', 'git', '-a', argumentsOf(folder, flags)];
  const { status, stdout, stderr } = spawnSync(process.execPath, [process.argv[1]!, ...task, '--output', 'json'], {
    env,
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const { changed = false, after = '', msg = stderr } = resultIn(stdout);
  if (status === 0) return { changed, commit: after };
  throw new RunnerError('pull-failed', withoutLogin(`cannot update ${folder} from ${flags.url}: ${msg.trim()}`));
}

function argumentsOf(folder: string, flags: CheckoutFlags): string {
  const given = {
    repo: existsSync(flags.url) ? resolve(flags.url) : flags.url,
    dest: folder,
    version: flags.checkout,
    depth: flags.full ? undefined : 1,
    force: flags.clean,
    track_submodules: flags.trackSubs,
    verify_commit: flags.verifyCommit,
    accept_newhostkey: flags.acceptHostKey,
    key_file: flags.privateKey,
  };
  const pairs = Object.entries(given)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `"${name}": ${typeof value === 'string' ? '!unsafe ' : ''}${JSON.stringify(value)}`);
  return `{${pairs.join(', ')}}`;
}

function resultIn(document: string): GitResult {
  // A process that was killed prints no document.
  const run = ignoringErrors(
    () => JSON.parse(document) as { plays: { tasks: { hosts: { localhost?: GitResult } }[] }[] },
  );
  return run?.plays[0]?.tasks[0]?.hosts.localhost ?? {};
}
