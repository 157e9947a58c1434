import { setFlagsFromString } from 'node:v8';

/** V8 complains aloud of a flag that it does not know, so each has the newest release of Node that is known to take it. */
const FLAGS: readonly (readonly [flag: string, newestNode: number])[] = [
  // By default the heap may grow to four times what is alive.
  ['--heap-growing-percent=40', 26],
  // What waits for a host outlives a small young generation, and is then copied twice.
  ['--semi-space-growth-factor=8', 20],
  // A run is short and its work is spread thinly, so eager optimising costs a fifth of the CPU and saves less.
  ['--interrupt-budget=1000000', 20],
  ['--max-inlined-bytecode-size-cumulative=200', 20],
];

/** Must come before the code cache is read, which is valid only for the flags that it was made with. */
export function tuneV8(): void {
  const release = parseInt(process.versions.node);
  for (const [flag, newestNode] of FLAGS) if (release <= newestNode) setFlagsFromString(flag);
}
