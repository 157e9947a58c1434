// The cluster step: what all the nodes have, and what follows from that for each.
import { isDeepStrictEqual } from 'node:util';
import { fail, type Cluster } from 'playbook-runner';
import { checkAssociations, globalSection, resolve, type Associations } from './associations.ts';
import { describeVersions, detect, hasSeveralVersions, pinAssociations, type Finding } from './detection.ts';
import { commonFamily, isFamily, type Family, type HostFamily } from './family.ts';
import { finalize, type Finalized } from './finalize.ts';
import { appliesTo, findNodes, whyNotComparable, releaseOf, type Node } from './nodes.ts';
import { MANDATORY, readSettings, type PackagesArgs, type Settings } from './settings.ts';

export interface Overview {
  /** Of the hosts that reached the task. */
  readonly settings: ReadonlyMap<string, Settings>;
  readonly nodes: ReadonlyMap<string, Node>;
  readonly family: HostFamily | 'multiple';
  /** For each family among the nodes. */
  readonly associations: ReadonlyMap<HostFamily, Associations>;
  readonly findings: readonly Finding[];
  readonly skipped: string | null;
  /** The differences in version that fail `verified`. */
  readonly drift?: readonly Finding[];
  readonly finalized?: Finalized;
}

/** What the steps below share. `settings` are the first host's, and `members` those of all. */
interface View {
  readonly settings: Settings;
  readonly members: readonly Settings[];
  readonly nodes: readonly Node[];
  readonly associations: ReadonlyMap<HostFamily, Associations>;
  readonly warn: (message: string) => void;
}

export async function takeOverview(cluster: Cluster<PackagesArgs>): Promise<Overview> {
  const warn = (message: string): void => {
    if (!cluster.store.has(message)) cluster.warn(message);
    cluster.store.set(message, true);
  };
  const byHost = new Map(cluster.members.map(({ host, args }) => [host, readSettings(args, warn)]));
  const settings = agreedSettings(byHost);
  const members = [...byHost.values()];
  checkAssociations({ ...settings, manage: members.flatMap(({ manage = [] }) => manage) }, warn);

  const nodes = await findNodes(cluster, settings);
  const final = nodes.filter(({ isLeaving }) => !isLeaving);
  const family = commonFamily(final.map((node) => node.family));
  const view = { settings, members, nodes, associations: resolveAll(settings, nodes, family, warn), warn };
  const skipped = whyNotComparable(final);
  const overview = { settings: byHost, nodes: new Map(nodes.map((node) => [node.name, node])), family, skipped };
  const pins = settings.state !== 'finalized' && settings.state !== 'verified' && nodes.some(({ isNew }) => isNew);

  if (pins ? settings.cache_versions : settings.state === 'finalized') {
    if (skipped) warn(`Package versions are not pinned, because ${skipped}`);
  }
  if (pins || settings.state !== 'present') warnOfUnreachable(pins ? nodes : final, warn);
  if (pins) return { ...overview, ...pinNewNodes(view, skipped ? [] : final, cluster.store) };

  const findings = skipped ? [] : detectOn(final, view);
  const unpinned = { ...overview, associations: view.associations, findings };
  if (settings.state === 'verified') return { ...unpinned, drift: findDrift(final, view) };
  if (settings.state !== 'finalized') return unpinned;
  for (const finding of findings.filter(hasSeveralVersions))
    warn(`${describeVersions(finding)}. It is left as written`);
  requireAnswers(final, view);
  const associations = pinFamily(view.associations, family, findings);
  const families = new Set(final.map((node) => node.family));
  return {
    ...unpinned,
    associations,
    finalized: await finalize(settings, { families, associations, findings }, cluster),
  };
}

/** A document that is written while all the nodes of some role are down would lose their versions. */
function requireAnswers(final: readonly Node[], { associations, settings }: View): void {
  const isSilent = (nodes: readonly Node[]): boolean => nodes.length > 0 && nodes.every(({ survey }) => !survey);
  const refuse = (reason: string): never => fail(`${settings.dest} is left as it is, because ${reason}`);
  if (isSilent(final)) refuse('no node is reachable');
  for (const [name, association] of [...associations.values()].flatMap((own) => [...own])) {
    const holders = final.filter((node) => appliesTo(node, name, association, settings));
    if (isSilent(holders)) refuse(`no node with ${name} is reachable: ${holders.map((node) => node.name).join(', ')}`);
  }
}

const PER_HOST = ['install', 'upgrade', 'remove', 'manage'];

