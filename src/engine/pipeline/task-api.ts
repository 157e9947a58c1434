// The SDK's `Task`, served from a step.
import { isAtLeast } from '../../config/ansible-release.ts';
import { READ_LIMITS } from '../../config/read.ts';
import { candidates, findFile } from '../../files/search.ts';
import type { Host } from '../../host/host.ts';
import { missingFile } from '../../project/project.ts';
import { readVariableFile } from '../../files/variable-files.ts';
import { whole } from '../../project/written.ts';
import { Data, toDict, toValue, type Fields } from '../../sdk/data.ts';
import { ModuleFailure } from '../../operations/failure.ts';
import type { Outcome } from '../../sdk/module.ts';
import type { CallOptions, Task, TaskInternals } from '../../sdk/task.ts';
import { toJson } from '../../values/json.ts';
import { toText } from '../../values/print.ts';
import type { Dict, Value } from '../../values/value.ts';
import { once } from '../../waiting/replay.ts';
import type { Rendering } from '../journal/format.ts';
import { throwIfStopped, type CheckedCall } from './call.ts';
import { targetOf } from './connect.ts';
import { evaluate } from './evaluate.ts';
import { defaultArguments } from './render-arguments.ts';
import type { Step } from './step.ts';
import { InputTracker } from './input-tracker.ts';

export function taskApi(call: CheckedCall): Task {
  const { step, tracker, signal, delegate, extraArgs, shared } = call;
  const { run, task, host } = step;
  const { files, secrets } = run.options.variables.templates;
  const { searchPath, playbookFolder } = task.context;
  const { undo } = run.options;
  return {
    signal,
    beginChange() {
      throwIfStopped(call);
      call.change.begun = true;
      return call.killSignal;
    },
    recordAndApply: undo && ((changes, on, apply) => undo.apply(call, changes, on, apply)),
    delegated: delegate !== undefined,
    extraArgs,
    shared: shared ?? call.delegation?.shared,
    call: (name, args, options?: CallOptions) => callOther(call, name, args, options),
    warn: (message) => void call.warnings.push(message),
    hostName: host,
    check: call.check ?? step.check,
    foresees: () => call.forecast !== undefined && !call.check && step.keywords.flag('check_mode') !== true,
    diff: step.diff,
    undoable: undo !== undefined,
    hasEnvironment: task.context.environment.length > 0,
    verbosity: run.settings.get('DEFAULT_VERBOSITY'),
    playbookFolder,
    variable: (name) => asData(step.variable(name)),
    connectionVariable: (name) =>
      asData(targetOf(step, { delegate: step.keywords.text('delegate_to'), signal }).variable(name)),
    setting: (name) => asData(run.settings.value(name)),
    evaluate: (expression) => evaluate(step, expression),
    firstFalse: ({ written }) => asData(step.templar().firstFalse(written, task.at)),
    rendering: async (work) => run.rendering(work, signal),
    findFile(name, kind) {
      const found = findFile(searchPath, kind, name);
      const { planner } = run.options;
      for (const path of !planner ? [] : found === undefined ? candidates(searchPath, kind, name) : [found]) {
        const doubt = planner!.doubtOfLocalFile(path);
        if (doubt) call.forecast?.doubt(doubt.reason, doubt.task);
      }
      if (found === undefined) {
        const missing = missingFile(name, candidates(searchPath, kind, name), undefined);
        // Since 2.22, `failed_when` has a say over a template that is missing.
        const isJudged = kind === 'templates' && isAtLeast(run.settings.get('RUNNER_ANSIBLE_VERSION'), '2.22');
        throw isJudged ? new ModuleFailure(missing.message, {}, missing.hint, missing.code) : missing;
      }
      tracker?.sawFile(found);
      run.options.planner?.record?.files.add(found);
      run.options.approval?.noteRead(found);
      run.options.approval?.throwIfEdited();
      return found;
    },
    readFile: (path) => step.collecting(() => files.bytes(path, READ_LIMITS.content)),
    readVariables: (path) => new Data(readVariableFile(files, path)),
    renderFile(path, given = {}) {
      const options = toDict(given);
      if (!tracker) return renderFile(step, path, options);
      const { text, print } = trackedRender(step, path, options);
      once(`template ${path}`, () => tracker.templates.push({ path, options: toJson(options), ...print }));
      return text;
    },
    prompt: (question, options) =>
      run.options.prompter.ask(question, { ...options, signal: options?.signal ?? signal }),
    secret: (text) => step.collecting(() => secrets.add(text)),
    internals: new StepInternals(call),
  };
}

async function callOther(caller: CheckedCall, name: string, args: Fields, options?: CallOptions): Promise<Outcome> {
  const { step, tainted, delegate, tracker, warnings, background, shellKey, runModule, beforeChange } = caller;
  const { signal, killSignal, change, forecast } = caller;
  const entry = step.run.options.project.modules.require(name, step.task.context, step.task.at);
  const passed = Object.entries(args).filter(([, value]) => value !== undefined);
  const given = await step.run.rendering(() => defaultArguments(step, entry, step.templar(), new Map(passed)), signal);
  for (const [key, value] of passed)
    given.set(key, { ...(caller.given.get(key) ?? whole(null)), value: toValue(value) });
  const inherited = {
    step,
    tainted,
    delegate,
    tracker,
    warnings,
    signal,
    killSignal,
    change,
    forecast,
    background,
    shellKey,
    runModule,
    beforeChange,
  };
  return runModule({ ...inherited, entry, module: await entry.load(), given, caller, check: caller.check, ...options });
}

/** Few modules need these, so nothing is worked out until it is asked for. */
class StepInternals implements TaskInternals {
  constructor(private readonly call: CheckedCall) {}

  get hidden(): boolean {
    return this.call.step.hidden;
  }

  get collections(): readonly string[] {
    return this.call.step.task.context.collections;
  }

  get searchPath(): readonly string[] {
    return this.call.step.task.context.searchPath;
  }

  variables(): Dict {
    return this.call.step.templar().view();
  }

  loginHost(): Host {
    const { step } = this.call;
    return step.run.options.connections.host(targetOf(step, { ...this.call, unprivileged: true }));
  }

  collecting<T>(work: () => T): T {
    return this.call.step.collecting(work);
  }

  askCallbacks(request: Dict): Promise<Value> | undefined {
    return this.call.step.run.options.callbacks?.ask(request);
  }

  keywords(): Dict {
    const { step, signal } = this.call;
    const delegate = step.keywords.text('delegate_to');
    const target = targetOf(step, { delegate, signal });
    const { connection, remoteUser, become, becomeUser } = target.keywords;
    const options = { delegate_to: delegate, connection, remote_user: remoteUser, become, become_user: becomeUser };
    return toDict({ name: step.taskRun.info.name, environment: [target.env], ...options });
  }
}

function asData(value: Value | undefined): Data | undefined {
  return value === undefined ? undefined : new Data(value);
}

function renderFile(step: Step, path: string, options: Dict): string {
  const [variables, jinja] = [options.get('variables'), options.get('jinja')] as (Dict | undefined)[];
  const rendered = step.templar().renderFile(path, {
    variables,
    jinja: jinja && new Map(Array.from(jinja, ([name, value]) => [toText(name), value])),
  });
  return rendered === null ? '' : toText(rendered);
}

/** A template's text, and what a resume compares to see whether it would come out the same. */
export function trackedRender(step: Step, path: string, options: Dict): { text: string; print: Rendering } {
  const tracker = new InputTracker(step);
  const text = renderFile(tracker.step, path, options);
  return { text, print: tracker.fingerprint(text, path) };
}
