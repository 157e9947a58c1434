import { RunnerError } from '../../errors/error.ts';
import { Unreachable } from '../failure.ts';
import type { Account } from '../host.ts';

export interface Greeting {
  /** The shell's process. */
  readonly pid: number;
  readonly account: Account;
  readonly hasSudoLimit: boolean;
}

/** Reads what `loginCode` prints. `scratchName` is the name that the scratch folder was to get. */
export function parseGreeting(text: string, scratchName: string, specialFilesystems: readonly string[]): Greeting {
  const [pid = '', scratch = '', cwd = '', umask = '', id = '', stat = '', machineId = '', bootId = '', ...rest] =
    text.split('\0');
  const [limitingFiles, ...variables] = rest;
  const identity = /uid=(\d+)(?:\((.*?)\))? gid=(\d+)/.exec(id);
  if (!identity || !isProcessId(pid)) {
    throw new Unreachable('the host has no working POSIX shell and tools: "id" gave no answer');
  }
  if (!scratch.endsWith(`/${scratchName}`)) {
    throw new RunnerError('no-scratch', 'cannot make a temporary folder in remote_tmp, /tmp, /var/tmp or /dev/shm', {
      hint: 'Set ansible_remote_tmp to a folder that the user can write to.',
    });
  }
  const [, uid = '', user = uid, gid = ''] = identity;
  const env = parseVariables(variables);
  const home = env.get('HOME') ?? '/';
  return {
    pid: Number(pid),
    hasSudoLimit: Boolean(limitingFiles),
    account: {
      user,
      uid: Number(uid),
      gid: Number(gid),
      home,
      cwd,
      umask: parseInt(umask, 8),
      env,
      tools: toolsBy(stat),
      scratch,
      machineId,
      bootId,
      specialFilesystems,
    },
  };
}

/** From what `stat --version` says. That of uutils before 0.1 gives only its name and number. */
function toolsBy(version: string): Account['tools'] {
  if (/uutils|^\S*stat \d/.test(version)) return 'uutils';
  return /coreutils/i.test(version) ? 'gnu' : /busybox|procfs/i.test(version) ? 'busybox' : 'bsd';
}

/** To `kill`, 0 and -1 mean a whole group, or every process. */
export function isProcessId(word: string): boolean {
  return /^\d{1,10}$/.test(word) && Number(word) > 1;
}

function parseVariables(fields: readonly string[]): Map<string, string> {
  // An `env` without `-0` gives one field of lines.
  const entries = fields.length === 1 ? fields[0]!.trimEnd().split(/\n(?=\w+=)/) : fields;
  const env = new Map<string, string>();
  for (const entry of entries) {
    const equals = entry.indexOf('=');
    if (equals > 0) env.set(entry.slice(0, equals), entry.slice(equals + 1));
  }
  return env;
}
