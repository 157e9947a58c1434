import { applyChanges, defineModule, fail, inspectFile, sh, withAdminPath } from 'playbook-runner';
import type { Difference, Host, Outcome, RemoteFile, Task } from 'playbook-runner';
import { named } from '../../packages/manager/entries.ts';
import { managerOf } from '../../packages/manager/manager.ts';
import { describeMoves } from '../../packages/manager/moves.ts';
import { surveyHost, type Survey } from '../../packages/manager/survey.ts';
import type { Service } from '../../system/service/manager.ts';
import { planService } from '../../system/service/plan.ts';
import { readService } from '../../system/service/read.ts';
import { Convergence } from '../packages/converge.ts';
import { describeUnsupported, familyOf, isFamily, usesApt } from '../packages/family.ts';
import { NO_PACKAGES } from '../packages/steps.ts';
import { associationFor, auditArgs, findBystanders, needsAuditing, ruleItems, type AuditArgs } from './arguments.ts';
import { readKernel, type Kernel } from './kernel.ts';
import { planRules, settleRules } from './load.ts';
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
  notes: ['docs/modules/audit.md has the rules, a worked example, and what was tested only against a stand-in.'],
  example: `- audit:
    rules:
      - -w /usr/bin/containerd -k docker
  become: true`,
  cluster: (cluster) => Promise.resolve(findBystanders(cluster)),
  // The service and the rules can be read only once the package is there.
  runsInCheckMode: true,
  async run(args, host, task) {
    const items = ruleItems(args);
    const rules = items && checkRules(items);
    if (!needsAuditing(args, task)) return skipped('This host is in none of the groups that need auditing');
    if (task.shared.has(task.hostName)) return skipped('This host is not among new_hosts');
    const job = await prepare(args, rules, host, task);
    return args.state === 'verified' ? verify(job) : converge(job);
  },
});

interface Job {
  readonly args: AuditArgs;
  readonly rules: readonly string[] | undefined;
  readonly host: Host;
  readonly task: Task;
  readonly survey: Survey;
  readonly entry: string;
  readonly isInstalled: boolean;
  readonly isApt: boolean;
  readonly serviceName: string;
  readonly auditctl: string;
  readonly path: string;
}

function skipped(msg: string): Outcome {
  return { result: { changed: false, skipped: true, msg } };
}

async function prepare(args: AuditArgs, rules: Job['rules'], host: Host, task: Task): Promise<Job> {
  const survey = await surveyHost(host);
  const family = familyOf(survey.release);
  if (!isFamily(family)) fail(describeUnsupported(survey.release));
  const association = associationFor(args, family);
  const { service_name: serviceName = '', executable_name: auditctl = '', config_location: path = '' } = association;
  const [entry = ''] = association.package_name;
  const { syntax } = managerOf(survey);
  // Any version will do, once it is there.
  const isInstalled = named(syntax, syntax.parse(entry, survey), survey).length > 0;
  return { args, rules, host, task, survey, entry, isInstalled, isApt: usesApt(family), serviceName, auditctl, path };
}

function blankResult({ path }: Job): Outcome['result'] {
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
async function read(job: Job, hasTools: boolean): Promise<Seen> {
  const { args, host, rules } = job;
  const hasRules = rules !== undefined || args.state === 'absent';
  const isLive = hasTools && args.apply !== 'none';
  const [service, kernel, file] = await Promise.all([
    isLive ? readService(host, { name: job.serviceName }) : undefined,
    isLive && hasRules ? readKernel(host, job.auditctl) : undefined,
    hasRules ? inspectFile(host, job.path, { content: true, owner: 'root' }) : undefined,
  ]);
  return { service, kernel, file };
}

async function converge(job: Job): Promise<Outcome> {
  const { args, host, task } = job;
  const isWanted = args.state === 'present';
  const installs = isWanted && !job.isInstalled;
  const differences: Difference[] = installs ? [await install(job)] : [];
  const before = await read(job, job.isInstalled || (installs && !task.check));

  const wanted = { name: job.serviceName, state: 'started', enabled: true } as const;
  const starts = isWanted && before.service ? planService(wanted, before.service) : [];
  if (!task.check) await applyChanges(starts, host);
  const serviceChanged = starts.length > 0 || (installs && task.check && args.apply !== 'none');
  const early = { ...blankResult(job), changed: installs || serviceChanged };
  const result = { ...early, package_changed: installs, service_changed: serviceChanged };
  if (!before.file) return { result, differences: [...differences, ...starts] };

  // A daemon that has just started has loaded whatever was on disk.
  const kernel = starts.length > 0 && !task.check ? await readKernel(host, job.auditctl) : before.kernel;
  const { file, service } = before;
  const restart = args.apply === 'restart' && service ? () => restartDaemon(job, service) : undefined;
  const rulesJob = { ...job, rules: isWanted ? job.rules : undefined, file, backup: args.backup, restart };
  const changes = planRules(rulesJob);
  const settled = await settleRules(rulesJob, changes, kernel);
  return {
    result: { ...result, ...settled, changed: result.changed || settled.changed },
    differences: [...differences, ...starts, ...changes],
  };
}

async function install({ entry, survey, host, task }: Job): Promise<Difference> {
  const wishes = { managed: [entry], associated: [], install: NO_PACKAGES, upgrade: NO_PACKAGES, remove: NO_PACKAGES };
  const context = { allow_downgrade: false, lock_timeout: 1200, host, task };
  return describeMoves(await new Convergence(wishes, survey, context).run());
}

/** Red Hat's unit refuses to be stopped through systemctl. */
async function restartDaemon({ host, isApt, serviceName }: Job, service: Service): Promise<void> {
  const viaSystemd = isApt && service.manager.name === 'systemd';
  const command = viaSystemd ? sh`systemctl restart ${serviceName}` : sh`service ${serviceName} restart`;
  await host.run(withAdminPath(command));
}

async function verify(job: Job): Promise<Outcome> {
  const { rules, path, serviceName } = job;
  const { service, kernel, file } = await read(job, job.isInstalled);
  const missing = kernel ? lacking(rules ?? [], kernel.active) : [];
  const faults = [
    !job.isInstalled && `${job.entry} is not installed`,
    service && !service.enabled && `${serviceName} is not enabled`,
    service && service.activity !== 'running' && `${serviceName} is not running`,
    file && planRules({ file, rules, backup: false }).length > 0 && `${path} is not as it should be`,
    kernel?.pending && 'the files in rules.d have changed since they were loaded',
    missing.length > 0 && `these rules are not active: ${missing.join('; ')}`,
  ].filter((fault) => typeof fault === 'string');
  const result = { ...blankResult(job), ...describeKernel(kernel, missing) };
  return faults.length > 0 ? fail(`Auditing has drifted: ${faults.join(', ')}`, result) : { result };
}

function describeKernel(kernel: Kernel | undefined, missing: readonly string[]): Outcome['result'] {
  const reboot = kernel?.locked === true && missing.length > 0;
  return { active_rules: kernel?.active ?? [], missing_rules: missing, reboot_required: reboot };
}
