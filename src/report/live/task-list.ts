// The running tasks as listr2 tasks, which listr2's default renderer draws, redraws and erases.
import { DefaultRenderer, Listr, ListrEventManager, ListrLogger, ProcessOutput, Spinner } from 'listr2';
import { remember } from '../../values/remember.ts';
import type { Palette } from '../terminal/palette.ts';
import type { Screen } from '../terminal/screen.ts';

/** The text of each running task, in order, under a key that identifies the task from frame to frame. */
export type Titles = ReadonlyMap<unknown, string>;

/** The space keeps the cursor out of the top left corner, from where tmux would move the screen into its history. */
const ERASE_BELOW = '\r \x1b[J';

/** A frame may be drawn for the old width just after a resize. Were its lines to wrap, the cursor would not find its start. */
const [WRAP_OFF, WRAP_ON] = ['\x1b[?7l', '\x1b[?7h'];

type ListrTask = ConstructorParameters<typeof DefaultRenderer>[0][number];

/** Sends listr2's frames through our buffer. By default listr2 would hold back all other output until its list ends. */
class ScreenOutput extends ProcessOutput {
  private lines = 0;
  private columns = process.stdout.columns;

  constructor(private readonly screen: Screen) {
    super();
  }

  /** The renderer clips each line to the terminal's current width, so the stream need not wrap at a width of its own. */
  override get stdout(): NodeJS.WriteStream {
    return { write: (text: string) => this.write(text), columns: Infinity, rows: Infinity } as NodeJS.WriteStream;
  }

  override hijack(): void {}
  override release(): void {}

  /**
   * listr2 erases a frame by counting lines up from its end, but a resize may wrap them anew. So the cursor waits
   * at the start of the frame, from where all of it can be erased after a resize.
   */
  private write(frame: string): void {
    const { columns } = process.stdout;
    const toEnd = (columns === this.columns ? '' : ERASE_BELOW) + '\n'.repeat(this.lines);
    [this.columns, this.lines] = [columns, frame.split('\n').length - 1];
    this.screen.out(toEnd + (this.lines > 0 ? `${WRAP_OFF}${frame}${WRAP_ON}\x1b[${this.lines}A` : frame));
  }
}

export class TaskList {
  private readonly running = new Map<unknown, { task: ListrTask; finish: () => void }>();
  /** The renderer reads this array for each frame. */
  private readonly visible: ListrTask[] = [];
  private readonly spinner = new Spinner();
  private readonly renderer: DefaultRenderer;

  private constructor(
    screen: Screen,
    palette: Palette,
    private readonly onTaskStart: () => void,
  ) {
    const logger = new ListrLogger({ useIcons: true, processOutput: new ScreenOutput(screen) });
    // The margin is part of the icon, because listr2 indents only subtasks.
    const color = { PENDING: (icon = '') => `  ${palette.note(icon)}` };
    this.renderer = new DefaultRenderer(
      this.visible,
      { logger, color, spinner: this.spinner, clearOutput: true, formatOutput: 'truncate', indentation: 4 },
      new ListrEventManager(),
    );
  }

  /** listr2 starts a task a moment after `draw` adds it. `onTaskStart` is called then, to ask for another frame. */
  static async open(screen: Screen, palette: Palette, onTaskStart: () => void): Promise<TaskList> {
    const list = new TaskList(screen, palette, onTaskStart);
    await list.renderer.render();
    // The caller times the frames, since none may be drawn during a prompt.
    list.spinner.stop();
    return list;
  }

  draw(titles: Titles): void {
    for (const [key, { finish }] of this.running) if (!titles.has(key) && this.running.delete(key)) finish();
    this.visible.length = 0;
    for (const [key, title] of titles) {
      const { task } = remember(this.running, key, () => this.start());
      task.title$ = title;
      this.visible.push(task);
    }
    this.spinner.spin();
    if (titles.size > 0) this.renderer.update();
    else this.erase();
  }

  erase(): void {
    this.renderer.end();
  }

  /** Each task has a `Listr` of its own, because a `Listr` takes no more tasks once it runs. */
  private start(): { task: ListrTask; finish: () => void } {
    let finish!: () => void;
    const finished = new Promise<void>((resolve) => (finish = resolve));
    const task = (): Promise<void> => (this.onTaskStart(), finished);
    const listr = new Listr([{ task }], { renderer: 'silent', registerSignalListeners: false });
    void listr.run();
    return { task: listr.tasks[0] as unknown as ListrTask, finish };
  }
}
