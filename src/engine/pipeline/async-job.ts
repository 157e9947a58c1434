// `async` and `poll`. A command is left running on the host; any other module goes on in the controller.
import { setTimeout as sleep } from 'node:timers/promises';
import { RunnerError } from '../../errors/error.ts';
import { Unreachable } from '../../host/failure.ts';
import type { Host } from '../../host/host.ts';
import { withFacts } from '../../sdk/answer.ts';
import { Data, type Fields } from '../../sdk/data.ts';
import { ModuleFailure } from '../../operations/failure.ts';
import { locateJob, progress, readJob, recordJob, removeJob, startJob, type Job } from '../../sdk/jobs.ts';
import type { Outcome } from '../../sdk/module.ts';
import type { Task } from '../../sdk/task.ts';
import { inModule, type Call } from './call.ts';
import { fromError } from './result.ts';
import { taskApi } from './task-api.ts';
import type { Next } from './wrapper.ts';
import { requireApprovedAction } from './wrappers/approval.ts';
import { withDeadline } from './wrappers/timeout.ts';
import { checkCall } from './wrappers/validation.ts';

type RunModule = Next<Call, Outcome>;

export async function runAsJob(call: Call, seconds: number, next: RunModule): Promise<Outcome> {
  const { module, step } = call;
  const poll = step.keywords.number('poll') ?? step.run.settings.get('DEFAULT_POLL_INTERVAL');
  const checked = await checkCall(call);
  const [{ args, host }, task] = [checked, taskApi(checked)];
  await requireApprovedAction(checked, next);
  await call.beforeChange([]);
  const job = await locateJob(host, task);

  if ('detach' in module && module.detach) {
    const detached = await inModule(call, () => module.detach!(args, host, task));
    if ('command' in detached) await startJob(host, job, detached, seconds);
    else await recordJob(host, job, detached.result, true);
    if (poll > 0) return withFacts(await waitFor(job, host, task, seconds, poll));
  } else if (poll > 0) {
    const outcome = await runWithin(call, seconds, next);
    return { ...outcome, result: { ...outcome.result, ...progress(job, true) } };
  } else {
    await recordJob(host, job, {}, false);
    const { signal, killSignal } = step.run.options;
    const ended = runInBackground({ ...call, signal, killSignal, background: true }, job, seconds, next);
    step.run.jobs.push({ host: step.host, ended });
  }
  return { result: { changed: true, ...progress(job, false) } };
}

/** Looks sooner than `poll` says at first, so that a short job is not waited for long. */
async function waitFor({ id }: Job, host: Host, task: Task, seconds: number, poll: number): Promise<Fields> {
  const lastChance = Date.now() + (seconds + poll) * 1000;
  for (let pause = 50; ; pause = Math.min(pause * 2, poll * 1000)) {
    await sleep(pause, undefined, { signal: task.signal });
    try {
      const fields = await readJob(host, task, id);
      if (fields.finished) return await removeJob(host, task, id).then(() => fields);
      if (Date.now() > lastChance) throw tooLate(seconds);
    } catch (error) {
      // A job may well cut the connection for a while: that is one reason to use `async`.
      if (!(error instanceof Unreachable) || Date.now() > lastChance) throw error;
    }
  }
}

function runWithin(call: Call, seconds: number, next: RunModule): Promise<Outcome> {
  return withDeadline(seconds, call, () => tooLate(seconds), next);
}

async function runInBackground(call: Call, job: Job, seconds: number, next: RunModule): Promise<void> {
  const { run } = call.step;
  try {
    const fields = await runWithin(call, seconds, next).then(
      ({ result }) => result,
      (error: unknown) => Object.fromEntries(new Data(fromError(error).fields).entries()!),
    );
    const { host } = await checkCall(call);
    await recordJob(host, job, fields, true);
  } catch (error) {
    if (call.signal.aborted) return;
    if (!(error instanceof RunnerError)) throw error;
    run.warn({ code: 'job-lost', message: `the result of job ${job.id} could not be stored: ${error.message}` });
  }
}

function tooLate(seconds: number): RunnerError {
  return new ModuleFailure(`async task did not complete within the requested time - ${seconds}s`, {});
}
