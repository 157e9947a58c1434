// How far `look-ahead.ts` has read for each host, and how far it is worth reading next.
import type { Task } from '../project/model.ts';

const MOST_TASKS = 32;
/** A controller that is busy for more of its time than this is what its hosts wait for. */
const BUSY = 0.6;

interface Window {
  /** Those that the host has yet to reach. */
  readonly tasks: Set<Task>;
  readonly width: number;
}

export class Windows {
  private readonly byHost = new Map<string, Window>();
  private load = performance.eventLoopUtilization();
  private isBusy: boolean | undefined;

  /** A host that is being changed task by task would waste every look ahead, so the window shuts and opens slowly. */
  open(host: string): Window {
    const last = this.byHost.get(host);
    const wanted = !last ? MOST_TASKS : last.tasks.size > 0 ? Math.ceil(last.width / 2) : last.width * 2;
    const window = { tasks: new Set<Task>(), width: Math.min(wanted, MOST_TASKS) };
    this.byHost.set(host, window);
    return window;
  }

  /** Whether the task was in the host's window. It is there only once. */
  pass(host: string, task: Task): boolean {
    return this.byHost.get(host)?.tasks.delete(task) ?? false;
  }

  /** Among many near hosts, answers are late only because they wait for the controller. It is measured once a second. */
  isControllerBusy(): boolean {
    const { idle, active, utilization } = performance.eventLoopUtilization(this.load);
    if (this.isBusy !== undefined && idle + active < 1000) return this.isBusy;
    this.load = performance.eventLoopUtilization();
    return (this.isBusy = utilization > BUSY);
  }
}
