// Runs a step, and writes down that it has begun and how it ended.
import { toText } from '../../values/print.ts';
import type { Call } from '../pipeline/call.ts';
import { fromError, has, type Result } from '../pipeline/result.ts';
import { orElse, type Step } from '../pipeline/step.ts';
import type { Next } from '../pipeline/wrapper.ts';
import { isDeclaredUnchanging } from '../pipeline/wrappers/change-limit.ts';
import { notifications } from '../pipeline/wrappers/rendering.ts';
import type { Fingerprint, StepRecord } from './format.ts';
import { operandsOf } from './guards.ts';
import type { Journal } from './journal.ts';
import { storeOutcome } from './outcome.ts';

export async function runAndRecord(
  journal: Journal,
  call: Call,
  print: Fingerprint,
  next: Next<Call, Result>,
): Promise<Result> {
  const { step, module, tracker } = call;
  const { host, run, taskRun } = step;
  const opaque = 'run' in module;
  const notifies = step.task.context.keywords.has('notify');
  const known: StepRecord = {
    ...print,
    name: taskRun.info.name,
    section: taskRun.position.section,
    target: call.delegate ?? host,
    once: taskRun.represented && !taskRun.batch.free ? true : undefined,
    handler: taskRun.info.handler || undefined,
    pure: module.pure,
    opaque: opaque || undefined,
  };
  const handlers = async (): Promise<string[] | undefined> => {
    await step.renderAhead(new Set(['notify']));
    return orElse(undefined, () => notifications(step));
  };
  let begun: StepRecord | undefined;
  let hasEnded = false;
  const touched = new Set<string>();

  const beforeChange: Call['beforeChange'] = async (resources) => {
    await call.beforeChange(resources);
    for (const resource of opaque ? operands(call) : resources) touched.add(resource);
    if (begun || hasEnded) return;
    // If the step is cut short, nobody knows what it changed. A handler too many does less harm than one too few.
    const changed = (!opaque || notifies) && !isDeclaredUnchanging(step);
    begun = { ...known, touched: [...touched], changed, notify: await handlers(), unfinished: true };
    journal.record(host, 'begin', begun);
  };
  const jobsBefore = run.jobs.length;
  const result = await next({ ...call, beforeChange }).catch(fromError);
  hasEnded = true;
  if (step.task.context.keywords.has('async')) followJobs(journal, step, run.jobs.slice(jobsBefore));

  if (module.pure && !result.effects?.length) return result;
  if (has(result, 'unreachable') && !step.ignoresUnreachable) {
    journal.record(host, 'done', begun ?? { ...known, unfinished: true });
    return result;
  }
  const failed = has(result, 'failed');
  if (failed) await step.renderAhead(new Set(['ignore_errors']));
  // A plan of several changes may have failed half way.
  const changed = has(result, 'changed') || (failed && !opaque && touched.size > 1);
  journal.record(host, 'done', {
    ...known,
    destination: tracker!.destination,
    files: tracker!.files,
    templates: tracker!.templates.length > 0 ? tracker!.templates : undefined,
    touched: begun && [...touched],
    changed: changed || undefined,
    notify: changed ? (begun?.notify ?? (await handlers())) : undefined,
    unfinished: (failed && (run.options.signal.aborted || !ignoresErrors(step))) || undefined,
    outcome: storeOutcome(step, result),
  });
  return result;
}

export function ignoresErrors({ keywords }: Step): boolean {
  return orElse(false, () => keywords.flag('ignore_errors')) ?? false;
}

function operands({ module, given }: Call): string[] {
  const command = module.freeForm && given.get(module.freeForm);
  return command ? operandsOf(toText(command.value)) : [];
}

function followJobs(journal: Journal, { host, run }: Step, jobs: Step['run']['jobs']): void {
  for (const job of jobs.filter((one) => one.host === host)) {
    journal.write(host, { op: 'job-start' });
    const noteEnd = (): unknown => run.options.signal.aborted || journal.write(host, { op: 'job-end' });
    job.ended.then(noteEnd, noteEnd);
  }
}
