// A model of some hosts, two modules that work on it, and a run over it in this process that can be killed anywhere.
import { cpSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { openJournal } from '../../../../src/cli/journal/open.ts';
import { openWorkspace } from '../../../../src/cli/workspace.ts';
import { loadSettings } from '../../../../src/config/settings.ts';
import { runPlays } from '../../../../src/engine/run.ts';
import { Connections } from '../../../../src/host/connections.ts';
import { loadPlaybook } from '../../../../src/project/playbook.ts';
import { newRunId } from '../../../../src/report/history/runs.ts';
import { arg, defineModule, fail } from '../../../../src/sdk/index.ts';
import { Secrets } from '../../../../src/values/secrets.ts';
import { scratchProject, type ProjectFolder } from '../../../support/project.ts';

export interface World {
  /** By host and key. Guards that are set, and what a service has loaded, are keys too. */
  values: Record<string, string>;
  /** How often each step that is not idempotent has run. */
  counts: Record<string, number>;
  /** Steps that ran while a guard of theirs was not set. */
  unguarded: string[];
  /** Counts whose step was cut off after it had acted, and which may so be one too high. */
  doubtful: string[];
}

/** The module call with this number fails, or the run is killed or interrupted there. */
export interface Fault {
  at: number;
  how: 'fail' | 'kill-before' | 'kill-after' | 'interrupt';
}

interface Attempt {
  world: World;
  calls: number;
  fault: Fault | undefined;
  /** By host, the count that its latest step raised. */
  latest: Map<string, string | undefined>;
  kill(): void;
  interrupt(): void;
}

let attempt: Attempt;

const common = {
  /** Keys that must be set while the step runs. One that starts with `all.` belongs to no host. */
  guards: arg.list(arg.string(), { default: [], doc: '' }),
  /** A failure here would be ignored or rescued, and so lead to another run than the one to compare with. */
  steady: arg.bool({ default: false, doc: '' }),
  broken: arg.list(arg.string(), { default: [], doc: '' }),
  comment: arg.string({ doc: '' }),
};

const keyOf = (host: string, key: string) => (key.startsWith('all.') ? key : `${host}.${key}`);

async function perform(host: string, args: { guards: string[]; steady: boolean; broken: string[] }, work: () => void) {
  const { world, fault, latest } = attempt;
  const how = attempt.calls++ === fault?.at ? fault.how : undefined;
  latest.delete(host);
  await setImmediate();
  if (how === 'kill-before') attempt.kill();
  if (how === 'interrupt') attempt.interrupt();
  if (args.broken.includes(host) || (how === 'fail' && !args.steady)) fail('it broke');
  for (const guard of args.guards) if (!world.values[keyOf(host, guard)]) world.unguarded.push(keyOf(host, guard));
  work();
  if (how === 'kill-after') attempt.kill();
}

const setting = defineModule({
  name: 'setting',
  summary: 'Gives a key a value.',
  args: { key: arg.string({ required: true, doc: '' }), value: arg.string({ required: true, doc: '' }), ...common },
  read: ({ key }, _, task) => attempt.world.values[keyOf(task.hostName, key)] ?? '',
  plan(args, before, task) {
    const { hostName } = task;
    const key = keyOf(hostName, args.key);
    const apply = () => {
      task.beginChange();
      return perform(hostName, args, () => (attempt.world.values[key] = args.value));
    };
    return { changes: before === args.value ? [] : [{ subject: args.key, apply }], result: { value: args.value } };
  },
});

const act = defineModule({
  name: 'act',
  summary: 'Runs a command such as "set KEY".',
  args: { command: arg.string({ required: true, doc: '' }), ...common },
  freeForm: 'command',
  async run(args, _, task) {
    const [verb, name = '', value = 'on'] = args.command.split(' ');
    const key = keyOf(task.hostName, name);
    const { values, counts } = attempt.world;
    task.beginChange();
    await perform(task.hostName, args, () => {
      if (verb === 'set') values[key] = value;
      if (verb === 'unset') delete values[key];
      if (verb === 'load') values[`${key}.loaded`] = values[key] ?? '';
      if (verb !== 'count') return;
      counts[key] = (counts[key] ?? 0) + 1;
      attempt.latest.set(task.hostName, key);
    });
    return { result: { changed: true, value: `${task.hostName}-${name}` } };
  },
});

Object.assign(globalThis, { modelModules: { setting, act } });
const library = scratchProject({
  'setting.js': 'export default globalThis.modelModules.setting;',
  'act.js': 'export default globalThis.modelModules.act;',
});

export interface Ending {
  world: World;
  /** Undefined if it was killed. */
  status: number | undefined;
  calls: number;
  problems: string[];
}

/** Runs `site.yml`. A kill keeps the hosts and the journal's file as they were at that moment. */
export async function runOnModel(
  project: ProjectFolder,
  start: World,
  { fault, resume = false }: { fault?: Fault | undefined; resume?: boolean },
): Promise<Ending> {
  const problems: string[] = [];
  const warn = ({ message }: { message: string }) => void problems.push(message);
  const env = { HOME: project.home, RUNNER_STATE_DIR: project.path('state'), ANSIBLE_LIBRARY: library.dir };
  const settings = loadSettings({ env, cwd: project.dir, warn });
  const prompter = { interactive: false, ask: async () => undefined };
  const commandContext = { settings, secrets: new Secrets(), prompter, warn };
  const flags = { inventory: [project.path('inventory')], output: 'plain' as const };
  const playbooks = [project.path('site.yml')];
  const workspace = await openWorkspace(commandContext, flags, playbooks);
  const plays = loadPlaybook(workspace.project, playbooks[0]!);
  const request = { runId: newRunId(), key: 'k'.repeat(32), playbooks, flags, resume };
  const kept = (await openJournal(request, workspace, commandContext))!;

  const [stop, kill] = [new AbortController(), new AbortController()];
  const [journals, frozen] = [project.path('state/journals'), project.path('frozen')];
  let killed: World | undefined;
  attempt = {
    world: structuredClone(start),
    calls: 0,
    fault,
    latest: new Map(),
    interrupt: () => stop.abort(new Error('interrupted')),
    kill() {
      killed = structuredClone(attempt.world);
      killed.doubtful.push(...[...attempt.latest.values()].filter((key) => key !== undefined));
      cpSync(journals, frozen, { recursive: true });
      for (const controller of [stop, kill]) controller.abort(new Error('killed'));
    },
  };
  const status = await runPlays(plays, {
    ...workspace,
    connections: new Connections({ ...commandContext, passwords: {} }),
    prompter,
    emit: (event) => 'problem' in event && event.problem && warn(event.problem),
    signal: stop.signal,
    killSignal: kill.signal,
    wantsOutput: false,
    startAt: undefined,
    step: false,
    failOnChange: false,
    journal: kept.journal,
  });
  kept.close(status === 0);
  if (!killed) return { world: attempt.world, status, calls: attempt.calls, problems };
  rmSync(journals, { recursive: true });
  renameSync(frozen, journals);
  // Its owner is this process, which is still alive.
  for (const name of readdirSync(journals))
    renameSync(`${journals}/${name}`, `${journals}/${name.replace('.open', '')}`);
  return { world: killed, status: undefined, calls: attempt.calls, problems };
}
