// The other half of the `async` keyword. It is not in modules/ because the format of jobs is no part of the SDK.
import { arg } from './args/arg.ts';
import { readJob, removeJob } from './jobs.ts';
import { defineModule } from './module.ts';

export default defineModule({
  name: 'async_status',
  summary: 'Look at a job that `async` with `poll: 0` started.',
  args: {
    jid: arg.string({ required: true, doc: "The job's `ansible_job_id`." }),
    mode: arg.choice(['status', 'cleanup'], { default: 'status', doc: "`cleanup` removes the job's files." }),
  },
  returns: { finished: "Whether the job has ended. If so, the result also has all of the job's own fields." },
  example:
    '- async_status:\n    jid: "{{ job.ansible_job_id }}"\n  register: status\n  until: status is finished\n  retries: 30',
  runsInCheckMode: true,
  readOnly: true,
  async run({ jid, mode }, host, task) {
    if (mode === 'status') return { result: await readJob(host, task, jid) };
    return { result: { ansible_job_id: jid, erased: task.check ? undefined : await removeJob(host, task, jid) } };
  },
});
