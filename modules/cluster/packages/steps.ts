// From what a host should have to the transactions that it needs.
import type { Reader } from 'playbook-runner';
import { hasWildcard, named, satisfying, type Entry } from '../../packages/manager/entries.ts';
import { managerOf, type Transaction } from '../../packages/manager/manager.ts';
import { installedPackages, surveyHost, type Package, type Survey } from '../../packages/manager/survey.ts';
import { isExcluded } from './detection.ts';
import type { PackageList } from './settings.ts';

export interface WantedPackages {
  /** The entries of the associations to install, and of all that apply to the host. */
  readonly managed: readonly string[];
  readonly associated: readonly string[];
  readonly install: PackageList;
  readonly upgrade: PackageList;
  readonly remove: PackageList;
}

export const NO_PACKAGES: PackageList = { include: [], exclude: [] };

export function surveyFor(host: Reader, { managed, install }: WantedPackages): Promise<Survey> {
  return surveyHost(host, { capabilities: [...managed, ...install.include] });
}

function entriesOf(list: PackageList, survey: Survey): Entry[] {
  const { syntax } = managerOf(survey);
  return list.include.map((text) => syntax.parse(text, survey)).filter((entry) => !isExcluded(entry, list));
}

/** The entries that nothing installed satisfies. A provider counts only for a name that no real package has. */
async function unsatisfied(list: PackageList, survey: Survey, host: Reader): Promise<Entry[]> {
  const manager = managerOf(survey);
  const missing = entriesOf(list, survey).filter((entry) =>
    satisfying(manager.syntax, entry, survey).every((known) => isExcluded(known, list)),
  );
  const provided = missing.filter(({ text }) => survey.provided.has(text));
  const real = provided.length > 0 ? await manager.offered(host, provided, survey) : [];
  return missing.filter((entry) => !provided.includes(entry) || real.includes(entry.name));
}

/** The unsatisfied entries of the managed associations and of `install`. */
export async function missingEntries(
  { managed, install }: WantedPackages,
  survey: Survey,
  host: Reader,
): Promise<Entry[]> {
  const lists = [{ include: managed, exclude: [] }, install];
  return (await Promise.all(lists.map((list) => unsatisfied(list, survey, host)))).flat();
}

export async function installation(list: PackageList, survey: Survey, host: Reader): Promise<Transaction> {
  const expand = async (entry: Entry): Promise<Entry[]> => {
    const names = hasWildcard(entry.name) ? await managerOf(survey).offered(host, [entry], survey) : [];
    const wanted = names.map((name) => ({ ...entry, name })).filter((each) => !isExcluded(each, list));
    return wanted.length > 0 ? wanted : [entry];
  };
  const entries = await Promise.all((await unsatisfied(list, survey, host)).map(expand));
  return { action: 'install', entries: entries.flat(), exclude: list.exclude };
}

function matching(list: PackageList, survey: Survey): Package[] {
  const { syntax } = managerOf(survey);
  const found = entriesOf(list, survey).flatMap((entry) => satisfying(syntax, entry, survey));
  return [...new Set(found)].filter((known) => !isExcluded(known, list));
}

function entryFor({ name, arch }: Package, version?: string): Entry {
  return { text: name, name, arch, version };
}

/** `spared` are the packages that the list names but a managed association needs. */
export function removal(wanted: WantedPackages, survey: Survey): Transaction & { spared: string[] } {
  const installed = matching(wanted.install, survey);
  const managed = matching({ include: wanted.managed, exclude: [] }, survey);
  const listed = matching(wanted.remove, survey).filter((known) => !installed.includes(known));
  const isRpm = survey.manager !== 'apt';
  return {
    action: 'remove',
    // rpm can have several versions of a name at once.
    entries: listed
      .filter((known) => !managed.includes(known))
      .map((known) => entryFor(known, isRpm ? known.version : undefined)),
    exclude: wanted.remove.exclude,
    spared: listed.filter((known) => managed.includes(known)).map(({ name }) => name),
  };
}

/** First the packages that must change to a version that is named, and then the other upgrades. */
export function upgrades({ upgrade, associated, install }: WantedPackages, survey: Survey): Transaction[] {
  const { syntax } = managerOf(survey);
  const pins = [...entriesOf({ include: associated, exclude: [] }, survey), ...entriesOf(install, survey)];
  const versioned = new Set(pins.flatMap((entry) => (entry.version ? named(syntax, entry, survey) : [])));
  const isLeftAlone = (known: Package): boolean => versioned.has(known) || known.held || known.name === 'gpg-pubkey';
  const targets = entriesOf(upgrade, survey).flatMap((entry) =>
    named(syntax, entry, survey)
      .filter((known) => !isExcluded(known, upgrade) && !(hasWildcard(entry.name) && isLeftAlone(known)))
      .map((known) => ({ known, version: entry.version, fits: syntax.allows(entry, known) })),
  );
  const moving = new Set(targets.map(({ known }) => known));
  // Otherwise another package's dependency could take one of these along.
  const keep = installedPackages(survey).filter(
    (known) => !moving.has(known) && !known.held && (versioned.has(known) || isExcluded(known, upgrade)),
  );
  // A package's own version wins over a glob that also matches it.
  const pinned = new Set(targets.filter(({ version }) => version).map(({ known }) => known));
  const entries = (fit: boolean): Entry[] =>
    targets
      .filter(({ known, version, fits }) => fits === fit && (version !== undefined || !pinned.has(known)))
      .map(({ known, version }) => ({
        ...entryFor(known, version),
        arch: survey.manager === 'apt' ? known.arch : undefined,
      }));
  return [
    { action: 'install', entries: entries(false), keep, exclude: upgrade.exclude },
    { action: 'upgrade', entries: entries(true), keep, exclude: upgrade.exclude },
  ];
}
