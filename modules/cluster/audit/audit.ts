import { defineModule, defineStage, fail, inspectFile, planCommand, sh, withAdminPath } from 'playbook-runner';
import type { Change, Fields, Plan, Reader, RemoteFile, Stage, Task } from 'playbook-runner';
import { named } from '../../packages/manager/entries.ts';
import { managerOf } from '../../packages/manager/manager.ts';
import { surveyHost, type Survey } from '../../packages/manager/survey.ts';
import type { Service } from '../../system/service/manager.ts';
import { undoService } from '../../system/service/inverse.ts';
import { planService } from '../../system/service/plan.ts';
import { readService } from '../../system/service/read.ts';
import { converge } from '../packages/converge.ts';
import { describeUnsupported, familyOf, isFamily, usesApt } from '../packages/family.ts';
import { NO_PACKAGES } from '../packages/steps.ts';
import { associationFor, auditArgs, hostsLeftOut, needsAuditing, ruleItems, type AuditArgs } from './arguments.ts';
import { readKernel, type Kernel } from './kernel.ts';
import { planRules, planRulesAndLoad } from './load.ts';
import { checkRules, lacking } from './rules.ts';

export default defineModule({
  name: 'audit',
  summary: 'Run the Linux audit daemon on the nodes that need it, with these rules on disk and in the kernel.',
  args: auditArgs,
  returns: {
    package_changed: 'Whether the package was installed; likewise `service_changed` and `rules_changed`.',
    loaded: 'Whether the rules were loaded.',
    path: 'The rules file. `backup_file` is the copy of the one that it replaced.',
    active_rules: 'The lines of `auditctl -l`.',
    missing_rules: 'The wanted rules that are not among them.',
    reboot_required: "Whether the kernel's rules are locked, and differ from those on disk.",
  },
  notes: ['docs/modules/audit.md has the rules, a worked example, and how it was tested.'],
  example: `- audit:
    rules:
      - -w /usr/bin/containerd -k docker
  become: true`,
  cluster: (cluster) => Promise.resolve(hostsLeftOut(cluster)),
  async read(args, host, task) {
    const items = ruleItems(args);
    const rules = items && checkRules(items);
    if (!needsAuditing(args, task)) return { skipped: 'This host is in none of the groups that need auditing' };
    if (task.shared.has(task.hostName)) return { skipped: 'This host is not among new_hosts' };
    return { rules, survey: await surveyHost(host) };
  },
  plan(args, { skipped, rules, survey }, task) {
    if (!survey) return { changes: [], result: { skipped: true, msg: skipped } };
    const job = jobOf(args, rules, survey, task);
    if (args.state === 'verified')
      return {
        changes: [],
        next: defineStage({ read: (host) => read(job, host, job.isInstalled), plan: (seen) => verify(job, seen) }),
      };
    const installs = args.state === 'present' && !job.isInstalled;
    return { changes: [], result: blankResult(job), next: installs ? install(job) : configure(job, job.isInstalled) };
  },
});

interface Job {
  readonly args: AuditArgs;
  readonly rules: readonly string[] | undefined;
  readonly task: Task;
  readonly survey: Survey;
  readonly entry: string;
  readonly isInstalled: boolean;
  readonly isApt: boolean;
  readonly serviceName: string;
  readonly auditctl: string;
  readonly path: string;
}

function jobOf(args: AuditArgs, rules: Job['rules'], survey: Survey, task: Task): Job {
  const family = familyOf(survey.release);
  if (!isFamily(family)) fail(describeUnsupported(survey.release));
  const association = associationFor(args, family);
  const { service_name: serviceName = '', executable_name: auditctl = '', config_location: path = '' } = association;
  const [entry = ''] = association.package_name;
  const { syntax } = managerOf(survey);
  // Any version will do, once it is there.
  const isInstalled = named(syntax, syntax.parse(entry, survey), survey).length > 0;
  return { args, rules, task, survey, entry, isInstalled, isApt: usesApt(family), serviceName, auditctl, path };
}

function blankResult({ path }: Job): Fields {
  const unchanged = { changed: false, package_changed: false, service_changed: false, rules_changed: false };
  return { ...unchanged, loaded: false, path, active_rules: [], missing_rules: [], reboot_required: false };
}

