// The shell and the Python that a host is set to use. A variable beats the setting.
import { splitWords, type Task } from 'playbook-runner';

/** In the order in which Ansible looks for one, where none is named. */
export const PYTHONS = [...[14, 13, 12, 11, 10, 9].map((minor) => `python3.${minor}`), '/usr/bin/python3', 'python3'];

async function chosen(task: Task, variable: string, setting: string): Promise<string | undefined> {
  const named = await task.rendering(() => task.connectionVariable(variable)?.toPlain());
  return named && typeof named === 'string' ? named : task.setting(setting)?.toText();
}

/** Its command line, or undefined if it is to be looked for. */
export async function chosenPython(task: Task): Promise<string | undefined> {
  const python = (await chosen(task, 'ansible_python_interpreter', 'INTERPRETER_PYTHON')) ?? '';
  return /^(auto(_\w+)?)?$/.test(python) ? undefined : python;
}

/** The words that start the shell for an author's code. */
export async function chosenShell(task: Task): Promise<string[]> {
  return splitWords((await chosen(task, 'ansible_shell_executable', 'DEFAULT_EXECUTABLE')) || '/bin/sh');
}
