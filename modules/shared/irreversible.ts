import { applyChanges, type Host, type Task } from 'playbook-runner';

/** For an action with `declaresChanges`: tells undo that what it does next cannot be taken back, and why. */
export async function declareIrreversible(subject: string, why: string, host: Host, task: Task): Promise<void> {
  await applyChanges([{ subject, apply: async () => {}, undo: [{ subject, irreversible: why }] }], host, task);
}
