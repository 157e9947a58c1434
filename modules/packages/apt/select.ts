// From the entries that a task names to those that apt-get has to act on.
import { fail, fnmatch, type Reader } from 'playbook-runner';
import { readOffers, readPackageNames, type Offer } from '../manager/apt-get.ts';
import {
  aptSyntax,
  checkEntry,
  hasWildcard,
  named,
  qualifiedName,
  satisfying,
  type Entry,
} from '../manager/entries.ts';
import type { Survey } from '../manager/survey.ts';
import { PlannedPackages } from '../planned/model.ts';
import type { AptArgs } from './arguments.ts';

export function parseEntries(names: readonly string[], survey: Survey): Entry[] {
  return names.map((name) => {
    const text = name.trim();
    if (text.split('=').length > 2) fail(`invalid package spec: ${text}`);
    return aptSyntax.parse(checkEntry(text), survey);
  });
}

/** Replaces each entry that has a wildcard in its name by one for each package that matches. */
export async function expandNames(entries: readonly Entry[], host: Reader): Promise<Entry[]> {
  const known = entries.some(({ name }) => hasWildcard(name)) ? await readPackageNames(host) : [];
  return entries.flatMap((entry) => {
    if (!hasWildcard(entry.name)) return [entry];
    const names = known.filter((name) => fnmatch(name, entry.name));
    if (names.length === 0) fail(`No package(s) matching '${entry.name}' available`);
    return names.map((name) => ({ ...entry, name }));
  });
}

/** Whether the database alone cannot tell that the entry is satisfied. */
export function needsIndexes(entry: Entry, { state }: AptArgs, survey: Survey): boolean {
  return state === 'latest' || hasWildcard(entry.version) || satisfying(aptSyntax, entry, survey).length === 0;
}

/** The words for `apt-get install`. */
export async function toInstall(entries: Entry[], args: AptArgs, survey: Survey, host: Reader): Promise<string[]> {
  const open = entries.filter((entry) => needsIndexes(entry, args, survey));
  const offerFor = await readOffers(host, open, { arch: survey.arch, release: args.default_release || undefined });
  // Where a plan does not know the indexes, it takes a missing package to be on offer.
  const isBlind = host.forecast?.model(PlannedPackages).unknownIndexesAfter !== undefined && !args.only_upgrade;
  const isMissing = (entry: Entry): boolean =>
    named(aptSyntax, entry, survey).length === 0 && !survey.provided.has(entry.name);
  return open.flatMap((entry) =>
    isBlind && isMissing(entry) ? entry.text.replace(/>=.*/, '') : (choose(entry, offerFor(entry), args, survey) ?? []),
  );
}

function choose(entry: Entry, offer: Offer | undefined, args: AptArgs, survey: Survey): string | undefined {
  const [installed] = named(aptSyntax, entry, survey);
  if (!offer) fail(`No package matching '${qualifiedName(entry)}' is available`);
  if (!installed && args.only_upgrade) return undefined;
  if (offer.versions.length === 0) return survey.provided.has(entry.name) ? undefined : qualifiedName(entry);
  const choices = entry.operator === '=' ? offer.versions : [offer.candidate];
  const best = choices.find((version) => version !== undefined && aptSyntax.allows(entry, { version }));
  if (best !== undefined) return best === installed?.version ? undefined : aptSyntax.pin(entry, best);
  if (installed && aptSyntax.allows(entry, installed)) return undefined;
  return fail(`no available installation candidate for ${entry.text}`);
}

export function toRemove(entries: readonly Entry[], { purge }: AptArgs, survey: Survey): string[] {
  return survey.packages
    .filter((known) => purge || known.status !== 'config-files')
    .filter((known) => entries.some((entry) => aptSyntax.names(entry, known, survey) && aptSyntax.allows(entry, known)))
    .map(({ name, arch }) => (arch === survey.arch || arch === 'all' ? name : qualifiedName({ name, arch })));
}
