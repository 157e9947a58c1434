// What `runner report` prints.
import { indent } from '../describe.ts';
import { banner, recapLines } from '../plain/parts.ts';
import { harmlessLine } from '../terminal/harmless.ts';
import type { Palette } from '../terminal/palette.ts';
import { duration, foldHosts, localTime, wouldRun } from '../wording.ts';
import { describeGit } from './git.ts';
import { describeUser } from './list.ts';
import { changesOf, notesOf, unplannedEndings, unpredictedTasks, type TaskSummary, type Summary } from './summary.ts';
import type { Timelines } from './timelines.ts';

const MOST_RESOURCES = 20;

export function runHeading(run: Timelines): string {
  const { id = 'without an id', time, slice } = run.start!;
  const rollout = slice?.rollout ? ` of rollout ${harmlessLine(slice.rollout)}` : '';
  const share = slice ? `, slice ${slice.index}/${slice.count}${rollout}` : '';
  const origin = originOf(run).map((line) => `  ${line}\n`);
  return `Run ${id}${share}: started ${localTime(time)}, took ${duration(run.length)}\n${origin.join('')}`;
}

/** The command, and who gave it from where. */
export function originOf({ start, git }: Timelines): string[] {
  const { commandLine, project, plan, limit, tags, skipTags } = start!;
  const user = describeUser(start!);
  const facts = [
    user && `by ${user}`,
    project && `in ${project}`,
    git && `commit ${describeGit(git)}`,
    limit && `limit ${limit}`,
    tags && `tags ${tags.join()}`,
    skipTags && `without tags ${skipTags.join()}`,
    plan && `plan ${plan.file} (${plan.digest})`,
  ];
  const lines = [commandLine && `runner ${commandLine.join(' ')}`, facts.filter(Boolean).join(', ')];
  return lines.flatMap((line) => (line ? harmlessLine(line) : []));
}

/** It holds no ids or times, so the slices of a run give the same text as the whole run would. */
export function reportText(summary: Summary, palette: Palette): string {
  const { plays, recap, runs } = summary;
  const section = (title: string, blocksOf: (step: TaskSummary, palette: Palette) => string[], gap = ''): string => {
    const tasks = plays.flatMap(({ name: play, steps }) =>
      steps.flatMap((step) => {
        const blocks = blocksOf(step, palette);
        const place = step.place === undefined ? '' : `  ${palette.faint(step.place)}`;
        return blocks.length > 0 ? `${palette.strong(`${play} › ${step.name}`)}${place}\n${blocks.join('')}` : [];
      }),
    );
    return tasks.length > 0 ? banner(title) + tasks.join(gap) : '';
  };
  return [
    section(runs[0]!.start!.check ? 'WOULD CHANGE' : 'CHANGES', changeLines),
    section('UNKNOWN IN THE PLAN', unplannedLines),
    section('FAILURES', failureBlocks, '\n'),
    unpredictedText(summary, palette),
    `${banner('PLAY RECAP')}${recapLines(recap, palette)}\n`,
  ].join('');
}

function changeLines(step: TaskSummary, palette: Palette): string[] {
  return changesOf(step).map(({ resources, more, hosts }) => {
    const names = resources.slice(0, MOST_RESOURCES);
    const rest = resources.length - names.length + more;
    const lines = [...names, ...(rest > 0 ? [`and ${rest} more`] : [])].map((name) => `    ${name}\n`);
    return `  ${palette.changed(`changed: ${foldHosts(hosts)}`)}\n${lines.join('')}`;
  });
}

function unplannedLines(step: TaskSummary, palette: Palette): string[] {
  return Array.from(
    unplannedEndings(step),
    ([ending, hosts]) => `  ${palette.unknown(`${ending}: ${foldHosts(hosts)}`)}\n`,
  );
}

function unpredictedText(summary: Summary, palette: Palette): string {
  const lines = unpredictedTasks(summary).map(({ title, hosts }) => `  ${title}: ${foldHosts(hosts)}\n`);
  return lines.length > 0
    ? `${banner('NOT PREDICTED')}${palette.changed(wouldRun(lines.length))}\n${lines.join('')}`
    : '';
}

function failureBlocks(step: TaskSummary, palette: Palette): string[] {
  const blocks = notesOf(step).flatMap(({ note: { kind, label, text }, ending, hosts }) => {
    if (kind !== 'failure' || ending === 'ignored' || ending === 'rescued') return [];
    const heading = `${ending}: ${foldHosts(hosts)}${label === undefined ? '' : ` (item=${label})`}`;
    return [`${indent(palette.failed(heading), 2)}\n${indent(text, 4)}\n`];
  });
  const unfinished = [...step.cells].filter(([, { ending }]) => ending === 'unfinished').map(([host]) => host);
  if (unfinished.length > 0) blocks.push(`  ${palette.changed(`no result: ${foldHosts(unfinished)}`)}\n`);
  return blocks;
}
