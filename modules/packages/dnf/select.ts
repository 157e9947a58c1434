// From the entries that a task names to the dnf commands that are needed.
import { fail, fnmatch, sh, type Reader } from 'playbook-runner';
import { listPackages, mayBeDnf5, SKIP_UNAVAILABLE } from '../manager/dnf-command.ts';
import { checkEntry, hasWildcard, named, rpmSyntax, satisfying, type Entry } from '../manager/entries.ts';
import { parseSurvey, RPM_RECORD, type Survey } from '../manager/survey.ts';
import { withoutEpoch } from '../manager/versions.ts';
import { globalFlags, transactionFlags, type DnfArgs } from './arguments.ts';
import { isGroup, streamResets, withGroupIds, type Group } from './groups.ts';

const isFile = (text: string): boolean => text.endsWith('.rpm') || text.includes('://');

export function requestedNames(args: DnfArgs): string[] {
  const names = (args.name ?? []).flatMap((name) => name.split(',')).map((name) => name.trim());
  const spaced = names.find((name) => /\s/.test(name) && !/[@<>=(]/.test(name) && !isFile(name));
  if (spaced) fail(`"${spaced}" has spaces: give several packages as a list, or with commas between them`);
  return names.filter(Boolean).map(checkEntry);
}

/** Each command is a subcommand and its arguments. */
export async function chooseCommands(
  args: DnfArgs,
  survey: Survey,
  groups: readonly Group[],
  host: Reader,
): Promise<string[][]> {
  const state = args.state ?? (args.autoremove ? 'absent' : 'present');
  const names = withGroupIds(requestedNames(args), groups, survey);
  const mayFindNothing = args.security || args.bugfix || args.update_only || names.some(isGroup);
  const command = (verb: 'install' | 'upgrade', entries: readonly Entry[]): string[][] => {
    const flags = [
      ...transactionFlags(args, verb),
      ...(verb === 'upgrade' && mayFindNothing ? [SKIP_UNAVAILABLE] : []),
    ];
    return entries.length > 0 ? [[verb, ...flags, ...entries.map(({ text }) => text)]] : [];
  };
  if (state === 'latest' && names.join() === '*') return [['upgrade', ...transactionFlags(args, 'upgrade')]];

  const entries = await Promise.all(names.map((name) => readEntry(name, survey, host)));
  const autoremove = args.autoremove ? [['autoremove']] : [];
  if (state === 'absent' || state === 'removed')
    return [
      ...removal(await withProviders(entries, args, survey, host), survey),
      ...(await streamResets(names, args.installroot, host)),
      ...autoremove,
    ];

  const wanted = await resolveNames(entries, args, survey, host);
  const missing = wanted.filter(
    (entry) => !isThere(entry, survey) && (args.allow_downgrade || !needsDowngrade(entry, survey)),
  );
  const isOnHost = (entry: Entry): boolean => named(rpmSyntax, entry, survey).length > 0;
  const isAddedAnyway = (entry: Entry): boolean =>
    isGroup(entry.text) ? state !== 'latest' : isFile(entry.text) && isOnHost(entry);
  const added = args.update_only ? missing.filter(isAddedAnyway) : missing;
  // With dnf 4, Ansible upgrades under `update_only` whatever the state is.
  const upgrades = state === 'latest' || (args.update_only && survey.manager !== 'dnf5');
  const isUpgradable = (entry: Entry): boolean =>
    isGroup(entry.text) ? state === 'latest' : isThere(entry, survey) && !isFile(entry.text);
  return [
    ...command('install', added),
    ...command('upgrade', upgrades ? wanted.filter(isUpgradable) : []),
    ...autoremove,
  ];
}

/** A package file stands for the name and version inside it. */
async function readEntry(text: string, survey: Survey, host: Reader): Promise<Entry> {
  if (isGroup(text)) return { text, name: text };
  if (!isFile(text)) return rpmSyntax.parse(text, survey);
  const { stdout } = await host.query(sh`rpm -qp --nosignature --qf ${RPM_RECORD} -- ${text}`, {
    ok: 'any',
    reads: [`file:${text}`],
  });
  // dnf may be able to fetch what rpm could not, and otherwise says why.
  const [{ name, arch, version } = { name: text, arch: undefined, version: undefined }] = parseSurvey(stdout).packages;
  return { text, name, arch, version };
}

/** dnf5 removes nothing for a name that is only provided, so that stands for the packages that provide it. */
async function withProviders(entries: Entry[], args: DnfArgs, survey: Survey, host: Reader): Promise<Entry[]> {
  const virtual = entries.filter((entry) => isOnlyProvided(entry, survey));
  if (virtual.length === 0 || !mayBeDnf5(survey)) return entries;
  const { stdout } = await host.query(
    sh`rpm --root ${args.installroot} -q --whatprovides --qf ${RPM_RECORD} -- ${virtual.map(({ text }) => text)}`,
    { reads: [] },
  );
  const providers = parseSurvey(stdout).packages.map(({ name, arch, version }) => ({
    text: name,
    name,
    arch,
    version,
  }));
  return [...entries.filter((entry) => !virtual.includes(entry)), ...providers];
}

function removal(entries: readonly Entry[], survey: Survey): string[][] {
  const words = entries.flatMap((entry) => {
    if (isGroup(entry.text) || isOnlyProvided(entry, survey)) return [entry.text];
    const found = isNameGlob(entry) ? matchingGlob(entry, survey) : satisfying(rpmSyntax, entry, survey);
    return found.map(({ name, version, arch }) => `${name}-${withoutEpoch(version)}.${arch}`);
  });
  return words.length > 0 ? [['remove', ...words]] : [];
}

/** To dnf, `php-*` is a pattern of names before it is any version of php. */
function isNameGlob({ text, name, version }: Entry): boolean {
  return !isFile(text) && !text.startsWith('/') && (hasWildcard(name) || /^\*[^-]*$/.test(version ?? ''));
}

function matchingGlob(entry: Entry, survey: Survey): Survey['packages'] {
  const byName = survey.packages.filter(({ name }) => fnmatch(name, entry.text));
  return byName.length > 0 ? byName : satisfying(rpmSyntax, entry, survey);
}

function isOnlyProvided(entry: Entry, survey: Survey): boolean {
  return survey.provided.has(entry.text) && named(rpmSyntax, entry, survey).length === 0;
}

/**
 * Asks the repositories about the names that the database cannot settle. A pattern becomes the names that match. A
 * name that something installed provides is still missing if there is a real package of that name.
 */
async function resolveNames(entries: Entry[], args: DnfArgs, survey: Survey, host: Reader): Promise<Wanted[]> {
  const isOpen = (entry: Entry): boolean =>
    isNameGlob(entry) || (isOnlyProvided(entry, survey) && /^[\w.+-]+$/.test(entry.text));
  const open = entries.filter(isOpen).map(({ text }) => text);
  const listed = open.length > 0 ? await listPackages(host, [...globalFlags(args), 'list', ...open]) : [];
  const offered = [...new Set(listed.map(({ name }) => name))];
  return entries.flatMap((entry) => {
    const names = isOpen(entry) ? offered.filter((name) => fnmatch(name, entry.text)) : [];
    if (names.length > 0) return names.map((name) => ({ text: name, name }));
    return [{ ...entry, isProvided: isOnlyProvided(entry, survey) }];
  });
}

type Wanted = Entry & { readonly isProvided?: boolean };

function isThere(entry: Wanted, survey: Survey): boolean {
  return entry.isProvided === true || satisfying(rpmSyntax, entry, survey).length > 0;
}

/** Whether only a downgrade could satisfy the entry. A kernel is installed beside the newer ones. */
function needsDowngrade(entry: Entry, survey: Survey): boolean {
  const { name, operator, version } = entry;
  if (version === undefined || operator?.startsWith('>') || /^kernel(-(core|devel|modules.*))?$/.test(name))
    return false;
  const least = version.replace(/[*?[].*/, '');
  const comparable = (own: string): string => (least.includes(':') ? own : withoutEpoch(own));
  return named(rpmSyntax, entry, survey).some((known) => rpmSyntax.compare(comparable(known.version), least) >= 0);
}
