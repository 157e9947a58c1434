// Runs a step, and writes down that it has begun and how it ended.
import { basename } from 'node:path';
import { locate, type Span } from '../../errors/source.ts';
import { registerOf } from '../../project/register.ts';
import { oneOrMany, sourceText } from '../../project/written.ts';
import { truthy } from '../../values/compare.ts';
import { toText } from '../../values/print.ts';
import type { Call } from '../pipeline/call.ts';
import { fromError, has, type Result } from '../pipeline/result.ts';
import { orElse, type Step } from '../pipeline/step.ts';
import type { Next } from '../pipeline/wrapper.ts';
import { isDeclaredUnchanging } from '../pipeline/wrappers/change-limit.ts';
import { notifications } from '../pipeline/wrappers/rendering.ts';
import { folderOf, footprintOf, mentionsOf } from './footprint.ts';
import type { Fingerprint, Footprint, StepRecord, Timing } from './format.ts';
import type { Journal } from './journal.ts';
import { storeOutcome } from './outcome.ts';

export async function runAndRecord(
  journal: Journal,
  call: Call,
  print: Fingerprint & Timing,
  next: Next<Call, Result>,
): Promise<Result> {
  const { step, module, tracker } = call;
  const { host, run, taskRun } = step;
  const opaque = 'run' in module;
  const notifies = step.task.context.keywords.has('notify');
  const known: StepRecord = Object.assign({}, print, {
    name: taskRun.info.name,
    place: step.task.name ? undefined : placeOf(step.task.at),
    section: taskRun.position.section,
    target: call.delegate ?? host,
    once: taskRun.represented && !taskRun.batch.free ? (true as const) : undefined,
    handler: taskRun.info.handler || undefined,
    pure: module.pure,
    opaque: opaque || undefined,
    registers: registeredNames(step),
    conditions: taskRun.position.guarded ? conditionWords(step) : undefined,
  });
  const handlers = async (): Promise<string[] | undefined> => {
    await step.renderAhead(new Set(['notify']));
    return orElse(undefined, () => notifications(step));
  };
  let begun: StepRecord | undefined;
  let footprint: Footprint | undefined;
  let hasEnded = false;
  const touched = new Set<string>();

  const beforeChange: Call['beforeChange'] = async (resources) => {
    await call.beforeChange(resources);
    footprint ??= opaque ? footprintOf(call) : { touched: [] };
    if (!footprint.touched) return;
    for (const resource of [...footprint.touched, ...resources]) touched.add(resource);
    if (begun || hasEnded) return;
    // If the step is cut short, nobody knows what it changed. A handler too many does less harm than one too few.
    const changed = (!opaque || notifies) && !isDeclaredUnchanging(step);
    const notify = changed ? await handlers() : undefined;
    begun = {
      ...known,
      ...footprint,
      touched: [...touched],
      folder: folderOf(call),
      changed,
      notify,
      unfinished: true,
    };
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
  const done: StepRecord = Object.assign({}, known, footprint, readingOf(call, result), {
    folder: folderOf(call),
    destination: tracker!.destination,
    files: tracker!.files,
    templates: tracker!.templates.length > 0 ? tracker!.templates : undefined,
    touched: begun && [...touched],
    changed: changed || undefined,
    notify: changed ? (begun?.notify ?? (await handlers())) : undefined,
    unfinished: (failed && (run.options.signal.aborted || !ignoresErrors(step))) || undefined,
    outcome: storeOutcome(step, result),
  });
  journal.record(host, 'done', done);
  return result;
}

export function ignoresErrors({ keywords }: Step): boolean {
  return orElse(false, () => keywords.flag('ignore_errors')) ?? false;
}

function registeredNames({ task }: Step): string | undefined {
  return registerOf(task).names.join(' ') || undefined;
}

function placeOf(at: Span | undefined): string | undefined {
  return at && `${basename(at.file.path)}:${locate(at).line}`;
}

function conditionWords({ task }: Step): string[] | undefined {
  const words = task.context.when.flatMap(({ value }) => (sourceText(value) ?? '').match(/\w+/g) ?? []);
  return words.length > 0 ? words : undefined;
}

/** What tells a resume whether to read again. */
function readingOf(call: Call, result: Result): Partial<StepRecord> {
  const { step, module } = call;
  const { keywords } = step.task.context;
  const hasFailed = result.unjudged?.failed ?? has(result, 'failed');
  const id = result.fields.get('ansible_job_id');
  const job = id === undefined ? undefined : toText(id);
  const hasJobFailed = hasFailed && module.readOnly && truthy(result.fields.get('finished') ?? false);
  const jobs = { job: keywords.has('async') ? job : undefined, failedJob: hasJobFailed ? job : undefined };
  const registers = registeredNames(step) ?? (result.effects?.length && !module.pure ? 'ansible_facts' : undefined);
  if (!registers) return jobs;
  const neverFails = oneOrMany(keywords.get('failed_when')).some(({ value }) => value === false);
  return {
    ...jobs,
    registers,
    mentions: step.taskRun.position.guarded ? mentionsOf(call) : undefined,
    waits: keywords.has('until') || ('run' in module && module.readOnly && !result.effects?.length) || undefined,
    failureIgnored: (hasFailed && (neverFails || ignoresErrors(step))) || undefined,
  };
}

function followJobs(journal: Journal, { host, run }: Step, jobs: Step['run']['jobs']): void {
  for (const job of jobs.filter((one) => one.host === host)) {
    journal.write(host, { op: 'job-start' });
    const noteEnd = (): unknown => run.options.signal.aborted || journal.write(host, { op: 'job-end' });
    job.ended.then(noteEnd, noteEnd);
  }
}
