import { setFlagsFromString } from 'node:v8';

/** V8 prints an error for an unknown flag, so each lists the newest release of Node that is known to accept it. */
const FLAGS: readonly (readonly [flag: string, newestNode: number])[] = [
  // By default the heap may grow to four times what is alive.
  ['--heap-growing-percent=40', 26],
  // Objects that wait for a host's reply outlive a small young generation, and are then copied twice.
  ['--semi-space-growth-factor=8', 20],
  // A run is short and its work is spread thinly, so eager optimising costs a fifth of the CPU and saves less.
  ['--interrupt-budget=1000000', 20],
  ['--max-inlined-bytecode-size-cumulative=200', 20],
];

/** Node's own compiled code is valid only for the default flags, so the modules that every run needs are loaded first. */
const BUILT_INS = ['child_process', 'crypto', 'os', 'perf_hooks', 'timers/promises', 'tty', 'zlib'];

/** Must come before the code cache is read, which is valid only for the flags that it was made with. */
export function tuneV8(): void {
  for (const name of BUILT_INS) process.getBuiltinModule(name);
  const release = parseInt(process.versions.node);
  for (const [flag, newestNode] of FLAGS) if (release <= newestNode) setFlagsFromString(flag);
}
