// Which program runs a module's file on the host.
import { basename } from 'node:path';
import type { Account, Host } from '../../host/host.ts';
import { sh } from '../../host/script.ts';
import { fail } from '../../operations/failure.ts';
import type { Task } from '../../sdk/task.ts';
import { splitWords } from '../../text/words.ts';
import { toText } from '../../values/print.ts';

const PYTHONS = [14, 13, 12, 11, 10, 9]
  .map((minor) => `python3.${minor}`)
  .concat('/usr/bin/python3', 'python3', '/usr/libexec/platform-python');

const discovered = new WeakMap<Account, string>();

/** The interpreter's command line. `written` is the words of the file's `#!` line. */
export async function chooseInterpreter(written: readonly string[], host: Host, task: Task): Promise<string[]> {
  const [program = 'python', ...options] = written;
  const named = toText(
    (await task.rendering(() => task.connectionVariable(`ansible_${basename(program)}_interpreter`)))?.value ?? '',
  );
  const isPython = basename(program) === 'python';
  const chosen = named || (isPython ? (task.setting('INTERPRETER_PYTHON')?.toText() ?? 'auto') : program);
  if (/^auto(_legacy)?(_silent)?$/.test(chosen)) return [await discoverPython(host, task), ...options];
  return [...splitWords(/[~$]/.test(chosen) ? await host.expand(chosen) : chosen), ...options];
}

/** Finds the first Python that actually runs, because a version manager puts shims on PATH for versions that are not active. */
async function discoverPython(host: Host, task: Task): Promise<string> {
  const account = await host.account();
  const known = discovered.get(account);
  if (known !== undefined) return known;
  const fallback = (await task.rendering(() => task.connectionVariable('ansible_interpreter_python_fallback')))?.value;
  const candidates = Array.isArray(fallback) ? fallback.map(toText) : PYTHONS;
  const probe = sh`for name in ${candidates}; do "$name" -c 'import sys; print(sys.executable)' && break; done`;
  // The login's PATH is used, because a task's PATH is meant for the programs that the module starts.
  const { stdout } = await host.query(probe, { ok: 'any', env: { PATH: account.env.get('PATH') ?? '/usr/bin:/bin' } });
  const python =
    /^\/.*(?=\n$)/m.exec(stdout)?.[0] ??
    fail('this module needs Python 3 on the host: install it there, or name it in ansible_python_interpreter');
  discovered.set(account, python);
  return python;
}
