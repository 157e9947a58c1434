import { expect } from 'vitest';
import type { Run } from '../../../support/run.ts';

/** A task, and what must come of it. */
export interface Step {
  tasks: object[];
  verify(run: Run): void;
}

let count = 0;

function once(task: object, status: string, result: object = {}): Step {
  const name = `${++count} ${Object.keys(task)[0]}`;
  return {
    tasks: [{ name, ...task, ignore_errors: true }],
    verify: (run) =>
      expect(run.task(name), JSON.stringify([task, run.task(name).result])).toMatchObject({ status, result }),
  };
}

export const changes = (task: object, result?: object): Step => once(task, 'changed', result);
export const keeps = (task: object, result?: object): Step => once(task, 'ok', result);
export const fails = (task: object, message: RegExp): Step =>
  once(task, 'failed', { msg: expect.stringMatching(message) });

/** What a shell command prints at this point. */
export function prints(command: string, stdout: string | RegExp): Step {
  const expected = typeof stdout === 'string' ? stdout : expect.stringMatching(stdout);
  return once({ shell: command }, 'changed', { stdout: expected });
}

/** Check mode foresees the change and leaves it to the first run, and the second finds nothing to do. */
export function converges(task: object, result?: object): Step {
  const steps = [changes({ ...task, check_mode: true }), changes(task, result), keeps(task)];
  return { tasks: steps.flatMap(({ tasks }) => tasks), verify: (run) => steps.forEach((step) => step.verify(run)) };
}

export async function playSteps(project, steps: Step[], keywords: object = {}): Promise<Run> {
  const play = { hosts: 'all', gather_facts: false, ...keywords, tasks: steps.flatMap(({ tasks }) => tasks) };
  project.write({ 'site.yml': JSON.stringify([play]) });
  const run = (await project.play(['-v', '--diff'])).succeeded();
  for (const step of steps) step.verify(run);
  return run;
}

export const ANN = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJg0h23PsFyxZ6XCSVPrpYxKyJsa31fyjy+dCa8Qfujw';
export const BOB = 'ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAID50S53Dk4m68MWgZgWJuEAvPbtJuJs+dfLJNVhSo8Z3';
