// What `runner history` prints.
import type { HostCounts } from '../../engine/events.ts';
import { EXIT } from '../../engine/run.ts';
import { gravestOf } from '../counts.ts';
import { harmlessJson, harmlessLine } from '../terminal/harmless.ts';
import type { Palette } from '../terminal/palette.ts';
import { duration, localTime } from '../wording.ts';
import { describeGit } from './git.ts';
import type { PastRun, RunStart } from './runs.ts';

const PAINTS = {
  ok: 'ok',
  drift: 'changed',
  unknown: 'unknown',
  failed: 'failed',
  interrupted: 'failed',
  error: 'failed',
  unfinished: 'failed',
  unreadable: 'failed',
} as const satisfies Record<string, keyof Palette>;

const LISTED_FIELDS = [
  'user',
  'sudoUser',
  'project',
  'folder',
  'playbooks',
  'commandLine',
  'limit',
  'tags',
  'skipTags',
  'plan',
  'slice',
] as const;

export interface ListedRun extends PastRun {
  /** Those of the one host that was asked for. The result and the counts are then that host's. */
  readonly counts?: HostCounts | undefined;
}

export function historyText(runs: readonly ListedRun[], palette: Palette, withProject = false): string {
  const last = ['USER', 'COMMIT', ...(withProject ? ['PROJECT'] : []), 'COMMAND'];
  const head = ['RUN', 'STARTED', 'TOOK', 'RESULT', 'HOSTS', 'CHANGED', 'FAILED', ...last];
  const rows = [head, ...runs.map((run) => rowOf(run, withProject))];
  const widths = head.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]!.length), 0));
  const lines = rows.map((row, index) => {
    const cells = row.map((cell, column) => (column === row.length - 1 ? cell : cell.padEnd(widths[column]!)));
    if (index > 0) cells[3] = palette[PAINTS[resultOf(runs[index - 1]!)]](cells[3]!);
    return (index === 0 ? palette.strong : String)(cells.join('  ').trimEnd());
  });
  if (runs.some(({ end }) => end?.unpredicted))
    lines.push(palette.faint('+? Some tasks would run, with unknown effect.'));
  return `${lines.join('\n')}\n`;
}

export function historyJson(runs: readonly ListedRun[]): string {
  const listed = runs.map((run) => {
    const { id, start, end, git } = run;
    return {
      id,
      started: start && new Date(start.time).toISOString(),
      milliseconds: start && end && end.time - start.time,
      mode: start && (start.planning ? 'plan' : start.check ? 'check' : start.plan ? 'apply' : 'run'),
      result: resultOf(run),
      exitCode: end?.exitCode,
      ...totalsOf(run),
      git,
      ...Object.fromEntries(LISTED_FIELDS.map((name) => [name, start?.[name]])),
    };
  });
  return `${harmlessJson(JSON.stringify({ v: 1, runs: listed }, undefined, 2))}\n`;
}

export function describeUser({ user, sudoUser }: RunStart): string | undefined {
  return sudoUser && sudoUser !== user ? `${sudoUser} as ${user}` : user;
}

function rowOf(run: ListedRun, withProject: boolean): string[] {
  const { id, start, end, git } = run;
  const { hosts, changed, failed } = totalsOf(run) ?? {};
  const cells = [
    id,
    start && localTime(start.time),
    start && end && duration(end.time - start.time),
    resultOf(run),
    hosts,
    end?.unpredicted ? `${changed}+?` : changed,
    failed,
    start && describeUser(start),
    git && describeGit(git),
    ...(withProject ? [start?.project ?? start?.folder] : []),
    [start?.commandLine ?? []].flat().join(' '),
  ];
  return cells.map((cell) => harmlessLine(String(cell ?? '-')));
}

function totalsOf({ end, counts }: ListedRun): { hosts: number; changed: number; failed: number } | undefined {
  if (counts) return { hosts: 1, changed: Number(counts.changed > 0), failed: Number(gravestOf(counts) === 'failed') };
  return end && { hosts: end.hosts, changed: end.changed, failed: end.failed };
}

function resultOf(run: ListedRun): keyof typeof PAINTS {
  const { start, end, aborted, counts } = run;
  if (!start) return 'unreadable';
  if (!end) return aborted ? 'error' : 'unfinished';
  if (end.interrupted) return 'interrupted';
  const { changed, failed } = totalsOf(run)!;
  if (counts ? failed > 0 : end.exitCode !== EXIT.ok && end.exitCode !== EXIT.changed) return 'failed';
  if (!start.check) return 'ok';
  if (changed > 0) return 'drift';
  return end.unpredicted || (end.exitCode === EXIT.changed && end.changed === 0) ? 'unknown' : 'ok';
}
