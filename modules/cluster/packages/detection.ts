// Which versions the nodes run, and the entries that pin them.
import { fnmatch } from 'playbook-runner';
import { hasWildcard, named, type Entry } from '../../packages/manager/entries.ts';
import { managerOf } from '../../packages/manager/manager.ts';
import type { Survey } from '../../packages/manager/survey.ts';
import type { Associations } from './associations.ts';
import { appliesTo, type Node } from './nodes.ts';
import type { PackageList, Settings } from './settings.ts';

export interface Finding {
  /** Undefined for an entry of the `install` list. */
  readonly association: string | undefined;
  readonly entry: string;
  /** The hosts that have each version. Those without the package do not count. */
  readonly versions: ReadonlyMap<string, readonly string[]>;
  /** The entry for exactly that version, if there is one only. */
  readonly pin: string | undefined;
}

/** Looks each association up on the nodes of its roles, and each `install` entry on all. */
export function detect(
  nodes: readonly Node[],
  associations: Associations,
  lists: readonly PackageList[],
  settings: Settings,
): Finding[] {
  const ofAssociations = [...associations].flatMap(([name, association]) => {
    if (settings.mandatory[name] === false) return [];
    const holders = nodes.filter((node) => appliesTo(node, name, association, settings));
    return association.package_name.map((entry) => find(entry, holders, name));
  });
  const entries = new Set(lists.flatMap(({ include }) => include));
  return [...ofAssociations, ...Array.from(entries, (entry) => find(entry, nodes, undefined))];
}

function find(text: string, nodes: readonly Node[], association: string | undefined): Finding {
  const versions = new Map<string, string[]>();
  let pin: string | undefined;
  for (const { name, survey } of nodes) {
    const found = survey && newestInstalled(text, survey);
    if (!found) continue;
    if (!versions.has(found.version)) versions.set(found.version, []);
    versions.get(found.version)?.push(name);
    pin = found.pin;
  }
  return { association, entry: text, versions, pin: versions.size === 1 ? pin : undefined };
}

/** A name with a wildcard has no one version. Of several kernels, the newest counts. */
function newestInstalled(text: string, survey: Survey): { version: string; pin: string } | undefined {
  const { syntax } = managerOf(survey);
  const entry = syntax.parse(text, survey);
  if (hasWildcard(entry.name)) return undefined;
  const [newest] = named(syntax, entry, survey).sort((a, b) => syntax.compare(b.version, a.version));
  return newest && { version: syntax.spell(newest.version), pin: syntax.pin(entry, newest.version) };
}

export function isExcluded({ name }: Pick<Entry, 'name'>, { exclude }: PackageList): boolean {
  return exclude.some((glob) => fnmatch(name, glob));
}

export function pinEntries(
  entries: readonly string[],
  association: string | undefined,
  findings: readonly Finding[],
): string[] {
  const own = findings.filter((finding) => finding.association === association);
  return entries.map((entry) => own.find((finding) => finding.entry === entry)?.pin ?? entry);
}

export function pinAssociations(associations: Associations, findings: readonly Finding[]): Associations {
  return new Map(
    Array.from(associations, ([name, association]) => [
      name,
      { ...association, package_name: pinEntries(association.package_name, name, findings) },
    ]),
  );
}

export function hasSeveralVersions({ versions }: Finding): boolean {
  return versions.size > 1;
}

export function describeVersions({ association, entry, versions }: Finding): string {
  const sides = Array.from(versions, ([version, hosts]) => `${version} on ${hosts.join(', ')}`);
  const subject = association === undefined ? entry : `${entry} (association ${association})`;
  return `The nodes have different versions of ${subject}: ${sides.join('; ')}`;
}
