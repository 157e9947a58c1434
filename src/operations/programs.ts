// Running the programs that administer a system.
import { saysStale } from '../host/files/guard.ts';
import type { CommandOptions, Host, Output, Reader } from '../host/host.ts';
import { sh, type Script, type Word } from '../host/script.ts';
import type { Fields } from './change.ts';
import { fail, StalePlan } from './failure.ts';

/**
 * Finds programs where Ansible does: on `PATH`, then in the folders that an ordinary user's often lacks. An empty `PATH`
 * must not leave an empty entry, which the shell takes for the working folder.
 */
export function withAdminPath(script: Script): Script {
  return sh`PATH=\${PATH:+$PATH:}/sbin:/usr/sbin:/usr/local/sbin; ${script}`;
}

/** Succeeds if the program is there. It starts nothing. */
export function hasProgram(program: string): Script {
  return sh`command -v ${program} >/dev/null 2>&1`;
}

export function requireProgram(program: string): Script {
  const complaint = `Failed to find required executable "${program}" in paths:`;
  return sh`${hasProgram(program)} || { printf '%s %s\n' ${complaint} "$PATH" >&2; exit 127; }`;
}

/** An option with its value, or nothing if there is no value. */
export function option(name: string, value: string | number | undefined): Word {
  return value !== undefined && [name, value];
}

/** Whether a shell condition holds. */
export async function succeeds(host: Reader, condition: Script, reads?: readonly string[]): Promise<boolean> {
  return (await queryProgram(host, condition, { ok: 'any', reads })).rc === 0;
}

export interface ProgramOptions extends Pick<CommandOptions, 'ok' | 'stdin' | 'env' | 'reads'> {
  /** See `CommandOptions`. */
  readonly shared?: boolean | undefined;
  /** For the result of a failure. */
  readonly fields?: Fields | undefined;
  /** Starts the message of a failure, such as `Error mounting /srv`. The result then has no `rc`. */
  readonly failure?: string | undefined;
}

/** Asks a program something. If it fails so does the task, with the program's complaint as `msg`. */
export async function queryProgram(host: Reader, script: Script, options: ProgramOptions = {}): Promise<Output> {
  const { stdin, env, reads, shared } = options;
  return accepted(await host.query(withAdminPath(script), { stdin, env, reads, shared, ok: 'any' }), options);
}

/** As `queryProgram`, for a program that changes the host. */
export async function runProgram(host: Host, script: Script, options: ProgramOptions = {}): Promise<Output> {
  const { stdin, env } = options;
  return accepted(await host.run(withAdminPath(script), { stdin, env, ok: 'any' }), options);
}

function accepted(output: Output, { ok = [0], fields, failure }: ProgramOptions): Output {
  const { rc, stdout, stderr } = output;
  if (ok === 'any' || ok.includes(rc)) return output;
  if (saysStale(output)) throw new StalePlan(stderr.trim());
  const said = stderr || stdout || `The command ended with code ${rc}.`;
  return failure ? fail(`${failure}: ${said}`, fields) : fail(said, { ...fields, rc });
}
