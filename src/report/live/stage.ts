import { DefaultRenderer, Listr, ListrLogger, ProcessOutput, type ListrTaskWrapper } from 'listr2';
import type { Palette } from '../terminal/palette.ts';
import type { Screen, StandardStreams } from '../terminal/screen.ts';

export const MOST_ROWS = 8;
const FRAME_MILLISECONDS = 100;
const ERASE_BELOW = '\r\x1b[J';

/** listr2 would hold back everything else that is printed until its list ends. */
class SharedOutput extends ProcessOutput {
  override hijack(): void {}
  override release(): void {}
}

/**
 * The bottom of the terminal: a few listr2 rows that are redrawn, below text that stays.
 * The cursor rests on the first row, so erasing needs no count of lines, which a resize or a keystroke would spoil.
 */
export class Stage implements Screen {
  private readonly slots: ListrTaskWrapper<unknown, typeof DefaultRenderer, typeof DefaultRenderer>[] = [];
  private renderRows = (): string => '';
  private stop = (): Promise<unknown> => Promise.resolve();
  private queued = '';
  private onScreen = '';
  private lastFrame = 0;
  private drawing = false;
  private held = false;

  /** `titles` is asked before each frame for the text of the rows, and may print first. */
  constructor(
    private readonly streams: StandardStreams,
    private readonly titles: () => string[],
  ) {}

  async open(palette: Palette): Promise<void> {
    const tick = (renderRows: () => string): void => {
      this.renderRows = renderRows;
      this.drawIfDue(FRAME_MILLISECONDS / 2);
    };
    class Renderer extends DefaultRenderer {
      override update(): void {
        tick(() => this.create());
      }
    }
    let release: () => void;
    const released = new Promise<void>((resolve) => (release = resolve));
    await new Promise<void>((ready, fail) => {
      const task = (_: unknown, slot: (typeof this.slots)[number]): Promise<void> => {
        if (this.slots.push(slot) === MOST_ROWS) ready();
        return released;
      };
      const list = new Listr<unknown, typeof DefaultRenderer, typeof DefaultRenderer>(
        Array.from({ length: MOST_ROWS }, () => ({ title: ' ', task })),
        {
          concurrent: true,
          registerSignalListeners: false,
          renderer: Renderer,
          rendererOptions: {
            clearOutput: true,
            formatOutput: 'truncate',
            color: { PENDING: (icon) => palette.note(icon ?? '') },
            logger: new ListrLogger({ useIcons: true, processOutput: new SharedOutput() }),
          },
        },
      );
      const finished = list.run().catch(fail);
      this.stop = () => (release(), finished);
    });
    process.on('exit', this.leave);
  }

  out(text: string): void {
    this.queued += text;
  }

  error(text: string): void {
    if (process.stderr.isTTY) this.out(text);
    else this.streams.error(text);
  }

  /** A busy engine can keep the timer from firing. */
  drawIfDue(milliseconds = 2 * FRAME_MILLISECONDS): void {
    if (!this.held && !this.drawing && performance.now() - this.lastFrame >= milliseconds) this.draw();
  }

  async suspend<T>(work: () => Promise<T>): Promise<T> {
    this.leave();
    this.held = true;
    try {
      return await work();
    } finally {
      this.held = false;
    }
  }

  async close(): Promise<void> {
    this.leave();
    this.held = true;
    process.off('exit', this.leave);
    await this.stop();
  }

  private readonly leave = (): void => {
    this.titles();
    this.show('');
  };

  private draw(): void {
    // Each new title makes listr2 ask for a frame.
    this.drawing = true;
    const titles = this.titles();
    for (const [index, slot] of this.slots.entries()) slot.title = titles[index] ?? ' ';
    const rows = this.renderRows().split('\n');
    this.drawing = false;
    const fitting = rows.filter(Boolean).slice(0, Math.max(1, (process.stdout.rows || 24) - 2));
    const back = fitting.length > 1 ? `\x1b[${fitting.length - 1}A\r  ${fitting[0]}` : '';
    this.show(fitting.map((row) => `  ${row}`).join('\n') + back);
    this.lastFrame = performance.now();
  }

  private show(rows: string): void {
    if (this.queued === '' && rows === this.onScreen) return;
    this.streams.out((this.onScreen === '' ? '' : ERASE_BELOW) + this.queued + rows);
    this.streams.flush();
    [this.queued, this.onScreen] = ['', rows];
  }
}
