// apt and dnf behind one interface, for modules that do not care which a host has.
import { fail, fnmatch, sh, type Host, type Output, type Reader } from 'playbook-runner';
import { aptGet, readOffers, readPackageNames, simulateAptGet } from './apt-get.ts';
import { dnf, listPackages, simulateDnf } from './dnf-command.ts';
import { aptSyntax, hasWildcard, qualifiedName, rpmSyntax, type Entry, type Syntax } from './entries.ts';
import type { Patience } from './lock.ts';
import type { Move } from './moves.ts';
import { databaseOf, type Package, type Survey } from './survey.ts';

export interface Transaction {
  /** `remove` purges, and `upgrade` takes only installed packages. */
  readonly action: 'install' | 'upgrade' | 'remove';
  readonly entries: readonly Entry[];
  /** Installed packages that must stay as they are, and globs of names that dnf must not consider. */
  readonly keep?: readonly Package[] | undefined;
  readonly exclude?: readonly string[] | undefined;
  readonly allowDowngrade?: boolean | undefined;
  /** For a forecast: earlier removals, only predicted, would have made room. */
  readonly afterRemovals?: boolean | undefined;
}

export interface PackageManager {
  readonly syntax: Syntax;
  refresh(host: Host, patience: Patience): Promise<Output>;
  /** The names of the real packages that these entries name, by the indexes as they are. */
  offered(host: Reader, entries: readonly Entry[], survey: Survey): Promise<string[]>;
  /** Refreshes nothing and writes nothing. */
  forecast(host: Reader, transaction: Transaction, survey: Survey): Promise<Output & { moves: Move[] }>;
  commit(host: Host, transaction: Transaction, patience: Patience, survey: Survey): Promise<Output>;
}

const APT_ACTIONS = { install: ['install'], upgrade: ['install', '--only-upgrade'], remove: ['purge'] };

function aptWords({ action, entries, keep = [], allowDowngrade }: Transaction): string[] {
  const spell = (entry: Entry): string => (entry.version ? aptSyntax.pin(entry, entry.version) : qualifiedName(entry));
  const kept = keep.map(({ name, arch, version }) => `${name}:${arch}=${version}`);
  return [...APT_ACTIONS[action], ...(allowDowngrade ? ['--allow-downgrades'] : []), ...entries.map(spell), ...kept];
}

const aptManager: PackageManager = {
  syntax: aptSyntax,
  refresh: (host, patience) => aptGet(host, ['update'], patience),
  async offered(host, entries, survey) {
    if (entries.some(({ name }) => hasWildcard(name))) {
      return (await readPackageNames(host)).filter((known) => entries.some(({ name }) => fnmatch(known, name)));
    }
    const offerFor = await readOffers(host, entries, { arch: survey.arch });
    return entries.filter((entry) => offerFor(entry)?.candidate !== undefined).map(({ name }) => name);
  },
  forecast: (host, transaction) => simulateAptGet(host, aptWords(transaction)),
  async commit(host, transaction, patience, { automatic }) {
    const output = await aptGet(host, aptWords(transaction), patience);
    // apt-get takes every name on its command line for one that the user wants, and autoremove would then spare it.
    const passengers = [...(transaction.action === 'upgrade' ? transaction.entries : []), ...(transaction.keep ?? [])];
    const unmarked = passengers.filter(({ name }) => automatic.has(name)).map(qualifiedName);
    if (output.rc === 0 && unmarked.length > 0)
      await host.run(sh`apt-mark auto ${unmarked}`, { uninterruptible: true });
    return output;
  },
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
  refresh: (host, patience) => dnf(host, ['makecache', '--refresh'], patience),
  async offered(host, entries) {
    const names = entries.map(({ name }) => name);
    const listed = await listPackages(host, [...NO_REFRESH, 'list', ...names]);
    return [...new Set(listed.map(({ name }) => name))].filter((known) => names.some((name) => fnmatch(known, name)));
  },
  forecast(host, transaction, survey) {
    const erasing = transaction.afterRemovals && transaction.action !== 'remove' ? ['--allowerasing'] : [];
    return simulateDnf(host, [...NO_REFRESH, ...dnfWords(transaction), ...erasing], survey);
  },
  commit: (host, transaction, patience) => dnf(host, dnfWords(transaction), patience),
};

export function managerOf(survey: Survey): PackageManager {
  const database = databaseOf(survey) ?? fail('This host has neither apt nor dnf');
  return database === 'dpkg' ? aptManager : dnfManager;
}
