import { applyChanges, inspectFile, planFile, planRemoval, type Host, type RemoteFile } from 'playbook-runner';

/** Puts a file back as it was when it was inspected with its content, or removes it if it was not there. */
export async function restore(host: Host, { realPath, content, stat }: RemoteFile): Promise<void> {
  const now = await inspectFile(host, realPath, { content: true });
  const old = stat && { content, owner: String(stat.uid), group: String(stat.gid), mode: stat.mode.toString(8) };
  await applyChanges(old ? planFile(now, old) : planRemoval(now), host);
}
