// What `runner history` and `runner report` print.
import { indent } from '../describe.ts';
import { banner, recapLines } from '../plain/parts.ts';
import { harmlessLine } from '../terminal/harmless.ts';
import type { Palette } from '../terminal/palette.ts';
import { duration, foldHosts, wouldRun } from '../wording.ts';
import type { PastRun } from './runs.ts';
import { notesOf, unpredictedTasks, type TaskSummary, type Summary } from './summary.ts';
import type { Timelines } from './timelines.ts';

export function runHeading({ start, length }: Timelines): string {
  const { id = 'without an id', time, slice, commandLine } = start!;
  const rollout = slice?.rollout ? ` of rollout ${harmlessLine(slice.rollout)}` : '';
  const share = slice ? `, slice ${slice.index}/${slice.count}${rollout}` : '';
  const command = commandLine ? `  runner ${harmlessLine(commandLine.join(' '))}\n` : '';
  return `Run ${id}${share}: started ${localTime(time)}, took ${duration(length)}\n${command}`;
}

/** It holds no ids or times, so the slices of a run give the same text as the whole run would. */
export function reportText(summary: Summary, palette: Palette): string {
  const { plays, recap } = summary;
  const failures = plays.flatMap(({ name, steps }) => steps.flatMap((step) => failuresOf(name, step, palette)));
  const first = failures.length > 0 ? banner('FAILURES') + failures.join('\n') : '';
  return `${first}${unpredictedText(summary, palette)}${banner('PLAY RECAP')}${recapLines(recap, palette)}\n`;
}

function unpredictedText(summary: Summary, palette: Palette): string {
  const lines = unpredictedTasks(summary).map(({ title, hosts }) => `  ${title}: ${foldHosts(hosts)}\n`);
  return lines.length > 0
    ? `${banner('NOT PREDICTED')}${palette.changed(wouldRun(lines.length))}\n${lines.join('')}`
    : '';
}

function failuresOf(play: string, step: TaskSummary, palette: Palette): string[] {
  const blocks = notesOf(step).flatMap(({ note: { kind, label, text }, ending, hosts }) => {
    if (kind !== 'failure' || ending === 'ignored' || ending === 'rescued') return [];
    const heading = `${ending}: ${foldHosts(hosts)}${label === undefined ? '' : ` (item=${label})`}`;
    return [`${indent(palette.failed(heading), 2)}\n${indent(text, 4)}\n`];
  });
  const unfinished = [...step.cells].filter(([, { ending }]) => ending === 'unfinished').map(([host]) => host);
  if (unfinished.length > 0) blocks.push(`  ${palette.changed(`no result: ${foldHosts(unfinished)}`)}\n`);
  if (blocks.length === 0) return [];
  const place = step.place === undefined ? '' : `  ${palette.faint(step.place)}`;
  return [`${palette.strong(`${play} › ${step.name}`)}${place}\n${blocks.join('')}`];
}

export function historyText(runs: readonly PastRun[], palette: Palette): string {
  const rows = [['RUN', 'STARTED', 'TOOK', 'RESULT', 'HOSTS', 'CHANGED', 'FAILED', 'COMMAND'], ...runs.map(rowOf)];
  const widths = rows[0]!.map((_, column) => rows.reduce((most, row) => Math.max(most, row[column]!.length), 0));
  const lines = rows.map((row, index) => {
    const cells = row.map((cell, column) => (column === row.length - 1 ? cell : cell.padEnd(widths[column]!)));
    if (index > 0) cells[3] = palette[row[3] === 'ok' ? 'ok' : 'failed'](cells[3]!);
    return (index === 0 ? palette.strong : String)(cells.join('  ').trimEnd());
  });
  if (runs.some(({ end }) => end?.unpredicted))
    lines.push(palette.faint('+? Some tasks would run, with unknown effect.'));
  return `${lines.join('\n')}\n`;
}

function rowOf(run: PastRun): string[] {
  const { id, start, end } = run;
  const changed = end?.unpredicted ? `${end.changed}+?` : end?.changed;
  const counts = [end?.hosts, changed, end?.failed].map((count) => String(count ?? '-'));
  const took = start && end ? duration(end.time - start.time) : '-';
  const command = [start?.commandLine ?? []].flat().join(' ');
  return [id, start ? localTime(start.time) : '-', took, resultOf(run), ...counts, command].map(harmlessLine);
}

function resultOf({ start, end, aborted }: PastRun): string {
  if (!start) return 'unreadable';
  if (!end) return aborted ? 'error' : 'unfinished';
  if (end.interrupted) return 'interrupted';
  return end.exitCode === 0 ? 'ok' : 'failed';
}

function localTime(time: number): string {
  return new Date(time).toLocaleString('sv-SE');
}
