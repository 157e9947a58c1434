import { defineModule, fail, sh, type Outcome } from 'playbook-runner';
import { aptGet } from '../manager/apt-get.ts';
import { qualifiedName, type Entry } from '../manager/entries.ts';
import { firstSurvey } from '../manager/lent-survey.ts';
import { aptArgs, aptFlags, installFlags } from './arguments.ts';
import { installDebFiles } from './deb-files.ts';
import { refreshIfDue, refreshIfNeverDone, wantsRefresh, type IndexState } from './indexes.ts';
import { expandNames, parseEntries, toInstall, toRemove } from './select.ts';
import { aptOptions, transact, type Job } from './transact.ts';

export default defineModule({
  name: 'apt',
  summary: 'Install, upgrade or remove packages on Debian, Ubuntu and their kin.',
  args: aptArgs,
  exclusive: [['deb', 'name', 'upgrade']],
  returns: {
    cache_updated: 'Whether the indexes were refreshed.',
    cache_update_time: 'When they last were, in seconds since 1970.',
    stdout: 'What apt-get printed, if it ran; likewise `stderr`.',
  },
  notes: [
    'python3-apt is neither needed nor installed, and aptitude is never used.',
    '`--diff` lists each package with its version before and after.',
    '`state: fixed` repairs broken dependencies even when no package is named; Ansible then does nothing.',
    'With `state: absent`, a wildcard that matches nothing is no error, and a half-installed package is removed.',
    'A version after a name with a wildcard is heeded, and `>=` fails if only an older version is offered.',
    '`deb` is installed by apt-get, which waits for the lock and heeds holds. A URL is fetched with the proxy settings of apt.',
  ],
  example: `- apt:
    name: [nginx, 'postgresql-15=15.*']
    update_cache: true
    cache_valid_time: 3600`,
  // What to do depends on the refreshed indexes, and apt-get makes the plan itself.
  runsInCheckMode: true,
  async run(args, host, task) {
    const job = { args, host, task, survey: await firstSurvey(host, { database: 'dpkg' }) };
    const names = args.name ?? [];
    const upgrades = (args.upgrade ?? 'no') !== 'no';
    const hasSubject = names.length > 0 || upgrades || Boolean(args.deb);
    if (args.clean && !task.check) await clean(job);
    if (args.clean && !hasSubject) {
      warnOfUnused(job, 'clean', ['update_cache', 'autoclean', 'autoremove']);
      return { result: { changed: true, msg: '', stdout: '', stderr: '' } };
    }
    const indexes = await refreshIfDue(job);
    if (wantsRefresh(job) && !hasSubject) {
      warnOfUnused(job, 'update_cache', ['autoclean', 'autoremove']);
      return { result: { changed: indexes.cache_updated, ...indexes } };
    }
    await refreshIfNeverDone(job);
    if (args.deb) return installDebFiles(job, args.deb);
    if (upgrades || (args.state === 'latest' && names.includes('*'))) return upgradeAll(job);
    // As in Ansible, a lone `*` means nothing otherwise, and an empty name is never installed.
    const meant = names.filter((name) => name !== '*' && (name.trim() !== '' || args.state !== 'absent'));
    const entries = parseEntries(meant, job.survey);
    if (entries.length === 0 && (args.autoclean || args.autoremove)) return tidy(job);
    return args.state === 'absent' ? remove(job, entries) : install(job, entries, indexes);
  },
});

/** Ansible stops after the first of these chores, and a playbook may rely on nothing being removed. */
function warnOfUnused({ args, task }: Job, done: string, others: readonly (keyof Job['args'])[]): void {
  const unused = others.filter((name) => args[name] === true);
  if (unused.length > 0) task.warn(`With ${done} and no packages, apt ignores ${unused.join(' and ')}: use two tasks`);
}

async function clean(job: Job): Promise<void> {
  const { rc, stdout, stderr } = await aptGet(job.host, ['clean'], { ...aptOptions(job), policy: undefined });
  if (rc !== 0) fail(`apt-get clean failed: ${stderr}`, { rc, stdout, stderr });
}

async function tidy(job: Job): Promise<Outcome> {
  const { args } = job;
  if (!args.autoclean) return transact(job, ['autoremove', ...(args.purge ? ['--purge'] : []), ...aptFlags(args)]);
  warnOfUnused(job, 'autoclean', ['autoremove']);
  const { result } = await transact(job, ['autoclean']);
  return { result: { ...result, changed: typeof result.stdout === 'string' && /^Del /m.test(result.stdout) } };
}

async function upgradeAll(job: Job): Promise<Outcome> {
  const { args } = job;
  if (args.name?.some((name) => name !== '*')) fail('"*" cannot be given with other packages when state is latest');
  const command =
    args.upgrade === 'dist' || args.upgrade === 'full' ? ['dist-upgrade'] : ['upgrade', '--with-new-pkgs'];
  const outcome = await transact(job, [...command, ...installFlags(args)]);
  return { ...outcome, result: { ...outcome.result, msg: outcome.result.stdout } };
}

async function remove(job: Job, entries: readonly Entry[]): Promise<Outcome> {
  const present = toRemove(entries, job.args, job.survey);
  if (present.length === 0) return { result: { changed: false } };
  return transact(job, ['remove', ...(job.args.purge ? ['--purge'] : []), ...aptFlags(job.args), ...present]);
}

async function install(job: Job, written: readonly Entry[], indexes: IndexState): Promise<Outcome> {
  const { args, host, task, survey } = job;
  const unchanged = { result: { changed: false, ...indexes } };
  const entries = await expandNames(written, host);
  if (args.state === 'build-dep') {
    const sources = entries.map(({ name, version }) => (version ? `${name}=${version}` : name));
    return sources.length > 0 ? transact(job, ['build-dep', ...installFlags(args), ...sources], indexes) : unchanged;
  }
  const missing = await toInstall(entries, args, survey, host);
  const repair = args.state === 'fixed' ? ['--fix-broken'] : [];
  const words = ['install', ...installFlags(args), ...repair, ...missing];
  const outcome = missing.length + repair.length > 0 ? await transact(job, words, indexes) : unchanged;
  // What a playbook asks for by name must outlast the next autoremove.
  const automatic = entries.filter(({ name }) => survey.automatic.has(name));
  if (automatic.length > 0 && !task.check)
    await host.run(sh`apt-mark manual ${automatic.map(qualifiedName)}`, { uninterruptible: true });
  return outcome;
}
