// Lets synchronous work, such as a render, wait without stalling the process. A call that has to wait throws `Pending`,
// and `withWaits` runs the work again once the answer is there. Whatever has an effect, or may differ from one pass to
// the next, goes through `once`, so that every pass retraces the one before.
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { RunnerError } from '../errors/error.ts';

export interface WaitOptions {
  /** Ends the wait, and the processes that it is for. */
  readonly signal: AbortSignal;
  /** Bounds how many pieces of work make slow calls at once. Each holds its slot from its first to its end. */
  readonly slots: (hold: () => Promise<void>) => Promise<void>;
  /** Hears that the work has drawn on the clock or on chance. */
  readonly onChance?: (() => void) | undefined;
}

/** Unwinds a pass. Like any exception that is no `RunnerError`, it must be let through. */
export class Pending {
  constructor(readonly ready: Promise<unknown>) {}
}

export type Settled<T> = { readonly value: T } | { readonly error: unknown };

interface Entry {
  outcome?: Settled<unknown>;
  /** The calls that this one made in its turn. */
  calls?: Calls;
}

/** By key, and then in order. `next` is how far the pass numbered `pass` has come. */
type Calls = Map<string, { pass: number; next: number; readonly entries: Entry[] }>;

/** For this many milliseconds a pass may wait in place, which for a quick answer is cheaper than another pass. */
const BLOCKING_WAIT_MS = 10;
const LONGEST_PAUSE = 5;

class Replay {
  pass = 0;
  /** The call that is running, or the work as a whole. */
  entry: Entry = {};
  mayWait = true;
  hasSlot = false;
  /** A call that was not made before fails. */
  onlyKnown = false;
  /** The first pass has nothing to retrace. */
  passStart = Infinity;
  deadline: number | undefined;
  cleanUps: (() => void)[] | undefined;

  constructor(readonly options: WaitOptions) {}

  end(): void {
    if (this.cleanUps) for (const cleanUp of this.cleanUps.splice(0)) cleanUp();
  }
}

let current: Replay | undefined;

/** The work's result, which is a promise only if it had to wait. It may be run many times, so it must change nothing. */
export function withWaits<T>(options: WaitOptions, work: () => T): T | Promise<T> {
  const replay = new Replay(options);
  const result = runPass(replay, work);
  return result instanceof Pending ? resume(replay, work, result) : result;
}

function runPass<T>(replay: Replay, work: () => T): T | Pending {
  const outer = current;
  current = replay;
  try {
    const result = work();
    replay.end();
    return result;
  } catch (error) {
    if (error instanceof Pending) return error;
    replay.end();
    throw error;
  } finally {
    current = outer;
  }
}

async function resume<T>(replay: Replay, work: () => T, first: Pending): Promise<T> {
  const { signal } = replay.options;
  let result: T | Pending = first;
  while (result instanceof Pending) {
    try {
      await unlessAborted(result.ready, replay);
      // A run of quick answers must not starve signals and other hosts.
      await setImmediate();
      signal.throwIfAborted();
    } catch (error) {
      replay.end();
      signal.throwIfAborted();
      throw error;
    }
    replay.pass++;
    replay.passStart = performance.now();
    replay.deadline = undefined;
    result = runPass(replay, work);
  }
  return result;
}

