// apt and dnf behind one interface, for modules that do not care which a host has.
import { fail, fnmatch, type Reader } from 'playbook-runner';
import { readOffers, readPackageNames } from './apt-get.ts';
import type { Command } from './command.ts';
import { listPackages } from './dnf-command.ts';
import { aptSyntax, hasWildcard, qualifiedName, rpmSyntax, type Entry, type Syntax } from './entries.ts';
import { databaseOf, type Package, type Survey } from './survey.ts';

export interface Transaction {
  /** `remove` purges, and `upgrade` takes only installed packages. */
  readonly action: 'install' | 'upgrade' | 'remove';
  readonly entries: readonly Entry[];
  /** Installed packages that must stay as they are, and globs of names that dnf must not consider. */
  readonly keep?: readonly Package[] | undefined;
  readonly exclude?: readonly string[] | undefined;
  readonly allowDowngrade?: boolean | undefined;
}

export interface PackageManager {
  readonly syntax: Syntax;
  readonly program: Command['program'];
  /** The words that refresh the indexes. */
  readonly refresh: readonly string[];
  /** The names of the real packages that these entries name, by the indexes as they are. */
  offered(host: Reader, entries: readonly Entry[], survey: Survey): Promise<string[]>;
  words(transaction: Transaction): string[];
  /** The same for a simulation, which refreshes nothing. `afterRemovals`: removals that were not applied would have made room. */
  simulationWords(transaction: Transaction, afterRemovals: boolean): string[];
}

const APT_ACTIONS = { install: ['install'], upgrade: ['install', '--only-upgrade'], remove: ['purge'] };

function aptWords({ action, entries, keep = [], allowDowngrade }: Transaction): string[] {
  const spell = (entry: Entry): string => (entry.version ? aptSyntax.pin(entry, entry.version) : qualifiedName(entry));
  const kept = keep.map(({ name, arch, version }) => `${name}:${arch}=${version}`);
  return [...APT_ACTIONS[action], ...(allowDowngrade ? ['--allow-downgrades'] : []), ...entries.map(spell), ...kept];
}

const aptManager: PackageManager = {
  syntax: aptSyntax,
  program: 'apt-get',
  refresh: ['update'],
  async offered(host, entries, survey) {
    if (entries.some(({ name }) => hasWildcard(name))) {
      return (await readPackageNames(host)).filter((known) => entries.some(({ name }) => fnmatch(known, name)));
    }
    const offerFor = await readOffers(host, entries, { arch: survey.arch });
    return entries.filter((entry) => offerFor(entry)?.candidate !== undefined).map(({ name }) => name);
  },
  words: aptWords,
  simulationWords: (transaction) => aptWords({ ...transaction, allowDowngrade: true }),
};

const NO_REFRESH = ['--setopt=metadata_expire=-1', '--setopt=*.metadata_expire=-1'];

function dnfWords({ action, entries, keep = [], exclude = [] }: Transaction): string[] {
  // dnf would read `docker-ce-*` as all the names that start so.
  const spell = ({ name, arch, version }: Entry): string =>
    name + (version && version !== '*' ? `-${version}` : '') + (arch ? `.${arch}` : '');
  const excluded = [...exclude, ...keep.map(({ name }) => name)].map((glob) => `--exclude=${glob}`);
  return ['--setopt=clean_requirements_on_remove=0', ...excluded, action, ...entries.map(spell)];
}

const dnfManager: PackageManager = {
  syntax: rpmSyntax,
  program: 'dnf',
  refresh: ['makecache', '--refresh'],
  async offered(host, entries) {
    const names = entries.map(({ name }) => name);
    const listed = await listPackages(host, [...NO_REFRESH, 'list', ...names]);
    return [...new Set(listed.map(({ name }) => name))].filter((known) => names.some((name) => fnmatch(known, name)));
  },
  words: dnfWords,
  simulationWords(transaction, afterRemovals) {
    const erasing = afterRemovals && transaction.action !== 'remove' ? ['--allowerasing'] : [];
    return [...NO_REFRESH, ...dnfWords(transaction), ...erasing];
  },
};

export function managerOf(survey: Survey): PackageManager {
  const database = databaseOf(survey) ?? fail('This host has neither apt nor dnf');
  return database === 'dpkg' ? aptManager : dnfManager;
}
