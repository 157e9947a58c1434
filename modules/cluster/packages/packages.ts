import {
  applyChanges,
  defineModule,
  fail,
  inspectFile,
  type Fields,
  type Host,
  type Outcome,
  type Task,
} from 'playbook-runner';
import { named } from '../../packages/manager/entries.ts';
import { managerOf } from '../../packages/manager/manager.ts';
import { describeMoves } from '../../packages/manager/moves.ts';
import { surveyHost } from '../../packages/manager/survey.ts';
import { showAssociations, type Association } from './associations.ts';
import { BLACKLIST, planBlacklist } from './blacklist.ts';
import { Convergence, listMoves } from './converge.ts';
import { describeDivision } from './detection.ts';
import { describeUnsupported } from './family.ts';
import { appliesTo, type Node } from './nodes.ts';
import { takeOverview, type Overview } from './overview.ts';
import { MANDATORY, packagesArgs, type Settings } from './settings.ts';
import { surveyFor, unsatisfied, type Wishes } from './steps.ts';

export default defineModule({
  name: 'packages',
  summary: "Keep a cluster's packages consistent: give new nodes the versions that the others run, and record them.",
  args: packagesArgs,
  returns: {
    os_family: "This host's OS family.",
    cluster_os_family: 'That of the nodes that stay, or `multiple`.',
    associations: "Those of this host's family, resolved and pinned.",
    installed: 'A list of `{name, before, after}`; likewise `upgraded` and `removed`.',
    detected: 'By entry, then by version, the hosts that have it.',
    detection_skipped: 'Why versions could not be compared, or null.',
    finalized: 'With `state: finalized`, the document; `dest` is its path.',
  },
  notes: ['docs/modules/packages.md has the associations, the rules and a worked example.'],
  example: `- packages:
    manage: [containerd]
    install: [jq]
    new_hosts: [worker-4]
  become: true
- packages: { state: finalized, install: [jq] }`,
  cluster: takeOverview,
  // Each transaction depends on what the one before has left.
  runsInCheckMode: true,
  async run(_, host, task) {
    const overview = task.shared;
    const settings = overview.settings.get(task.hostName) as Settings;
    const node = overview.nodes.get(task.hostName);
    const result = describe(node, overview);
    if (overview.finalized) {
      const { document, dest, difference } = overview.finalized;
      const [first] = overview.settings.keys();
      const differences = difference && first === task.hostName ? [difference] : [];
      return { result: { ...result, changed: difference !== undefined, finalized: document, dest }, differences };
    }
    if (settings.state === 'resolved') return { result };
    if (!node) fail(`${task.hostName} is not among cluster_hosts`);
    if (settings.state === 'present' && settings.new_hosts.length > 0 && !node.isNew) return { result };

    // Asking again tells a host that is down from one that was.
    const { release } = node.survey ?? (await surveyHost(host));
    if (!node.survey) fail('The host was unreachable when the cluster was surveyed: run the task again');
    const all = overview.associations.get(node.family) ?? fail(describeUnsupported(release), result);
    const own = [...all].filter(([name, association]) => appliesTo(node, name, association, settings));
    const outcome = await (settings.state === 'verified' ? verify : converge)(own, settings, host, task);
    return { ...outcome, result: { ...result, ...outcome.result } };
  },
});

type Own = readonly (readonly [string, Association])[];

function describe(node: Node | undefined, overview: Overview): Fields {
  const family = node?.family ?? '<undefined>';
  return {
    changed: false,
    os_family: family,
    cluster_os_family: overview.family,
    associations: showAssociations(overview.associations.get(family) ?? new Map()),
    ...listMoves([]),
    detected: new Map(overview.findings.map(({ entry, versions }) => [entry, versions])),
    detection_skipped: overview.skipped,
  };
}

function wishesOf(own: Own, manage: readonly string[] | undefined, { install, upgrade, remove }: Settings): Wishes {
  const entries = (associations: Own): string[] => associations.flatMap(([, { package_name }]) => package_name);
  const managed = entries(own.filter(([name]) => manage?.includes(name) ?? true));
  return { managed, associated: entries(own), install, upgrade, remove };
}

async function converge(own: Own, settings: Settings, host: Host, task: Task<Overview>): Promise<Outcome> {
  const wishes = wishesOf(own, settings.manage ?? MANDATORY, settings);
  const [survey, file] = await Promise.all([surveyFor(host, wishes), inspectFile(host, BLACKLIST, { content: true })]);
  const moves = await new Convergence(wishes, survey, { ...settings, host, task }).run();
  const cached = own.flatMap(([, each]) => (settings.cache_versions && each.cache_versions ? each.package_name : []));
  const changes = survey.manager === 'apt' ? planBlacklist(file, cached, survey) : [];
  if (!task.check) await applyChanges(changes, host);
  const differences = [...(moves.length > 0 ? [describeMoves(moves)] : []), ...changes];
  return { result: { changed: differences.length > 0, ...listMoves(moves) }, differences };
}

async function verify(own: Own, settings: Settings, host: Host, task: Task<Overview>): Promise<Outcome> {
  const wishes = wishesOf(own, settings.manage, settings);
  const survey = await surveyFor(host, wishes);
  const lists = [{ include: wishes.managed, exclude: [] }, settings.install];
  const missing = await Promise.all(lists.map((list) => unsatisfied(list, survey, host)));
  const faults = missing.flat().map((entry) => {
    const [found] = named(managerOf(survey).syntax, entry, survey);
    return found ? `${found.name} is at ${found.version}, outside ${entry.text}` : `${entry.text} is not installed`;
  });
  const drift = (task.shared.drift ?? [])
    .filter(({ association = '' }) => settings.manage?.includes(association) ?? true)
    .filter(({ versions }) => [...versions.values()].some((hosts) => hosts.includes(task.hostName)));
  const problems = [...faults, ...drift.map(describeDivision)];
  return { result: problems.length > 0 ? { failed: true, msg: problems.join('. ') } : {} };
}
