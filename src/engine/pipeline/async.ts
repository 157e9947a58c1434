// `async` and `poll`. A command is left running on the host; any other module goes on in the controller.
import { setTimeout as sleep } from 'node:timers/promises';
import { RunnerError } from '../../errors/error.ts';
import { Unreachable } from '../../host/failure.ts';
import { withFacts } from '../../sdk/answer.ts';
import { Data, type Fields } from '../../sdk/data.ts';
import { ModuleFailure } from '../../sdk/failure.ts';
import { locateJob, progress, readJob, recordJob, removeJob, startJob, type Job } from '../../sdk/jobs.ts';
import type { Outcome } from '../../sdk/module.ts';
import type { Call, Inputs } from './call.ts';
import { fromError } from './result.ts';
import { withDeadline } from './timeout.ts';

export async function runAsync(call: Call, seconds: number, signal: AbortSignal): Promise<Outcome> {
  const { module, turn } = call;
  if (turn.check) return (await call.prepare({ signal })).finish();
  const poll = turn.keywords.number('poll') ?? turn.run.settings.get('DEFAULT_POLL_INTERVAL');
  const inputs = await call.inputs({ signal });
  const [, host, task] = inputs;
  const job = await locateJob(host, task);

  if ('detach' in module && module.detach) {
    const detached = await module.detach(...inputs);
    if ('command' in detached) await startJob(host, job, detached, seconds);
    else await recordJob(host, job, detached.result, true);
    if (poll > 0) return withFacts(await waitFor(job, inputs, seconds, poll));
  } else if (poll > 0) {
    const outcome = await runWithin(call, seconds, signal, false);
    return { ...outcome, result: { ...outcome.result, ...progress(job, true) } };
  } else {
    await recordJob(host, job, {}, false);
    turn.run.jobs.push(runInBackground(call, job, seconds));
  }
  return { result: { changed: true, ...progress(job, false) } };
}

/** Looks sooner than `poll` says at first, so that a short job is not waited for long. */
async function waitFor({ id }: Job, [, host, task]: Inputs, seconds: number, poll: number): Promise<Fields> {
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

function runWithin(call: Call, seconds: number, outer: AbortSignal, background: boolean): Promise<Outcome> {
  return withDeadline(
    seconds,
    outer,
    () => tooLate(seconds),
    async (signal) => (await call.prepare({ signal, background })).finish(),
  );
}

async function runInBackground(call: Call, job: Job, seconds: number): Promise<void> {
  const { run } = call.turn;
  const { signal } = run.options;
  try {
    const fields = await runWithin(call, seconds, signal, true).then(
      ({ result }) => result,
      (error: unknown) => Object.fromEntries(new Data(fromError(error).fields).entries()!),
    );
    const [, host] = await call.inputs({ signal, background: true });
    await recordJob(host, job, fields, true);
  } catch (error) {
    if (signal.aborted) return;
    if (!(error instanceof RunnerError)) throw error;
    run.warn({ code: 'job-lost', message: `the result of job ${job.id} could not be stored: ${error.message}` });
  }
}

function tooLate(seconds: number): RunnerError {
  return new ModuleFailure(`async task did not complete within the requested time - ${seconds}s`, {});
}