/** Each is undefined if the task is not about it, or it cannot be asked. */
interface Seen {
  readonly service: Service | undefined;
  readonly kernel: Kernel | undefined;
  readonly file: RemoteFile | undefined;
}

/** `hasTools` says whether the package is really there. */
async function read(job: Job, host: Reader, hasTools: boolean): Promise<Seen> {
  const { args, rules } = job;
  const hasRules = rules !== undefined || args.state === 'absent';
  const isLive = hasTools && args.apply !== 'none';
  if (!hasTools && args.state === 'present') host.forecast?.approximate('the audit tools are not there to ask');
  const [service, kernel, file] = await Promise.all([
    isLive ? readService(host, { name: job.serviceName }) : undefined,
    isLive && hasRules ? readKernel(host, job.auditctl, job.rules) : undefined,
    hasRules ? inspectFile(host, job.path, { content: true, owner: 'root' }) : undefined,
  ]);
  return { service, kernel, file };
}

function install(job: Job): Stage {
  const { args, entry, survey, task } = job;
  return converge({
    wanted: { managed: [entry], associated: [], install: NO_PACKAGES, upgrade: NO_PACKAGES, remove: NO_PACKAGES },
    start: survey,
    allowDowngrade: false,
    lockTimeout: 1200,
    warn: (message) => task.warn(message),
    finish: (_, isPreview) => ({
      changes: [],
      // The service and the kernel can be read only once the package is there.
      result: { changed: true, package_changed: true, service_changed: isPreview && args.apply !== 'none' },
      next: configure(job, !isPreview),
    }),
  });
}

/** The service, and then the rules. */
function configure(job: Job, hasTools: boolean): Stage {
  const { args } = job;
  const isWanted = args.state === 'present';
  const rulesPlan = ({ service, kernel, file }: Seen): Plan => {
    if (!file) return { changes: [] };
    const restart = args.apply === 'restart' && service ? [planRestart(job, service)] : [];
    return planRulesAndLoad(
      { ...job, rules: isWanted ? job.rules : undefined, file, backup: args.backup, restart },
      kernel,
    );
  };
  return defineStage({
    read: (host) => read(job, host, hasTools),
    plan(seen) {
      const wanted = { name: job.serviceName, state: 'started', enabled: true } as const;
      const changes = isWanted && seen.service ? planService(wanted, seen.service) : [];
      if (changes.length === 0) return rulesPlan(seen);
      // A daemon that has just started has loaded whatever was on disk, so the kernel is read again.
      const next = seen.file && defineStage({ read: (host) => read(job, host, hasTools), plan: rulesPlan });
      return { changes, result: { service_changed: true }, next };
    },
  });
}

/** Red Hat's unit refuses to be stopped through systemctl. */
function planRestart({ isApt, serviceName }: Job, service: Service): Change {
  const viaSystemd = isApt && service.manager.name === 'systemd';
  const script = viaSystemd ? sh`systemctl restart ${serviceName}` : sh`service ${serviceName} restart`;
  const afterwards = withAdminPath(sh`service ${serviceName} status >&2 || exit 0; ${script} >&2 && echo restart`);
  const undo = viaSystemd
    ? undoService({ manager: 'systemd', options: { name: serviceName }, action: 'restart' })
    : [{ subject: serviceName, afterwards, preview: sh`echo restart` }];
  return planCommand({ subject: serviceName, resource: `service:${serviceName}`, script, undo });
}

function verify(job: Job, { service, kernel, file }: Seen): Plan {
  const { rules, path, serviceName } = job;
  const missing = kernel ? lacking(rules ?? [], kernel.active, kernel.spell) : [];
  const faults = [
    !job.isInstalled && `${job.entry} is not installed`,
    service && !service.enabled && `${serviceName} is not enabled`,
    service && service.activity !== 'running' && `${serviceName} is not running`,
    file && planRules({ file, rules, backup: false }).length > 0 && `${path} is not as it should be`,
    kernel?.pending && 'the files in rules.d have changed since they were loaded',
    missing.length > 0 && `these rules are not active: ${missing.join('; ')}`,
  ].filter((fault) => typeof fault === 'string');
  const reboot_required = kernel?.locked === true && missing.length > 0;
  const result = { ...blankResult(job), active_rules: kernel?.active ?? [], missing_rules: missing, reboot_required };
  return faults.length > 0 ? fail(`Auditing has drifted: ${faults.join(', ')}`, result) : { changes: [], result };
}
