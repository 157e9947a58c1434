import { drawProblem } from '../problem.ts';
import type { Listener, SafeEvent } from '../safe/events.ts';
import type { SafeProblem } from '../safe/problem.ts';
import type { Screen } from '../terminal/screen.ts';

/** Prints warnings and errors on standard error, and the frame of each task that failed. */
export class ProblemPrinter implements Listener {
  private readonly drawn = new Set<string>();

  constructor(
    private readonly screen: Screen,
    private readonly colour: boolean,
  ) {}

  handle(event: SafeEvent): void {
    const { colour } = this;
    if (event.type === 'warning' || event.type === 'error') {
      this.screen.error(`${drawProblem(event.problem, event.type, colour)}\n`);
    } else if ((event.type === 'item-result' || (event.type === 'host-result' && !event.looped)) && event.problem) {
      // With neither a frame nor a hint, it would only repeat the result above it.
      const addsSomething = event.problem.place !== undefined || event.problem.hint !== undefined;
      if (addsSomething && this.isNew(event.problem))
        this.screen.error(`${drawProblem(event.problem, 'error', colour)}\n`);
    }
  }

  /** Messages often name their host, and each host's own line has its message, so those do not count. */
  private isNew({ code, place, hint, message }: SafeProblem): boolean {
    const key = JSON.stringify([code, place ?? message, hint]);
    return !this.drawn.has(key) && Boolean(this.drawn.add(key));
  }
}
