// The cluster's nodes, as the cluster step finds them.
import { fail, isUnreachable, type Cluster } from 'playbook-runner';
import { surveyHost, type Survey } from '../../packages/manager/survey.ts';
import type { Association } from './associations.ts';
import { familyOf, isFamily, type HostFamily } from './family.ts';
import { hasRole } from './roles.ts';
import type { Settings } from './settings.ts';

export interface Node {
  readonly name: string;
  readonly groups: readonly string[];
  readonly isNew: boolean;
  readonly isLeaving: boolean;
  readonly family: HostFamily;
  /** Undefined if it is unreachable. */
  readonly survey: Survey | undefined;
}

export async function findNodes(cluster: Cluster<unknown>, settings: Settings): Promise<Node[]> {
  const select = (argument: string, patterns: readonly string[], among?: Set<string>): Set<string> =>
    new Set(
      patterns.flatMap((pattern) => {
        const hosts = cluster.match(pattern);
        if (hosts.length === 0) fail(`${argument}: "${pattern}" matches no host of the inventory`);
        const outside = hosts.find((host) => among && !among.has(host));
        return outside === undefined ? hosts : fail(`${argument}: ${outside} is not among cluster_hosts`);
      }),
    );
  const all = settings.cluster_hosts ? select('cluster_hosts', settings.cluster_hosts) : new Set(cluster.playHosts);
  const joining = select('new_hosts', settings.new_hosts, all);
  const leaving = select('removed_hosts', settings.removed_hosts, all);
  const inBoth = [...joining].find((host) => leaving.has(host));
  if (inBoth !== undefined) fail(`${inBoth} is in both new_hosts and removed_hosts`);

  const answers = await cluster.ask([...all], (host) =>
    surveyHost(host).catch((error: Error) => {
      if (isUnreachable(error)) throw error;
      return fail(`Cannot read the packages of ${host.name}: ${error.message}`);
    }),
  );
  return Array.from(all, (name) => {
    const answer = answers.get(name);
    const survey = answer && 'value' in answer ? answer.value : undefined;
    const standing = { isNew: joining.has(name), isLeaving: leaving.has(name) };
    return { name, groups: cluster.groupsOf(name), ...standing, family: familyOf(survey?.release), survey };
  });
}

/** Whether a node is to have an association, by its roles and the `mandatory` switches. */
export function appliesTo(node: Node, name: string, { groups }: Association, settings: Settings): boolean {
  return settings.mandatory[name] !== false && (!groups || hasRole(node.groups, groups, settings.role_groups));
}

/** Versions are comparable only between nodes of one release. */
export function releaseOf({ family, survey }: Node): string {
  return `${family} (${survey?.release.version || 'no VERSION_ID'})`;
}

/** Why the versions on these nodes cannot be compared, or null if they can. */
export function whyNotComparable(nodes: readonly Node[]): string | null {
  const reachable = nodes.filter(({ survey }) => survey);
  if (reachable.length === 0) return 'no node is reachable';
  const releases = [...new Set(reachable.map(releaseOf))].sort();
  if (releases.length > 1) return `the nodes run different systems: ${releases.join(', ')}`;
  return reachable.every(({ family }) => isFamily(family)) ? null : `the nodes' OS family is ${releases.join()}`;
}
