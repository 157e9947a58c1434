import pLimit from 'p-limit';
import { withWaits } from './replay.ts';

/** Runs work that may wait, and lets the run go on meanwhile. The work may be run many times: see `withWaits`. */
export type InTurn = <T>(work: () => T, signal?: AbortSignal) => Promise<T>;

/** For slow calls outside a render. Those that go through one such function are made in order, one at a time. */
export function inTurn(): InTurn {
  const slots = pLimit(1);
  return async (work, signal = new AbortController().signal) => withWaits({ signal, slots }, work);
}
