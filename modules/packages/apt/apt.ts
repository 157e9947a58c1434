import {
  Data,
  defineModule,
  defineStage,
  fail,
  type Fields,
  type Output,
  type Plan,
  type Stage,
  type Task,
} from 'playbook-runner';
import { cache, planAptUpdate } from '../manager/cache.ts';
import { simulate } from '../manager/simulate.ts';
import { qualifiedName, type Entry } from '../manager/entries.ts';
import { planAptMark } from '../manager/setting.ts';
import { surveyHost, type Survey } from '../manager/survey.ts';
import { PlannedPackages, printed, type Foreseen } from '../planned/model.ts';
import { aptArgs, aptFlags, installFlags, type AptArgs } from './arguments.ts';
import { installDebFiles } from './deb-files.ts';
import { expandNames, needsIndexes, parseEntries, toInstall, toRemove } from './select.ts';
import { aptGet, report, transact, type Job } from './transact.ts';

export default defineModule({
  name: 'apt',
  manages: 'package',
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
    '`--diff` lists each package with its version before and after, dependencies included.',
    "The registered `diff` is apt-get's summary, also for `deb`, where Ansible gives dpkg's output.",
    'apt-get simulates first, and is not run if it has nothing to do. `stdout` is then that of the simulation.',
    '`state: fixed` repairs broken dependencies even when no package is named; Ansible then does nothing.',
    'With `state: absent`, a wildcard that matches nothing is no error, and a half-installed package is removed.',
    'A version after a name with a wildcard is heeded, and `>=` fails if only an older version is offered.',
    'A virtual name is present only if an installed version provides it. Ansible accepts any version of its one provider.',
    '`deb` is installed by apt-get, which waits for the lock and heeds holds. A URL is fetched with the proxy settings of apt.',
  ],
  example: `- apt:
    name: [nginx, 'postgresql-15=15.*']
    update_cache: true
    cache_valid_time: 3600`,
  async read({ deb, name = [] }, host, task: Task<Survey | undefined>) {
    const [survey, downloads] = await Promise.all([
      task.shared ?? surveyHost(host, { database: 'dpkg', about: name }),
      deb?.includes('://') ? host.temporaryFolder() : undefined,
    ]);
    return { survey, downloads };
  },
  plan(args, before, task) {
    const job = { args, task, ...before };
    return args.clean ? planClean(job) : planRefresh(job);
  },
});

const upgrades = ({ upgrade = 'no' }: AptArgs): boolean => upgrade !== 'no';
const hasPackages = (args: AptArgs): boolean => Boolean(args.name?.length || args.deb) || upgrades(args);

/** Ansible stops after the first of these chores, and a playbook may rely on nothing being removed. */
function warnOfUnused({ args, task }: Job, done: string, others: readonly (keyof AptArgs)[]): void {
  const unused = others.filter((name) => args[name] === true);
  if (unused.length > 0) task.warn(`With ${done} and no packages, apt ignores ${unused.join(' and ')}: use two tasks`);
}

function planClean(job: Job): Plan {
  const clean = cache.plan({ command: { ...aptGet(job.args, ['clean']), policy: undefined } });
  const plan = (output: Output | undefined): Plan => {
    if (output?.rc)
      fail(`apt-get clean failed: ${output.stderr}`, { rc: output.rc, stdout: output.stdout, stderr: output.stderr });
    if (hasPackages(job.args)) return planRefresh(job);
    warnOfUnused(job, 'clean', ['update_cache', 'autoclean', 'autoremove']);
    return { changes: [], result: { changed: true, msg: '', stdout: '', stderr: '' } };
  };
  return {
    changes: [clean],
    result: { changed: false },
    next: defineStage({ read: (_, outputOf) => outputOf(clean), plan }),
  };
}

