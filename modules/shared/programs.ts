// Running the programs that administer a system.
import { fail, sh } from 'playbook-runner';
import type { CommandOptions, Fields, Host, Output, Reader, Script, Word } from 'playbook-runner';

/**
 * Finds programs where Ansible does: on `PATH`, then in the folders that an ordinary user's often lacks. An empty `PATH`
 * must not leave an empty entry, which the shell takes for the working folder.
 */
export function withAdminPath(script: Script): Script {
  return sh`PATH=\${PATH:+$PATH:}/sbin:/usr/sbin:/usr/local/sbin; ${script}`;
}

/** Succeeds if the program is there. It starts nothing. */
export function has(program: string): Script {
  return sh`command -v ${program} >/dev/null 2>&1`;
}

export function need(program: string): Script {
  const complaint = `Failed to find required executable "${program}" in paths:`;
  return sh`${has(program)} || { printf '%s %s\n' ${complaint} "$PATH" >&2; exit 127; }`;
}

/** An option with its value, or nothing if there is no value. */
export function option(name: string, value: string | number | undefined): Word {
  return value !== undefined && [name, value];
}

/** Whether a shell condition holds. */
export async function holds(host: Reader, condition: Script): Promise<boolean> {
  return (await host.query(withAdminPath(condition), { ok: 'any' })).rc === 0;
}

interface Options extends CommandOptions {
  /** For the result of a failure. */
  readonly fields?: Fields;
}

/** Asks a program something. If it fails so does the task, with the program's complaint as `msg`. */
export async function consult(host: Reader, script: Script, options: Options = {}): Promise<Output> {
  return accepted(
    await host.query(withAdminPath(script), { stdin: options.stdin, env: options.env, ok: 'any' }),
    options,
  );
}

/** As `consult`, for a program that changes the host. */
export async function administer(host: Host, script: Script, options: Options = {}): Promise<Output> {
  return accepted(
    await host.run(withAdminPath(script), { stdin: options.stdin, env: options.env, ok: 'any' }),
    options,
  );
}

function accepted(output: Output, { ok = [0], fields }: Options): Output {
  const { rc, stdout, stderr } = output;
  if (ok === 'any' || ok.includes(rc)) return output;
  fail(stderr || stdout || `The command ended with code ${rc}.`, { ...fields, rc });
}

/** A change's `apply` that adds nothing to the result. */
export function applying(script: Script, options?: Options): (host: Host) => Promise<void> {
  return async (host) => {
    await administer(host, script, options);
  };
}
