import { setTimeout as sleep } from 'node:timers/promises';
import { fail, type Fields } from 'playbook-runner';
import { aptGet } from '../manager/apt-get.ts';
import { surveyHost } from '../manager/survey.ts';
import { aptOptions, type Job } from './transact.ts';

export interface IndexState extends Fields {
  readonly cache_updated: boolean;
  readonly cache_update_time: number;
}

export function wantsRefresh({ args }: Job): boolean {
  return args.update_cache === true || args.cache_valid_time > 0;
}

/** Refreshes the indexes if that is asked for and they are old enough. */
export async function refreshIfDue(job: Job): Promise<IndexState> {
  const { refreshed, now } = job.survey;
  const due = wantsRefresh(job) && now - refreshed >= job.args.cache_valid_time;
  if (!due || job.task.check) return { cache_updated: due, cache_update_time: refreshed };
  await refresh(job);
  const after = await surveyHost(job.host, { database: 'dpkg' });
  return { cache_updated: after.refreshed !== refreshed, cache_update_time: after.refreshed };
}

/** Ansible refreshes in order to install python3-apt, and so playbooks work on images that have neither. */
export async function refreshIfNeverDone(job: Job): Promise<void> {
  const { args, survey, task } = job;
  const isBare = !survey.hasIndexes && !survey.packages.some(({ name }) => name === 'python3-apt');
  const isOpen = args.update_cache === undefined && !wantsRefresh(job) && args.auto_install_module_deps;
  if (isBare && isOpen && args.state !== 'absent' && !task.check) await refresh(job);
}

async function refresh(job: Job): Promise<void> {
  const { args, host, task } = job;
  for (let tries = 1; ; tries++) {
    const { rc, stdout, stderr } = await aptGet(host, ['update'], { ...aptOptions(job), policy: undefined });
    // A server that cannot be reached draws only a warning from apt-get.
    if (rc === 0 && !/^W: (Some index files failed|Failed to fetch)/m.test(stderr)) return;
    const reason = stderr.trim();
    if (/^E: Unable to lock/m.test(stderr)) fail(`Failed to lock apt for exclusive operation: ${reason}`, { rc });
    if (tries >= args.update_cache_retries) {
      fail(`Failed to update apt cache after ${tries} retries: ${reason}`, { rc, stdout, stderr });
    }
    task.warn(`Failed to update the apt cache, trying again: ${reason}`);
    const seconds = Math.min(2 ** (tries - 1), args.update_cache_retry_max_delay) + Math.random();
    await sleep(seconds * 1000, undefined, { signal: task.signal });
  }
}
