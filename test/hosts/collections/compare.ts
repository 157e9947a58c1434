// Compares runner's modules with those of the real collections, on two lab hosts that start alike.
import { expect } from 'vitest';
import { keyPhrase } from '../../differential/compare.ts';
import { bootHost, scratchProject, type LabMachine } from '../../system/support/lab.ts';

export type Tool = 'runner' | 'ansible';
export type Result = Readonly<Record<string, unknown>>;

export interface Step {
  /** No other step has it. */
  readonly name: string;
  /** The module with its arguments, and any keywords, as in a playbook. */
  readonly task: Readonly<Record<string, unknown>>;
  /** The fields of the result that are compared besides the status. A dot leads into a field. */
  readonly fields?: readonly string[];
  /** Shell code that runs just after the task. What it prints is compared. */
  readonly state?: string;
  /** False for a step that is not `ok` once all have run: it fails, always changes, or a later one undoes it. */
  readonly converges?: boolean;
}

export interface Comparison {
  readonly steps: readonly Step[];
  /** Some needs.txt must list each under `repository:`. */
  readonly packages?: string[];
  /** Gives a fresh host of another sort, such as a virtual machine. */
  readonly boot?: () => Promise<LabMachine>;
  /** Shell code that makes the starting state. */
  readonly setup?: string;
  /** Shell code that describes what the steps have left, without whatever is drawn by chance. */
  readonly state: string;
  /** Shell code that prints what differs between hosts but must survive a second run, such as keys and password hashes. */
  readonly kept?: string;
  readonly files?: Readonly<Record<string, string>>;
}

export interface Outcome {
  readonly status: 'ok' | 'changed' | 'skipped' | 'failed';
  readonly result: Result;
  readonly state?: string;
}

export type Outcomes = Readonly<Record<string, Outcome>>;

/**
 * Runs the steps with each tool on a host of its own, and expects the same statuses, fields and state. Then each tool runs
 * those that converge on the other's host, and must change nothing. Gives the outcomes of the first runs, by step.
 */
export async function compareWithCollection(comparison: Comparison): Promise<Record<Tool, Outcomes>> {
  const { steps, files, state, kept = ':' } = comparison;
  const hosts = { runner: await preparedHost(comparison), ansible: await preparedHost(comparison) };
  try {
    const runner = await runSteps('runner', hosts.runner, steps, files);
    const ansible = await runSteps('ansible', hosts.ansible, steps, files);
    for (const step of steps) {
      const [ours, theirs] = [runner[step.name]!, ansible[step.name]!];
      const messages = JSON.stringify({ runner: ours.result.msg, ansible: theirs.result.msg });
      expect.soft(compared(step, ours), `${step.name} ${messages}`).toEqual(compared(step, theirs));
    }
    expect.soft(await hosts.runner.sh(state), 'the state left').toBe(await hosts.ansible.sh(state));

    const converging = steps.filter(({ converges = true }) => converges).map(({ name, task }) => ({ name, task }));
    for (const [tool, host] of [['runner', hosts.ansible] as const, ['ansible', hosts.runner] as const]) {
      const describe = (): Promise<string> => host.sh(`${state}\n${kept}`);
      const before = await describe();
      const unsettled = Object.entries(await runSteps(tool, host, converging, files))
        .filter(([, { status }]) => status !== 'ok')
        .map(([name, { status, result }]) => ({ name, status, msg: result.msg }));
      expect.soft(unsettled, `${tool} on the host that the other converged`).toEqual([]);
      expect.soft(await describe(), `the state after ${tool} ran on the other's host`).toBe(before);
    }
    return { runner, ansible };
  } finally {
    await hosts.runner.stop();
    await hosts.ansible.stop();
  }
}

/** Runs all the steps as root in one play, going on after failures. runner has no bridge to fall back on. */
export async function runSteps(
  tool: Tool,
  host: LabMachine,
  steps: readonly Step[],
  files: Comparison['files'] = {},
): Promise<Outcomes> {
  expect(new Set(steps.map(({ name }) => name)).size, 'steps with names of their own').toBe(steps.length);
  const project = scratchProject({
    ...files,
    inventory: `a ansible_host=${host.address} ansible_user=root ansible_python_interpreter=/usr/bin/python3\n`,
    'site.yml': JSON.stringify([{ hosts: 'all', gather_facts: false, tasks: tasksOf(steps) }]),
  });
  const timeout = 1_800_000;
  // On a terminal, psql would start a pager.
  const run = await (tool === 'ansible'
    ? project.ansible([], { timeout, env: { ANSIBLE_SSH_USETTY: 'false' } })
    : project.play([], { timeout, env: { RUNNER_BRIDGE_PYTHON: '/nonexistent/python3' } }));
  run.succeeded();
  const saved = JSON.parse(project.read('results.json')) as [Result, string | null][];
  return Object.fromEntries(
    saved.map(([result, state], index) => [
      steps[index]!.name,
      // Ansible runs `raw` on a terminal, which ends lines with a carriage return.
      { status: statusOf(result), result, state: state?.replaceAll('\r\n', '\n') },
    ]),
  );
}

async function preparedHost({ packages, setup, boot }: Comparison): Promise<LabMachine> {
  const host = await (boot ? boot() : bootHost({ packages }));
  if (setup) await host.sh(`set -e\n${setup}`);
  return host;
}

function tasksOf(steps: readonly Step[]): unknown[] {
  const tasks = steps.flatMap(({ name, task, state }, index) => [
    { name, ...task, register: `result${index}`, ignore_errors: true },
    ...(state ? [{ raw: '{{ code }}', vars: { code: state }, register: `state${index}`, ignore_errors: true }] : []),
  ]);
  const pairs = steps.map(({ state }, index) => `[result${index}, ${state ? `state${index}.stdout` : 'none'}]`);
  const content = `{{ [${pairs.join(', ')}] | to_json }}`;
  return [...tasks, { copy: { content, dest: '{{ playbook_dir }}/results.json' }, delegate_to: 'localhost' }];
}

function statusOf({ failed, skipped, changed }: Result): Outcome['status'] {
  return failed ? 'failed' : skipped ? 'skipped' : changed ? 'changed' : 'ok';
}

function compared({ fields = [] }: Step, { status, result, state }: Outcome): unknown {
  const known = status === 'failed' ? { ...result, msg: keyPhrase(String(result.msg)) } : result;
  const valueOf = (field: string): unknown =>
    field.split('.').reduce<unknown>((value, key) => (value as Result | undefined)?.[key], known);
  return { status, state, fields: Object.fromEntries(fields.map((field) => [field, valueOf(field)])) };
}
