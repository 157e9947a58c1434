import { parseOutput, type Play, type Printed, type Recap, type ResultLine, type Status } from './output.ts';
import type { Finished } from './process.ts';

export interface TaskOutcome {
  /** For a loop, the gravest status of its items. */
  status: Status;
  /** What was printed after `=>`: always for failures and `debug`, and for other tasks under `-v`. */
  result?: Printed;
  items: { label: string; status: Status; result?: Printed }[];
}

const GRAVEST_FIRST: Status[] = ['unreachable', 'failed', 'changed', 'ok', 'skipping'];

/** A finished command, with its plain output read into tasks and a recap. */
export class Run implements Finished {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
  readonly plays: Play[];
  /** Counts by host: `recap.web1.changed`. */
  readonly recap: Recap;

  constructor({ status, stdout, stderr }: Finished) {
    const { plays, recap } = parseOutput(stdout);
    this.status = status;
    this.stdout = stdout;
    this.stderr = stderr;
    this.plays = plays;
    this.recap = recap;
  }

  /** The outcome of the task or handler of that name. `host` may be left out when only one host ran. */
  task(name: string, host?: string): TaskOutcome {
    const lines = this.#linesOf(host).filter(({ task }) => task === name);
    const status = GRAVEST_FIRST.find((grave) => lines.some((line) => line.status === grave));
    if (!status) throw new Error(`No result for the task "${name}"\n${this.stdout}${this.stderr}`);
    return {
      status,
      result: lines.findLast(({ item }) => item === undefined)?.result,
      items: lines.flatMap((line) =>
        line.item ? [{ label: line.item.replace(/^\w+=/, ''), status: line.status, result: line.result }] : [],
      ),
    };
  }

  /** The status of every task by name. */
  statuses(host?: string): Record<string, Status> {
    return Object.fromEntries(this.#linesOf(host).map(({ task }) => [task, this.task(task, host).status]));
  }

  /** Gives this run back if it exited with 0, and otherwise throws all that it printed. */
  succeeded(): this {
    if (this.status !== 0) throw new Error(`The run exited with ${this.status}\n${this.stdout}${this.stderr}`);
    return this;
  }

  #linesOf(host: string | undefined): ResultLine[] {
    const lines = this.plays.flatMap((play) => play.lines);
    if (host !== undefined) return lines.filter((line) => line.host === host);
    if (new Set(lines.map((line) => line.host)).size > 1) throw new Error('Several hosts ran: name one');
    return lines;
  }
}
