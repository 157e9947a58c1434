// Several hosts may work on one machine, as with `delegate_to`. They all read before any of them writes, so each would
// undo the others' edits of a file. Changes to one thing therefore take turns, and a plan that was overtaken is made anew.
import type { Host } from '../../host/host.ts';
import type { Prepared } from '../../sdk/execute.ts';

/** Each leads to the next, so it is kept only while a plan that is older is still about. */
interface Finished {
  readonly things: readonly string[];
  next?: Finished;
}

export class Rivals {
  /** For each thing that is being changed, the end of its queue. */
  private readonly queues = new Map<string, Promise<unknown>>();
  private latest: Finished = { things: [] };

  async prepare(plan: () => Promise<Prepared>, host: Host, signal: AbortSignal): Promise<Prepared> {
    const start = this.latest;
    const first = await plan();
    if (first.subjects.length === 0) return first;
    const finish: Prepared['finish'] = async () => {
      const machine = await machineOf(host);
      const things = first.subjects.map((subject) => `${machine} ${subject}`);
      return this.inTurn(things, async () => {
        signal.throwIfAborted();
        return (changedSince(start, new Set(things)) ? await plan() : first).finish();
      });
    };
    return { ...first, finish };
  }

  private async inTurn<T>(things: readonly string[], change: () => Promise<T>): Promise<T> {
    const ahead = things.flatMap((thing) => this.queues.get(thing) ?? []);
    // One that fails may have got half way.
    const own = Promise.allSettled(ahead)
      .then(change)
      .finally(() => {
        this.latest = this.latest.next = { things };
        for (const thing of things) if (this.queues.get(thing) === own) this.queues.delete(thing);
      });
    for (const thing of things) this.queues.set(thing, own);
    return own;
  }
}

function changedSince(start: Finished, things: ReadonlySet<string>): boolean {
  for (let later = start.next; later; later = later.next)
    if (later.things.some((thing) => things.has(thing))) return true;
  return false;
}

/** A module that never touches its host must not fail because there is no way to it. */
function machineOf(host: Host): Promise<string> {
  return host.route().then(
    ({ transport, remoteShell }) => JSON.stringify([transport, remoteShell]),
    () => host.name,
  );
}
