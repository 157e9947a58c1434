import { indent } from '../describe.ts';
import type { Display } from '../display.ts';
import { streamedLines } from '../plain/parts.ts';
import { printJson } from '../print-json.ts';
import { drawProblem } from '../problem.ts';
import type { Listener, Output, Play, RunEnd, SafeEvent, Task } from '../safe/events.ts';
import { NO_COLOURS } from '../terminal/palette.ts';
import type { StandardStreams } from '../terminal/screen.ts';
import { widthOf } from '../terminal/width.ts';
import { plural } from '../wording.ts';
import { hostsOfPlay } from './hosts.ts';
import { LiveScreen } from './live-screen.ts';
import { TaskProgress } from './progress.ts';
import { drawRecap, drawVerdict } from './recap.ts';
import type { Titles } from './task-list.ts';
import { drawCutShort, drawFinished, drawRunning, worstStatus, titleOf, type Layout } from './tasks.ts';

/** Lines for all running tasks together. */
const LIVE_HEIGHT = 16;
const TALLEST_TASK = 7;
const MOST_TASKS = 8;

/** The view for a terminal: a line for each finished task, and below them the tasks that are running. */
export class LiveView implements Listener {
  readonly screen: LiveScreen;
  private readonly started = performance.now();
  /** Tasks that have no line yet, in the order in which they began. */
  private readonly unprinted: TaskProgress[] = [];
  private readonly startedTasks = new Map<number, { progress: TaskProgress; hosts: readonly string[] }>();
  private streaming: TaskProgress | undefined;
  private check = false;
  private batch: Play['batch'];

  constructor(
    streams: StandardStreams,
    private readonly display: Display,
  ) {
    this.screen = new LiveScreen(streams, display.palette, () => this.frame());
  }

  handle(event: SafeEvent): void {
    const { palette, verbosity } = this.display;
    switch (event.type) {
      case 'run-start':
        this.check = event.check;
        return;
      case 'play-start':
        return this.startPlay(event.play, event.hosts);
      case 'no-hosts-left':
        this.printTasks('all');
        return this.screen.out(`  ${palette.failed('Too many hosts have failed for the play to go on.')}\n`);
      case 'task-start':
        this.startTask(event.task, event.hosts);
        return this.screen.drawIfDue();
      case 'host-start':
        this.progressOf(event.task).running.set(event.host, { since: performance.now() });
        return this.screen.drawIfDue();
      case 'output':
        return this.output(event);
      case 'retry':
        return this.progressOf(event.task).note(event.host, `trying again, ${event.retriesLeft} left`);
      case 'item-result':
      case 'host-result':
        return this.progressOf(event.task).add(event, verbosity > 0);
      case 'task-end': {
        const started = this.startedTasks.get(event.task.id);
        for (const host of started?.hosts ?? []) started?.progress.leave(host);
        this.startedTasks.delete(event.task.id);
        return;
      }
      case 'notice':
        if (verbosity >= event.verbosity) this.printAfterTasks(`${event.text}\n`);
        return;
      case 'warning':
      case 'error':
        this.printTasks(event.type === 'error' ? 'all' : 'finished');
        return this.screen.error(
          `${drawProblem(event.problem, event.type, palette !== NO_COLOURS && process.stderr.isTTY)}\n`,
        );
      case 'run-end':
        return this.endRun(event);
    }
  }

  close(): Promise<void> {
    this.printTasks('all');
    return this.screen.close();
  }

  private get layout(): Layout {
    return { palette: this.display.palette, columns: process.stdout.columns || 80 };
  }

  private startPlay({ name, check, batch }: Play, hosts: readonly string[]): void {
    const { palette } = this.display;
    this.printTasks('all');
    if (!batch || batch.index === 0) this.noteBatchesLeft();
    this.batch = batch;
    const title = name.trim() || 'Play';
    const share = batch ? `batch ${batch.index + 1} of ${batch.count}, ` : '';
    const mode = check && hosts.length > 0 ? '  check mode' : '';
    const about = share + hostsOfPlay(hosts, this.layout.columns - widthOf(`${title}  ${share}${mode}`)) + mode;
    this.screen.out(`\n${palette.strong(title)}  ${palette.faint(about)}\n`);
  }