function agreedSettings(byHost: ReadonlyMap<string, Settings>): Settings {
  const [first, ...others] = byHost;
  const [firstHost, settings] = first ?? fail('No host reached the task');
  const names = (Object.keys(settings) as (keyof Settings)[]).filter(
    (name) => settings.state === 'finalized' || !PER_HOST.includes(name),
  );
  for (const [host, own] of others) {
    const differing = names.find((name) => !isDeepStrictEqual(own[name], settings[name]));
    if (differing) fail(`${differing} must be the same for all hosts, but differs between ${firstHost} and ${host}`);
  }
  return settings;
}

function resolveAll(
  settings: Settings,
  nodes: readonly Node[],
  clusterFamily: Overview['family'],
  warn: View['warn'],
): Map<Family, Associations> {
  const global = Object.keys(globalSection(settings));
  if (clusterFamily === 'multiple' && global.length > 0) {
    const families = [...new Set(nodes.filter((node) => node.survey && !node.isLeaving).map((node) => node.family))];
    fail(
      `The cluster has several OS families (${families.join(', ')}), so associations cannot be global. ` +
        `Move ${global.join(', ')} under a family's key, such as associations.${families.find(isFamily) ?? 'debian'}`,
    );
  }
  // The global section is written for the cluster's family, not for that of a node that is leaving.
  const withGlobal = (family: Family): boolean => family === clusterFamily || !isFamily(clusterFamily);
  const families = new Set(nodes.map(({ family }) => family).filter(isFamily));
  return new Map(
    Array.from(families, (family) => [family, resolve(settings, family, { withGlobal: withGlobal(family), warn })]),
  );
}

function warnOfUnreachable(nodes: readonly Node[], warn: View['warn']): void {
  const names = nodes.filter(({ survey }) => !survey).map(({ name }) => name);
  if (names.length > 0) warn(`Unreachable, and left out of the search for package versions: ${names.join(', ')}`);
}

/** `nodes` are of one release, apart from those that are unreachable. */
function detectOn(nodes: readonly Node[], { associations, members, settings }: View): Finding[] {
  const own = associations.get(nodes.find(({ survey }) => survey)?.family ?? '<undefined>');
  const lists = members.map(({ install }) => install);
  return own ? detect(nodes, own, lists, settings) : [];
}

function pinFamily(all: View['associations'], family: string, findings: readonly Finding[]): View['associations'] {
  return new Map(Array.from(all, ([name, own]) => [name, name === family ? pinAssociations(own, findings) : own]));
}

function pinNewNodes(
  view: View,
  final: readonly Node[],
  store: Map<string, unknown>,
): Pick<Overview, 'associations' | 'findings'> {
  const { settings, members, nodes, associations, warn } = view;
  const model = final.find(({ survey }) => survey);
  const own = model && associations.get(model.family);
  if (!model || !own || !settings.cache_versions) return { associations, findings: [] };

  const cached = new Map([...own].filter(([, { cache_versions }]) => cache_versions));
  const initial = nodes.filter((node) => !node.isNew && releaseOf(node) === releaseOf(model));
  // Later batches get the first one's pins, whatever has happened to the nodes since.
  const key = JSON.stringify([
    [...cached],
    settings.mandatory,
    settings.role_groups,
    settings.new_hosts,
    releaseOf(model),
  ]);
  if (!store.has(key)) store.set(key, detect(initial, cached, [], settings));
  const findings = store.get(key) as Finding[];

  const isManaged = (name: string): boolean =>
    settings.state === 'resolved' || members.some(({ manage }) => (manage ?? MANDATORY).includes(name));
  for (const finding of findings.filter(hasSeveralVersions)) {
    const name = finding.association ?? '';
    const association = cached.get(name);
    const needed =
      association &&
      isManaged(name) &&
      nodes.some((node) => node.isNew && appliesTo(node, name, association, settings));
    const message = `${describeVersions(finding)}. Align them, or set cache_versions: false for ${name}`;
    if (needed) fail(message);
    warn(message);
  }
  return { associations: pinFamily(associations, model.family, findings), findings };
}

/** Versions are compared within each release. Those of an association that is not cached may differ, with a warning. */
function findDrift(final: readonly Node[], view: View): Finding[] {
  return [...new Set(final.map(releaseOf))].flatMap((release) => {
    const peers = final.filter((node) => releaseOf(node) === release);
    const own = view.associations.get(peers[0]?.family ?? '<undefined>');
    const isCached = ({ association }: Finding): boolean =>
      view.settings.cache_versions && association !== undefined && own?.get(association)?.cache_versions === true;
    const differing = detectOn(peers, view).filter(hasSeveralVersions);
    for (const finding of differing.filter((one) => !isCached(one))) view.warn(describeVersions(finding));
    return differing.filter(isCached);
  });
}
