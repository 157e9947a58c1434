import type { Task } from 'playbook-runner';

/** Whether the release of ansible-core that runner reports, and whose answers it gives, is this one or a later. */
export function isSince(task: Task, release: `2.${number}`): boolean {
  const minorOf = (version = ''): number => Number(version.split('.')[1]);
  return minorOf(task.setting('RUNNER_ANSIBLE_VERSION')?.toText()) >= minorOf(release);
}
