// Many tasks in one run, each beside the outcome that it should have.
import { expect } from 'vitest';
import type { Status } from './output.ts';
import type { Run } from './run.ts';

/** A task's name, the task, its status, and fields that its result should have. */
export type Row = [name: string, task: object, status: Status, result?: object];

/** A playbook that goes on after a task has failed. */
export function tablePlaybook(rows: Row[], keywords: object = {}): string {
  const tasks = rows.map(([name, task]) => ({ name, ...task, ignore_errors: true }));
  return JSON.stringify([{ hosts: 'all', gather_facts: false, ...keywords, tasks }], null, 1);
}

/** A row whose shell command has to print exactly this. */
export function prints(name: string, command: string, stdout: string): Row {
  return [name, { shell: command, changed_when: false, check_mode: false }, 'ok', { stdout }];
}

export function prepares(name: string, command: string): Row {
  return [name, { shell: command }, 'changed'];
}

/** The run needs `-v`. */
export function expectTable(run: Run, rows: Row[], host?: string): void {
  for (const [name, , status, result = {}] of rows) {
    const outcome = run.task(name, host);
    expect.soft(outcome, `${name}: ${JSON.stringify(outcome.result?.msg)}`).toMatchObject({ status, result });
  }
}

/** The fields of a result, without those that every module has. */
export function fieldsOf(run: Run, name: string): string[] {
  const common = ['ansible_facts', 'diff', 'failed', 'warnings', 'exception'];
  return Object.keys(run.task(name).result ?? {})
    .filter((field) => !common.includes(field))
    .sort();
}

/** A result whose message has this text in it. */
export function says(text: string): object {
  return { msg: expect.stringContaining(text) };
}
