import type { Palette } from '../terminal/palette.ts';
import type { Screen, StandardStreams } from '../terminal/screen.ts';
import type { TaskList, Titles } from './task-list.ts';

const FRAME_MILLISECONDS = 100;
/** A shorter run prints only its finished tasks, and so does not spend the time that loading listr2 takes. */
const FIRST_LIST_MILLISECONDS = 300;

/** The terminal during a run: text that stays, and below it the list of running tasks. */
export class LiveScreen implements Screen {
  private readonly opened = performance.now();
  private readonly timer = setInterval(() => this.drawIfDue(FRAME_MILLISECONDS / 2), FRAME_MILLISECONDS);
  private loading: Promise<unknown> | undefined;
  private list: TaskList | undefined;
  private queued = '';
  private lastFrame = 0;
  private suspended = false;

  /** `titles` is called before each frame, and may print first. */
  constructor(
    private readonly streams: StandardStreams,
    private readonly palette: Palette,
    private readonly titles: () => Titles,
  ) {
    process.on('exit', this.clear);
  }

  out(text: string): void {
    this.queued += text;
  }

  error(text: string): void {
    if (process.stderr.isTTY) this.out(text);
    else this.streams.error(text);
  }

  /** The view calls this too, because a busy engine can keep the timer from firing. */
  drawIfDue(milliseconds = 2 * FRAME_MILLISECONDS): void {
    if (this.suspended || performance.now() - this.lastFrame < milliseconds) return;
    const titles = this.titles();
    this.printQueued();
    if (performance.now() - this.opened >= FIRST_LIST_MILLISECONDS) this.loading ??= this.loadList();
    this.list?.draw(titles);
    this.streams.flush();
    this.lastFrame = performance.now();
  }

  async suspend<T>(work: () => Promise<T>): Promise<T> {
    this.clear();
    this.suspended = true;
    try {
      return await work();
    } finally {
      this.suspended = false;
    }
  }

  async close(): Promise<void> {
    this.clear();
    this.suspended = true;
    clearInterval(this.timer);
    process.off('exit', this.clear);
    await this.loading;
  }

  private async loadList(): Promise<void> {
    const { TaskList } = await import('./task-list.ts');
    this.list = await TaskList.open(this.streams, this.palette, () => this.drawIfDue(0));
  }

  private readonly clear = (): void => {
    this.titles();
    this.list?.erase();
    this.printQueued();
    this.streams.flush();
  };

  private printQueued(): void {
    if (this.queued === '') return;
    this.list?.erase();
    this.streams.out(this.queued);
    this.queued = '';
  }
}