function planRefresh(job: Job): Plan {
  const { args, survey } = job;
  const isAsked = args.update_cache === true || args.cache_valid_time > 0;
  const isDue = isAsked && survey.now - survey.refreshed >= args.cache_valid_time;
  // Ansible refreshes in order to install python3-apt, and so playbooks work on images that have neither it nor indexes.
  const isBare = !survey.hasIndexes && !survey.packages.some(({ name }) => name === 'python3-apt');
  const isImplied =
    isBare && !isAsked && args.update_cache === undefined && args.auto_install_module_deps && args.state !== 'absent';
  const update = planAptUpdate(args, args.lock_timeout);
  const next = defineStage({
    async read(host, outputOf) {
      if (!isDue || !outputOf(update)) return { cache_updated: isDue, cache_update_time: survey.refreshed };
      if (host.forecast) {
        const { refreshMovesTime } = host.forecast.model(PlannedPackages);
        return { cache_updated: refreshMovesTime, cache_update_time: Data.unknown(host.forecast.task) };
      }
      const { refreshed } = await surveyHost(host, { database: 'dpkg' });
      return { cache_updated: refreshed !== survey.refreshed, cache_update_time: refreshed };
    },
    plan(indexes) {
      if (!isAsked || hasPackages(args)) return { changes: [], next: packagesStage(job, indexes) };
      warnOfUnused(job, 'update_cache', ['autoclean', 'autoremove']);
      return { changes: [], result: { changed: indexes.cache_updated, ...indexes } };
    },
  });
  return { changes: isDue || isImplied ? [update] : [], result: { changed: false }, next };
}

function packagesStage(job: Job, indexes: Fields): Stage | undefined {
  const { args, survey } = job;
  const { name: names = [], state } = args;
  if (args.deb) return installDebFiles(job, args.deb);
  if (upgrades(args) || (state === 'latest' && names.includes('*'))) return upgradeAll(job);
  // As in Ansible, a lone `*` means nothing otherwise, and an empty name is never installed.
  const meant = names.filter((name) => name !== '*' && (name.trim() !== '' || state !== 'absent'));
  const entries = parseEntries(meant, survey);
  const removalFlags = [...(args.purge ? ['--purge'] : []), ...aptFlags(args)];
  if (entries.length === 0 && args.autoclean) return autoclean(job);
  if (entries.length === 0 && args.autoremove) return transact(job, ['autoremove', ...removalFlags]);
  if (state !== 'absent') return install(job, entries, indexes);
  const present = toRemove(entries, args, survey);
  return present.length > 0 ? transact(job, ['remove', ...removalFlags, ...present]) : undefined;
}

function autoclean(job: Job): Stage {
  warnOfUnused(job, 'autoclean', ['autoremove']);
  const command = aptGet(job.args, ['autoclean']);
  const operation = cache.plan({ command });
  const next = defineStage({
    read: async (host, outputOf): Promise<Foreseen> => outputOf(operation) ?? simulate(host, command, job.survey),
    plan: (output) => report(command.words, { ...output, deltas: [] }, { changed: /^Del /m.test(output.stdout) }),
  });
  return { read() {}, plan: () => ({ changes: [operation], result: { changed: false }, next }) };
}

function upgradeAll(job: Job): Stage {
  const { args } = job;
  if (args.name?.some((name) => name !== '*')) fail('"*" cannot be given with other packages when state is latest');
  const command =
    args.upgrade === 'dist' || args.upgrade === 'full' ? ['dist-upgrade'] : ['upgrade', '--with-new-pkgs'];
  const words = [...command, ...installFlags(args)];
  return transact(job, words, (done) => report(words, done, done.rc === 0 ? { msg: printed(done).stdout } : {}));
}

function install(job: Job, written: readonly Entry[], indexes: Fields): Stage {
  const { args, survey } = job;
  const isForBuild = args.state === 'build-dep';
  return defineStage({
    slow: written.some((entry) => needsIndexes(entry, args, survey)),
    async read(host) {
      const entries = await expandNames(written, host);
      const sources = entries.map(({ name, version }) => (version ? `${name}=${version}` : name));
      return { entries, missing: isForBuild ? sources : await toInstall(entries, args, survey, host) };
    },
    plan({ entries, missing }) {
      // What a playbook asks for by name must outlast the next autoremove.
      const automatic = entries.filter(({ name }) => !isForBuild && survey.automatic.has(name));
      const changes = planAptMark('manual', automatic.map(qualifiedName));
      const repair = args.state === 'fixed' ? ['--fix-broken'] : [];
      if (missing.length + repair.length === 0) return { changes, result: { changed: false, ...indexes } };
      const words = [isForBuild ? 'build-dep' : 'install', ...installFlags(args), ...repair, ...missing];
      return { changes: [], next: transact(job, words, (done) => ({ ...report(words, done, indexes), changes })) };
    },
  });
}
