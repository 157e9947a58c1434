// Getting the rules into their file and from there into the kernel, or else putting things back.
import { createHash } from 'node:crypto';
import { defineStage, fail, inspectFile, planCommand, planFile, planRemoval, sh, writtenBy } from 'playbook-runner';
import type { Change, Output, Plan, RemoteFile, Stage, Task } from 'playbook-runner';
import { planRestore } from '../../files/restore.ts';
import { undoFiles } from '../../system/undo/files.ts';
import { MERGED_FILE, planAugenrules, readKernel, readMerged, type Kernel } from './kernel.ts';
import { lacking, rulesFile } from './rules.ts';

export interface RulesJob {
  readonly task: Task;
  readonly auditctl: string;
  /** Undefined if the file is to go. */
  readonly rules: readonly string[] | undefined;
  readonly file: RemoteFile;
  readonly backup: boolean;
  /** The daemon's restart, if that is to precede a load. */
  readonly restart: readonly Change[];
}

export function planRules({ file, rules, backup }: Pick<RulesJob, 'file' | 'rules' | 'backup'>): Change[] {
  if (rules)
    return planFile(file, { content: rulesFile(rules), owner: 'root', mode: '0640', backup, createParents: true });
  const copy = backupOfRemoved({ file, rules, backup });
  if (!copy) return planRemoval(file);
  const undo = [undoFiles({ name: copy, paths: [copy] })];
  return [planCommand({ subject: copy, script: sh`cp -p ${file.path} ${copy}`, undo }), ...planRemoval(file)];
}

/** Writing a file makes its own backup, and removing one does not. */
function backupOfRemoved({ file, rules, backup }: Pick<RulesJob, 'file' | 'rules' | 'backup'>): string | undefined {
  return backup && !rules && file.content
    ? `${file.path}.${createHash('sha1').update(file.content).digest('hex').slice(0, 12)}~`
    : undefined;
}

/** `kernel` is undefined where it is not to be consulted, or cannot be yet. */
export function planRulesAndLoad(job: RulesJob, kernel: Kernel | undefined): Plan {
  const changes = planRules(job);
  const backup_file = backupOfRemoved(job);
  const report = backup_file ? () => ({ backup_file }) : undefined;
  const result = { rules_changed: changes.length > 0 };
  if (!kernel) return { changes, result, report };
  const missing = lacking(job.rules ?? [], kernel.active, kernel.spell);
  const isDue = changes.length > 0 || kernel.pending || missing.length > 0;
  const plan = (): Plan => {
    if (kernel.locked) return planMerge(job, kernel, isDue);
    return isDue ? planLoad(job, kernel, changes) : { changes: [] };
  };
  return {
    changes,
    result: { ...result, active_rules: kernel.active, missing_rules: missing },
    report,
    next: { read() {}, plan },
  };
}

function planLoad(job: RulesJob, kernel: Kernel, written: readonly Change[]): Plan {
  const { task, rules = [] } = job;
  const load = planAugenrules(job.auditctl);
  const confirm = defineStage({
    read: (host) => readKernel(host, job.auditctl, rules),
    plan({ active, merged, spell }) {
      const missing = lacking(rules, active, spell);
      if (missing.length > 0) task.warn(`Loaded, but not found among the active rules: ${missing.join('; ')}`);
      if (!merged.some((line) => /^-D\b/.test(line)))
        task.warn(`${MERGED_FILE} has no -D, so rules that are taken out stay active until the next boot`);
      const changed = active.join('\n') !== kernel.active.join('\n');
      return { changes: [], result: { changed, loaded: true, active_rules: active, missing_rules: missing } };
    },
  });
  return {
    changes: [...job.restart, load],
    result: { changed: false },
    preview: { result: { changed: lacking(rules, kernel.active, kernel.spell).length > 0 } },
    next: defineStage({
      read: (_, outputOf) => outputOf(load)!,
      plan: (output) => ({ changes: [], next: output.rc === 0 ? confirm : rollBack(job, output, written) }),
    }),
  };
}

/** A locked kernel takes no rules, so they are only merged into the file that the next boot loads. */
function planMerge({ task, rules = [], file }: RulesJob, kernel: Kernel, isDue: boolean): Plan {
  const merge = planAugenrules();
  const next = defineStage({
    read(host, outputOf) {
      const output = outputOf(merge);
      if (output?.rc) fail(`augenrules failed: ${output.stderr.trim()}`, { rc: output.rc, stderr: output.stderr });
      if (output) return readMerged(host);
      const dropped = lacking(file.content?.toString().split('\n') ?? [], rules);
      return lacking(kernel.merged, dropped);
    },
    plan(merged) {
      const { active, spell } = kernel;
      const differs = lacking(rules, active, spell).length + lacking(active, [...merged, ...rules], spell).length > 0;
      if (differs)
        task.warn("The kernel's audit rules are locked (enabled 2): the new ones take effect at the next boot");
      return { changes: [], result: { reboot_required: differs } };
    },
  });
  return { changes: isDue ? [merge] : [], result: { changed: false }, next };
}

/** Puts the old file back and loads it. The task fails, and says whether that worked. */
function rollBack({ auditctl, file, rules = [] }: RulesJob, { rc, stderr }: Output, written: readonly Change[]): Stage {
  return defineStage({
    async read(host, outputOf) {
      const [merged, now] = await Promise.all([readMerged(host), inspectFile(host, file.realPath, { content: true })]);
      return { merged, now, backup: writtenBy(written, outputOf)?.backup };
    },
    plan({ merged, now, backup }) {
      const rule = merged[Number(/error in line (\d+)/.exec(stderr)?.[1]) - 1]?.trim();
      const origin =
        rule && !rules.includes(rule) ? `, from another file; line numbers are those of ${MERGED_FILE}` : '';
      const cause = `The audit rules could not be loaded${rule ? ` at "${rule}"${origin}` : ''}: ${stderr.trim()}`;
      if (written.length === 0) fail(cause, { rc, stderr, rule });
      const reload = planAugenrules(auditctl);
      const plan = (again: Output): never => {
        const outcome =
          again.rc === 0
            ? 'The previous rules are back'
            : `The previous file is back, but does not load either: ${again.stderr.trim()}`;
        return fail(`${cause}\n${outcome}`, { rc, stderr, rule });
      };
      const dropBackup = backup ? [planCommand({ subject: backup, script: sh`rm -f -- ${backup}`, undo: [] })] : [];
      return {
        changes: [...planRestore(now, file), ...dropBackup, reload],
        next: defineStage({ read: (_, outputOf) => outputOf(reload)!, plan }),
      };
    },
  });
}
