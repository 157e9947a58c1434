import { planFile, planRemoval, type Change, type RemoteFile } from 'playbook-runner';

/** Puts a file back as it was when it was inspected with its content, or removes it if it was not there. */
export function planRestore(now: RemoteFile, { content, stat }: RemoteFile): Change[] {
  if (!stat) return planRemoval(now);
  return planFile(now, { content, owner: String(stat.uid), group: String(stat.gid), mode: stat.mode.toString(8) });
}
