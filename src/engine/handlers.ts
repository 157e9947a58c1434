import type { Task } from '../project/model.ts';
import { addTo, type Position, type Walk } from './batch.ts';
import { handlerIndex, indexHandlersAhead } from './notify.ts';

/** Runs the pending handlers in the order of their definition. One that an earlier one notifies runs in the same flush. */
export async function flushHandlers(hosts: readonly string[], outer: Position, walk: Walk): Promise<void> {
  const { batch } = outer;
  const position = { ...outer, flushing: true, locals: () => [] };
  const pending = new Map<Task, Set<string>>();
  // Handlers may include roles, whose own handlers join these lists while they are being walked.
  for (const list of batch.loading.play.additions.handlers) {
    for (const handler of list) {
      await collect(hosts, position, pending);
      const notifiers = pending.get(handler);
      if (!notifiers) continue;
      const runners = batch.going(hosts).filter((host) => notifiers.delete(host));
      await walk([handler], runners, position);
      for (const host of runners) if (batch.exits.get(host) === 'failed') outer.onHandlerFailed?.(host, handler);
    }
  }
  await collect(hosts, position, pending);
  for (const [handler, notifiers] of pending) for (const host of notifiers) addTo(batch.notified, host, handler);
  batch.run.announce({ type: 'handlers-done', hosts: batch.going(hosts).filter((host) => !batch.notified.has(host)) });
}

/** Moves the hosts' notifications into `pending`, as the handlers that they mean now. */
async function collect(hosts: readonly string[], { batch }: Position, pending: Map<Task, Set<string>>): Promise<void> {
  if (batch.notified.size === 0) return;
  await indexHandlersAhead(batch);
  for (const host of hosts) {
    for (const notice of batch.notified.get(host) ?? []) {
      const handlers = typeof notice === 'string' ? (handlerIndex(batch).get(notice) ?? []) : [notice];
      for (const handler of handlers) addTo(pending, handler, host);
    }
    batch.notified.delete(host);
  }
}