/** The work's processes end at once, since whoever aborts may be about to exit. */
function unlessAborted(ready: Promise<unknown>, replay: Replay): Promise<unknown> {
  const { signal } = replay.options;
  return new Promise((resolve, reject) => {
    const abort = (): void => (replay.end(), reject(signal.reason));
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    ready.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}

/** Runs `call` in the first pass that gets this far. Later passes get the same value or error. */
export function once<T>(key: string, call: () => T): T {
  const replay = current;
  if (!replay) return call();
  const { entry: outer, pass } = replay;
  let same = (outer.calls ??= new Map()).get(key) as ReturnType<Calls['get']>;
  if (!same) outer.calls.set(key, (same = { pass, next: 0, entries: [] }));
  if (same.pass !== pass) [same.pass, same.next] = [pass, 0];
  const entry = (same.entries[same.next++] ??= {});
  if (!entry.outcome) {
    if (replay.onlyKnown) throw new RunnerError('not-retraced', 'this call was not made the first time');
    replay.entry = entry;
    try {
      entry.outcome = tryCall(call);
      delete entry.calls;
    } finally {
      replay.entry = outer;
    }
  }
  return valueOf(entry.outcome as Settled<T>);
}

/**
 * For work that may go over its own calls again. After `retrace` they give the answers that they gave before. It returns
 * false outside `withWaits`, where none are kept.
 */
export function retraceable<T>(work: (retrace: (options: { onlyKnown: boolean }) => boolean) => T): T {
  const replay = current;
  if (!replay) return work(() => false);
  const { entry: outer, onlyKnown: before } = replay;
  const entry = (replay.entry = once('retraceable', (): Entry => ({})));
  rewind(entry);
  try {
    return work(({ onlyKnown }) => {
      rewind(entry);
      replay.onlyKnown = before || onlyKnown;
      return true;
    });
  } finally {
    [replay.entry, replay.onlyKnown] = [outer, before];
  }
}

function rewind({ calls }: Entry): void {
  for (const same of calls?.values() ?? []) same.next = 0;
}

/** As `once`, for the clock and for chance. */
export function byChance<T>(key: string, draw: () => T): T {
  noteChance();
  return once(key, draw);
}

export function noteChance(): void {
  current?.options.onChance?.();
}

export function tryCall<T>(call: () => T): Settled<T> {
  try {
    return { value: call() };
  } catch (error) {
    if (error instanceof RunnerError) return { error };
    throw error;
  }
}

export function valueOf<T>(outcome: Settled<T>): T {
  if ('error' in outcome) throw outcome.error;
  return outcome.value;
}

/** Whether a slow call lets the rest of the run go on. Outside `withWaits` it blocks. */
export function mayWait(): boolean {
  return current?.mayWait ?? false;
}

/** For work that cannot be started again. Its slow calls block, and are remembered all the same. */
export function withoutWaits<T>(work: () => T): T {
  const replay = current;
  if (!replay?.mayWait) return work();
  replay.mayWait = false;
  try {
    return work();
  } finally {
    replay.mayWait = true;
  }
}

/** Has `cleanUp` run when the work has ended or was given up. */
export function whenOver(cleanUp: () => void): void {
  if (current) (current.cleanUps ??= []).push(cleanUp);
}

/** Comes before any slow call. */
export function takeSlot(): void {
  const replay = current;
  if (!replay?.mayWait || replay.hasSlot) return;
  replay.hasSlot = true;
  const over = new Promise<void>((resolve) => whenOver(resolve));
  throw new Pending(new Promise<void>((granted) => void replay.options.slots(() => (granted(), over))));
}

/** The answer of a slow call, made once: by `start` where the work may wait, and otherwise by `block`. */
export function waitFor<T>(key: string, start: (signal: AbortSignal) => Promise<T>, block: () => T): T {
  const call = once(key, (): { outcome?: Settled<T> } => ({}));
  if (call.outcome) return valueOf(call.outcome);
  if (!current?.mayWait) return valueOf((call.outcome = tryCall(block)));
  takeSlot();
  throw new Pending(
    start(current.options.signal).then(
      (value) => (call.outcome = { value }),
      (error: unknown) => (call.outcome = { error }),
    ),
  );
}

const sleeper = new Int32Array(new SharedArrayBuffer(4));

/**
 * Returns when `isReady` holds. A pass waits in place four times as long as it took to retrace the earlier ones, so that
 * however many quick calls a template makes, the passes cost less than the calls.
 */
export function pollUntil(isReady: () => boolean): void {
  const replay = current?.mayWait ? current : undefined;
  for (let pause = 0.02; !isReady(); pause = Math.min(pause * 1.5, LONGEST_PAUSE)) {
    if (replay) {
      const now = performance.now();
      replay.deadline ??= now + Math.max(BLOCKING_WAIT_MS, 4 * (now - replay.passStart));
      if (now > replay.deadline) throw new Pending(poll(isReady, replay.options.signal));
    }
    Atomics.wait(sleeper, 0, 0, pause);
  }
}

async function poll(isReady: () => boolean, signal: AbortSignal): Promise<void> {
  for (let pause = 1; !isReady(); pause = Math.min(pause + 1, LONGEST_PAUSE)) await sleep(pause, undefined, { signal });
}
