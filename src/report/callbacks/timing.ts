// What the callbacks `profile_tasks` and `timer` print.
import type { Settings } from '../../config/settings.ts';
import { now, strftime } from '../../values/dates.ts';
import type { Display } from '../display.ts';
import { banner } from '../plain/parts.ts';
import type { Listener, SafeEvent, Task } from '../safe/events.ts';
import { pathOf } from './feed.ts';

type Print = (text: string) => void;

export class TaskProfile implements Listener {
  private readonly started = performance.now();
  private lastMark = this.started;
  private readonly rows = new Map<string, { readonly task: Task; milliseconds: number }>();
  private current: { milliseconds: number } | undefined;

  constructor(
    private readonly print: Print,
    private readonly settings: Settings,
    private readonly display: Display,
  ) {}

  handle(event: SafeEvent): void {
    if (event.type === 'task-start') {
      const line = this.mark();
      if (!this.settings.get('PROFILE_TASKS_SUMMARY_ONLY')) this.print(line);
      const { task } = event;
      if (!this.rows.has(task.key)) this.rows.set(task.key, { task, milliseconds: 0 });
      this.current = this.rows.get(task.key);
    } else if (event.type === 'run-end') {
      this.print(`${banner('TASKS RECAP', this.display.columns)}${this.mark()}${'='.repeat(79)} \n${this.summary()}`);
    }
  }

  /** Gives the time since the last mark to the task that was running, and returns the line that says so. */
  private mark(): string {
    const at = performance.now();
    const elapsed = at - this.lastMark;
    this.lastMark = at;
    if (this.current) this.current.milliseconds += elapsed;
    const offset = /GMT([-+]\d{4})/.exec(new Date().toString())?.[1];
    const date = `${strftime('%A %d %B %Y  %H:%M:%S', now())} ${offset}`;
    const text = `${date} (${clock(elapsed)})       ${clock(at - this.started)} `;
    return `${text}${'*'.repeat(Math.max(3, 79 - text.length))} \n`;
  }

  private summary(): string {
    const { columns, verbosity } = this.display;
    const direction = { ascending: 1, descending: -1, none: 0 }[this.settings.get('PROFILE_TASKS_SORT_ORDER')];
    const rows = [...this.rows.values()].sort((one, other) => direction * (one.milliseconds - other.milliseconds));
    const lines = rows.slice(0, this.settings.get('PROFILE_TASKS_OUTPUT_LIMIT')).map(({ task, milliseconds }) => {
      const time = ` ${(milliseconds / 1000).toFixed(2)}s`.padStart(9, '-');
      const place = verbosity >= 2 ? `${`${pathOf(task)} `.padEnd(columns - 1, '-')}\n` : '';
      return `${`${task.name} `.padEnd(columns - 10, '-')}${time}\n${place}`;
    });
    return lines.join('');
  }
}

function clock(milliseconds: number): string {
  return `${Math.floor(milliseconds / 3_600_000)}${new Date(milliseconds).toISOString().slice(13, 23)}`;
}

export function runTimer(print: Print, { columns }: Display): Listener {
  const started = performance.now();
  return {
    handle(event) {
      if (event.type !== 'run-end') return;
      const took = new Date(performance.now() - started);
      const days = Math.floor(took.getTime() / 86_400_000);
      const rest = `${took.getUTCHours()} hours, ${took.getUTCMinutes()} minutes, ${took.getUTCSeconds()} seconds`;
      print(`${banner('PLAYBOOK RECAP', columns)}Playbook run took ${days} days, ${rest}\n\n`);
    },
  };
}
