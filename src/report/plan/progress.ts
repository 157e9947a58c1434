import type { Listener, SafeEvent } from '../safe/events.ts';
import { harmlessLine } from '../terminal/harmless.ts';
import { clip } from '../terminal/width.ts';

const FRAME_MILLISECONDS = 100;
const CLEAR_LINE = '\r\x1b[K';

/** One line on a terminal's standard error, which names the task that is being planned. */
export class PlanProgress implements Listener {
  private readonly timer = setInterval(() => this.draw(), FRAME_MILLISECONDS).unref();
  private task = '';
  private started = 0;
  private ended = 0;
  private shown = '';
  private lastFrame = performance.now();
  private isSuspended = false;

  handle(event: SafeEvent): void {
    if (event.type === 'task-start') {
      if (this.ended >= this.started) [this.started, this.ended] = [0, 0];
      this.task = harmlessLine(event.task.name);
      this.started += event.hosts.length;
    } else if (event.type === 'host-result') this.ended++;
    else if (event.type === 'warning' || event.type === 'notice') return this.erase();
    else if (event.type === 'run-end' || event.type === 'error') return this.close();
    // A busy engine can keep the timer from firing.
    if (performance.now() - this.lastFrame > 2 * FRAME_MILLISECONDS) this.draw();
  }

  async suspend<T>(work: () => Promise<T>): Promise<T> {
    this.erase();
    this.isSuspended = true;
    try {
      return await work();
    } finally {
      this.isSuspended = false;
    }
  }

  close(): void {
    clearInterval(this.timer);
    this.erase();
    this.task = '';
  }

  private draw(): void {
    this.lastFrame = performance.now();
    const line = clip(`Planning ${this.ended}/${this.started}  ${this.task}`, (process.stderr.columns || 80) - 1);
    if (this.isSuspended || this.task === '' || line === this.shown) return;
    process.stderr.write(CLEAR_LINE + line);
    this.shown = line;
  }

  private erase(): void {
    if (this.shown !== '') process.stderr.write(CLEAR_LINE);
    this.shown = '';
  }
}
