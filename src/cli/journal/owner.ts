// The process that writes a journal, and whether it is still running.
import { existsSync, readdirSync, readFileSync, readlinkSync, realpathSync } from 'node:fs';
import { hostname, uptime } from 'node:os';
import { ignoringErrors } from '../../errors/ignore.ts';

/** A run touches its journal this often, for readers that cannot see its process. */
export const HEARTBEAT_MS = 5000;
export const SILENCE_MS = 6 * HEARTBEAT_MS;

export interface Owner {
  readonly machine: string;
  /** Changes when the machine restarts. */
  readonly boot: string;
  /** Within which `pid` means something. */
  readonly namespace: string;
  readonly pid: number;
  /** Tells it from a later process with the same number. */
  readonly started: string;
}

const HAS_PROC = existsSync('/proc/self/stat');

export function thisProcess(): Owner {
  const { pid } = process;
  return {
    machine: hostname(),
    boot: HAS_PROC
      ? readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()
      : String(Math.round((Date.now() / 1000 - uptime()) / 600)),
    namespace: HAS_PROC ? readlinkSync('/proc/self/ns/pid') : '',
    pid,
    started: startOf(pid)!,
  };
}

/** `restarted` means that the machine went down under it, and so may have lost the end of what it wrote. */
export function stateOf(owner: Owner, lastWritten: number): 'running' | 'dead' | 'restarted' {
  const own = thisProcess();
  if (owner.machine === own.machine && owner.boot !== own.boot) return 'restarted';
  const isVisible = owner.boot === own.boot && owner.namespace === own.namespace;
  const isRunning = isVisible ? startOf(owner.pid) === owner.started : Date.now() - lastWritten < SILENCE_MS;
  return isRunning ? 'running' : 'dead';
}

/** By path, a process that has the file open. Without `/proc`, none is found. */
export function holdersOf(paths: readonly string[]): Map<string, number> {
  const wanted = new Map(paths.map((path) => [ignoringErrors(() => realpathSync(path)) ?? path, path]));
  const holders = new Map<string, number>();
  // Processes come and go, and those of other users are closed to us.
  for (const pid of HAS_PROC ? readdirSync('/proc').filter((name) => /^\d+$/.test(name)) : []) {
    for (const descriptor of ignoringErrors(() => readdirSync(`/proc/${pid}/fd`)) ?? []) {
      const path = wanted.get(ignoringErrors(() => readlinkSync(`/proc/${pid}/fd/${descriptor}`)) ?? '');
      if (path) holders.set(path, Number(pid));
    }
  }
  return holders;
}

/** Undefined if there is no such process, or it has ended and waits for its parent. */
function startOf(pid: number): string | undefined {
  try {
    if (!HAS_PROC) return process.kill(pid, 0) && '';
    const [state, ...fields] = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    return state === 'Z' ? undefined : fields[18];
  } catch {
    return undefined;
  }
}
