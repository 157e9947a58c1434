// How a task looks while it runs, and when it has finished.
import { indent } from '../describe.ts';
import { paintDiff } from '../plain/parts.ts';
import { drawOrigin } from '../problem.ts';
import { NO_COLOURS, type Paint, type Palette } from '../terminal/palette.ts';
import { clip, padTo, widthOf } from '../terminal/width.ts';
import { duration, foldHosts, plural } from '../wording.ts';
import { allHosts, countedHosts } from './hosts.ts';
import type { FinalStatus, TaskProgress, HostMessage } from './progress.ts';

export const ICONS: Readonly<Record<FinalStatus, string>> = {
  failed: '✗',
  unreachable: '✗',
  ignored: '!',
  changed: '●',
  unknown: '?',
  ok: '✓',
  skipped: '-',
};

const GRAVEST_FIRST = Object.keys(ICONS) as FinalStatus[];
/** A quicker task shows neither its time nor the hosts that it waits for. */
const SLOW_MILLISECONDS = 1000;
const DETAIL_INDENT = 6;

export interface Layout {
  readonly palette: Palette;
  readonly columns: number;
}

export function worstStatus({ statusCounts }: TaskProgress): FinalStatus | undefined {
  return GRAVEST_FIRST.find((finalStatus) => statusCounts[finalStatus] > 0);
}

export function titleOf({ task }: TaskProgress): string {
  return oneLine(task.handler ? `handler: ${task.name}` : task.name);
}

/** A title of at most `height` lines: the task, then the hosts that it is waiting for. */
export function drawRunning(progress: TaskProgress, height: number, { palette, columns }: Layout): string {
  const { hosts, waiting, started } = progress;
  const elapsed = performance.now() - started;
  const slow = elapsed >= SLOW_MILLISECONDS;
  const parts = [`${hosts.size - waiting.size}/${hosts.size}`, ...counts(progress, palette)];
  if (slow) parts.push(palette.faint(duration(elapsed)));
  const width = nameWidth(columns);
  const title = `${padTo(clip(titleOf(progress), Math.max(width, columns - 40)), width)}  ${parts.join('  ')}`;
  const failure = [...progress.messages.values()].find(({ kind }) => kind === 'failed' || kind === 'unreachable');
  const lines = failure ? [palette.failed(`${countedHosts(failure.hosts, 40)}: ${firstLine(failure.text)}`)] : [];
  if (slow) lines.push(...drawWaiting(progress, height - 1 - lines.length, palette));
  return [title, ...lines.slice(0, height - 1)].join('\n');
}

/** The hosts that have no result yet, the longest running first. */
function drawWaiting({ running, waiting }: TaskProgress, height: number, palette: Palette): string[] {
  const room = waiting.size <= height && running.size === waiting.size ? height : height - 1;
  const named = [...running].slice(0, Math.max(0, room));
  const width = Math.max(0, ...named.map(([host]) => widthOf(host)));
  const lines = named.map(([host, { since, latest = '' }]) => {
    const detail = `${duration(performance.now() - since).padStart(5)}  ${oneLine(latest.slice(0, 300))}`;
    return `${padTo(host, width)}  ${palette.faint(detail.trimEnd())}`;
  });
  const rest = new Set(waiting);
  for (const [host] of named) rest.delete(host);
  if (rest.size === 0) return lines;
  const lead = named.length > 0 ? `and ${rest.size} more` : `waiting for ${plural(rest.size, 'host')}`;
  return [...lines, palette.faint(rest.size > 500 ? lead : `${lead}: ${foldHosts(rest)}`)];
}

export function drawFinished(progress: TaskProgress, finalStatus: FinalStatus, layout: Layout): string {
  const { palette, columns } = layout;
  const elapsed = progress.milliseconds;
  const parts = counts(progress, finalStatus === 'skipped' ? NO_COLOURS : palette);
  if (progress.replayed > 0) parts.push(palette.faint('replayed'));
  else if (elapsed >= SLOW_MILLISECONDS) parts.push(palette.faint(duration(elapsed)));
  const rest = `${padTo(titleOf(progress), nameWidth(columns))}  ${parts.join('  ')}`;
  const title =
    finalStatus === 'skipped'
      ? palette.faint(`${ICONS.skipped} ${rest}`)
      : `${palette[finalStatus](ICONS[finalStatus])} ${rest}`;
  const lines = [...progress.messages.values()].flatMap((message) => drawMessage(message, progress, layout));
  const grave = finalStatus === 'failed' || finalStatus === 'unreachable';
  for (const problem of grave ? progress.problems.values() : []) {
    // An unreachable host is not caused by the task, so the task's source is not quoted.
    const shown = finalStatus === 'failed' ? problem : { ...problem, place: undefined };
    lines.push(...drawOrigin(shown, 'error', palette !== NO_COLOURS, columns - DETAIL_INDENT));
  }
  return `  ${title}\n${lines.map((line) => `${indent(line, DETAIL_INDENT)}\n`).join('')}`;
}

/** Draws a task that was still running when the run ended. */
export function drawCutShort(progress: TaskProgress, { palette, columns }: Layout): string {
  const hosts = allHosts(progress.running.keys(), columns - DETAIL_INDENT);
  const title = `${padTo(titleOf(progress), nameWidth(columns))}  ${palette.failed(`cut short on ${plural(progress.running.size, 'host')}`)}`;
  return `  ${palette.failed('■')} ${title}\n${indent(hosts, DETAIL_INDENT)}\n`;
}

/** Draws a message under its hosts. A list of failed hosts is never shortened. */
function drawMessage(
  { kind, label, text, hosts }: HostMessage,
  progress: TaskProgress,
  { palette, columns }: Layout,
): string[] {
  const width = columns - DETAIL_INDENT;
  const block = (paint: Paint, names: string, body: string): string => {
    const heading = label === undefined ? names : `${names} (${oneLine(label)})`;
    const fits = !`${heading}${body}`.includes('\n') && widthOf(`${heading}  ${body}`) <= width;
    return fits ? `${paint(heading)}  ${body}`.trimEnd() : `${paint(heading)}\n${indent(body, 2)}`;
  };
  if (kind === 'diff' || kind === 'shown') {
    return [block(palette.note, countedHosts(hosts, width), kind === 'diff' ? paintDiff(text, palette) : text)];
  }
  return ([kind, 'ignored'] as const).flatMap((finalStatus) => {
    const these = new Set([...hosts].filter((host) => progress.ignored.has(host) === (finalStatus === 'ignored')));
    const names = finalStatus === 'ignored' ? countedHosts(these, width) : allHosts(these, width);
    return these.size === 0 ? [] : [block(palette[finalStatus], names, text)];
  });
}

function counts({ statusCounts }: TaskProgress, palette: Palette): string[] {
  return GRAVEST_FIRST.filter((finalStatus) => statusCounts[finalStatus] > 0).map((finalStatus) => {
    const quiet = finalStatus === 'ok' || finalStatus === 'skipped';
    return palette[quiet ? 'faint' : finalStatus](`${statusCounts[finalStatus]} ${finalStatus}`);
  });
}

function nameWidth(columns: number): number {
  return Math.max(16, Math.min(52, columns - 42));
}

function firstLine(text: string): string {
  return oneLine(text.slice(0, 300).split('\n')[0]!);
}

function oneLine(text: string): string {
  return text.replace(/[\t\n]+/g, ' ').trim();
}
