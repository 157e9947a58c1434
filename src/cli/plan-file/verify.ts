// The second plan of `runner apply`, which must come out as the saved one before anything is changed.
import pLimit from 'p-limit';
import type { Settings } from '../../config/settings.ts';
import { Summary, type Mismatch } from '../../engine/approval/summary.ts';
import type { RunEvent } from '../../engine/events.ts';
import type { RunOptions } from '../../engine/run-state.ts';
import { EXIT, runPlays } from '../../engine/run.ts';
import { RunnerError } from '../../errors/error.ts';
import type { MachineLocks } from '../../host/lock.ts';
import type { Target } from '../../host/target.ts';
import type { Play } from '../../project/model.ts';
import { foldHosts } from '../../report/wording.ts';
import { groupBy } from '../../values/group-by.ts';
import type { SavedPlan } from './format.ts';
import { fileMismatches } from './inputs.ts';
import { projectMismatches } from './project.ts';
import type { Recording } from './recording.ts';

const MOST_LINES = 30;
const LOGINS_AT_ONCE = 20;

/** `options` are those of a plan. It throws unless the run may start, or was interrupted. */
export async function verifyPlan(
  saved: SavedPlan,
  recording: Recording,
  plays: readonly Play[],
  options: RunOptions,
  locks: MachineLocks,
): Promise<void> {
  const { record } = recording;
  const failures: Mismatch[] = [];
  const emit = (event: RunEvent): void => {
    if (event.type !== 'host-result' || event.ignored || event.rescued) return;
    const { status, host, task, problem } = event;
    if (status === 'unreachable') failures.push({ host, text: `cannot be reached: ${problem?.message}` });
    // No task is running when this is printed, so a short secret in the failure's own message would not be masked.
    const reason = task.secrets.size > 0 || !problem ? '' : `: ${problem.message.split('\n')[0]}`;
    if (status === 'failed') failures.push({ host, text: `"${task.writtenName}" would fail${reason}` });
  };
  const status = await runPlays(plays, { ...options, emit, wantsOutput: false });
  if (status === EXIT.interrupted) return;
  if (locks.refusals.size === 0) await lockUnread(record.targets.values(), options);
  if (options.signal.aborted) return;
  const [refusal, ...others] = locks.refusals.values();
  if (refusal) {
    const hosts = others.length > 0 ? `\nNot locked: ${foldHosts(locks.refusals.keys())}` : '';
    throw new RunnerError(refusal.code, `nothing was changed, since ${refusal.message}${hosts}`, refusal);
  }
  const hasFailed = status !== EXIT.ok && status !== EXIT.changed;
  const files = fileMismatches(saved.files, await recording.files(options.project.settings));
  // A plan that ends early has not read every file or come to every step.
  const lines = hasFailed
    ? [...files.filter((line) => line.endsWith('has changed')), ...byHosts(failures)]
    : [...files, ...byHosts(new Summary(record, options.variables.inventory, saved.variables).mismatches(saved.hosts))];
  if (lines.length === 0 && !hasFailed) return;
  throw outdated(lines, 'Plan again, and review that.');
}

/** Comes before anything of the project is loaded, since an edited script or plugin must not run even in a plan. */
export function verifyProject(saved: SavedPlan, planFile: string, settings: Settings): void {
  const lines = projectMismatches(saved, planFile, settings);
  if (lines.length > 0)
    throw outdated(lines, 'Plan again, and review that. Have git ignore the files that no task depends on.');
}

function outdated(lines: readonly string[], hint: string): RunnerError {
  const shown =
    lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES), `and ${lines.length - MOST_LINES} more`] : lines;
  const message = ['nothing was changed, since the plan no longer holds:', ...shown].join('\n  ');
  return new RunnerError('plan-outdated', message, { hint });
}

/** A plan need not connect to a machine on which only commands will run. The run says so if one cannot be reached. */
async function lockUnread(targets: Iterable<Target>, { connections }: RunOptions): Promise<void> {
  const limit = pLimit(LOGINS_AT_ONCE);
  await Promise.allSettled(Array.from(targets, (target) => limit(() => connections.host(target).account())));
}

function byHosts(mismatches: readonly Mismatch[]): string[] {
  const groups = groupBy(mismatches, ({ text }) => text);
  return Array.from(groups, ([text, group]) => `${foldHosts(group.map(({ host }) => host))}: ${text}`);
}
