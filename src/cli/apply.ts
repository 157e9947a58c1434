// `runner apply`: plans again, and then runs the playbooks held to that plan.
import { existsSync } from 'node:fs';
import { Approval } from '../engine/approval/approval.ts';
import { EXIT, runPlays } from '../engine/run.ts';
import { RunnerError, UsageError } from '../errors/error.ts';
import { newRunId } from '../report/history/runs.ts';
import type { RunFlags } from './commands/run-flags.ts';
import { readSettings } from './context.ts';
import { journalKey, takeKeyFromEnvironment } from './journal/key.ts';
import { readPlanFile } from './plan-file/format.ts';
import { withSavedOptions } from './plan-file/options.ts';
import { Recording } from './plan-file/recording.ts';
import { editFinder } from './plan-file/unread.ts';
import { verifyPlan, verifyProject } from './plan-file/verify.ts';
import { playSession } from './play.ts';
import { reportEarlyError } from './session/documents.ts';
import { lockMachines } from './session/locks.ts';
import { runSession, type Session } from './session/session.ts';

export interface ApplyFlags extends RunFlags {
  readonly resume?: boolean;
}

export async function apply(path: string, flags: ApplyFlags): Promise<number> {
  let session: Session;
  try {
    session = applySession(path, flags);
  } catch (error) {
    const history = { id: newRunId(), commandLine: process.argv.slice(2) };
    return reportEarlyError(error, { format: flags.output, junit: flags.junit, history });
  }
  return runSession(session);
}

function applySession(path: string, flags: ApplyFlags): Session {
  if (flags.resume) {
    throw new UsageError('usage', 'an apply cannot be resumed, since its hosts are no longer as the plan found them', {
      hint: 'Plan again. The new plan has what is left to do.',
    });
  }
  // The session warns of the settings when it reads them.
  const [givenKey, settings] = [takeKeyFromEnvironment(), readSettings(() => {})];
  const key = journalKey(givenKey, settings);
  const saved = readPlanFile(path, key);
  const missing = saved.playbooks.find((playbook) => !existsSync(playbook));
  if (missing !== undefined) {
    throw new RunnerError('file-not-found', `the plan is for ${missing}, which is not here`, {
      hint: `It was made in ${saved.folder}. Apply it there, or in the same folder of another checkout.`,
    });
  }
  verifyProject(saved, path, settings);
  const recording = new Recording(saved.options.probe ?? false, saved.salt, saved.folder);
  const { record, planner, inputs } = recording;
  const began = Date.now();
  let approval: Approval | undefined;
  const run: Session['run'] = async (plays, options, workspace) => {
    const locks = lockMachines(options.connections, options.project.settings, 'runner apply');
    options.emit({ type: 'notice', verbosity: 0, text: `Checking that ${path} still holds` });
    const planning = {
      ...options,
      ...(await workspace.forPlan()),
      planner,
      journal: undefined,
      undo: undefined,
      callbacks: undefined,
    };
    await verifyPlan(saved, recording, plays, planning, locks);
    const verified = [...inputs.paths(), ...record.files];
    approval = new Approval(record, editFinder(saved, verified, began));
    // After Ctrl-C this only ends the run.
    const status = await runPlays(plays, { ...options, approval });
    // An edited file may have made the last tasks skip.
    if (status === EXIT.ok) approval.throwIfEdited();
    return status;
  };
  // Modules read more for a diff, and tasks can tell, so the run has diffs on as its plan had.
  const session = playSession(saved.playbooks, {
    ...withSavedOptions(flags, saved.options),
    diff: true,
    undoable: true,
  });
  const onRead: Session['onRead'] = (file, bytes) => (approval ? approval.noteRead(file) : inputs.onRead(file, bytes));
  return { ...session, key, plan: { file: path, digest: saved.digest }, onRead, run };
}
