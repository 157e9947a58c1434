// Getting the rules into their file and from there into the kernel, or else putting things back.
import { applyChanges, fail, planFile, planRemoval, sh } from 'playbook-runner';
import type { Change, Fields, Host, Output, RemoteFile, Task } from 'playbook-runner';
import { restore } from '../../shared/restore.ts';
import { augenrules, MERGED_FILE, readKernel, readMerged, type Kernel } from './kernel.ts';
import { lacking, rulesFile } from './rules.ts';

export interface RulesJob {
  readonly host: Host;
  readonly task: Task;
  readonly auditctl: string;
  /** Undefined if the file is to go. */
  readonly rules: readonly string[] | undefined;
  readonly file: RemoteFile;
  readonly backup: boolean;
  /** Restarts the daemon, if that is to precede a load. */
  readonly restart: (() => Promise<void>) | undefined;
}

export interface RulesResult extends Fields {
  readonly changed: boolean;
}

export function planRules({ file, rules, backup }: Pick<RulesJob, 'file' | 'rules' | 'backup'>): Change[] {
  if (!rules) return planRemoval(file);
  return planFile(file, { content: rulesFile(rules), owner: 'root', mode: '0640', backup, createParents: true });
}

/** `kernel` is undefined where it is not to be consulted, or cannot be yet. */
export async function settleRules(job: RulesJob, changes: Change[], kernel: Kernel | undefined): Promise<RulesResult> {
  const { host, task, rules = [] } = job;
  const rulesChanged = changes.length > 0;
  const written = { rules_changed: rulesChanged, ...(task.check ? {} : await applyChanges(changes, host)) };
  if (!kernel) return { changed: rulesChanged, ...written };
  const missing = lacking(rules, kernel.active);
  const isDue = rulesChanged || kernel.pending || missing.length > 0;
  if (kernel.locked) return { changed: rulesChanged, ...written, ...(await whileLocked(job, kernel, isDue)) };
  if (!isDue || task.check) {
    const wouldChange = rulesChanged || missing.length > 0;
    return { changed: wouldChange, ...written, active_rules: kernel.active, missing_rules: missing };
  }

  await job.restart?.();
  const load = await augenrules(host, { load: true });
  if (load.rc !== 0) await rollBack(job, load, written);
  const { active, merged } = await readKernel(host, job.auditctl);
  const stillMissing = lacking(rules, active);
  if (stillMissing.length > 0) task.warn(`Loaded, but not found among the active rules: ${stillMissing.join('; ')}`);
  if (!merged.some((line) => /^-D\b/.test(line))) {
    task.warn(`${MERGED_FILE} has no -D, so rules that are taken out stay active until the next boot`);
  }
  const changed = rulesChanged || active.join('\n') !== kernel.active.join('\n');
  return { changed, ...written, loaded: true, active_rules: active, missing_rules: stillMissing };
}

async function whileLocked(job: RulesJob, kernel: Kernel, isDue: boolean): Promise<Fields> {
  const { host, task, rules = [], file } = job;
  if (isDue && !task.check) {
    const { rc, stderr } = await augenrules(host, { load: false });
    if (rc !== 0) fail(`augenrules failed: ${stderr.trim()}`, { rc, stderr });
  }
  const dropped = task.check ? lacking(file.content?.toString().split('\n') ?? [], rules) : [];
  const merged = isDue && !task.check ? await readMerged(host) : lacking(kernel.merged, dropped);
  const missing = lacking(rules, kernel.active);
  const differs = missing.length > 0 || lacking(kernel.active, [...merged, ...rules]).length > 0;
  if (differs) task.warn("The kernel's audit rules are locked (enabled 2): the new ones take effect at the next boot");
  return { active_rules: kernel.active, missing_rules: missing, reboot_required: differs };
}

async function rollBack(job: RulesJob, { rc, stderr }: Output, written: Fields): Promise<never> {
  const { host, file, rules = [] } = job;
  const line = Number(/error in line (\d+)/.exec(stderr)?.[1]);
  const rule = (await readMerged(host))[line - 1]?.trim();
  const origin = rule && !rules.includes(rule) ? `, from another file; line numbers are those of ${MERGED_FILE}` : '';
  const cause = `The audit rules could not be loaded${rule ? ` at "${rule}"${origin}` : ''}: ${stderr.trim()}`;
  if (!written.rules_changed) fail(cause, { rc, stderr, rule });

  await restore(host, file);
  if (typeof written.backup_file === 'string') await host.run(sh`rm -f -- ${written.backup_file}`);
  const again = await augenrules(host, { load: true });
  const outcome =
    again.rc === 0
      ? 'The previous rules are back'
      : `The previous file is back, but does not load either: ${again.stderr.trim()}`;
  return fail(`${cause}\n${outcome}`, { rc, stderr, rule });
}
