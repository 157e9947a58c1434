// Turns a step into a call: finds its module, and renders its delegate and its arguments.
import type { Keyword } from '../../../project/keywords.ts';
import type { ModuleEntry } from '../../../project/modules/entry.ts';
import type { Templar } from '../../../template/templar.ts';
import { authored } from '../../../values/markers.ts';
import { toText } from '../../../values/print.ts';
import type { Dict } from '../../../values/value.ts';
import { secretKeysOf, withKeysMasked, withUrlPasswordsMarked } from '../../secret-arguments.ts';
import { argumentsOf, throwIfStopped, type Call, type PendingStep } from '../call.ts';
import { InputTracker } from '../input-tracker.ts';
import { renderArguments } from '../render-arguments.ts';
import { fromError, has, withMessage, type Result } from '../result.ts';
import type { Step } from '../step.ts';
import type { Next } from '../wrapper.ts';

const DELEGATE_KEYWORDS = new Set<Keyword>(['delegate_to']);
const CALL_KEYWORDS = new Set<Keyword>([
  'check_mode',
  'diff',
  'no_log',
  'timeout',
  'async',
  'poll',
  'retries',
  'delay',
  'delegate_facts',
]);
const HOST_KEYWORDS = new Set<Keyword>([
  ...CALL_KEYWORDS,
  'connection',
  'remote_user',
  'port',
  'become',
  'become_user',
  'become_method',
  'become_flags',
  'become_exe',
]);

export async function rendering(pending: PendingStep, next: Next<Call, Result>): Promise<Result> {
  const { step } = pending;
  const call = pending.prefetched ?? (await renderCall(pending));
  await step.run.eventLoop.due();
  step.run.options.signal.throwIfAborted();
  const result = await next(call).catch(fromError);
  const reported = has(result, 'failed') ? { ...withMessage(result), args: argumentsOf(call) } : result;
  if (reported.args || step.run.options.callbacks) reported.maskedArgs = maskedArguments(call, result);
  const notify = await step.run.rendering(() => notifications(step));
  return Object.assign(reported, { delegate: call.delegate, notify });
}

function maskedArguments(call: Call, result: Result): Dict {
  const hasRun = !has(result, 'failed') && !has(result, 'unreachable') && !result.fields.has('ansible_job_id');
  const isSecret = secretKeysOf(call.entry, call.module, hasRun && !has(result, 'skipped'));
  return withUrlPasswordsMarked(withKeysMasked(argumentsOf(call), isSecret)) as Dict;
}

export async function renderCall({ step: undelegated, runModule }: PendingStep): Promise<Call> {
  await undelegated.renderAhead(DELEGATE_KEYWORDS);
  const delegate = delegateOf(undelegated);
  const step = undelegated.delegatedTo(delegate);
  const { task, run } = step;
  const { journal, planner, signal, killSignal } = run.options;
  const tracker = journal && new InputTracker(step);
  const templar = (tracker?.step ?? step).templar();
  const entry = typeof task.runs === 'object' ? task.runs : await run.rendering(() => computedModule(step, templar));
  const module = await entry.load();
  const given = await run.rendering(() => renderArguments(step, entry, module, templar));
  await (module.pure ? step.renderAhead(CALL_KEYWORDS) : step.renderAhead(HOST_KEYWORDS, task.context.environment));
  signal.throwIfAborted();
  const { tainted } = templar;
  const forecast = planner?.forecastFor(step, delegate);
  const stopping = { signal, killSignal, change: { begun: false } };
  const beforeChange = async (): Promise<void> => throwIfStopped(stopping);
  return {
    step,
    entry,
    module,
    given,
    tainted,
    delegate,
    tracker,
    forecast,
    ...stopping,
    warnings: [],
    runModule,
    beforeChange,
  };
}

function delegateOf({ keywords, run, task }: Step): string | undefined {
  const delegate = keywords.value('delegate_to');
  if (delegate !== '') return delegate === undefined ? undefined : toText(delegate);
  run.warn({
    code: 'empty-delegate',
    message: '"delegate_to" is empty, so the task runs on its own host; ansible-core 2.19 and later refuse this',
    at: task.context.keywords.get('delegate_to')?.at,
    hint: 'Use "omit" for no delegate.',
  });
  return undefined;
}

function computedModule({ task, run }: Step, templar: Templar): ModuleEntry {
  const name = toText(templar.render(authored(task.action, task.at)));
  return run.options.project.modules.require(name, task.context, task.at);
}

export function notifications({ keywords }: Step): string[] | undefined {
  const notify = keywords.value('notify');
  return notify === undefined ? undefined : [notify].flat().map(toText);
}
