import {
  defineModule,
  defineStage,
  fail,
  inspectFile,
  type Fields,
  type Plan,
  type Stage,
  type Task,
} from 'playbook-runner';
import { named } from '../../packages/manager/entries.ts';
import { managerOf } from '../../packages/manager/manager.ts';
import type { Delta } from '../../packages/manager/deltas.ts';
import { surveyHost } from '../../packages/manager/survey.ts';
import { showAssociations, type Association } from './associations.ts';
import { BLACKLIST, planBlacklist } from './blacklist.ts';
import { converge, listDeltas } from './converge.ts';
import { describeVersions } from './detection.ts';
import { describeUnsupported } from './family.ts';
import { writeDocument } from './finalize.ts';
import { appliesTo, type Node } from './nodes.ts';
import { takeOverview, type Overview } from './overview.ts';
import { MANDATORY, packagesArgs, type Settings } from './settings.ts';
import { missingEntries, surveyFor, type WantedPackages } from './steps.ts';

export default defineModule({
  name: 'packages',
  summary: "Keep a cluster's packages consistent: give new nodes the versions that the others run, and record them.",
  args: packagesArgs,
  returns: {
    os_family: "This host's OS family.",
    cluster_os_family: 'That of the nodes that stay, or `multiple`.',
    associations: "Those of this host's family, resolved and pinned.",
    installed: 'A list of `{name, before, after}`; likewise `upgraded` and `removed`.',
    unavailable: 'In check mode, the entries of each transaction of which the indexes lack one.',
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
  read({ state }, host) {
    // The cluster step has surveyed the nodes as they are.
    if (state === 'finalized' || state === 'verified') host.forecast?.dependOn(['package:*']);
  },
  plan(_args, _before, task): Plan {
    const overview = task.shared;
    const settings = overview.settings.get(task.hostName) as Settings;
    const node = overview.nodes.get(task.hostName);
    const result = describe(node, overview);
    if (overview.finalized) {
      const { document, dest, before, after } = overview.finalized;
      const [first] = overview.settings.keys();
      // Every host needs the document and fails without it, but its diff is shown once.
      const write = {
        ...writeDocument.plan({ dest, before, after }),
        ...(first !== task.hostName && { before: undefined, after: undefined }),
      };
      return {
        changes: before === after ? [] : [write],
        result: { ...result, changed: before !== after, finalized: document, dest },
      };
    }
    if (settings.state === 'resolved') return { changes: [], result };
    if (!node) fail(`${task.hostName} is not among cluster_hosts`);
    if (settings.state === 'present' && settings.new_hosts.length > 0 && !node.isNew) return { changes: [], result };
    if (!node.survey) {
      // Asking again reports a host that is still down as unreachable.
      const plan = (): never => fail('The host was unreachable when the cluster was surveyed: run the task again');
      return { changes: [], next: { read: (host) => surveyHost(host), plan } };
    }
    const all = overview.associations.get(node.family) ?? fail(describeUnsupported(node.survey.release), result);
    const own = [...all].filter(([name, association]) => appliesTo(node, name, association, settings));
    return { changes: [], result, next: (settings.state === 'verified' ? verify : present)(own, settings, task) };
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
    ...listDeltas([]),
    detected: new Map(overview.findings.map(({ entry, versions }) => [entry, versions])),
    detection_skipped: overview.skipped,
  };
}

function wantedPackages(
  own: Own,
  manage: readonly string[] | undefined,
  { install, upgrade, remove }: Settings,
): WantedPackages {
  const entries = (associations: Own): string[] => associations.flatMap(([, { package_name }]) => package_name);
  const managed = entries(own.filter(([name]) => manage?.includes(name) ?? true));
  return { managed, associated: entries(own), install, upgrade, remove };
}

function present(own: Own, settings: Settings, task: Task): Stage {
  const wanted = wantedPackages(own, settings.manage ?? MANDATORY, settings);
  const cached = own.flatMap(([, each]) => (settings.cache_versions && each.cache_versions ? each.package_name : []));
  const limits = { allowDowngrade: settings.allow_downgrade, lockTimeout: settings.lock_timeout };
  return defineStage({
    read: (host) => Promise.all([surveyFor(host, wanted), inspectFile(host, BLACKLIST, { content: true })]),
    plan([start, file]) {
      const isDue = start.manager === 'apt' && planBlacklist(file, cached, start).length > 0;
      // The stage that writes the file inspects it anew, since the transactions may have taken long.
      const blacklist = defineStage({
        read: (host) => inspectFile(host, BLACKLIST, { content: true }),
        plan: (now) => ({ changes: planBlacklist(now, cached, start) }),
      });
      const unavailable: string[] = [];
      const onUnavailable = (entries: readonly string[]): void => void unavailable.push(...entries);
      const finish = (deltas: readonly Delta[]): Plan => ({
        changes: [],
        result: { changed: deltas.length > 0, ...listDeltas(deltas), unavailable },
        next: isDue ? blacklist : undefined,
      });
      return {
        changes: [],
        next: converge({ wanted, start, ...limits, warn: (message) => task.warn(message), onUnavailable, finish }),
      };
    },
  });
}

function verify(own: Own, settings: Settings, task: Task<Overview>): Stage {
  const wanted = wantedPackages(own, settings.manage, settings);
  const drift = (task.shared.drift ?? [])
    .filter(({ association = '' }) => settings.manage?.includes(association) ?? true)
    .filter(({ versions }) => [...versions.values()].some((hosts) => hosts.includes(task.hostName)));
  return defineStage({
    async read(host) {
      const survey = await surveyFor(host, wanted);
      return { survey, missing: await missingEntries(wanted, survey, host) };
    },
    plan({ survey, missing }) {
      const faults = missing.map((entry) => {
        const [found] = named(managerOf(survey).syntax, entry, survey);
        return found ? `${found.name} is at ${found.version}, outside ${entry.text}` : `${entry.text} is not installed`;
      });
      const problems = [...faults, ...drift.map(describeVersions)];
      return { changes: [], result: problems.length > 0 ? { failed: true, msg: problems.join('. ') } : {} };
    },
  });
}
