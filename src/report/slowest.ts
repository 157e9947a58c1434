import { remember } from '../values/remember.ts';
import { banner } from './plain/parts.ts';
import type { Listener, SafeEvent, Task } from './safe/events.ts';
import { describePlace } from './safe/problem.ts';
import type { Palette } from './terminal/palette.ts';
import { duration } from './wording.ts';

interface Timing {
  readonly task: Task;
  /** How long at least one host was at it. */
  total: number;
  openTurns: number;
  since: number;
  slowest: { host: string; milliseconds: number } | undefined;
}

/** Names the slowest tasks when the run ends. */
export class SlowestTasks implements Listener {
  private readonly timings = new Map<string, Timing>();

  constructor(
    private readonly print: (text: string) => void,
    private readonly options: { readonly count: number; readonly palette: Palette; readonly live: boolean },
  ) {}

  handle(event: SafeEvent): void {
    if (event.type === 'task-start') {
      const timing = this.timingOf(event.task);
      if (timing.openTurns++ === 0) timing.since = performance.now();
    } else if (event.type === 'task-end') {
      const timing = this.timingOf(event.task);
      if (--timing.openTurns === 0) timing.total += performance.now() - timing.since;
    } else if (event.type === 'host-result' && !event.silent) {
      const { host, milliseconds, task } = event;
      const timing = this.timingOf(task);
      if (milliseconds > (timing.slowest?.milliseconds ?? -1)) timing.slowest = { host, milliseconds };
    } else if (event.type === 'run-end') this.list();
  }

  private timingOf(task: Task): Timing {
    return remember(this.timings, task.key, () => ({ task, total: 0, openTurns: 0, since: 0, slowest: undefined }));
  }

  private list(): void {
    const { count, palette, live } = this.options;
    const timings = [...this.timings.values()].filter(({ slowest, openTurns }) => slowest || openTurns > 0);
    // The task that an interrupt cut short is often the one of interest.
    for (const timing of timings) if (timing.openTurns > 0) timing.total += performance.now() - timing.since;
    const lines = timings
      .sort((one, other) => other.total - one.total)
      .slice(0, count)
      .map(({ task, total, slowest }) => {
        const notes = [slowest && `slowest on ${slowest.host}`, task.place && describePlace(task.place)].filter(
          Boolean,
        );
        return `${duration(total).padStart(8)}  ${task.name.trim()}  ${palette.faint(`(${notes.join(', ')})`)}\n`;
      });
    if (lines.length === 0) return;
    this.print((live ? `\n${palette.strong('Slowest tasks')}\n` : banner('SLOWEST TASKS')) + lines.join(''));
  }
}
