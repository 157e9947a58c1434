// `playbook-runner/testing`: tries a module as a playbook would, under any test framework.
import { existsSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, parse, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Plain } from '../sdk/data.ts';
import { runPlaybook, type PlayOptions, type RunEvent } from './run.ts';

export interface TrialOptions extends Pick<PlayOptions, 'inventory' | 'flags' | 'env' | 'signal'> {
  /** One host of `inventory`. By default the module runs on this machine. */
  readonly host?: string | undefined;
}

export interface Attempt {
  readonly status: 'ok' | 'changed' | 'skipped' | 'failed' | 'unreachable';
  /** What `register` would keep. */
  readonly result: Record<string, Plain>;
  /** What `--diff` would show. */
  readonly diff: string;
}

export interface Trial {
  /** In check mode, before the other two. */
  readonly check: Attempt;
  readonly first: Attempt;
  readonly again: Attempt;
}

/**
 * Runs the module in this file three times: in check mode, for real, and again. A failure is a status, and does not
 * throw. The arguments are data, never templates.
 */
export async function tryModule(
  file: string | URL,
  args: Readonly<Record<string, unknown>>,
  options: TrialOptions = {},
): Promise<Trial> {
  const path = file instanceof URL ? fileURLToPath(file) : resolve(file);
  // Otherwise a built-in module of the same name would be tried in its place.
  if (!existsSync(path)) throw new Error(`There is no module ${path}`);
  const { host = 'localhost', inventory, flags = [], env, signal } = options;
  const scratch = await mkdtemp(join(tmpdir(), 'runner-trial-'));
  try {
    const playbook = join(scratch, 'trial.yml');
    await writeFile(playbook, playbookOf(parse(path).name, args, host));
    const events = runPlaybook(playbook, {
      inventory: inventory ?? 'localhost,',
      diff: true,
      flags: [`--module-path=${dirname(path)}`, ...(inventory ? [] : ['--connection=local']), ...flags],
      env: { RUNNER_JOURNAL: 'false', ...env },
      signal,
    });
    const [check, first, again, ...more] = await attemptsIn(events);
    signal?.throwIfAborted();
    if (!check || !first || !again || more.length > 0) throw new Error(`"${host}" must match exactly one host`);
    return { check, first, again };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** `!unsafe` keeps the arguments from being taken for templates. */
function playbookOf(module: string, args: Readonly<Record<string, unknown>>, host: string): string {
  const task = (check: boolean): string =>
    `    - { ${JSON.stringify(module)}: !unsafe ${JSON.stringify(args)}, check_mode: ${check} }`;
  const keywords = [
    `- hosts: ${JSON.stringify(host)}`,
    'gather_facts: false',
    'ignore_errors: true',
    'ignore_unreachable: true',
    'tasks:',
  ];
  return [keywords.join('\n  '), task(true), task(false), task(false), ''].join('\n');
}

async function attemptsIn(events: AsyncIterable<RunEvent>): Promise<Attempt[]> {
  const attempts: Attempt[] = [];
  for await (const event of events) {
    if (event.event === 'error')
      throw new Error([event.problem.message, event.problem.hint].filter(Boolean).join('\n'));
    if (event.event === 'result' && event.status !== 'unknown')
      attempts.push({ status: event.status, result: event.result ?? {}, diff: event.diff ?? '' });
  }
  return attempts;
}
