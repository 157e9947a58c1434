// `runner pull`
import { lookup, lookupService } from 'node:dns/promises';
import { existsSync, rmSync } from 'node:fs';
import { isIP } from 'node:net';
import { hostname } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, RunnerError, UsageError } from '../../errors/error.ts';
import { expandHome, isFile } from '../../files/search.ts';
import { harmlessLine } from '../../report/terminal/harmless.ts';
import { plainContext, type CommandContext } from '../context.ts';
import { playSession, type PlayFlags } from '../play.ts';
import { runSession } from '../session/session.ts';
import { STANDARD_INPUT } from '../session/passwords.ts';
import { updateCheckout, type CheckoutFlags } from './checkout.ts';

export interface PullFlags extends PlayFlags, Omit<CheckoutFlags, 'privateKey'> {
  readonly directory?: string;
  readonly onlyIfChanged?: boolean;
  readonly force?: boolean;
  readonly sleep?: number;
  readonly purge?: boolean;
}

export async function pull(named: readonly string[], given: PullFlags): Promise<number> {
  const context = plainContext();
  const flags = withFullPaths(given);
  const host = await fullHostName();
  const folder = resolve(expandHome(flags.directory ?? join(context.settings.get('ANSIBLE_HOME'), 'pull', host)));
  if (flags.sleep) await sleep(Math.random() * flags.sleep * 1000);
  if (!prepare(folder, flags, context)) return 0;
  process.chdir(folder);
  try {
    const names = new Set(['localhost', host, hostname(), shortName(host), shortName(hostname()), '127.0.0.1']);
    const playbooks = named.length > 0 ? named : [defaultPlaybook(host)];
    return await runSession(playSession(playbooks, { connection: 'local', limit: [...names].join(), ...flags }));
  } finally {
    if (flags.purge) purge(folder, context);
  }
}

/** Updates the checkout, and tells whether to run it. */
function prepare(folder: string, flags: PullFlags, { settings, warn }: CommandContext): boolean {
  try {
    const { changed, commit } = updateCheckout(folder, flags, settings);
    const runs = changed || !flags.onlyIfChanged;
    const line = `${folder} is ${changed ? 'now' : 'still'} at ${commit}${runs ? '' : ', so nothing is run'}`;
    (['auto', 'plain'].includes(flags.output) ? process.stdout : process.stderr).write(`${harmlessLine(line)}\n`);
    return runs;
  } catch (error) {
    // A folder that is no checkout is neither run nor purged.
    if (!(error instanceof RunnerError && flags.force && existsSync(join(folder, '.git')))) throw error;
    warn({ code: error.code, message: error.message, hint: 'The checkout is run as it is, because of --force.' });
    return true;
  }
}

function defaultPlaybook(host: string): string {
  const names = [...new Set([`${host}.yml`, `${shortName(host)}.yml`, 'local.yml'])];
  const found = names.find(isFile);
  if (found !== undefined) return found;
  throw new UsageError('missing-file', `the repository has none of ${names.join(', ')}`, { hint: 'Name a playbook.' });
}

function purge(folder: string, { warn }: CommandContext): void {
  try {
    process.chdir(dirname(folder));
    rmSync(folder, { recursive: true, force: true });
  } catch (error) {
    warn({ code: 'file-unwritable', message: `cannot remove ${folder}: ${messageOf(error)}` });
  }
}

/** Keys and passwords are the machine's and not the repository's, so they are found from where the command started. */
function withFullPaths(flags: PullFlags): PullFlags {
  const full = (path: string): string => (path === STANDARD_INPUT ? path : resolve(expandHome(path)));
  return {
    ...flags,
    vaultPasswordFile: flags.vaultPasswordFile?.map(full),
    privateKey: flags.privateKey && full(flags.privateKey),
    becomePasswordFile: flags.becomePasswordFile && full(flags.becomePasswordFile),
    connectionPasswordFile: flags.connectionPasswordFile && full(flags.connectionPasswordFile),
  };
}

async function fullHostName(): Promise<string> {
  const name = hostname();
  const found = await lookup(name)
    .then(({ address }) => lookupService(address, 0))
    .then((service) => service.hostname)
    .catch(() => name);
  return found.includes('.') && !isIP(found) && !found.startsWith('localhost') ? found : name;
}

function shortName(host: string): string {
  return host.split('.')[0]!;
}
