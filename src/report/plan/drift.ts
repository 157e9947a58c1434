// What the history can tell of why a plan finds changes: whether the hosts have moved, or the project has.
import path from 'node:path';
import type { Settings } from '../../config/settings.ts';
import type { RunInfo } from '../../engine/events.ts';
import { groupBy } from '../../values/group-by.ts';
import { gravestOf } from '../counts.ts';
import { shortCommit, type GitState } from '../history/git.ts';
import { recapOf } from '../history/read.ts';
import { listRuns, type PastRun } from '../history/runs.ts';
import { describeHosts } from '../review/model.ts';
import { MOST_HOST_NAMES } from '../review/shorten.ts';
import { localTime } from '../wording.ts';

const MOST_FINDINGS = 5;

interface Present {
  readonly id: string;
  readonly start: RunInfo;
  readonly project: string;
  readonly git: GitState;
}

/** A sentence for each group of hosts. Each is compared with the last run that could have changed it or found it converged. */
export async function explainChanges(settings: Settings, now: Present, hosts: readonly string[]): Promise<string[]> {
  const open = new Set(hosts);
  const findings: string[] = [];
  for (const run of listRuns(settings)) {
    if (open.size === 0 || findings.length >= MOST_FINDINGS) break;
    const { id, start } = run;
    if (id >= now.id || start?.project !== now.project) continue;
    if (pathsOf(start.playbooks, start.folder) !== pathsOf(now.start.playbooks)) continue;
    if (start.check && !knewEverything(run)) continue;
    const met = [...(await recapOf(run))].filter(
      ([host, counts]) => (!start.check || gravestOf(counts) === 'ok') && open.delete(host),
    );
    if (!run.end || run.end.interrupted) continue;
    const passed = met.filter(([, counts]) => gravestOf(counts) !== 'failed');
    for (const group of groupBy(passed, ([, counts]) => String(counts.changed > 0)).values()) {
      const finding = compare(run, now, group[0]![1].changed === 0);
      const names = group.map(([host]) => host);
      if (finding) findings.push(`${describeHosts(names, MOST_HOST_NAMES)}: ${finding}`);
    }
  }
  return findings;
}

function pathsOf(playbooks: readonly string[], folder = process.cwd()): string {
  return JSON.stringify(playbooks.map((name) => path.resolve(folder, name)));
}

/** A recap does not say on which hosts a task's effect was unknown, so a plan or check with any such task clears none. */
function knewEverything({ start, end }: PastRun): boolean {
  return end !== undefined && (start!.planning ? end.exitCode === 0 : !end.unpredicted);
}

function compare({ start, git }: PastRun, now: Present, wasConverged: boolean): string | undefined {
  if (git?.dirty !== false) return undefined;
  const isSame = start!.options !== undefined && start!.options === now.start.options;
  const part = !isSame && (start!.tags || start!.skipTags) ? ' for some tags' : '';
  const then = `${wasConverged ? 'found nothing to change' : 'was applied'}${part} at ${localTime(start!.time)}`;
  const commit = `commit ${shortCommit(git)}`;
  if (git.commit !== now.git.commit)
    return `the project has moved from ${commit}, which ${then}, to ${shortCommit(now.git)}.`;
  if (now.git.dirty) return `the project has uncommitted changes on top of ${commit}, which ${then}.`;
  if (now.git.dirty === undefined || !isSame) return undefined;
  const causes = `the host has moved, or an input that git does not track has${wasConverged ? '' : ', or these tasks change on every run'}`;
  return `the same clean ${commit}, with the same options, ${then}. So ${causes}.`;
}