  /** Says so if later batches never started, since the recap has no rows for their hosts. */
  private noteBatchesLeft(): void {
    const { index, count } = this.batch ?? { index: 0, count: 1 };
    const note = `The play stopped in batch ${index + 1} of ${count}. The hosts of later batches were not started.`;
    if (index + 1 < count) this.screen.out(`  ${this.display.palette.changed(note)}\n`);
  }

  private startTask(task: Task, hosts: readonly string[]): TaskProgress {
    const joins = (other: TaskProgress): boolean => other.task.key === task.key && !other.hosts.has(hosts[0] ?? '');
    let progress = hosts.length === 1 ? this.unprinted.find(joins) : undefined;
    if (!progress) this.unprinted.push((progress = new TaskProgress(task)));
    for (const host of hosts) progress.join(host);
    this.startedTasks.set(task.id, { progress, hosts });
    return progress;
  }

  private progressOf(task: Task): TaskProgress {
    const progress = this.startedTasks.get(task.id)?.progress;
    return progress && this.unprinted.includes(progress) ? progress : this.startTask(task, []);
  }

  private output(event: Output): void {
    const { palette, stream } = this.display;
    const progress = this.progressOf(event.task);
    const latest = event.lines.findLast((line) => line.trim() !== '');
    if (latest !== undefined) progress.note(event.host, latest);
    if (!stream) return;
    if (this.streaming !== progress) this.printAfterTasks(`  ${palette.note('›')} ${titleOf(progress)}\n`);
    this.streaming = progress;
    this.screen.out(indent(streamedLines(event, palette), 4));
  }

  private endRun(event: RunEnd): void {
    const { palette, showStats } = this.display;
    this.printTasks('all');
    this.noteBatchesLeft();
    this.screen.out(drawRecap(event.recap, this.layout));
    if (showStats && event.stats.size > 0) {
      this.screen.out(`\n${palette.strong('Custom stats')}\n${indent(printJson(event.stats, true), 2)}\n`);
    }
    this.screen.out(drawVerdict(event, { milliseconds: performance.now() - this.started, check: this.check }, palette));
  }

  private printAfterTasks(text: string): void {
    this.printTasks('finished');
    this.screen.out(text);
  }

  /** Prints tasks in their order of starting, since a host busy with an earlier task may still join later ones. */
  private printTasks(which: 'finished' | 'all'): void {
    const { showOk, showSkipped } = this.display;
    while (this.unprinted[0] && (which === 'all' || this.unprinted[0].waiting.size === 0)) {
      const progress = this.unprinted.shift()!;
      const finalStatus = worstStatus(progress);
      const hidden = (finalStatus === 'ok' && !showOk) || (finalStatus === 'skipped' && !showSkipped);
      if (finalStatus && !hidden) this.screen.out(drawFinished(progress, finalStatus, this.layout));
      if (progress.running.size > 0) this.screen.out(drawCutShort(progress, this.layout));
    }
  }

  private frame(): Titles {
    this.printTasks('finished');
    // Lines that have scrolled off the top could not be erased.
    const room = Math.min(LIVE_HEIGHT, Math.max(1, (process.stdout.rows || 24) - 2));
    const most = Math.min(MOST_TASKS, room);
    const active = this.unprinted.filter(
      ({ waiting, statusCounts }) => waiting.size + statusCounts.failed + statusCounts.unreachable,
    );
    const shown = active.length > most ? active.slice(0, most - 1) : active;
    const height = Math.min(TALLEST_TASK, Math.floor(room / Math.min(most, active.length)));
    const titles = new Map<unknown, string>(shown.map((one) => [one, drawRunning(one, height, this.layout)]));
    return shown === active ? titles : titles.set('rest', `and ${plural(active.length - shown.length, 'more task')}`);
  }
}
